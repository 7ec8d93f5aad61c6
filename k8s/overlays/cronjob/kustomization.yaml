# The base's jobs, delivered on a schedule in place of the Deployment.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../../base
  - cronjob.yaml
replacements:
  - source: { kind: Deployment, name: spoor, fieldPath: spec.template.spec }
    targets:
      - select: { kind: CronJob }
        fieldPaths: [spec.jobTemplate.spec.template.spec]
transformers:
  - once.yaml
