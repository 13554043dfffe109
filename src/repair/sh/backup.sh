backup() {
  file=$dir/$1; shift; kubectl get "$@" -o json >"$dir/read"
  sed '/^        "resourceVersion": /d' "$dir/read" >"$file"
}
