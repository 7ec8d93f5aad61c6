# Spoor in the pod of an application that keeps a SQLite file.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../../base
  - volume.yaml
configMapGenerator:
  - name: spoor-properties
    behavior: replace
    files:
      - application.properties
patches:
  - path: application.yaml
  # There is one pod, so a budget has nothing to protect.
  - patch: |
      $patch: delete
      apiVersion: policy/v1
      kind: PodDisruptionBudget
      metadata: { name: spoor }
  # The policy would also close the application's ports.
  - patch: |
      $patch: delete
      apiVersion: networking.k8s.io/v1
      kind: NetworkPolicy
      metadata: { name: spoor }
