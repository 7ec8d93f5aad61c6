# The base, with a job whose replicas apply Kafka topics as one consumer group.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../../base
replicas:
  # A replica beyond the number of partitions stays idle.
  - { name: spoor, count: 4 }
configMapGenerator:
  - name: spoor-properties
    behavior: replace
    files:
      - application.properties
  - name: spoor-jobs
    behavior: replace
    options: { disableNameSuffixHash: true }
    files:
      - shop.yaml
