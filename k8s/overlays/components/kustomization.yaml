# The base, with more Camel components in lib/. Jars are too large for a ConfigMap, so an image holds them.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../../base
patches:
  - path: copy-jars.yaml
