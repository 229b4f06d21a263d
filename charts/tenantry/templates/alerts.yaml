{{- if .Values.metrics.alerts.enabled }}
{{- $name := include "tenantry.fullname" . }}
{{- $own := printf "{job=%q, namespace=%q}" $name .Release.Namespace -}}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "tenantry.labelsWith" (list . .Values.metrics.alerts.labels) | nindent 4 }}
spec:
  groups:
    - name: tenantry
      rules:
        - alert: TenantryOperatorDown
          expr: absent(up{{ $own }} == 1)
          for: 10m
          labels: {severity: warning}
          annotations:
            summary: No replica of the Tenantry operator answers.
            description: Tenants keep serving, but nothing is changed, repaired or renewed.
        - alert: TenantryResourcesNotReady
          expr: max by (namespace, kind) (tenantry_resources_not_ready{{ $own }}) > 0
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: {{ `"{{ $value }} resources of kind {{ $labels.kind }} are not ready."` }}
            description: kubectl get tenantry --all-namespaces shows which, and why.
        - alert: TenantryReconcileErrors
          expr: sum by (namespace, kind, reason) (rate(tenantry_reconcile_errors_total{{ $own }}[10m])) > 0
          for: 30m
          labels: {severity: warning}
          annotations:
            summary: {{ `"Resources of kind {{ $labels.kind }} keep failing with {{ $labels.reason }}."` }}
            description: Their Ready condition names the cause and the fix.
        - alert: TenantryRepeatedDrift
          expr: sum by (namespace, kind) (increase(tenantry_drift_repairs_total{{ $own }}[1h])) > 10
          labels: {severity: info}
          annotations:
            summary: {{ `"Something keeps changing what a {{ $labels.kind }} declares in MinIO."` }}
            description: The resources' Events say what differed. Stop the other writer, or declare its change.
        - alert: TenantryBucketVanished
          expr: sum by (namespace) (increase(tenantry_buckets_vanished_total{{ $own }}[1h])) > 0
          labels: {severity: critical}
          annotations:
            summary: A declared bucket was gone from MinIO, with its objects.
            description: kubectl get events --all-namespaces --field-selector reason=BucketVanished shows which.
        - alert: TenantryCertificateExpiring
          expr: min by (namespace, tenant_namespace, tenant) (tenantry_certificate_expiry_timestamp_seconds{{ $own }}) - time() < 7 * 86400
          for: 1h
          labels: {severity: warning}
          annotations:
            summary: {{ `"A certificate of Tenant {{ $labels.tenant_namespace }}/{{ $labels.tenant }} expires within a week."` }}
            description: Renew it in its Secret. If it is generated, see the Tenant's conditions.
{{- end }}
