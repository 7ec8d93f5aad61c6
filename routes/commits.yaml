# The route of every job whose source is Dolt. `spoor init --routes` gives you a copy to edit.
- routeTemplate:
    id: commits
    parameters:
      - name: pulls         # the job's own table on the Dolt server, if it names one
        defaultValue: pulls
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
          # A cheap poll: is the head another commit than the target is at?
          query: >-
            select commit_hash from (select commit_hash from dolt_log(:#${bean:{{log}}.branch}) limit 1) head
            where commit_hash <> :#${bean:{{log}}.delivered}
          # Given, since Dolt cannot prepare that query on the server to count them.
          parametersCount: 2
          # The target's pulls is written with the rows. This runs only if the job names a table of its own.
          onConsume: >-
            insert into {{pulls}} (job_id, commit_hash) values (:#job, :#commit)
          processingStrategy: "#{{acknowledger}}"
          breakBatchOnConsumeFail: true
          # Milliseconds between polls while changes flow. An idle job polls every 200.
          delay: 20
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
