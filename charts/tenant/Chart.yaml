apiVersion: v2
name: tenant
description: One Tenantry Tenant with its buckets, users, groups and policies
type: application
version: 0.1.0
appVersion: 0.1.0
keywords: [minio, s3]
