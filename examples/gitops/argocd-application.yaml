# The operator and a Tenant are separate Applications: deleting a Tenant needs a running operator.
# Add the health check in deploy/argocd too, or Argo CD does not wait for Tenantry's kinds.
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: tenantry, namespace: argocd}
spec:
  project: default
  source:
    repoURL: https://git.example.com/platform/tenantry.git
    targetRevision: main
    path: charts/tenantry
    helm:
      valuesObject:
        image: {repository: registry.example.com/tenantry}
  destination: {name: in-cluster, namespace: tenantry-system}
  syncPolicy:
    automated: {prune: true, selfHeal: true}
    syncOptions: [CreateNamespace=true]
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: store, namespace: argocd}
spec:
  project: default
  source:
    repoURL: https://git.example.com/platform/tenantry.git
    targetRevision: main
    path: charts/tenant
    helm:
      valuesObject:
        buckets:
          assets: {}
        users:
          app:
            buckets: [{name: assets, access: ReadWrite}]
  destination: {name: in-cluster, namespace: storage}
  syncPolicy:
    automated: {prune: true, selfHeal: true}
    syncOptions: [CreateNamespace=true]
    # On a new cluster, the CRDs may come after the first attempt.
    retry: {limit: 10}
