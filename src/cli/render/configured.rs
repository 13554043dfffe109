//! What the configuration did to a report, in sentences that every format shows.

use super::Report;

impl Report {
    /// How many findings were ignored and how many known issues could not be checked; with `verbose`, each of them.
    pub fn configuration_notes(&self, verbose: bool) -> Vec<String> {
        let mut notes = Vec::new();
        let more = |words: &'static str| if verbose { "." } else { words };
        if !self.ignored.is_empty() {
            let count = self.ignored.len();
            let noun = if count == 1 { "finding is" } else { "findings are" };
            notes.push(format!("{count} {noun} ignored by the configuration{}", more("; -v says which.")));
        }
        for one in self.ignored.iter().filter(|_| verbose) {
            let release = one.release.as_ref().map_or(String::new(), |release| format!(" in {release}"));
            let paths = if one.paths.is_empty() { String::new() } else { format!(" ({})", one.paths.join(", ")) };
            let until = one.until.as_ref().map_or(String::new(), |until| format!(", until {until}"));
            notes.push(format!(
                "Ignored{release}: {}{paths} [{}]. Reason: {} ({}:{}{until}).",
                one.summary, one.rule, one.reason, one.entry.file, one.entry.line
            ));
        }
        if !self.unchecked.is_empty() && !verbose {
            let count = self.unchecked.len();
            let noun = if count == 1 { "check of a known issue" } else { "checks of known issues" };
            notes.push(format!("{count} {noun} gave no answer; -v says why."));
        }
        for one in self.unchecked.iter().filter(|_| verbose) {
            notes.push(format!("{} could not be checked for {}: {}.", one.known_issue, one.release, one.reason));
        }
        notes
    }
}
