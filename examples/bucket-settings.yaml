# Buckets in the quickstart's Tenant. A setting that you remove is undone; one that you never declare is left alone.
apiVersion: tenantry.dev/v1beta1
kind: TenantBucket
metadata: {name: documents}
spec:
  tenantRef: {name: store}
  versioning: Enabled
  quota: 500Mi
  tags: {team: finance}
  lifecycle:
    - id: drafts
      prefix: drafts/
      expireAfterDays: 30
    # Without this, old versions would fill the quota.
    - id: old-versions
      noncurrentExpireAfterDays: 90
      keepNoncurrentVersions: 3
    - id: delete-markers
      expireDeleteMarkers: true
---
apiVersion: tenantry.dev/v1beta1
kind: TenantBucket
metadata: {name: audit}
spec:
  tenantRef: {name: store}
  # Possible only on a new bucket, and permanent. With Compliance, not even root could lift the lock.
  objectLock:
    defaultRetention: {mode: Governance, days: 7}
---
apiVersion: tenantry.dev/v1beta1
kind: TenantBucket
metadata: {name: website}
spec:
  tenantRef: {name: store}
  # Deleting this resource waits until the bucket is empty. The default would leave the bucket in MinIO.
  deletionPolicy: DeleteIfEmpty
  # Anyone who knows a key under public/ can download it; nobody can list them.
  anonymous: [{prefix: public/, access: Read}]
