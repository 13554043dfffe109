# ---- Deleting ----

# Sets $root to what `kubectl --raw` needs in front of an API path. Before 1.34 it drops the path of the server's URL,
# by which Rancher and Lens choose the cluster. Its own log shows whether this kubectl does.
find_root() {
  root=$(printf '%s\n' "$server" | sed 's,^[a-z]*://,,; s,^[^/]*,,; s,/*$,,')
  [ -n "$root" ] || return 0
  if raw get "$root/version" -v=6 2>&1 | grep -F "$root$root/version" >/dev/null; then root=''; fi
}

# Git Bash would take the path for a file's.
raw() (verb=$1; shift; export MSYS2_ARG_CONV_EXCL='*'; kube "$verb" --raw "$@")

# delete PATH POLICY: deletes the very object that was backed up, and waits until it has gone.
delete() {
  path=$1 policy=$2 expected=$dir/$number.${3:-before}
  may delete
  if [ "$pass" = check ]; then
    find_root; ask "$object" raw get "$root$path"
    grep -qF "$(value "$tmp/now" metadata.uid)" "$tmp/answer" || stop "$root$path does not lead to $object."
  fi
  write build_deletion send_deletion
  [ "$pass" = write ] || return 0
  waited=0
  while look; [ "$(value "$tmp/now" metadata.uid)" = "$uid" ]; do
    [ $((waited += 1)) -le 120 ] && [ -z "$interrupted" ] || stop "$object is being deleted, but is still there; see its finalizers."
    sleep 1
  done
}

build_deletion() {
  same_content "$tmp/now" "$expected" || changed
  uid=$(value "$tmp/now" metadata.uid)
  printf '{"propagationPolicy":"%s","preconditions":{"uid":%s,"resourceVersion":%s}}' \
    "$policy" "$uid" "$(value "$tmp/now" metadata.resourceVersion)" >"$tmp/options"
}

send_deletion() {
  if [ $# != 0 ]; then kube ${namespace:+-n "$namespace"} delete "$object" --wait=false "$@"; return; fi
  raw delete "$root$path" -f - <"$tmp/options" >"$tmp/reply" && [ -s "$tmp/reply" ] && echo '{}'
}
