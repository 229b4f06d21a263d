{{- $kinds := dict "buckets" "TenantBucket" "users" "TenantUser" "groups" "TenantGroup" "policies" "TenantPolicy" }}
{{- range $key, $kind := $kinds }}
{{- range $name, $spec := index $.Values $key }}
{{- if ($spec).tenantRef }}
{{- fail (printf "%s.%s has a tenantRef: remove it, since the chart points it at its own Tenant" $key $name) }}
{{- end }}
---
apiVersion: tenantry.dev/v1beta1
kind: {{ $kind }}
{{ include "tenant.metadata" (dict "root" $ "name" $name) }}
spec:
  tenantRef:
    name: {{ include "tenant.name" $ | quote }}
  {{- with $spec }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
{{- end }}
{{- end }}
