# needs_helm MAJOR...: the majors differ in what they do. Helm is held to the context that kubectl has checked.
needs_helm() {
  [ "$pass" = check ] || return 0
  [ "${HELM_KUBECONTEXT:-$context}${HELM_KUBEAPISERVER:-}" = "$context" ] ||
    stop 'unset HELM_KUBECONTEXT and HELM_KUBEAPISERVER, so that helm uses the cluster that kubectl checks.'
  export HELM_KUBECONTEXT="$context"
  if [ "$1" = 2 ]; then ask "Helm's version" helm version --short --client; else ask "Helm's version" helm version --short; fi
  for major; do if grep -q "v${major}[.]" "$tmp/answer"; then return 0; fi; done
  stop "this needs Helm $1${2:+ or $2} on the PATH."
}
