apiVersion: apps/v1
kind: Deployment
metadata:
  name: spoor
spec:
  replicas: 1
  strategy:
    $patch: replace
    type: Recreate
  template:
    spec:
      containers:
        # Your application. It runs as the pod's user, as spoor does, so both can write the file.
        - name: shop
          image: shop:1.0
          resources:
            limits: { cpu: "1", memory: 256Mi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: data, mountPath: /data }
        - name: spoor
          # A slow answer from spoor must not take the application out of its Service.
          readinessProbe: null
          volumeMounts:
            - { name: data, mountPath: /data }
      volumes:
        - { name: data, persistentVolumeClaim: { claimName: shop-data } }
