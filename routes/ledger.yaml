# The route of every job that reads a SQLite ledger. `spoor init --routes` gives you a copy to edit.
- routeTemplate:
    id: ledger
    parameters:
      - name: cursor        # seq, or updated_ms in a user-managed ledger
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
          # A cheap poll: is there a new event? There is no onConsume, since others read the
          # ledger too: the position is committed in the target, with the rows.
          query: >-
            select 1 from _dqe_changes where {{cursor}} > :#${bean:{{log}}.delivered} limit 1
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
                      # Splits the pull into batches and writes them: see batches.yaml.
                      - to: "direct:{{batches}}?block=false"
                # Notifies the job's afterCommit route, if it has one.
                - to: "bean:{{pull}}?method=tell"
