# idle_since SECONDS: a dump cannot prove that Helm has died, so a fresh operation needs the user's word.
idle_since() {
  [ "$pass" != check ] || [ "${HELM_STOPPED:-}" = yes ] || [ $(($(date +%s) - $1)) -ge 1200 ] ||
    stop 'Helm began under 20 minutes ago and may still run. Once sure that it has ended, export HELM_STOPPED=yes.'
}
