# The team's side. Once the namespace exists, its edit role is enough for the rest.
apiVersion: v1
kind: Namespace
metadata:
  name: team-a
  labels: {pod-security.kubernetes.io/enforce: restricted}
---
# In MinIO this is team-a--uploads, so no two namespaces collide. Read the name from BUCKET_NAME in the Secret.
apiVersion: tenantry.dev/v1beta1
kind: TenantBucket
metadata: {name: uploads, namespace: team-a}
spec:
  tenantRef: {name: shared, namespace: storage}
  # The grant limits the total, so each bucket needs a quota.
  quota: 100Mi
---
apiVersion: tenantry.dev/v1beta1
kind: TenantUser
metadata: {name: app, namespace: team-a}
spec:
  tenantRef: {name: shared, namespace: storage}
  buckets: [{name: uploads, access: ReadWrite}]
