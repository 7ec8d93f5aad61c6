{{- if and .Values.stateVolume.enabled (gt (int .Values.replicas) 1) }}
{{- fail "stateVolume holds SQLite files, which pods cannot share. Set replicas to 1, or give each endpoint job a state address." }}
{{- end }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
  labels: {{ include "spoor.labels" . }}
spec:
  replicas: {{ .Values.replicas }}
  strategy:
    {{- if .Values.stateVolume.enabled }}
    type: Recreate
    {{- else }}
    rollingUpdate: { maxUnavailable: 0, maxSurge: 1 }
    {{- end }}
  minReadySeconds: 15
  selector:
    matchLabels: {{ include "spoor.labels" . }}
  template:
    metadata:
      labels: {{ include "spoor.labels" . }}
      annotations:
        checksum/properties: {{ .Values.properties | sha256sum }}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 15
      imagePullSecrets: {{ .Values.image.pullSecrets | toJson }}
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
            matchLabels: {{ include "spoor.labels" . }}
      {{- if .Values.libImage }}
      initContainers:
        - name: copy-jars
          image: {{ .Values.libImage | quote }}
          command: [cp, -R, /jars/., /etc/spoor/lib]
          resources:
            limits: { cpu: "1", memory: 64Mi }
          securityContext: {{ include "spoor.securityContext" . }}
          volumeMounts:
            - { name: lib, mountPath: /etc/spoor/lib }
      {{- end }}
      containers:
        - name: spoor
          image: "{{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}"
          args:
            - run
            - --port=8080
            - --bind=0.0.0.0
            - --log-json
            {{- with .Values.port.tokenKey }}
            - {{ print "--token-file=secrets/" . | quote }}
            {{- end }}
            {{- if .Values.port.tlsSecretName }}
            - --tls-cert=tls/tls.crt
            - --tls-key=tls/tls.key
            {{- end }}
          workingDir: /etc/spoor
          env:
            - { name: TMPDIR, value: /tmp }
            {{- range $name, $value := .Values.env }}
            - { name: {{ $name | quote }}, value: {{ $value | quote }} }
            {{- end }}
          ports:
            - { name: http, containerPort: 8080 }
          startupProbe:
            httpGet: {{ include "spoor.probe" . }}
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet: {{ include "spoor.probe" . }}
            timeoutSeconds: 5
          # Not health/ready, which fails while any job is stuck: that would stall a rollout of all jobs.
          readinessProbe:
            httpGet: {{ include "spoor.probe" . }}
            timeoutSeconds: 5
          resources: {{ .Values.resources | toJson }}
          securityContext: {{ include "spoor.securityContext" . }}
          volumeMounts:
            - { name: properties, mountPath: /etc/spoor/application.properties, subPath: application.properties, readOnly: true }
            - { name: routes, mountPath: /etc/spoor/routes, readOnly: true }
            - { name: jobs, mountPath: /etc/spoor/routes/jobs, readOnly: true }
            - { name: secrets, mountPath: /etc/spoor/secrets, readOnly: true }
            - { name: lib, mountPath: /etc/spoor/lib, readOnly: true }
            - { name: tmp, mountPath: /tmp }
            {{- if .Values.port.tlsSecretName }}
            - { name: tls, mountPath: /etc/spoor/tls, readOnly: true }
            {{- end }}
            {{- if .Values.stateVolume.enabled }}
            - { name: state, mountPath: /etc/spoor/spoor-state }
            {{- end }}
      volumes:
        - { name: properties, configMap: { name: {{ .Release.Name }}-properties } }
        - { name: routes, configMap: { name: {{ .Release.Name }}-routes } }
        - { name: jobs, configMap: { name: {{ .Release.Name }}-jobs } }
        - { name: secrets, secret: { secretName: {{ .Values.secretName | quote }} } }
        - { name: lib, emptyDir: {} }
        - { name: tmp, emptyDir: {} }
        {{- with .Values.port.tlsSecretName }}
        - { name: tls, secret: { secretName: {{ . | quote }} } }
        {{- end }}
        {{- if .Values.stateVolume.enabled }}
        - { name: state, persistentVolumeClaim: { claimName: {{ .Release.Name }}-state } }
        {{- end }}
