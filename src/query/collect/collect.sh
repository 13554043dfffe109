#!/bin/sh
# Makes a dump for helm-forensics from the current context. It only reads.
# Run:  (umask 077; sh collect.sh > dump.yaml)
# The dump holds Secrets. To mask them:  helm-forensics redact dump.yaml --out redacted.yaml
set -uf
namespaces='@NAMESPACES@'
collected='' withheld='' managed=''

kubectl get --raw /version || exit 1
if kubectl get --help | grep -q show-managed-fields; then managed=--show-managed-fields; fi

get() { printf '\n---\n'; kubectl get "$@" -o yaml ${managed:+"$managed"}; }
resources() { kubectl api-resources --verbs=list --namespaced="$1" -o name | tr -d '\r' | grep -Ev '@SKIPPED@'; }

# Lists a resource in a namespace ('*' is all, '' the cluster scope), and notes whether that worked.
list() {
  case $2 in '' | '*') scope=--all-namespaces ;; *) scope=--namespace=$2 ;; esac
  entry="{resource: \"$1\", namespace: \"$2\"}, "
  if get "$1" "$scope"; then collected=$collected$entry; else withheld=$withheld$entry; fi
}

namespaced=$(resources true)
for resource in $(resources false); do list "$resource" ''; done
for namespace in $namespaces; do
  for resource in $namespaced; do list "$resource" "$namespace"; done
done

if [ "$namespaces" != '*' ]; then
  # What bears on a release from elsewhere: its controller, Tiller's records, webhooks' backends.
  for resource in $(echo "$namespaced" | grep -E '@DRIVERS@'); do get "$resource" --all-namespaces; done
  get configmaps --namespace=kube-system --selector=OWNER=TILLER
  for namespace in $(kubectl get validatingwebhookconfigurations,mutatingwebhookconfigurations \
    -o 'jsonpath={.items[*].webhooks[*].clientConfig.service.namespace}' | tr ' ' '\n' | sort -u); do
    for resource in services endpoints; do list "$resource" "$namespace"; done
  done
fi

printf '\n---\napiVersion: helm-forensics/v1\nkind: Collection\ncapturedAt: "%s"\ncollected: [%s]\nwithheld: [%s]\n' \
  "$(date -u +%Y-%m-%dT%H:%M:%SZ)" "${collected%, }" "${withheld%, }"
if [ -n "$withheld" ]; then echo 'Done. Some lists were refused; the dump says which, and is still of use.' >&2; fi
