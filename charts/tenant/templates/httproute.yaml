{{- range $target, $route := .Values.httpRoute }}
{{- if $route.enabled }}
{{- $backend := include "tenant.backend" (dict "root" $ "kind" "httpRoute" "target" $target) | fromYaml }}
{{- if not $route.parentRefs }}
{{- fail (printf "httpRoute.%s is enabled: name a Gateway in its parentRefs" $target) }}
{{- end }}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
{{ include "tenant.metadata" (dict "root" $ "name" $backend.name "annotations" $route.annotations) }}
{{- /* The API's defaults are spelt out: Argo CD shows them as drift otherwise. */}}
spec:
  parentRefs:
    {{- range $route.parentRefs }}
    - {{ merge (dict) . (dict "kind" "Gateway") | merge (dict "group" (dig "group" "gateway.networking.k8s.io" .)) | toYaml | nindent 6 | trim }}
    {{- end }}
  {{- with $route.hostnames }}
  hostnames: {{- toYaml . | nindent 4 }}
  {{- end }}
  rules:
    - matches:
        - path: {type: PathPrefix, value: /}
      backendRefs:
        - {group: "", kind: Service, name: {{ quote $backend.name }}, port: {{ $backend.port }}, weight: 1}
{{- end }}
{{- end }}
