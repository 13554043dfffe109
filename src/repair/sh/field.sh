field() { kubectl -n "$1" get "$2" -o "jsonpath=$3"; }
