#!/usr/bin/env bash
# Runs a command against a Tenant of its own, then deletes the Tenant: run.sh make test
# AWS_ENDPOINT_URL is an address inside the cluster. From outside, port-forward service/throwaway in $TENANT_NAMESPACE.
set -euo pipefail

if (($# == 0)); then
  echo "usage: $0 COMMAND [ARGUMENT...]" >&2
  exit 2
fi

TENANT_NAMESPACE=$(kubectl create -f - -o 'jsonpath={.metadata.name}' \
  <<<'{"apiVersion": "v1", "kind": "Namespace", "metadata": {"generateName": "ci-"}}')
export TENANT_NAMESPACE
trap 'kubectl delete namespace "$TENANT_NAMESPACE" --timeout=5m' EXIT

manifest=$(dirname "$0")/throwaway-tenant.yaml
kubectl -n "$TENANT_NAMESPACE" apply -f "$manifest"
if ! kubectl -n "$TENANT_NAMESPACE" wait -f "$manifest" --for=condition=Ready --timeout=5m; then
  # The reasons would go with the namespace.
  kubectl -n "$TENANT_NAMESPACE" describe -f "$manifest" >&2
  exit 1
fi

for key in AWS_ACCESS_KEY_ID AWS_SECRET_ACCESS_KEY AWS_ENDPOINT_URL AWS_REGION BUCKET_NAME; do
  value=$(kubectl -n "$TENANT_NAMESPACE" get secret tests-s3 -o "go-template={{.data.$key | base64decode}}")
  export "$key=$value"
done

"$@"
