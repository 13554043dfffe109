# ---- Field ownership ----

# hand_over STEP MANAGER [HEIR]: removes MANAGER's entry in managedFields, which that step made, and gives its fields to HEIR.
# No value changes. Without this, the next server-side apply would conflict with the repair.
hand_over() {
  manager=$2 heir=${3:-}
  case $pass in
    check) echo "$id completes $1" >>"$dir/journal" ;;
    try) say "    This can be tried only after step $1." ;;
    write) write build_hand_over send_patch ;;
  esac
}

build_hand_over() {
  [ "$(value "$tmp/now" metadata.uid)" = "$(value "$dir/$id.before" metadata.uid)" ] || changed
  awk "$json"'
    function entry(keys) { return walk(now, parse("metadata.managedFields[" keys ",subresource=]")) }
    function op(name, path, value) { printf ",{\"op\":\"%s\",\"path\":\"%s\",\"value\":%s}", name, path, value }
    function merge(from, into, path,   i) {
      for (i = 0; i < size[from]; i++)
        if (field(into, key[from, i])) merge(kid[from, i], field(into, key[from, i]), path token(key[from, i]))
        else op("add", path token(key[from, i]), show(kid[from, i]))
    }
    BEGIN {
      now = load(ARGV[1]); printf "[{\"op\":\"test\",\"path\":\"/metadata/uid\",\"value\":%s}", show(walk(now, parse("metadata.uid")))
      if (own = entry("manager=" ARGV[2] ",operation=Update")) {
        op("test", at = pointer, show(own))
        if ((heir = entry("manager=" ARGV[3] ",operation=Apply")) && show(field(own, "apiVersion")) == show(field(heir, "apiVersion"))) {
          op("test", pointer, show(heir)); merge(field(own, "fieldsV1"), field(heir, "fieldsV1"), pointer "/fieldsV1")
        }
        printf ",{\"op\":\"remove\",\"path\":\"%s\"}", at
      } else if (ARGV[4] != "") exit 1
      print "]"
    }' "$tmp/now" "$manager" "$heir" "$doubt" >"$tmp/patch" || changed
}
