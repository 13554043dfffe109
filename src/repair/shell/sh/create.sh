# ---- Creating ----

still_absent() { [ ! -s "$tmp/now" ] || changed; }

# create_as MANAGER: creates the step's document. The server refuses if the name has been taken.
create_as() { manager=$1; may create "$namespace" "${object%%/*}"; write still_absent send_create; }
send_create() {
  kube ${namespace:+-n "$namespace"} create --validate=false -f "$dir/$id.document" \
    ${names_manager:+"--field-manager=$manager"} -o json "$@"
}

# apply_as MANAGER: the same by server-side apply. No existing object has the resourceVersion that it names.
apply_as() { manager=$1; may create "$namespace" "${object%%/*}"; may patch; write still_absent send_apply; }
send_apply() {
  sed 's/^    "metadata": {/& "resourceVersion": "1",/' "$dir/$id.document" >"$tmp/document" &&
    kube ${namespace:+-n "$namespace"} apply --server-side -f "$tmp/document" "--field-manager=$manager" -o json "$@"
}
