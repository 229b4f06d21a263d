apiVersion: tenantry.dev/v1beta1
kind: Tenant
{{ include "tenant.metadata" (dict "root" . "name" (include "tenant.name" .)) }}
spec: {{- toYaml .Values.tenant | nindent 2 }}
