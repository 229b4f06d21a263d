apiVersion: minio.min.io/v2
kind: Tenant
metadata: {name: myminio, namespace: prod}
scheduler: {name: packer}
spec:
  image: quay.io/minio/minio:RELEASE.2025-01-20T14-49-07Z
  imagePullPolicy: IfNotPresent
  imagePullSecret: {name: registry}
  configuration: {name: myminio-env-configuration}
  mountPath: /export
  subPath: /data
  podManagementPolicy: Parallel
  serviceAccountName: storage
  priorityClassName: high
  env:
    - {name: MINIO_COMPRESSION_ENABLE, value: "on"}
    - {name: MINIO_SITE_NAME, value: shadowed}
    - {name: LITERAL, value: "$(HOME)"}
    - {name: TOKEN, valueFrom: {secretKeyRef: {name: s, key: k}}}
  certConfig:
    commonName: myminio
    dnsNames: [s3.internal, "myminio-pool-0-{0...3}.myminio-hl.prod.svc.cluster.local"]
  externalCertSecret: [{name: public, type: kubernetes.io/tls}]
  externalCaCertSecret: [{name: corp, type: cert-manager.io/v1}, {name: legacy}]
  externalClientCertSecrets: [{name: client}]
  certExpiryAlertThreshold: 10
  liveness: {httpGet: {path: /minio/health/live, port: minio-port, scheme: HTTPS}}
  readiness: {tcpSocket: {port: 9000}}
  startup: {}
  lifecycle: {preStop: {exec: {command: [sleep, "5"]}}}
  features:
    bucketDNS: false
    enableSFTP: false
    domains: {minio: ["https://s3.example.com", s3.example.org], console: console.example.com}
  exposeServices: {minio: true}
  serviceMetadata:
    minioServiceAnnotations: {example.com/balancer: internal}
    consoleServiceLabels: {team: a}
  poolsMetadata: {labels: {team: a}, annotations: {}}
  logging: {json: true, quiet: false}
  prometheusOperator: true
  prometheusOperatorScrapeMetricsPaths: [/minio/v2/metrics/bucket]
  initContainers: [{name: prepare, image: "busybox:1.37"}]
  sideCars:
    containers: [{name: shipper, image: "busybox:1.37"}]
    volumes: [{name: spool, emptyDir: {}}]
    resources: {limits: {memory: 64Mi}}
  additionalVolumes: [{name: extra, configMap: {name: extra}}]
  additionalVolumeMounts: [{name: extra, mountPath: /extra}]
  buckets: [{name: assets, region: us-east-1}, {name: audit--log, objectLock: true}]
  users: [{name: storage-user}]
  pools:
    - name: pool-0
      servers: 4
      volumesPerServer: 4
      labels: {tier: hot}
      runtimeClassName: crun
      resources: {requests: {memory: 2Gi}}
      nodeSelector: {disk: nvme}
      tolerations: [{key: storage, operator: Exists}]
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - topologyKey: kubernetes.io/hostname
              labelSelector: {matchExpressions: [{key: v1.min.io/tenant, operator: In, values: [myminio]}]}
      securityContext: {}
      containerSecurityContext: {runAsNonRoot: true}
      volumeClaimTemplate:
        metadata: {name: data, creationTimestamp: null, labels: {backup: daily}}
        spec:
          accessModes: [ReadWriteOnce]
          storageClassName: fast
          resources: {requests: {storage: 10Gi}}
          selector: {matchLabels: {rack: a}}
        status: {}
---
apiVersion: v1
kind: Secret
metadata: {name: myminio-env-configuration}
stringData:
  config.env: |
    export MINIO_ROOT_USER="minio"
    export MINIO_ROOT_PASSWORD='minio123'
    export MINIO_SITE_NAME=prod
