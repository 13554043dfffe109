pack_record() {
  gzip -9c <"$dir/new.json" | base64 | tr -d '\r\n' >"$dir/stored"
  base64 -d <"$dir/stored" | gzip -dc | cmp -s - "$dir/new.json" || stop 'the record could not be encoded'
  packed=$(if [ "$1" = secret ]; then base64; else cat; fi <"$dir/stored" | tr -d '\r\n')
  [ -n "$packed" ] || stop 'the record could not be encoded'
}
