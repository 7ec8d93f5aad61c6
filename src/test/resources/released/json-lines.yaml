# The batches template, with every row also appended to a file as a line of JSON. Run it as routes/batches.yaml.
# A file cannot roll back, so after a failure some lines come again; a key's last line holds.
- route:
    from:
      uri: direct:append
      steps:
        - split:
            simple: "${body}"
            stopOnException: true
            steps:
              - marshal: { json: { library: Jackson } }
              - setBody: { simple: '{"action":"${header.action}","row":${bodyAs(String)}\}\n' }
              - to: "file:{{changes.folder}}?fileName=${header.table}.jsonl&fileExist=Append&charset=utf-8"
- routeTemplate:
    id: batches
    parameters:
      - name: batches
      - name: pull
      - name: target
    route:
      errorHandler:
        noErrorHandler: {}
      from:
        uri: "direct:{{batches}}"
        steps:
          - split:
              method: { ref: "{{pull}}", method: batches }
              streaming: true
              stopOnException: true
              steps:
                - choice:
                    when:
                      - simple: "${header.action} == 'i'"
                        steps:
                          - to: "bean:{{pull}}?method=insert"
                          - to: direct:append
                          - to: "bean:{{pull}}?method=written"
                      - simple: "${header.action} == 'u'"
                        steps:
                          - to: "bean:{{pull}}?method=update"
                          - to: direct:append
                          - to: "bean:{{pull}}?method=written"
                      - simple: "${header.action} == 'd'"
                        steps:
                          - to: "bean:{{pull}}?method=delete"
                          - to: direct:append
                          - to: "bean:{{pull}}?method=written"
                    otherwise:
                      steps:
                        - throwException:
                            exceptionType: java.lang.IllegalStateException
                            message: "no branch for the action ${header.action}"
