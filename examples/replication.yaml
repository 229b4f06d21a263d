# Copies a bucket to a second Tenant. The operator makes the credentials for it, which can do nothing else.
apiVersion: tenantry.dev/v1beta1
kind: Tenant
metadata: {name: primary}
spec:
  deletionPolicy: Delete
  pools: [{name: main, storage: {size: 1Gi}}]
---
apiVersion: tenantry.dev/v1beta1
kind: Tenant
metadata: {name: standby}
spec:
  deletionPolicy: Delete
  pools: [{name: main, storage: {size: 1Gi}}]
---
apiVersion: tenantry.dev/v1beta1
kind: TenantBucket
metadata: {name: orders}
spec:
  tenantRef: {name: primary}
  # Replication copies versions, so both sides need this.
  versioning: Enabled
  replication:
    - id: standby
      bucketRef: {name: orders-copy}
      existingObjects: true
      # Hides deleted objects in the copy too. deletes stays off, so that the copy keeps every version.
      deleteMarkers: true
---
apiVersion: tenantry.dev/v1beta1
kind: TenantBucket
metadata: {name: orders-copy}
spec:
  tenantRef: {name: standby}
  # The same name in both Tenants lets an application switch by endpoint and keys alone.
  bucketName: orders
  versioning: Enabled
