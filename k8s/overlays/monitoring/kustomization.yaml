# The base, with what the Prometheus Operator and Grafana's dashboard sidecar look for.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../../base
  - monitor.yaml
  - alerts.yaml
configMapGenerator:
  - name: spoor-dashboard
    files:
      - dashboard.json
    options:
      disableNameSuffixHash: true
      labels: { grafana_dashboard: "1" }
