apiVersion: batch/v1
kind: CronJob
metadata:
  name: spoor
spec:
  schedule: "*/5 * * * *"
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      # The next run is the retry. A run that leaves rows parked exits 1, and so counts as failed.
      backoffLimit: 0
      activeDeadlineSeconds: 21600
      template:
        # Filled in from the base's Deployment.
        spec: {}
