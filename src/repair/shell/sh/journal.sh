# ---- The journal ----

# note begun|done|failed. It is written around each write, so it is true however the script ends.
note() {
  echo "$id $1" >>"$dir/journal"
  account >"$dir/account.$$"; mv "$dir/account.$$" "$dir/account.txt"
}

account() {
  awk '{ rest = $0; sub(/^[^ ]* [^ ]* /, "", rest) }
    $2 == "step" { title[steps = $1] = rest }
    $2 == "pauses" { resume[$1] = rest }
    $2 == "completes" { completed[$1] = rest }
    $2 == "resumes" { resumer[rest] = $1 }
    $2 ~ /^(begun|done|failed)$/ && state[$1] != "done" { state[$1] = $2 }
    function verdict(n) {
      if (state["undo" n] == "done" || state[n] state["undo" completed[n]] == "donedone") return "Taken back"
      if (state[n] == "begun" || state["undo" n] == "begun") return "OUTCOME UNKNOWN"
      return state[n] == "done" ? "Done" : "Not done"
    }
    END {
      for (n = 1; n <= steps; n++) print verdict(n) ": " n ". " title[n]
      for (n = steps; n >= 1; n--)
        if (n in resume && verdict(n) ~ /^(Done|OUT)/ && verdict(resumer[n]) != "Done")
          print "STILL PAUSED" (verdict(n) verdict(resumer[n]) ~ /OUT/ ? ", perhaps," : "") \
            " by step " n ". Once all is well, resume with:\n  " resume[n]
    }' "$dir/journal"
}
