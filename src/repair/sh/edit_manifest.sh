# Runs an awk program on the lines of the record's own manifest; values and hooks have keys of that name too.
# With escapes respelt, each quote that remains bounds a string, and each \n ends a line.
edit_manifest() {
  sed 's/\\\\/\\u005c/g; s/\\"/\\u0022/g' "$dir/old.json" >"$dir/plain.json"
  awk 'function swap(n, old, new) { if (!(p = index(line[n], old))) exit
      line[n] = substr(line[n], 1, p - 1) new substr(line[n], p + length(old)) }
    BEGIN { RS = "\"" }
    NR % 2 { depth += gsub(/[{]/, "{") - gsub(/[}]/, "}"); printf "%s", $0
      own = depth == 1 && key == "manifest" && $0 ~ /^ *: *$/; next }
    !own { key = $0; printf "\"%s\"", $0; next }
    { lines = split($0, line, /\\n/); '"$1"'; edited = 1; key = ""
      for (i = 1; i <= lines; i++) printf "%s%s", (i > 1 ? "\\n" : "\""), line[i]; printf "\"" }
    END { exit !edited }' "$dir/plain.json" >"$dir/new.json" || stop 'the stored manifest is not as in the dump'
}
