{{- define "spoor.labels" -}}
{ app.kubernetes.io/name: spoor, app.kubernetes.io/instance: {{ .Release.Name | quote }} }
{{- end }}

{{- define "spoor.securityContext" -}}
{ allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: { drop: [ALL] } }
{{- end }}

{{- define "spoor.probe" -}}
{ path: /observe/health/live, port: http, scheme: {{ if .Values.port.tlsSecretName }}HTTPS{{ else }}HTTP{{ end }} }
{{- end }}
