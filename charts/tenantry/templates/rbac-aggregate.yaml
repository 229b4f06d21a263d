{{- if and .Values.rbac.aggregate (not .Values.watchNamespaces) -}}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ include "tenantry.fullname" . }}-view
  labels:
    {{- include "tenantry.labels" . | nindent 4 }}
    rbac.authorization.k8s.io/aggregate-to-view: "true"
rules:
  # Keys are in Secrets, which view cannot read.
  - apiGroups: [tenantry.dev]
    resources: {{ include "tenantry.resources" . }}
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ include "tenantry.fullname" . }}-edit
  labels:
    {{- include "tenantry.labels" . | nindent 4 }}
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
rules:
  # Tenants too, since edit can already run StatefulSets and read Secrets. Never status: it records who holds a name.
  - apiGroups: [tenantry.dev]
    resources: {{ include "tenantry.resources" . }}
    verbs: [get, list, watch, create, update, patch, delete, deletecollection]
{{- end }}
