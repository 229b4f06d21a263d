# SAMPLE KEY: it is public, so it protects nothing. Make your own, and keep it out of Git:
#   kubectl create secret generic encrypted-kms --from-literal=key="main:$(openssl rand -base64 32)"
# Back it up. Without it the data is unreadable, which is why the operator refuses to change it.
apiVersion: v1
kind: Secret
metadata: {name: encrypted-kms}
stringData:
  key: sample:c2FtcGxlLWtleS10aGF0LWV2ZXJ5Ym9keS1rbm93cyE=
---
apiVersion: tenantry.dev/v1beta1
kind: Tenant
metadata: {name: encrypted}
spec:
  deletionPolicy: Delete
  pools: [{name: main, storage: {size: 1Gi}}]
  kms:
    secretKeyRef: {name: encrypted-kms, key: key}
---
apiVersion: tenantry.dev/v1beta1
kind: TenantBucket
metadata: {name: records}
spec:
  tenantRef: {name: encrypted}
  # Encrypts new objects with the Tenant's key; clients need no change.
  encryption: {}
