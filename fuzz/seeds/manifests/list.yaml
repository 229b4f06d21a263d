# Two documents
apiVersion: tenantry.dev/v1beta1
kind: Tenant
metadata: &name {name: store}
spec:
  pools: [{name: main, storage: {size: 1Gi}}]
---
apiVersion: v1
kind: List
items:
  - {apiVersion: tenantry.dev/v1beta1, kind: TenantBucket, metadata: {name: "assets"}}
