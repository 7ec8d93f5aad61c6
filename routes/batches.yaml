# Writes the batches of a pull, for the templates queue, ledger and commits. A copy in routes/ replaces
# this one for all jobs, and a copy with the id batches-NAME replaces it for the job NAME only.
- routeTemplate:
    id: batches
    parameters:
      - name: batches       # the name of the job's own direct: endpoint
      - name: pull          # this and the next are names of the job's beans
      - name: target
    route:
      # A failure must reach the calling route, which rolls the pull back.
      errorHandler:
        noErrorHandler: {}
      from:
        uri: "direct:{{batches}}"
        steps:
          # One message for each batch: some thousands of rows with one table and one action.
          - split:
              method: { ref: "{{pull}}", method: batches }
              streaming: true
              stopOnException: true
              steps:
                # Each branch ends with `written`. A batch that misses it fails the pull.
                - choice:
                    when:
                      - simple: "${header.action} == 'i'"
                        steps:
                          - to: "bean:{{pull}}?method=insert"
                          - to: "bean:{{pull}}?method=written"
                      - simple: "${header.action} == 'u'"
                        steps:
                          - to: "bean:{{pull}}?method=update"
                          - to: "bean:{{pull}}?method=written"
                      - simple: "${header.action} == 'd'"
                        steps:
                          - to: "bean:{{pull}}?method=delete"
                          - to: "bean:{{pull}}?method=written"
                    otherwise:
                      steps:
                        - throwException:
                            exceptionType: java.lang.IllegalStateException
                            message: "no branch for the action ${header.action}"
