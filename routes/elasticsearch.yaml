# The last route of every job whose target is Elasticsearch. The insert, update and delete branches of
# the job's own route end here, as bulk requests. OpenSearch, which this component's client
# refuses, gets the same requests through the low-level client.
- routeTemplate:
    id: elasticsearch
    parameters:
      - name: bulk
      - name: elasticsearch   # the job's camel-elasticsearch component, with its address and login
    route:
      # Spoor reads the status of every item, retries those that were throttled, and parks other failures.
      errorHandler:
        noErrorHandler: {}
      from:
        uri: "direct:{{bulk}}"
        steps:
          - to: "{{elasticsearch}}:spoor?operation=Bulk"
