# ---- Patching fields ----

edit() { [ "$pass" != check ] || printf '%s\t%s\t%s\t%s\n' "$1" "$2" "${4:-0}" "${3:-absent}" >>"$dir/$id.edits"; }
# put PATH JSON [POSITION of a new list item]; drop PATH; hold PATH, which must stay as the checks found it.
put() { edit put "$@"; }
drop() { edit put "$1"; }
hold() { edit hold "$1"; }

# patch_as MANAGER: makes the step's edits in one write.
patch_as() {
  manager=$1 edits=$dir/$id.edits expected=$dir/$id.before wanted=''
  may patch; write build_patch send_edits
}

# An admission webhook can undo a write.
send_edits() {
  send_patch "$@" >"$tmp/patched" || return
  json_patch "$tmp/patched" "$expected" "$expected"
  # A dry run has not changed the definition, so the server still prunes what that is to declare.
  case $pass:$object in try:customresourcedefinition*) tried_definition=yes ;; esac
  [ "$outcome" != same ] || [ -n "${tried_definition-}" ] || { echo 'the server accepted the change, but did not keep it' >&2; return 1; }
  cat "$tmp/patched"
}

# json_patch NOW EXPECTED [WANTED] writes $tmp/patch. It tests the uid and each field at stake, which must be as in
# EXPECTED. It then makes the edits, or sets those fields as WANTED has them. A list without keys counts as one field.
# $outcome is `ok`, `same` if NOW is already as WANTED, or the path of a field that has changed.
json_patch() {
  outcome=$(awk "$json"'
    function op(name, path, value) {
      ops = ops (ops ? "," : "") "{\"op\":\"" name "\",\"path\":\"" path "\"" (value == "" ? "" : ",\"value\":" value) "}"
    }
    function test(path, n) {
      if (length(show(n)) > 100000) op("test", "/metadata/resourceVersion", show(field(field(now, "metadata"), "resourceVersion")))
      else op("test", path, n ? show(n) : "null")
    }
    function at_stake(path,   n, parts) {
      parts = parse(path); sub(/^[.]stringData$/, ".data", part[1])
      for (n = 1; n <= parts; n++) if (part[n] ~ /^\[[0-9]+\]$/) break
      return n - 1
    }
    function guard(parts,   n, pairs, i, item) {
      for (n = 1; n <= parts; n++) if (part[n] ~ /^\[/ && (item = walk(now, n)))
        for (i = split(substr(part[n], 2), pairs, ","); i; i--) { sub(/[=].*/, "", pairs[i]); test(pointer token(pairs[i]), field(item, pairs[i])) }
      if (walk(now, parts) || text[deepest] != "{") test(pointer, deepest)
      else test(pointer token(substr(part[reached + 1], 2)), 0)
    }
    function set(parts, value, at,   n, fresh) {
      if (walk(now, parts)) {
        if (value == "absent") { op("remove", pointer); cut(parent, place) }
        else { op("replace", pointer, value); kid[parent, place] = node(value) }
      } else if (value != "absent") for (n = reached + 1; n <= parts; n++) {
        if (n < parts && part[n] ~ /^\[/) return 0
        walk(now, n - 1); fresh = n == parts ? value : part[n + 1] ~ /^\[/ ? "[]" : "{}"
        place = text[deepest] == "[" && at < size[deepest] ? at : size[deepest]
        op("add", pointer token(text[deepest] == "[" ? place : substr(part[n], 2)), fresh)
        insert(deepest, place, substr(part[n], 2), node(fresh))
      }
      return 1
    }
    function revert(parts,   found, old) {
      walk(now, parts); found = reached
      # An earlier edit has put back all of the list or map that this one is in.
      if (found < parts && deepest > loaded && text[deepest] !~ /^[{[]$/) return 1
      walk(expected, parts)
      if (found < reached) found = reached
      if (found + 1 < parts) parts = found + 1
      old = walk(wanted, parts)
      return set(parts, show(old), place)
    }
    BEGIN {
      now = load(ARGV[1]); expected = load(ARGV[2]); wanted = ARGV[3] == "" ? 0 : load(ARGV[3]); same = wanted; loaded = nodes
      verb[0] = "hold"; path[0] = "metadata.uid"
      while ((getline line <ARGV[4]) > 0) if (split(line, word, "\t") && !(wanted && word[1] == "hold")) {
        verb[++edits] = word[1]; path[edits] = word[2]; position[edits] = word[3] + 0; content[edits] = word[4] ""
      }
      for (e = 0; e <= edits; e++) {
        n = at_stake(path[e]); found = show(walk(now, n)); guard(n)
        if (found != show(walk(wanted, n))) same = 0
        if (found != show(walk(expected, n)) && !moved) moved = path[e]
      }
      for (e = 1; e <= edits && !moved; e++) if (verb[e] != "hold")
        if (!(wanted ? revert(at_stake(path[e])) : set(parse(path[e]), content[e], position[e]))) moved = path[e]
      # kubectl reads a patch as YAML, which does not take these control characters as they are.
      for (c = 127; c < 160; c++) if (index(ops, raw = (c > 127 ? "\302" : "") sprintf("%c", c))) gsub(raw, sprintf("\\u%04x", c), ops)
      print "[" ops "]" >ARGV[5]; print show(now) >(ARGV[5] ".whole")
      print same ? "same" : moved ? moved : "ok"
    }' "$1" "$2" "${3:-}" "$edits" "$tmp/patch")
}

build_patch() {
  json_patch "$tmp/now" "$expected" "$wanted"
  [ "$outcome" = ok ] || changed "${outcome#same}"
}

# unpatch MANAGER: sets the step's fields as they were, if they are still as the step left them.
unpatch() {
  manager=$1 edits=$dir/$number.edits expected=$dir/$number.after wanted=$dir/$number.before
  may patch; look; json_patch "$tmp/now" "$expected" "$wanted"
  if [ "$outcome" = same ]; then is_back; else write build_patch send_patch looked; fi
}
