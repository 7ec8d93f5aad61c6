apiVersion: v1
kind: Service
metadata:
  name: {{ .Release.Name }}
  labels: {{ include "spoor.labels" . }}
spec:
  selector: {{ include "spoor.labels" . }}
  # The status page's chart compares one replica's answers with each other.
  sessionAffinity: ClientIP
  ports:
    - { name: http, port: 8080, targetPort: http }
{{- if .Values.serviceMonitor.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ .Release.Name }}
spec:
  selector:
    matchLabels: {{ include "spoor.labels" . }}
  endpoints:
    - port: http
      path: /observe/metrics
      interval: 15s
      {{- with .Values.port.tokenKey }}
      authorization:
        credentials: { name: {{ $.Values.secretName | quote }}, key: {{ . | quote }} }
      {{- end }}
      {{- with .Values.port.tlsSecretName }}
      scheme: https
      {{- if $.Values.serviceMonitor.tlsConfig }}
      tlsConfig: {{ $.Values.serviceMonitor.tlsConfig | toJson }}
      {{- else }}
      tlsConfig:
        serverName: {{ $.Release.Name }}.{{ $.Release.Namespace }}.svc
        ca:
          secret: { name: {{ . | quote }}, key: ca.crt }
      {{- end }}
      {{- end }}
{{- end }}
