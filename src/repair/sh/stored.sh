stored() { field "$1" "$2" '{.data.release}' | if [ "${2%/*}" = secret ]; then base64 -d; else cat; fi; }
