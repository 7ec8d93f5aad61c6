# The route of every job that reads PostgreSQL's WAL. `spoor init --routes` gives you a copy to edit.
- routeTemplate:
    id: wal
    parameters:
      - name: batches       # the name of the job's instance of the template `batches`
      - name: source        # this and the rest are names of the job's beans
      - name: target
      - name: log
      - name: pull
      - name: poller
    route:
      # A failure rolls the pull back. The poller then waits, and tries again.
      errorHandler:
        noErrorHandler: {}
      from:
        # This poll runs no query: a job that has caught up is woken by the server's stream.
        uri: "server-log:{{log}}"
        parameters:
          # Milliseconds between polls if nothing wakes the job.
          delay: 200
          scheduler: "#{{poller}}"
        steps:
          - filter:
              method: { ref: "{{pull}}", method: due }
              steps:
                # Locks the job, reads whole transactions from the log, and commits them with their position.
                - policy:
                    ref: "{{pull}}"
                    steps:
                      # Splits the pull into batches and writes them: see batches.yaml.
                      - to: "direct:{{batches}}?block=false"
                # Before the process exits, advances the slot. A running job does that through the stream.
                - filter:
                    method: { ref: "{{log}}", method: unacknowledged }
                    steps:
                      - to: "bean:{{pull}}?method=acknowledge"
                # Notifies the job's afterCommit route, if it has one.
                - to: "bean:{{pull}}?method=tell"
