# Installs the operator without Helm, after its CRDs: kubectl apply -k deploy/crds && kubectl apply -k deploy
# The CRDs are apart, so that kubectl delete -k deploy leaves every Tenant running.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - tenantry.yaml
# No image is published: set newName to the one that you pushed, such as registry.example.com/tenantry.
images:
  - name: tenantry
    newName: tenantry
# The operator runs its own image to look at existing drives, and images: does not reach arguments.
# An overlay that sets the image needs this block too.
replacements:
  - source: {kind: Deployment, name: tenantry, fieldPath: spec.template.spec.containers.0.image}
    targets:
      - select: {kind: Deployment, name: tenantry}
        fieldPaths: [spec.template.spec.containers.0.args.1]
        options: {delimiter: "=", index: 1}
