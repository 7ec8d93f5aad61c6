apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - deployment.yaml
  - service.yaml
  - disruption-budget.yaml
  - network-policy.yaml
configMapGenerator:
  # This name ends in a hash of the file, so an edit rolls the pods.
  - name: spoor-properties
    files:
      - application.properties
  # These names are constant: running pods apply an edit.
  - name: spoor-jobs
    options: { disableNameSuffixHash: true }
    files:
      - jobs/shop.yaml
  - name: spoor-routes
    options: { disableNameSuffixHash: true }
    # Your own routes and edited templates, such as routes/mask.yaml.
    files: []
