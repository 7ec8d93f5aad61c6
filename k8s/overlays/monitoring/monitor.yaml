apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: spoor
spec:
  selector:
    matchLabels: { app.kubernetes.io/name: spoor }
  endpoints:
    - { port: http, path: /observe/metrics, interval: 15s }
