# Transformers run after the pod has been copied from the Deployment.
apiVersion: builtin
kind: PatchTransformer
metadata:
  name: once
target: { kind: CronJob }
patch: |
  - { op: add, path: /spec/jobTemplate/spec/template/spec/restartPolicy, value: Never }
  - { op: remove, path: /spec/jobTemplate/spec/template/spec/topologySpreadConstraints }
  - { op: replace, path: /spec/jobTemplate/spec/template/spec/containers/0/args, value: [run, --once, --log-json] }
  - { op: remove, path: /spec/jobTemplate/spec/template/spec/containers/0/ports }
  - { op: remove, path: /spec/jobTemplate/spec/template/spec/containers/0/startupProbe }
  - { op: remove, path: /spec/jobTemplate/spec/template/spec/containers/0/livenessProbe }
  - { op: remove, path: /spec/jobTemplate/spec/template/spec/containers/0/readinessProbe }
---
apiVersion: builtin
kind: PatchTransformer
metadata:
  name: nothing-else
target: { kind: Deployment|Service|PodDisruptionBudget|NetworkPolicy }
patch: |
  $patch: delete
  kind: any
  metadata: { name: any }
