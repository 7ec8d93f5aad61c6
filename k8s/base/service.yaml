apiVersion: v1
kind: Service
metadata:
  name: spoor
  labels: { app.kubernetes.io/name: spoor }
spec:
  selector: { app.kubernetes.io/name: spoor }
  # The status page's chart compares one replica's answers with each other.
  sessionAffinity: ClientIP
  ports:
    - { name: http, port: 8080, targetPort: http }
