# A Tenant for each open pull request. Closing the request deletes the Application, and with it the data.
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: previews, namespace: argocd}
spec:
  goTemplate: true
  goTemplateOptions: [missingkey=error]
  generators:
    - pullRequest:
        gitea:
          api: https://git.example.com
          owner: shop
          repo: storefront
          tokenRef: {secretName: git-token, key: token}
  template:
    metadata:
      name: "preview-{{ .number }}"
      # Without this, deleting the Application would leave its resources.
      finalizers: [resources-finalizer.argocd.argoproj.io]
    spec:
      project: default
      sources:
        - repoURL: https://git.example.com/platform/tenantry.git
          targetRevision: main
          path: charts/tenant
          helm:
            releaseName: store
            valuesObject:
              tenant:
                deletionPolicy: Delete
                pools: [{name: main, storage: {size: 1Gi}}]
              buckets:
                assets: {}
              users:
                app:
                  buckets: [{name: assets, access: ReadWrite}]
        # The application under review, which reads Secret app-s3.
        - repoURL: https://git.example.com/shop/storefront.git
          targetRevision: "{{ .head_sha }}"
          path: deploy
      destination:
        name: in-cluster
        namespace: "preview-{{ .number }}"
      syncPolicy:
        automated: {prune: true, selfHeal: true}
        # Argo CD does not delete a namespace that it creates this way; an empty one stays behind.
        syncOptions: [CreateNamespace=true]
