{{- define "tenant.name" -}}
{{ .Values.name | default .Release.Name }}
{{- end }}

{{/* Takes (dict "root" $ "name" name), and optionally the object's own "annotations". */}}
{{- define "tenant.metadata" -}}
{{- $labels := dict "app.kubernetes.io/name" "tenant" "app.kubernetes.io/instance" .root.Release.Name -}}
metadata:
  name: {{ quote .name }}
  namespace: {{ quote .root.Release.Namespace }}
  labels: {{- merge $labels (.root.Values.labels | default dict) | toYaml | nindent 4 }}
  {{- with merge (dict) (.annotations | default dict) (.root.Values.annotations | default dict) }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
{{- end }}

{{/* The name and port of the Service behind a route. Takes (dict "root" $ "kind" kind "target" "s3" or "console"). */}}
{{- define "tenant.backend" -}}
{{- $spec := .root.Values.tenant }}
{{- if eq .target "s3" }}
name: {{ include "tenant.name" .root | quote }}
port: {{ ($spec.service).port | default 9000 }}
{{- else if ($spec.console).enabled }}
name: {{ include "tenant.name" .root }}-console
port: {{ ($spec.console.service).port | default 9001 }}
{{- else }}
{{- fail (printf "%s.console is enabled but the console is off: set tenant.console.enabled to true" .kind) }}
{{- end }}
{{- end }}
