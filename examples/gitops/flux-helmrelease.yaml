# The operator and a Tenant are separate releases: in one, Helm would remove the operator before the Tenant.
apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata: {name: tenantry, namespace: flux-system}
spec:
  interval: 10m
  url: https://git.example.com/platform/tenantry.git
  ref: {branch: main}
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: tenantry, namespace: flux-system}
spec:
  interval: 10m
  releaseName: tenantry
  targetNamespace: tenantry-system
  install: {createNamespace: true}
  chart:
    spec:
      chart: charts/tenantry
      sourceRef: {kind: GitRepository, name: tenantry}
  values:
    image: {repository: registry.example.com/tenantry}
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: store, namespace: flux-system}
spec:
  interval: 10m
  # The CRDs must exist first.
  dependsOn: [{name: tenantry}]
  releaseName: store
  targetNamespace: storage
  install: {createNamespace: true}
  # Safe to turn on: the operator never writes to a spec.
  driftDetection: {mode: enabled}
  chart:
    spec:
      chart: charts/tenant
      sourceRef: {kind: GitRepository, name: tenantry}
  values:
    buckets:
      assets: {}
    users:
      app:
        buckets: [{name: assets, access: ReadWrite}]
