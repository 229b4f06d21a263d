# Deleting these deletes every Tenant, bucket and user, each as its deletionPolicy says.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - crds.yaml
