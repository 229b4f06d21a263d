# What must outlive the operator. Deleting the CRDs deletes every Tenant, bucket and user, each as its deletionPolicy
# says. The namespace holds the KMS keys of retained volumes.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - crds.yaml
  - namespace.yaml
