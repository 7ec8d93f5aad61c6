apiVersion: apps/v1
kind: Deployment
metadata:
  name: spoor
spec:
  template:
    spec:
      initContainers:
        - name: copy-jars
          image: spoor-lib:1
          command: [cp, -R, /jars/., /etc/spoor/lib]
          resources:
            limits: { cpu: "1", memory: 64Mi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: lib, mountPath: /etc/spoor/lib }
