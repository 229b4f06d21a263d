# Storage for one CI job; run.sh applies it in a namespace of its own.
apiVersion: tenantry.dev/v1beta1
kind: Tenant
metadata: {name: throwaway}
spec:
  deletionPolicy: Delete
  pools: [{name: main, storage: {size: 1Gi}}]
---
apiVersion: tenantry.dev/v1beta1
kind: TenantBucket
metadata: {name: tests}
spec: {tenantRef: {name: throwaway}}
---
apiVersion: tenantry.dev/v1beta1
kind: TenantUser
metadata: {name: tests}
spec:
  tenantRef: {name: throwaway}
  buckets: [{name: tests, access: ReadWrite}]
