# uncreate PATH POLICY: deletes the object that the step created, unless it has been edited.
uncreate() { look; if [ -s "$tmp/now" ]; then delete "$1" "$2" after; else is_back; fi; }

# undelete COLLECTION: creates the object from its backup, as it was but for its uid.
undelete() {
  path=$1
  may create "$namespace" "${object%%/*}"
  [ "$pass" != check ] || { find_root; look; }
  sed '/^        "resourceVersion": /d' "$dir/$number.before" >"$tmp/document"
  write still_absent send_backup
  [ "$pass" != write ] || { look; value "$tmp/now" metadata.uid >>"$dir/uids"; }
}

# A plain `kubectl create` would rewrite the object's last applied configuration.
send_backup() {
  if [ $# != 0 ]; then kube create --validate=false -f "$tmp/document" "$@"; return; fi
  raw create "$root$path" -f - <"$tmp/document" >"$tmp/reply" && [ -s "$tmp/reply" ] && echo '{}'
}
