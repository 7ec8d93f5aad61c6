apiVersion: apps/v1
kind: Deployment
metadata:
  name: spoor
  labels: { app.kubernetes.io/name: spoor }
spec:
  replicas: 2
  strategy:
    rollingUpdate: { maxUnavailable: 0, maxSurge: 1 }
  # Long enough for a new pod to be handed its jobs, or to exit because none can start.
  minReadySeconds: 15
  selector:
    matchLabels: { app.kubernetes.io/name: spoor }
  template:
    metadata:
      labels: { app.kubernetes.io/name: spoor }
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 15
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile: { type: RuntimeDefault }
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: { app.kubernetes.io/name: spoor }
      containers:
        - name: spoor
          image: spoor:0.2.0
          args: [run, --port=8080, --bind=0.0.0.0, --log-json]
          workingDir: /etc/spoor
          env:
            - { name: TMPDIR, value: /tmp }
          ports:
            - { name: http, containerPort: 8080 }
          startupProbe:
            httpGet: { path: /observe/health/live, port: http }
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet: { path: /observe/health/live, port: http }
            timeoutSeconds: 5
          # Not health/ready, which fails while any job is stuck: that would stall a rollout of all jobs.
          readinessProbe:
            httpGet: { path: /observe/health/live, port: http }
            timeoutSeconds: 5
          resources:
            requests: { cpu: 100m, memory: 256Mi, ephemeral-storage: 256Mi }
            limits: { cpu: "2", memory: 1Gi, ephemeral-storage: 8Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: properties, mountPath: /etc/spoor/application.properties, subPath: application.properties, readOnly: true }
            - { name: routes, mountPath: /etc/spoor/routes, readOnly: true }
            - { name: jobs, mountPath: /etc/spoor/routes/jobs, readOnly: true }
            - { name: secrets, mountPath: /etc/spoor/secrets, readOnly: true }
            - { name: lib, mountPath: /etc/spoor/lib, readOnly: true }
            # Large pulls and reconciles spill here.
            - { name: tmp, mountPath: /tmp }
      volumes:
        - { name: properties, configMap: { name: spoor-properties } }
        - { name: routes, configMap: { name: spoor-routes } }
        - { name: jobs, configMap: { name: spoor-jobs } }
        - { name: secrets, secret: { secretName: spoor } }
        # More Camel components: overlays/components fills it.
        - { name: lib, emptyDir: {} }
        - { name: tmp, emptyDir: {} }
