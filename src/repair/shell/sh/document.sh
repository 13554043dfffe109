# ---- Objects of a stored manifest ----

local_copy() { kube label --local --overwrite -f "$1" app.kubernetes.io/managed-by=Helm -o json; }

# document JSON
document() {
  [ "$pass" = check ] || return 0
  printf '%s\n' "$1" >"$tmp/document"
  ask 'the object to create' local_copy "$tmp/document"; mv "$tmp/answer" "$dir/$id.document"
}

# document_from FIRST,LAST KIND NAME COMMAND...: these lines of the manifest that COMMAND prints, which may hold secrets.
document_from() {
  private=yes
  [ "$pass" = check ] || return 0
  lines=$1 stated="\"$2\"\"$3\""; shift 3
  ask 'the stored manifest' "$@"; sed -n "${lines}p" "$tmp/answer" >"$tmp/document"
  local_copy "$tmp/document" >"$dir/$id.document" 2>"$tmp/error" || stop 'the stored manifest could not be read.'
  [ "$(value "$dir/$id.document" kind)$(value "$dir/$id.document" metadata.name)" = "$stated" ] ||
    moved_on 'the stored manifest is not as in the dump'
}

# put_stated PATH PATH-IN-THE-DOCUMENT [POSITION]
put_stated() {
  [ "$pass" = check ] || return 0
  found=$(value "$dir/$id.document" "$2")
  [ "$found" != absent ] || moved_on "the stored manifest has no $2"
  put "$1" "$found" "${3:-0}"
}

# annotate KEY=VALUE...
annotate() {
  [ "$pass" = check ] || return 0
  kube annotate --local --overwrite -f "$dir/$id.document" "$@" -o json >"$tmp/document" 2>"$tmp/error" ||
    stop 'the object to create could not be read.'
  mv "$tmp/document" "$dir/$id.document"
}
