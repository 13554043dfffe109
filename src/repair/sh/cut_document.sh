cut_document() {
  sed -n "$1p" "$dir/manifest.yaml" >"$dir/document.yaml"
  kubectl label --local --overwrite -f "$dir/document.yaml" -o json app.kubernetes.io/managed-by=Helm >"$dir/object.json"
  expect 'the document in the manifest' "$2" \
    "$(kubectl label --local --overwrite -f "$dir/object.json" -o 'jsonpath={.kind}/{.metadata.name}' a=b)"
}
