# The route of every job whose source logs to a queue. `spoor init --routes` gives you a copy to edit.
- routeTemplate:
    id: queue
    parameters:
      - name: queue         # the queue table
      - name: mine          # in a user-managed cdc_event, selects the events of this job's tables
        defaultValue: and 1 = 1
      - name: parameterCount    # of the poll's query; with 0, Camel asks the server before each poll
        defaultValue: "0"
      - name: batches       # the name of the job's instance of the template `batches`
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
          # A cheap poll: is there a new event?
          query: >-
            select id from {{queue}} where id > :#${bean:{{log}}.delivered} {{mine}} order by id limit 1
          parametersCount: "{{parameterCount}}"
          # Runs after the target's commit, once for each contiguous range of ids that the pull saw.
          onConsume: >-
            delete from {{queue}} where id between :#first and :#last
          processingStrategy: "#{{acknowledger}}"
          breakBatchOnConsumeFail: true
          # Milliseconds between polls while changes flow. A flood stretches that to 100, and an idle job to 200.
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
                      # Splits the pull into batches and writes them: see batches.yaml.
                      - to: "direct:{{batches}}?block=false"
                # Notifies the job's afterCommit route, if it has one.
                - to: "bean:{{pull}}?method=tell"
