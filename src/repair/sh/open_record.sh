open_record() {
  version=$(field "$1" "$2" '{.metadata.resourceVersion}')
  stored "$1" "$2" >"$dir/stored"; base64 -d <"$dir/stored" >"$dir/old.gz"
  gzip -dcf <"$dir/old.gz" >"$dir/old.json"
}
