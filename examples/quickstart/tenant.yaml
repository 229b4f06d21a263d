apiVersion: tenantry.dev/v1beta1
kind: Tenant
metadata: {name: store}
spec:
  deletionPolicy: Delete # the data goes with the Tenant; the default keeps it
  pools: [{name: main, storage: {size: 1Gi}}]
---
apiVersion: tenantry.dev/v1beta1
kind: TenantBucket
metadata: {name: assets}
spec: {tenantRef: {name: store}}
---
apiVersion: tenantry.dev/v1beta1
kind: TenantUser
metadata: {name: app} # gives Secret app-s3, ready for envFrom
spec:
  tenantRef: {name: store}
  buckets: [{name: assets, access: ReadWrite}]
