# ---- A release's history ----

# Lists the release's records into $tmp/history, oldest first: revision, name, uid, resourceVersion, status.
read_history() {
  ask 'the history of the release' kube -n "$storage" get "$records" -l "$selector" -o 'jsonpath={range .items[*]}'\
'{.metadata.labels.version}{.metadata.labels.VERSION} {.metadata.name} {.metadata.uid} {.metadata.resourceVersion} '\
'{.metadata.labels.status}{.metadata.labels.STATUS}{"\n"}{end}'
  sort -n "$tmp/answer" >"$tmp/history"
  record=$records/$(sed -n '$s/^[^ ]* \([^ ]*\) .*/\1/p' "$tmp/history")
}

# release NAMESPACE KIND SELECTOR [may-be-gone]: the step belongs to the release with these records. It stops if Helm
# has made a revision since the plan's checks. $record is then the newest.
release() {
  storage=$1 records=$2 selector=$3
  [ "$pass:$listed" = "check:$*" ] || read_history
  listed=$*
  [ -s "$tmp/history" ] || [ -n "${4:-}" ] || moved_on "there is no record with the labels $3 in $1"
  [ "$pass$undoing" != check ] || trust_history
  awk 'FILENAME == ARGV[1] { known[$1]; next } !(("\"" $3 "\"") in known) { exit 1 }' "$dir/uids" "$tmp/history" ||
    stop "Helm has made a new revision in $1 since the plan began, and this script would undo its work."
}

trust_history() { awk '{ print "\"" $3 "\"" }' "$tmp/history" >>"$dir/uids"; }

# expect_newest REVISION [UID STATUS]
expect_newest() {
  [ "$pass" = check ] || return 0
  found=$(awk '{ last = all > 1 ? $1 " " $3 " " $5 : $1 } END { print last }' all=$# "$tmp/history")
  [ "$found" = "$*" ] || moved_on "the newest revision in $storage is '$found', not '$*' (number, uid, status)"
}
