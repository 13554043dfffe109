doing='' finished='' paused=''
step() { finished="$finished${doing:+$doing; }"; doing=$1; printf '==> %s\n' "$1" | tee -a "$dir/steps"; }
report() {
  [ -n "$doing" ] || { echo 'Nothing was changed.'; return; }
  printf 'Stopped during: %s\nDone before that: %s\nBackups: %s\n' "$doing" "${finished:-nothing}" "$dir"
  [ ! -f "$dir/undo.sh" ] || echo "To undo what was done: sh $dir/undo.sh"
  [ -z "$paused" ] || printf 'STILL PAUSED. Once all is well, resume with:%s\n' "$paused"
}
trap '[ $? = 0 ] || report >&2' EXIT
trap 'exit 1' HUP INT TERM
