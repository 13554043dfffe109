# ---- Pausing a controller ----

# resumable_by COMMAND: until the step is taken back, the account calls this paused.
resumable_by() { [ "$pass" != check ] || printf '%s pauses %s %s\n' "$id" "${KUBECTL:-kubectl}" "$1" >>"$dir/journal"; }

# resume STEP MANAGER: puts back what that step changed.
resume() {
  manager=$2 edits=$dir/$1.edits expected=$dir/$1.after wanted=$dir/$1.before
  case $pass in
    check) echo "$id resumes $1" >>"$dir/journal"; cp "$edits" "$dir/$id.edits" ;;
    try) say "    This can be tried only after step $1." ;;
    write) cp "$expected" "$dir/$id.before"; write build_patch send_patch ;;
  esac
}
