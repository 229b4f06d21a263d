# The Tenant's name. Empty: the release's name. Another name is another Tenant, with other volumes.
name: ""
# For every object of this chart. The operator copies none of them to the servers.
labels: {}
annotations: {}

# The Tenant's spec, passed on as it is; docs/api.md has every field.
# Unless it has deletionPolicy: Delete, the volumes and generated Secrets outlive the release.
tenant:
  # Helm replaces a list whole: to change one field of a pool, write out all pools.
  pools:
    - name: main
      storage:
        size: 10Gi

# Each of these maps a resource's name to its spec, without tenantRef. The names are used as they are, so two
# releases in one namespace need different ones.
#   buckets:
#     assets: {}
#     backups: {versioning: Enabled}
#   users:
#     app:  # gives Secret app-s3
#       buckets: [{name: assets, access: ReadWrite}]
buckets: {}
users: {}
groups: {}
policies: {}

# Both kinds of route send a whole host to the Tenant's Service, since S3 signatures cover the path.
# Put the public addresses in tenant.url and tenant.console.url too.
# With tenant.tls the Services speak HTTPS: tell your ingress controller so, or add a BackendTLSPolicy.
ingress:
  s3:
    enabled: false
    # Empty: the cluster's default IngressClass.
    className: ""
    host: ""
    # A kubernetes.io/tls Secret for the host. Empty: no TLS section.
    tlsSecretName: ""
    # Many controllers limit the size of a request, and so of an upload, unless an annotation lifts that.
    annotations: {}
  # Needs tenant.console.enabled.
  console:
    enabled: false
    className: ""
    host: ""
    tlsSecretName: ""
    annotations: {}

# Needs the Gateway API's CRDs.
httpRoute:
  s3:
    enabled: false
    # The Gateways to attach to, as [{name, namespace, sectionName}].
    parentRefs: []
    # Empty: all of the listener's.
    hostnames: []
    annotations: {}
  # Needs tenant.console.enabled.
  console:
    enabled: false
    parentRefs: []
    hostnames: []
    annotations: {}
