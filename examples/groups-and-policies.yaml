# Rights in the quickstart's Tenant, for when a user's own buckets[] is not enough.
apiVersion: tenantry.dev/v1beta1
kind: TenantBucket
metadata: {name: reports}
spec: {tenantRef: {name: store}}
---
# The short form, which needs no knowledge of IAM.
apiVersion: tenantry.dev/v1beta1
kind: TenantPolicy
metadata: {name: read-reports}
spec:
  tenantRef: {name: store}
  buckets: [{name: reports, access: Read}]
---
# A whole document, for what the short form cannot say, such as Deny.
apiVersion: tenantry.dev/v1beta1
kind: TenantPolicy
metadata: {name: keep-reports}
spec:
  tenantRef: {name: store}
  document:
    Version: "2012-10-17"
    Statement:
      - Effect: Deny
        Action: [s3:DeleteObject]
        Resource: ["arn:aws:s3:::reports/*"]
---
# JSON that you already have. Edits to the ConfigMap take effect by themselves.
apiVersion: tenantry.dev/v1beta1
kind: TenantPolicy
metadata: {name: list-buckets}
spec:
  tenantRef: {name: store}
  documentFrom:
    configMapKeyRef: {name: policies, key: list-buckets.json}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: policies}
data:
  list-buckets.json: |
    {
      "Version": "2012-10-17",
      "Statement": {"Effect": "Allow", "Action": "s3:ListAllMyBuckets", "Resource": "*"}
    }
---
apiVersion: tenantry.dev/v1beta1
kind: TenantGroup
metadata: {name: analysts}
spec:
  tenantRef: {name: store}
  policies: [read-reports, list-buckets]
  buckets: [{name: reports, access: ReadWrite, prefix: drafts/}]
---
# A user has exactly the rights declared here: whatever is attached by hand is taken off again.
apiVersion: tenantry.dev/v1beta1
kind: TenantUser
metadata: {name: reporter}
spec:
  tenantRef: {name: store}
  groups: [analysts]
  policies: [keep-reports]
