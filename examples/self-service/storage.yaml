# The platform team's side: one Tenant, and what other namespaces may take from it.
apiVersion: v1
kind: Namespace
metadata:
  name: storage
  labels: {pod-security.kubernetes.io/enforce: restricted}
---
apiVersion: tenantry.dev/v1beta1
kind: Tenant
metadata: {name: shared, namespace: storage}
spec:
  deletionPolicy: Delete # use Retain for data that matters
  pools: [{name: main, storage: {size: 1Gi}}]
  # The first grant that matches applies.
  selfService:
    - namespaces: [team-a]
      limits: {buckets: 5, users: 5, quota: 500Mi}
    # Whoever can label a namespace can get this grant.
    - namespaceSelector:
        matchLabels: {example.com/environment: preview}
      limits: {buckets: 2, users: 2}
      # Previews leave nothing behind.
      bucketDeletionPolicy: Delete
