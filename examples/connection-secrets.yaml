# Not every application reads the AWS variables. template adds the keys that it expects to the connection Secret,
# and keeps them current when the key changes. These use the quickstart's Tenant.
apiVersion: tenantry.dev/v1beta1
kind: TenantBucket
metadata: {name: backups}
spec: {tenantRef: {name: store}}
---
apiVersion: tenantry.dev/v1beta1
kind: TenantBucket
metadata: {name: logs}
spec: {tenantRef: {name: store}}
---
apiVersion: tenantry.dev/v1beta1
kind: TenantBucket
metadata: {name: manifests}
spec: {tenantRef: {name: store}}
---
# Velero wants an AWS credentials file. In the BackupStorageLocation, set credential: {name: velero-s3, key: cloud}
# and objectStorage: {bucket: backups, prefix: velero}.
apiVersion: tenantry.dev/v1beta1
kind: TenantUser
metadata: {name: velero}
spec:
  tenantRef: {name: store}
  buckets: [{name: backups, access: ReadWrite, prefix: velero/}]
  connectionSecret:
    template:
      cloud: |
        [default]
        aws_access_key_id=$(ACCESS_KEY)
        aws_secret_access_key=$(SECRET_KEY)
---
# The Loki Operator. In the LokiStack, set storage.secret: {name: loki-s3, type: s3}.
apiVersion: tenantry.dev/v1beta1
kind: TenantUser
metadata: {name: loki}
spec:
  tenantRef: {name: store}
  buckets: [{name: logs, access: ReadWrite}]
  connectionSecret:
    template:
      access_key_id: $(ACCESS_KEY)
      access_key_secret: $(SECRET_KEY)
      bucketnames: $(BUCKET)
      endpoint: $(URL)
      region: $(REGION)
---
# Flux. In the Bucket source, set secretRef: {name: flux-s3}.
apiVersion: tenantry.dev/v1beta1
kind: TenantUser
metadata: {name: flux}
spec:
  tenantRef: {name: store}
  buckets: [{name: manifests, access: Read}]
  connectionSecret:
    template:
      accesskey: $(ACCESS_KEY)
      secretkey: $(SECRET_KEY)
---
apiVersion: tenantry.dev/v1beta1
kind: TenantBucket
metadata: {name: postgres}
spec: {tenantRef: {name: store}}
---
# CloudNativePG takes any key names, through s3Credentials.accessKeyId and secretAccessKey; these are its docs' names.
apiVersion: tenantry.dev/v1beta1
kind: TenantUser
metadata: {name: postgres}
spec:
  tenantRef: {name: store}
  buckets: [{name: postgres, access: ReadWrite}]
  connectionSecret:
    # Makes CloudNativePG notice a new key.
    labels: {cnpg.io/reload: "true"}
    template:
      ACCESS_KEY_ID: $(ACCESS_KEY)
      ACCESS_SECRET_KEY: $(SECRET_KEY)
