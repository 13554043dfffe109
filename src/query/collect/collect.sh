#!/bin/sh
# Makes a dump for helm-forensics from the current context. It only reads.
# Run:  (umask 077; sh collect.sh > dump.yaml)        KUBECTL=oc names another client.
# The dump holds Secrets. Before sending it, mask it at one of two levels:
#   helm-forensics redact dump.yaml --out redacted.yaml           hides recognised secrets
#   helm-forensics redact dump.yaml --out redacted.yaml --strict  hides all free text, hosts and addresses too
# Add --key redact.key if a later dump is to be compared with this one, and never send that file.
line_end='
' # One character, unless the file was saved with CRLF. The comments here absorb a CR.
[ "${#line_end}" = 1 ] || { echo 'This script needs LF line ends. Remove the CRs, then run it with sh.' >&2; exit 2; } #
[ -z "${ZSH_VERSION:-}" ] || emulate sh
set -uf
namespaces='@NAMESPACES@'
collected='' withheld='' unlisted='' managed='' discovery=complete result=0

kube() { "${KUBECTL:-kubectl}" "$@"; }
fail() { printf 'FAILED: %s\n' "$1" >&2; result=1; }
get() { printf '\n---\n'; kube get "$@" -o yaml ${managed:+"$managed"}; }

# Sets $found to the resources that are namespaced, or are not. One dead API fails this, but leaves the others listed.
discover() {
  found=$(kube api-resources --verbs=list --namespaced="$1" -o name) && [ -n "$found" ] || discovery=failed
  found=$(printf '%s\n' "$found" | tr -d '\r' | grep -Ev '@SKIPPED@')
}

# Lists resources in a namespace ('*' is all, '' the cluster scope), and notes each that worked. Fails if none did.
list() {
  namespace=$1 number=0 listed=0; shift
  case $namespace in
    '') scope=--all-namespaces where='the cluster scope' ;;
    '*') scope=--all-namespaces where='all namespaces' ;;
    *) scope=--namespace=$namespace where=$namespace ;;
  esac
  for resource; do
    number=$((number + 1)) entry="{resource: \"$resource\", namespace: \"$namespace\"}, "
    printf 'Reading %s, %s of %s: %s\n' "$where" "$number" "$#" "$resource" >&2
    if get "$resource" "$scope"; then collected=$collected$entry listed=$number; else withheld=$withheld$entry; fi
  done
  [ "$listed" != 0 ]
}

kube version -o json || { fail 'the cluster could not be reached.'; exit 1; }
if kube get --help | grep -q show-managed-fields; then managed=--show-managed-fields; fi

discover true; namespaced=$found
discover false
# shellcheck disable=SC2086
list '' $found
for wanted in $namespaces; do
  # shellcheck disable=SC2086
  list "$wanted" $namespaced || fail "nothing could be listed in $where."
  # Lists succeed even in a namespace that is not there.
  if [ "$wanted" != '*' ] && kube get namespace "$wanted" 2>&1 | grep -q '(NotFound)'; then
    fail "this cluster has no namespace $wanted."; unlisted="$unlisted\"$wanted\", "
  fi
done

if [ "$namespaces" != '*' ]; then
  echo 'Reading what bears on a release from elsewhere: its controller, Tiller, the backends of webhooks' >&2
  for resource in $(printf '%s\n' "$namespaced" | grep -E '@DRIVERS@'); do get "$resource" --all-namespaces; done
  get configmaps --namespace=kube-system --selector=OWNER=TILLER
  for backend in $(kube get validatingwebhookconfigurations,mutatingwebhookconfigurations \
    -o 'jsonpath={.items[*].webhooks[*].clientConfig.service.namespace}' | tr ' ' '\n' | sort -u); do
    list "$backend" services endpoints
  done
fi

# Empty unless logs were asked for.
# shellcheck disable=SC2016
failing='@FAILING@'
for wanted in ${failing:+$namespaces}; do
  if [ "$wanted" = '*' ]; then scope=--all-namespaces; else scope=--namespace=$wanted; fi
  kube get pods "$scope" -o "go-template=$failing" | tr -d '\r' | while read -r space pod container restarts; do
    printf '\n---\n==== START logs for container %s of pod %s/%s ====\n' "$container" "$space" "$pod"
    {
      [ "$restarts" = 0 ] || kube logs "$pod" --namespace="$space" --container="$container" --tail=200 --previous
      echo
      kube logs "$pod" --namespace="$space" --container="$container" --tail=200
    } </dev/null | LC_ALL=C sed 's/==== /=== /g'
    printf '\n==== END logs for container %s of pod %s/%s ====\n' "$container" "$space" "$pod"
  done
done

printf '\n---\napiVersion: helm-forensics/v1\nkind: Collection\ncapturedAt: "%s"\ndiscovery: %s\nunlisted: [%s]\ncollected: [%s]\nwithheld: [%s]\n' \
  "$(date -u +%Y-%m-%dT%H:%M:%SZ)" "$discovery" "${unlisted%, }" "${collected%, }" "${withheld%, }" ||
  fail 'the dump could not be written.'
[ "$discovery" = complete ] || fail 'the cluster did not name all of its resources, so whole kinds may be missing.'
if [ "$result" != 0 ]; then
  echo 'The dump is incomplete, and says so. Fix the errors above and run this again, or send it with them.' >&2
elif [ -n "$withheld" ]; then
  echo 'Done. Some lists were refused; the dump says which, and is still of use.' >&2
else
  echo 'Done.' >&2
fi
exit "$result"
