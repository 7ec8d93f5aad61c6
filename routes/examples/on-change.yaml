# Handles each changed row. Put it in routes/, and give the job `target: direct:on-change`.
- route:
    from:
      uri: direct:on-change
      steps:
        # The body is the row as a map. The change is acknowledged once the route has ended.
        - setBody: { simple: "${header.action} ${header.table} ${body[id]}\\n" }
        - to: "file:{{changes.directory}}?fileName=changes.log&fileExist=Append"
