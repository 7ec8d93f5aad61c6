# The whole pattern with stock components only, for one table: item(id, name).
# The source's own triggers fill cdc_event. Run it as routes/by-hand.yaml, in one process, with no job.
- beans:
    - name: shop
      type: com.zaxxer.hikari.HikariDataSource
      properties: { jdbcUrl: "{{shop.url}}" }
    - name: copy
      type: com.zaxxer.hikari.HikariDataSource
      properties: { jdbcUrl: "{{copy.url}}" }
- route:
    id: by-hand
    from:
      uri: sql:events
      parameters:
        dataSource: "#shop"
        # An event only says where to look. The row as it is now decides, so an old delete cannot
        # undo a later insert. There is no cursor, so an event that commits late is found too.
        query: >-
          select e.id as event, cast(e.pk as bigint) as id, i.name,
          case when i.id is null then 'd' when e.action = 'd' then 'u' else e.action end as action
          from cdc_event e left join item i on i.id = cast(e.pk as bigint)
          where e.table_name = 'item' order by e.id limit 1000
        onConsume: delete from cdc_event where id = :#event
        breakBatchOnConsumeFail: true
        # Stop at the first failure, and keep its event.
        transacted: true
        greedy: true
        initialDelay: 0
        delay: 10
      steps:
        # Both writes are upserts, since after a crash an event is delivered again.
        - choice:
            when:
              - simple: "${body[action]} == 'i'"
                steps:
                  - to:
                      uri: sql:insert
                      parameters:
                        dataSource: "#copy"
                        query: >-
                          insert into item (id, name) values (:#id, :#name)
                          on conflict (id) do update set name = excluded.name
              - simple: "${body[action]} == 'u'"
                steps:
                  - to:
                      uri: sql:update
                      parameters:
                        dataSource: "#copy"
                        query: >-
                          insert into item (id, name) values (:#id, :#name)
                          on conflict (id) do update set name = excluded.name
                          where item.name is distinct from excluded.name
              - simple: "${body[action]} == 'd'"
                steps:
                  - to:
                      uri: sql:delete
                      parameters:
                        dataSource: "#copy"
                        query: delete from item where id = :#id
            otherwise:
              steps:
                - throwException:
                    exceptionType: java.lang.IllegalStateException
                    message: "unknown action ${body[action]}"
