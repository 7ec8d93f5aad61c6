apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}-properties
data:
  application.properties: {{ .Values.properties | toJson }}
{{- range $directory := list "jobs" "routes" }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $.Release.Name }}-{{ $directory }}
data:
  {{- range $name, $text := index $.Values $directory }}
  {{ printf "%s.yaml" $name | toJson }}: {{ $text | toJson }}
  {{- end }}
{{- end }}
