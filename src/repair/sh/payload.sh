payload() { stored "$1" "$2" | base64 -d | gzip -dcf | grep -o "\"$3\": *\"[^\"]*" | sed -n '1s/.*"//p'; }
