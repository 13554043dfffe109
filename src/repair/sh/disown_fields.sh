# Entries move on every write, so the index is looked up now and tested in the patch.
disown_fields() {
  at=$(field "$1" "$2" '{range .metadata.managedFields[*]}{.manager} {.operation} {.subresource}{"\n"}{end}' |
    grep -nxF -e "$3" | sed -n '1s/:.*//p')
  [ -n "$at" ] || stop "$2 has no managedFields entry '$3'. Make a new dump of this cluster."
  kubectl -n "$1" patch "$2" --type=json "--dry-run=$5" \
    -p "$(printf '%s' "$4" | sed "s,managedFields/N,managedFields/$((at - 1)),g")" >/dev/null ||
    stop "the managedFields of $2 are not as in the dump"
}
