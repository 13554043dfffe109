# ---- Running ----

# A closed pipe must not end the script.
say() { (printf '%s\n' "$*") 2>/dev/null || :; }
stop() { reason=$*; exit 1; }
moved_on() { stop "$*. Make a new dump of this cluster, and a new plan."; }
kube() { "${KUBECTL:-kubectl}" ${context:+"--context=$context"} "$@"; }

# Goes through steps() twice: to check all of them, and then to make or try each.
main() {
  set -eu; umask 077; export LC_ALL=C
  # With either of these, Git Bash would hand kubectl file names that Windows cannot open.
  unset MSYS_NO_PATHCONV MSYS2_ARG_CONV_EXCL
  case $#:${1:-} in
    0:) second_pass='write' ;;
    1:--dry-run) second_pass='try' ;;
    *) say 'Nothing was changed. The only argument that this script takes is --dry-run.' >&2; exit 2 ;;
  esac
  context='' reason='' interrupted='' pass='check' left='' refused='' doubt='' allowed='' listed='' claimed='' private=''
  tmp=$(mktemp -d)
  trap finish EXIT; trap 'interrupted=yes' HUP INT TERM; trap : PIPE
  ask 'the kubeconfig' kube config view -o 'jsonpath={.current-context}'; context=$(cat "$tmp/answer")
  say "Context: ${context:-none}"
  if [ -n "$undoing" ]; then dir=$(dirname "$0"); else dir=$tmp/backup; mkdir "$dir"; fi
  identify_cluster
  steps
  [ "$second_pass" = try ] || [ -n "$undoing" ] || keep_backups
  pass=$second_pass
  steps
  [ -z "$left" ] || stop "$left"
  if [ "$pass" = try ]; then say 'The dry run passed. Nothing was changed.'; else say 'Done.'; closing; fi
}

# An undo must run on the cluster that the plan changed. Who may not read kube-system is held to the server's URL.
identify_cluster() {
  server=in-cluster
  if [ -n "$context" ]; then
    ask 'the kubeconfig' kube config view --minify -o 'jsonpath={.clusters[0].cluster.server}'; server=$(cat "$tmp/answer")
  fi
  cluster=$(kube get namespace kube-system -o 'jsonpath={.metadata.uid}' 2>"$tmp/error") ||
    grep -Eq '\((Forbidden|NotFound)\)' "$tmp/error" || stop "the cluster could not be read: $(complaint)"
  if [ -z "$undoing" ]; then printf '%s\n' "$server" "$cluster" >"$dir/cluster"; return 0; fi
  if [ -z "$cluster" ] || [ -z "$(sed -n 2p "$dir/cluster")" ]; then cluster=$server; fi
  grep -qxF -e "$cluster" "$dir/cluster" || stop 'this is not the cluster that the plan changed.'
}

keep_backups() {
  kept=$(mktemp -d "$folder.XXXXXX")
  { undo_script; helpers; echo 'main "$@"; }'; } >"$dir/undo.sh"
  account >"$dir/account.txt"
  mv "$dir"/* "$kept"; dir=$kept
  say "Backups, which hold secrets: $dir"
}

finish() {
  status=$?; trap - EXIT; set +e
  reason="STOPPED: ${reason:-a command failed; its error is above.}"
  [ -z "$claimed" ] || unclaim
  if [ "$status" = 0 ]; then
    [ "$pass" != write ] || ! grep -q '^STILL' "$dir/account.txt" || say "$(sed -n '/^STILL/,$p' "$dir/account.txt")"
  elif [ "$pass" = write ]; then
    cp "$tmp/error" "$dir/error.txt"
    { printf '%s\n' "$reason"; account; } >"$dir/account.txt"
    say "$(cat "$dir/account.txt")" >&2
    say "This account is in $dir/account.txt, and the last error in error.txt. To undo: sh $dir/undo.sh" >&2
  else
    say "$reason" >&2; say 'Nothing was changed.' >&2
  fi
  rm -rf "$tmp"; exit "$status"
}

# step NUMBER TITLE
step() {
  [ -z "$interrupted" ] || stop 'the script was interrupted.'
  number=$1 id=$undoing$1 private='' refused='' doubt=''
  [ "$pass" = check ] || say "==> $1. ${undoing:+Take back: }$2"
  [ "$pass$undoing" != check ] || printf '%s step %s\n' "$1" "$2" >>"$dir/journal"
}
