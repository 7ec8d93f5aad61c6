# The route of every job whose source is Kafka. `spoor init --routes` gives you a copy to edit.
- routeTemplate:
    id: kafka
    parameters:
      - name: kafka         # the job's camel-kafka component, with its topics, brokers and login
      - name: batches       # the name of the job's instance of the template `batches`
      - name: pull          # this and the next are names of the job's beans
      - name: poller
    route:
      # A failure rolls the pull back. The poller then waits, and reads again from the target's offsets.
      errorHandler:
        noErrorHandler: {}
      from:
        uri: "{{kafka}}:topics"
        # camel-kafka's options. Those in the job's source take precedence.
        parameters:
          # Milliseconds until the other replicas take over the partitions of one that is silent.
          sessionTimeoutMs: 10000
          heartbeatIntervalMs: 1000
          # A rebalance moves only the partitions that change their replica.
          partitionAssignor: org.apache.kafka.clients.consumer.CooperativeStickyAssignor
          metadataMaxAgeMs: 5000
          # These bound the memory for records that are not decoded yet.
          fetchMaxBytes: 2097152
          maxPollRecords: 500
          fetchWaitMaxMs: 100
          # Milliseconds between polls while changes flow. An idle job polls every 200.
          delay: 0
          scheduler: "#{{poller}}"
        steps:
          # An empty poll is routed too, to look for new topics and retry parked records.
          - filter:
              method: { ref: "{{pull}}", method: due }
              steps:
                # Locks the offsets of the polled partitions, and commits them with the rows.
                - policy:
                    ref: "{{pull}}"
                    steps:
                      # Splits the pull into batches and writes them: see batches.yaml.
                      - to: "direct:{{batches}}?block=false"
                # Notifies the job's afterCommit route, if it has one.
                - to: "bean:{{pull}}?method=tell"
