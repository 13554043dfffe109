send_patch() {
  kube ${namespace:+-n "$namespace"} patch "$object" --type=json --patch-file "$tmp/patch" \
    "--field-manager=$manager" -o json $with_managers "$@"
}
