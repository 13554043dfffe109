# content FILE: an object, or a List, less what the cluster's own controllers change.
content() {
  awk "$json"'
    function without(n, names,   i) { for (i = size[n] - 1; i >= 0; i--) if (key[n, i] ~ names) cut(n, i) }
    function tell(n,   about) {
      without(n, "^status$"); about = field(n, "metadata")
      without(field(about, "annotations"), "^(deployment|pv|volume|volume.beta|autoscaling.alpha).kubernetes.io/|^deprecated")
      without(about, "^(resourceVersion|generation|managedFields|finalizers" (size[field(about, "annotations")] ? "" : "|annotations") ")$")
      print show(n)
    }
    BEGIN {
      root = load(ARGV[1]); items = text[field(root, "kind")] == "\"List\"" ? field(root, "items") : 0
      if (!items) tell(root); else for (item = 0; item < size[items]; item++) tell(kid[items, item])
    }' "$1"
}

same_content() {
  content "$1" >"$tmp/one" && content "$2" >"$tmp/other" || stop "${doubt}the objects could not be compared."
  cmp -s "$tmp/one" "$tmp/other"
}
