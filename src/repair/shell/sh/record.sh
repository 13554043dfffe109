# ---- Release records. Each holds every secret of its release, so it is decoded and encoded here. ----

# Decodes the step's record step by step, since sh has no pipefail.
open_record() {
  private=yes
  [ "$pass" = check ] || return 0
  read_stored
  base64 -d <"$tmp/stored" >"$tmp/old.gz" && gzip -dcf <"$tmp/old.gz" >"$tmp/payload" || stop "$object could not be decoded."
}

read_stored() {
  value "$dir/$id.before" data.release | tr -d '"\n' >"$tmp/data"
  if [ "${object%%/*}" = secret ]; then base64 -d; else cat; fi <"$tmp/data" >"$tmp/stored"
}

# payload NAME: the first field of that name, which is the release's own.
payload() { grep -o "\"$1\": *\"[^\"]*" "$tmp/payload" | sed -n '1s/.*"//p'; }

# The step's record must have been idle, by the times in its payload.
idle_by_record() {
  [ "$pass" = check ] || return 0
  idle_since "$({ payload last_deployed; payload deleted; } | awk '{
    y = substr($0, 1, 4); m = substr($0, 6, 2) + 0; if (m < 3) { y--; m += 12 }
    d = 365 * y + int(y / 4) - int(y / 100) + int(y / 400) + int((153 * (m - 3) + 2) / 5) + substr($0, 9, 2)
    t = (d - 719469) * 86400 + substr($0, 12, 2) * 3600 + substr($0, 15, 2) * 60 + substr($0, 18, 2)
    z = substr($0, length($0) - 5); s = substr(z, 2, 2) * 3600 + substr(z, 5, 2) * 60
    if (z ~ /^[+]/) t -= s; else if (z ~ /^-/) t += s
    if (t > last) last = t } END { if (last) printf "%.0f\n", last; else print "9999999999" }')"
}

# expect_damage BYTES [undecodable]: the damage could have been done to the dump rather than to the cluster.
expect_damage() {
  [ "$pass" = check ] || return 0
  read_stored
  [ "$(wc -c <"$tmp/stored")" -eq "$1" ] || moved_on "the payload of $object has another length than in the dump"
  [ $# = 1 ] || ! { base64 -d <"$tmp/stored" | gzip -t; } 2>/dev/null ||
    stop 'the record in the cluster is sound; it was the dump that was damaged.'
}

pack_record() {
  [ "$pass" = check ] || return 0
  gzip -9c <"$tmp/payload" | base64 | tr -d '\r\n' >"$tmp/stored"
  base64 -d <"$tmp/stored" | gzip -dc | cmp -s - "$tmp/payload" || stop 'the record could not be encoded.'
  packed=$(if [ "${object%%/*}" = secret ]; then base64; else cat; fi <"$tmp/stored" | tr -d '\r\n')
  [ -n "$packed" ] || stop 'the record could not be encoded.'
  put data.release "\"$packed\""
}

# set_status 'FROM|FROM...' TO: in payload and label together.
set_status() {
  [ "$pass" = check ] || return 0
  payload status | grep -Eqx "$1" || moved_on "$object is '$(payload status)', not $1"
  sed "s/\"status\": *\"[a-z-]*\"/\"status\":\"$2\"/" "$tmp/payload" >"$tmp/edited"; mv "$tmp/edited" "$tmp/payload"
  put metadata.labels.status "\"$2\""
}
