# Posts each pull's counts as JSON. Put it in routes/, and give the job `afterCommit: direct:webhook`.
- route:
    from:
      uri: direct:webhook
      steps:
        - marshal: { json: { library: Jackson } }
        # Any status but 2xx fails the route, and spoor sends the notification again later.
        - to:
            uri: "{{webhook.url}}"
            parameters: { httpMethod: POST, responseTimeout: 10000 }
