epoch() {
  awk '{ y = substr($0, 1, 4); m = substr($0, 6, 2) + 0; if (m < 3) { y--; m += 12 }
    d = 365 * y + int(y / 4) - int(y / 100) + int(y / 400) + int((153 * (m - 3) + 2) / 5) + substr($0, 9, 2)
    t = (d - 719469) * 86400 + substr($0, 12, 2) * 3600 + substr($0, 15, 2) * 60 + substr($0, 18, 2)
    z = substr($0, length($0) - 5); s = substr(z, 2, 2) * 3600 + substr(z, 5, 2) * 60
    if (z ~ /^[+]/) t -= s; else if (z ~ /^-/) t += s
    if (t > last) last = t } END { if (last) printf "%.0f\n", last; else print "9999999999" }'
}
