# Before 1.20, kubectl takes a patch only as an argument. A large object is replaced instead, at the version just read.
send_patch() {
  set -- -o json ${names_manager:+"--field-manager=$manager"} "$@"
  if [ "$(wc -c <"$tmp/patch")" -gt 30000 ]; then kube replace --validate=false -f "$tmp/patch.whole" "$@"; return; fi
  kube ${namespace:+-n "$namespace"} patch "$object" --type=json -p "$(cat "$tmp/patch")" "$@"
}
