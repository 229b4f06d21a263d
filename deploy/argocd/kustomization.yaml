# Adds the health check to argocd-cm. List this folder under components: in the kustomization that installs Argo CD.
# If one of its bases already puts argocd-cm in a namespace, add that namespace beside the name below.
# If you install Argo CD another way, give each key below the text of health.lua.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
configMapGenerator:
  - name: argocd-cm
    behavior: merge
    options: {disableNameSuffixHash: true}
    files:
      - resource.customizations.health.tenantry.dev_Tenant=health.lua
      - resource.customizations.health.tenantry.dev_TenantBucket=health.lua
      - resource.customizations.health.tenantry.dev_TenantUser=health.lua
      - resource.customizations.health.tenantry.dev_TenantGroup=health.lua
      - resource.customizations.health.tenantry.dev_TenantPolicy=health.lua
