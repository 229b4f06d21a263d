# Targets belong to the Tenant, so that only its owner decides where the servers send requests.
apiVersion: tenantry.dev/v1beta1
kind: Tenant
metadata: {name: media}
spec:
  deletionPolicy: Delete
  pools: [{name: main, storage: {size: 1Gi}}]
  notificationTargets:
    - name: thumbnails
      webhook:
        url: http://receiver:8080/cgi-bin/events
        tokenSecretKeyRef: {name: receiver-token, key: token}
---
apiVersion: v1
kind: Secret
metadata: {name: receiver-token}
stringData:
  token: sample-token-replace-me
---
apiVersion: tenantry.dev/v1beta1
kind: TenantBucket
metadata: {name: photos}
spec:
  tenantRef: {name: media}
  notifications:
    - target: thumbnails
      events: ["s3:ObjectCreated:*"]
      # So that the receiver's own writes elsewhere in the bucket cause no more events.
      prefix: originals/
      suffix: .jpg
---
# The rest stands in for your receiver, which should check the token. See the events with:
#   kubectl logs deployment/receiver
apiVersion: v1
kind: ConfigMap
metadata: {name: receiver}
data:
  events: |
    #!/bin/sh
    { head -c "${CONTENT_LENGTH:-0}"; echo; } >&2
    printf 'Content-Type: text/plain\r\n\r\n'
---
apiVersion: v1
kind: Service
metadata: {name: receiver}
spec:
  selector: {app: receiver}
  ports: [{port: 8080}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: receiver}
spec:
  selector:
    matchLabels: {app: receiver}
  template:
    metadata:
      labels: {app: receiver}
    spec:
      containers:
        - name: receiver
          image: docker.io/library/busybox:1.37
          imagePullPolicy: IfNotPresent
          command: [httpd, -f, -p, "8080", -h, /www]
          volumeMounts: [{name: script, mountPath: /www/cgi-bin}]
          securityContext:
            runAsNonRoot: true
            runAsUser: 65532
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
      terminationGracePeriodSeconds: 1
      volumes:
        - name: script
          configMap: {name: receiver, defaultMode: 365} # r-xr-xr-x
