apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: spoor
spec:
  maxUnavailable: 1
  # A pod that cannot start must not block the draining of a node.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: { app.kubernetes.io/name: spoor }
