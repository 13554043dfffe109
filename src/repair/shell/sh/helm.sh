# ---- Running Helm ----

# expect_same_release COMMAND...: Helm, which prints the history by that command, sees the record that kubectl sees.
expect_same_release() {
  [ "$pass" = check ] || return 0
  ask "Helm's history" "$@"
  grep -qF "\"$(payload last_deployed | sed 's/[.Z+].*//')" "$tmp/answer" ||
    stop 'helm sees another release than kubectl does. Point both at one cluster.'
}

# run_helm COMMAND... Helm takes no precondition, so the newest record is first claimed by an annotation, which does.
# Of two scripts, only one can then get as far as Helm.
run_helm() {
  claim=helm-forensics/running
  if [ "$pass" = check ]; then
    for right in patch create update; do may "$right" "$storage" "$records"; done
    ask 'the history of the release' kube -n "$storage" get "$records" -l "$selector" -o json
    mv "$tmp/answer" "$dir/$id.history"; return 0
  fi
  if [ "$pass" = try ]; then "$@" --dry-run >/dev/null 2>"$tmp/error" || stop "Helm's dry run failed: $(complaint)"; return 0; fi
  look; field="metadata.annotations[\"$claim\"]"
  [ "$(value "$tmp/now" "$field")" = "$(value "$dir/$id.before" "$field")" ] || stop 'another script runs Helm on this release.'
  newest=$(tail -n 1 "$tmp/history" | cut -d ' ' -f 1)
  kube -n "$storage" annotate "$object" --overwrite "$claim=$(date +%s)-$$" \
    "--resource-version=$(tail -n 1 "$tmp/history" | cut -d ' ' -f 4)" >/dev/null 2>"$tmp/error" ||
    stop "$object could not be claimed: $(complaint)"
  claimed=$object
  release "$storage" "$records" "$selector"; cp "$tmp/history" "$tmp/history.before"
  [ -z "$interrupted" ] || stop 'the script was interrupted.'
  note begun
  if "$@" >"$dir/$id.output" 2>&1; then note 'done'; unclaim; return 0; fi
  doubt="Helm failed; see $dir/$id.output. Then "; read_history
  cmp -s "$tmp/history" "$tmp/history.before" || stop "Helm failed after it had begun to write; see $dir/$id.output."
  note failed; stop "Helm failed before it changed anything; see $dir/$id.output."
}

# Helm drops the claim when it writes the record, and one that is left over does no harm.
unclaim() { kube -n "$storage" annotate "$claimed" "$claim-" >/dev/null 2>&1 || :; claimed=''; }

# expect_deployed: Helm has made one revision, which is deployed. An undo may take back no other.
expect_deployed() {
  [ "$pass" = write ] || return 0
  read_history
  tail -n 1 "$tmp/history" | grep -iq "^$((newest + 1)) .* deployed\$" ||
    stop "Helm succeeded, but the newest revision is not a deployed $((newest + 1))."
  trust_history
}

expect_uninstalled() {
  [ "$pass" = write ] || return 0
  read_history; [ ! -s "$tmp/history" ] || stop 'Helm succeeded, but still has the release.'
}

read_objects() { where=$1; shift; ask "the release's objects" kube ${where:+-n "$where"} get "$@" --ignore-not-found -o json; }

# keep_objects NAMESPACE KIND/NAME...: notes what Helm has left, so that an undo can tell a later edit.
keep_objects() { [ "$pass" != write ] || { read_objects "$@"; mv "$tmp/answer" "$dir/$id.objects.$1"; }; }

# expect_objects NAMESPACE KIND/NAME...: no one has changed these since Helm ran.
expect_objects() {
  [ -f "$dir/$number.objects.$1" ] || stop "the plan stopped before it had noted what step $number left, so that stays."
  read_objects "$@"
  same_content "$tmp/answer" "$dir/$number.objects.$1" ||
    stop "the release's objects have been changed since step $number, and Helm would overwrite that."
}
