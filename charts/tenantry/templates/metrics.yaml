{{- $name := include "tenantry.fullname" . }}
{{- $tls := .Values.metrics.tls }}
{{- $monitor := .Values.metrics.serviceMonitor -}}
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "tenantry.labels" . | nindent 4 }}
spec:
  selector: {{- include "tenantry.selector" . | nindent 4 }}
  ports:
    - {name: metrics, port: 8080, targetPort: metrics}
{{- if $tls.secretName }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $name }}-metrics-tls
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "tenantry.labels" . | nindent 4 }}
data:
  min-version: {{ quote $tls.minVersion }}
{{- end }}
{{- if $monitor.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "tenantry.labelsWith" (list . $monitor.labels) | nindent 4 }}
spec:
  selector:
    matchLabels: {{- include "tenantry.selector" . | nindent 6 }}
  endpoints:
    - port: metrics
      {{- with $monitor.interval }}
      interval: {{ . }}
      {{- end }}
      {{- if $tls.secretName }}
      {{- $config := merge (dict) ($monitor.tlsConfig | default dict) (dict "serverName" (printf "%s.%s.svc" $name .Release.Namespace)) }}
      {{- if not (or $config.ca $config.caFile $config.insecureSkipVerify) }}
      {{- $_ := set $config "ca" (dict "secret" (dict "name" $tls.secretName "key" "ca.crt")) }}
      {{- end }}
      scheme: https
      tlsConfig: {{- toYaml $config | nindent 8 }}
      {{- end }}
{{- end }}
