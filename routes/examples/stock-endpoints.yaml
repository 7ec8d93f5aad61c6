# The batches template with inserts sent to sql: and deletes to jdbc:, for one table: item(id, name).
# Run it as routes/batches.yaml.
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
                          # One JDBC batch, in the pull's transaction. The row may be there already.
                          - to:
                              uri: sql:insert
                              parameters:
                                dataSource: "#{{target}}"
                                batch: true
                                query: >-
                                  insert into item (id, name) values (:#id, :#name)
                                  on conflict (id) do update set name = excluded.name
                          - to: "bean:{{pull}}?method=written"
                      - simple: "${header.action} == 'u'"
                        steps:
                          - to: "bean:{{pull}}?method=update"
                          - to: "bean:{{pull}}?method=written"
                      - simple: "${header.action} == 'd'"
                        steps:
                          # jdbc: cannot batch, so a statement for each key, in the same transaction.
                          - split:
                              simple: "${body}"
                              stopOnException: true
                              steps:
                                - setHeader: { name: id, simple: "${body[id]}" }
                                - setBody: { constant: "delete from item where id = :?id" }
                                - to: "jdbc:{{target}}?useHeadersAsParameters=true"
                          - to: "bean:{{pull}}?method=written"
                    otherwise:
                      steps:
                        - throwException:
                            exceptionType: java.lang.IllegalStateException
                            message: "no branch for the action ${header.action}"
