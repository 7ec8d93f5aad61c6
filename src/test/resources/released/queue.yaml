# The route of every job whose source logs to a queue. `spoor init --routes` gives you a copy to edit.
- routeTemplate:
    id: queue
    parameters:
      - name: queue         # the queue table
      - name: mine          # in a hand-made cdc_event, picks the events of this job's tables
        defaultValue: and 1 = 1
      - name: source        # this and the rest are names of the job's beans
      - name: target
      - name: log
      - name: pull
      - name: poller
      - name: acknowledger
    route:
      # A failure rolls the pull back. The poller then waits, and tries again.
      errorHandler:
        noErrorHandler: {}
      from:
        uri: sql:pending
        parameters:
          dataSource: "#{{source}}"
          # A cheap poll: is there anything to do?
          query: >-
            select id from {{queue}} where id > :#${bean:{{log}}.delivered} {{mine}} order by id limit 1
          # Runs after the target's commit, once for each unbroken range of ids that the pull saw.
          onConsume: >-
            delete from {{queue}} where id between :#first and :#last
          processingStrategy: "#{{acknowledger}}"
          breakBatchOnConsumeFail: true
          # Milliseconds between polls while changes flow. An idle job polls every 200.
          delay: 2
          scheduler: "#{{poller}}"
          # An empty poll is routed too: much that needs a reconcile logs nothing.
          useIterator: false
          routeEmptyResultSet: true
          # Opens no transaction, but makes a failed exchange a failed poll.
          transacted: true
        steps:
          - filter:
              method: { ref: "{{pull}}", method: due }
              steps:
                # Locks the job, opens the source snapshot and the target transaction, and commits.
                - policy:
                    ref: "{{pull}}"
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
                # Tells the job's afterCommit route, if it has one.
                - to: "bean:{{pull}}?method=tell"
