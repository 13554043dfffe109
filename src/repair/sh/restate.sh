# The release's own status is the first in the payload. Helm may have written it since the checks.
restate() {
  grep -o '"status": *"[^"]*' "$dir/old.json" | sed -n 1p | grep -Eq "\"($1)\$" || stop 'the record has just changed'
  sed "s/\"status\": *\"[a-z-]*\"/\"status\":\"$2\"/" "$dir/old.json" >"$dir/new.json"
}
