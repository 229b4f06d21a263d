# An application that uses the quickstart's user. Its pod waits for the Secret, so apply them in any order.
apiVersion: apps/v1
kind: Deployment
metadata: {name: app}
spec:
  selector:
    matchLabels: {app: app}
  template:
    metadata:
      labels: {app: app}
    spec:
      containers:
        - name: app
          image: docker.io/library/busybox:1.37
          imagePullPolicy: IfNotPresent
          command: [sh, -c, 'echo "using $AWS_ENDPOINT_URL/$BUCKET_NAME"; while sleep 3600; do :; done']
          # The AWS SDKs read the keys, the endpoint and the region from these variables by themselves.
          # Turn on path-style addressing in yours: the cluster's DNS has no name for each bucket.
          envFrom:
            - secretRef: {name: app-s3}
          securityContext:
            runAsNonRoot: true
            runAsUser: 65532
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
      terminationGracePeriodSeconds: 1
