newest() {
  kubectl -n "$1" get "$2" -l "$3" -o "jsonpath={.items[*].metadata.labels.$4}" |
    tr ' ' '\n' | sort -n | tail -n 1
}
