{{- range $target, $route := .Values.ingress }}
{{- if $route.enabled }}
{{- $backend := include "tenant.backend" (dict "root" $ "kind" "ingress" "target" $target) | fromYaml }}
{{- $host := required (printf "ingress.%s is enabled: set its host" $target) $route.host }}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
{{ include "tenant.metadata" (dict "root" $ "name" $backend.name "annotations" $route.annotations) }}
spec:
  {{- with $route.className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  {{- with $route.tlsSecretName }}
  tls:
    - hosts: [{{ quote $host }}]
      secretName: {{ quote . }}
  {{- end }}
  rules:
    - host: {{ quote $host }}
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service:
                name: {{ quote $backend.name }}
                port:
                  number: {{ $backend.port }}
{{- end }}
{{- end }}
