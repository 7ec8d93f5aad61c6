# The base, with a job that sends events to Kafka and keeps its state in a database.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../../base
configMapGenerator:
  - name: spoor-jobs
    behavior: replace
    options: { disableNameSuffixHash: true }
    files:
      - shop.yaml
