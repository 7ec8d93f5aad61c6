# Masks a column. Put it in routes/, and give the job `steps: direct:mask`.
- route:
    from:
      uri: direct:mask
      steps:
        - filter:
            simple: "${header.table} == 'person'"
            steps:
              # The body is a list of rows, and each row is a map that may be changed in place.
              - split:
                  simple: "${body}"
                  stopOnException: true
                  steps:
                    - script: { simple: "${body.put('email', 'hidden')}" }
