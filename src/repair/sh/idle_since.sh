idle_since() {
  [ "${HELM_STOPPED:-}" = yes ] || [ $(($(date +%s) - $1)) -ge 1200 ] ||
    stop 'Helm began under 20 minutes ago and may still run. Once sure that it has ended, export HELM_STOPPED=yes.'
}
