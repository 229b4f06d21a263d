# A stand-in for minio/operator's CRD, which accepts any spec.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: tenants.minio.min.io}
spec:
  group: minio.min.io
  names: {kind: Tenant, plural: tenants}
  scope: Namespaced
  versions:
    - {name: v2, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
