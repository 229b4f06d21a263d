apiVersion: v2
name: tenantry
description: A Kubernetes operator that runs MinIO from manifests alone
type: application
version: 0.1.0
appVersion: 0.1.0
keywords: [minio, s3, operator]
