# Only the namespace "monitoring" reaches the port; `kubectl port-forward` is not affected.
# Egress stays open, since the jobs' servers may be anywhere.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: spoor
spec:
  podSelector:
    matchLabels: { app.kubernetes.io/name: spoor }
  policyTypes: [Ingress]
  ingress:
    - from:
        - namespaceSelector:
            matchLabels: { kubernetes.io/metadata.name: monitoring }
      ports:
        - { port: http }
