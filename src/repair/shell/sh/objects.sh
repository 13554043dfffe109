# ---- Reading and writing ----

# The first line of the last error, cut off where it could quote a secret.
complaint() {
  if [ -n "$private" ]; then cut_at=': '; else cut_at='[{[]'; fi
  sed -e '/^[A-Z][0-9][0-9][0-9][0-9] /d' -e '/^Warning/d' -e 's/^[Ee]rror: //' -e 's/: Invalid value.*//' \
    -e "s/$cut_at.*//" "$tmp/error" | sed -n 1p | cut -c 1-300
}

# ask WHAT COMMAND...: a read, into $tmp/answer. One that fails is never taken for an answer.
ask() {
  asked=$1; shift
  "$@" >"$tmp/answer" 2>"$tmp/error" || stop "$doubt$asked could not be read: $(private='' complaint)"
}

# Reads the step's object into $tmp/now, which is empty if there is none.
look() {
  ask "$object" kube ${namespace:+-n "$namespace"} get "$object" --ignore-not-found -o json $with_managers
  mv "$tmp/answer" "$tmp/now"
}

# object NAMESPACE KIND/NAME [UID|absent]: what the step changes. Checking it also backs it up.
object() {
  namespace=$1 object=$2
  case $object in secret/*) private=yes ;; esac
  [ "$pass" = check ] || return 0
  printf '%s\n' "$1" "$2" >"$dir/$id.object"; : >"$dir/$id.edits"
  look; cp "$tmp/now" "$dir/$id.before"
  if [ "${3:-}" = absent ]; then [ ! -s "$tmp/now" ] || moved_on "$object exists"; return 0; fi
  [ -s "$tmp/now" ] || moved_on "there is no $object in ${namespace:-this cluster}"
  uid=$(value "$tmp/now" metadata.uid); echo "$uid" >>"$dir/uids"
  [ -z "${3:-}" ] || [ "$uid" = "\"$3\"" ] || moved_on "$object has another uid than in the dump"
}

# expect PATH VALUE: the field is as the dump saw it. VALUE is JSON, or `absent`, `present` or `N-bytes`.
expect() {
  [ "$pass" = check ] || return 0
  found=$(value "$dir/$id.before" "$1")
  case $found:$2 in absent:*) ;; *:present) found=present ;; *:[0-9]*-bytes) found=${#found}-bytes ;; esac
  [ "$found" = "$2" ] || moved_on "$1 of $object is not as in the dump"
}

# may VERB [NAMESPACE KIND[/NAME]]: the user has that right.
may() {
  [ "$pass" = check ] || return 0
  set -- "$1" "${2-$namespace}" "${3:-$object}"
  case $allowed in *"<$*>"*) return 0 ;; esac
  if [ -n "$2" ]; then scope=--namespace=$2; else scope=--all-namespaces; fi
  case $(kube auth can-i "$1" "$3" "$scope" 2>"$tmp/error" || :) in
    yes*) allowed="$allowed<$*>" ;;
    no*) stop "you may not $1 $3${2:+ in $2}." ;;
    *) stop "your right to $1 $3 could not be read: $(private='' complaint)" ;;
  esac
}

changed() { stop "${doubt}$object is not as this script last saw it, so it is left alone.${1:+ See $1.}"; }

# write PREPARE SEND [looked]. PREPARE builds the request from $tmp/now, and stops if something at stake has changed.
# The request carries that as its precondition. If only something else has moved, such as a status, it is built anew.
write() {
  if [ "$pass" = check ]; then "$1"; return 0; fi
  for attempt in 1 2 3 4 5 6; do
    [ "$attempt${3:-}" = 1looked ] || look
    "$1"
    version_now=$(value "$tmp/now" metadata.resourceVersion)
    if [ "$attempt" != 1 ]; then
      [ "$pass" = try ] || note failed
      cp "$tmp/refusal" "$tmp/error"
      [ -n "$refused" ] && [ "$version_now" != "$version_tried" ] && [ "$attempt" != 6 ] || break
    fi
    version_tried=$version_now
    [ -z "$interrupted" ] || stop 'the script was interrupted.'
    if [ "$pass" = try ] && [ -z "$dry_run" ]; then say '    This kubectl cannot have the server try it.'; return 0; fi
    if [ "$pass" = try ]; then flag=$dry_run; else flag=''; note begun; fi
    if "$2" $flag >"$tmp/after" 2>"$tmp/error" && [ -s "$tmp/after" ]; then
      [ "$pass" = try ] || { cp "$tmp/after" "$dir/$id.after"; note 'done'; value "$tmp/after" metadata.uid >>"$dir/uids"; }
      return 0
    fi
    cp "$tmp/error" "$tmp/refusal"; refused='' doubt='a write failed, and may have been made: '
    if grep -Eq "$refusals" "$tmp/error"; then refused=yes doubt=''; [ "$pass" = try ] || note failed; fi
  done
  stop "the write to $object failed: $(complaint)"
}

# The errors that prove that a write was not made. After any other, only a look can tell.
refusals='^Error from server \((Conflict|Invalid|Forbidden|NotFound|AlreadyExists|BadRequest)|^The .* is invalid'
refusals="$refusals|^error: (You must be logged in|Operation cannot be fulfilled|Apply failed)|did not keep it"
