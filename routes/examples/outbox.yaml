# Relays a transactional outbox. Put it in routes/, with jobs/outbox.yaml in routes/jobs/.
- route:
    from:
      uri: direct:outbox
      steps:
        # The body is the outbox row as a map. It arrives even if the application has deleted it since.
        - setHeader: { name: CamelFileName, simple: "${body[topic]}.log" }
        - setBody: { simple: "${body[payload]}\\n" }
        - to: "file:{{outbox.directory}}?fileExist=Append"
