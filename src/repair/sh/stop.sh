stop() { printf 'STOPPED: %s\n' "$*" >&2; exit 1; }
