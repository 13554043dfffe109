# ---- Taking steps back ----

state_of() { if grep -qx "$1 done" "$dir/journal"; then echo 'done'; else sed -n "s/^$1 //p" "$dir/journal" | tail -n 1; fi; }
is_in_force() { [ "$(state_of "$1")" = 'done' ] && [ "$(state_of "undo$1")" != 'done' ]; }

# taking_back NUMBER TITLE [LATER]: whether this run made that step. LATER is one that undid it, and is taken back first.
taking_back() {
  [ "$(state_of "$1")" != begun ] ||
    left="the outcome of step $1 is unknown, so it was left alone. Compare its object with $dir/$1.before."
  is_in_force "$1" || return 1
  step "$1" "$2"
  if [ -n "${3:-}" ] && is_in_force "$3"; then return 1; fi
  { read -r namespace; read -r object; } <"$dir/$1.object"
  case $object in secret/*) private=yes ;; esac
}

# lasting NUMBER TITLE: a step that cannot be taken back.
lasting() { [ "$pass" = check ] || [ "$(state_of "$1")" != 'done' ] || say "==> $1. This cannot be taken back: $2"; }

# clear_of NUMBER [reversible]: whether that step, which runs Helm, has left nothing that the earlier ones must stay for.
clear_of() {
  case $(state_of "$1"):${2:-} in
    begun:* | done:) left="step $1 ran Helm and is not taken back, so the steps that led to it stay too."; return 1 ;;
  esac
}

# Another copy of this script, or a person, may have taken the step back already.
is_back() { [ "$pass" != write ] || note 'done'; }
