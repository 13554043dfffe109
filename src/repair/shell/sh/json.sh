# ---- JSON ----

# Reads the JSON that kubectl prints, which has one value on each line, and follows paths such as
# spec.containers[name=app].args[0] or metadata.labels["a.b/c"].
json='
function node(value) { text[++nodes] = value == "{}" ? "{" : value == "[]" ? "[" : value; size[nodes] = 0; return nodes }
function insert(n, at, name, child,   i) {
  for (i = size[n]++; i > at; i--) { key[n, i] = key[n, i - 1]; kid[n, i] = kid[n, i - 1] }
  key[n, at] = name; kid[n, at] = child
}
function cut(n, at) { for (size[n]--; at < size[n]; at++) { key[n, at] = key[n, at + 1]; kid[n, at] = kid[n, at + 1] } }
function load(file,   line, depth, open, name, n, root) {
  while ((getline line <file) > 0) {
    sub(/^ +/, "", line); sub(/\r$/, "", line); sub(/,$/, "", line); name = ""
    if (line == "}" || line == "]") { depth--; continue }
    if (text[open[depth]] == "{" && match(line, /^"([^"\\]|\\.)*": /)) {
      name = substr(line, 2, RLENGTH - 4); line = substr(line, RLENGTH + 1)
    }
    n = node(line "")
    if (depth) insert(open[depth], size[open[depth]], name, n); else root = n
    if (line == "{" || line == "[") open[++depth] = n
  }
  close(file); if (depth) exit 2
  return root + 0
}
function show(n,   i, all) {
  if (text[n] != "{" && text[n] != "[") return n ? text[n] : "absent"
  for (i = 0; i < size[n]; i++) all = all (i ? "," : "") (text[n] == "{" ? "\"" key[n, i] "\":" : "") show(kid[n, i])
  return text[n] all (text[n] == "{" ? "}" : "]")
}
function parse(path,   n, one) {
  while (match(path, /^\["([^"\\]|\\.)*"\]/) || match(path, /^\[[^]]*\]/) || match(path, /^\.?[^.[]+/)) {
    one = substr(path, 1, RLENGTH); path = substr(path, RLENGTH + 1)
    part[++n] = one ~ /^\["/ ? "." substr(one, 3, length(one) - 4) : one ~ /^[.[]/ ? one : "." one
  }
  return n + 0
}
function field(n, name,   i) { for (i = 0; i < size[n]; i++) if (key[n, i] "" == name) return kid[n, i]; return 0 }
function fits(n, at, one,   pairs, i, name, found) {
  if (one ~ /^[.]/) return text[n] == "{" && "." key[n, at] == one
  if (one !~ /[=]/) return text[n] == "[" && "[" at "]" == one
  for (i = split(substr(one, 2, length(one) - 2), pairs, ","); i; i--) {
    name = substr(pairs[i], 1, index(pairs[i], "=") - 1); found = text[field(kid[n, at], name)]; gsub(/^"|"$/, "", found)
    if (name "=" found != pairs[i]) return 0
  }
  return 1
}
function token(name) { gsub(/~/, "~0", name); gsub(/\//, "~1", name); return "/" name }
function walk(n, parts,   i) {
  pointer = ""
  for (reached = 0; reached < parts; reached++) {
    for (i = size[n] - 1; i >= 0 && !fits(n, i, part[reached + 1]); i--) continue
    if (i < 0) break
    pointer = pointer token(text[n] == "{" ? key[n, i] : i); parent = n; place = i; n = kid[n, i]
  }
  deepest = n
  return reached == parts ? n : 0
}'

# value FILE PATH: prints the field as JSON, or `absent`.
value() { awk "$json"' BEGIN { print show(walk(load(ARGV[1]), parse(ARGV[2]))) }' "$1" "$2"; }
