# edit_manifest PROGRAM: runs awk on the lines of the record's own manifest; values and hooks have keys of that name too.
# With escapes respelt, each quote that remains bounds a string, and each \n ends a line.
edit_manifest() {
  [ "$pass" = check ] || return 0
  sed 's/\\\\/\\u005c/g; s/\\"/\\u0022/g' "$tmp/payload" >"$tmp/plain.json"
  awk 'function swap(n, old, new) { if (!(p = index(line[n], old))) exit
      line[n] = substr(line[n], 1, p - 1) new substr(line[n], p + length(old)) }
    BEGIN { RS = "\"" }
    NR % 2 { depth += gsub(/[{]/, "{") - gsub(/[}]/, "}"); printf "%s", $0
      own = depth == 1 && key == "manifest" && $0 ~ /^ *: *$/; next }
    !own { key = $0; printf "\"%s\"", $0; next }
    { lines = split($0, line, /\\n/); '"$1"'; edited = 1; key = ""
      for (i = 1; i <= lines; i++) printf "%s%s", (i > 1 ? "\\n" : "\""), line[i]; printf "\"" }
    END { exit !edited }' "$tmp/plain.json" >"$tmp/payload" || moved_on 'the stored manifest is not as in the dump'
}
