//! What Helm printed as text. Only the parts that the analysis reads are copied, each masked as what it is.

use super::pass::Pass;
use crate::mask::Root;

const TITLES: [&str; 5] = ["USER-SUPPLIED VALUES:", "COMPUTED VALUES:", "HOOKS:", "MANIFEST:", "NOTES:"];
/// The lines of `helm status` and `helm get` that hold a name, a time or a number.
const FIELDS: &str =
    "NAME,NAMESPACE,LAST DEPLOYED,DEPLOYED_AT,RELEASED,STATUS,REVISION,CHART,VERSION,APP_VERSION,APPLY_METHOD";

pub fn redact(text: &str, pass: &mut Pass) -> String {
    if text.starts_with("# Source:") {
        return pass.documents(text, Root::Object);
    }
    if text.lines().next().is_some_and(|header| header.contains("REVISION") && header.contains("UPDATED")) {
        return table(text, pass);
    }
    let mut sections = vec![("", String::new())];
    for line in text.split_inclusive('\n') {
        match sections.last_mut() {
            Some((_, body)) if !TITLES.contains(&line.trim_end()) => body.push_str(line),
            _ => sections.push((line, String::new())),
        }
    }
    let mut copy = String::new();
    for (title, body) in sections {
        copy += title;
        copy += &match title.trim_end() {
            "" => fields(&body, pass),
            "HOOKS:" | "MANIFEST:" => pass.documents(&body, Root::Object),
            // Nothing marks where the notes end, so they may hold whatever was pasted after them.
            "NOTES:" => {
                if body.contains("apiVersion") && body.contains("\nkind: ") {
                    pass.leave_out(title);
                }
                String::new()
            }
            _ => pass.documents(&body, Root::Values),
        };
    }
    copy
}

fn fields(text: &str, pass: &mut Pass) -> String {
    let mut copy = String::new();
    for (key, value) in text.lines().filter_map(|line| line.split_once(": ")) {
        if key == "DESCRIPTION" {
            copy += &format!("{key}: {}\n", pass.message(value));
        } else if FIELDS.split(',').any(|field| field == key) {
            copy += &format!("{key}: {}\n", pass.name(value.trim()));
        }
    }
    copy
}

/// The description comes last, so masking it moves no column. A line that is no row goes on a description.
fn table(text: &str, pass: &mut Pass) -> String {
    let header = text.lines().next().unwrap_or_default();
    let mut copy = format!("{header}\n");
    for line in text.lines().skip(1) {
        let description = match header.find("DESCRIPTION") {
            _ if !line.contains(|c: char| c.is_ascii_digit()) || !line.contains(':') => 0,
            None => line.len(),
            Some(_) if !line.starts_with(|c: char| c.is_ascii_digit()) => 0,
            Some(_) if line.contains('\t') => {
                line.match_indices('\t').nth(header.matches('\t').count().saturating_sub(1)).map_or(0, |(at, _)| at)
            }
            Some(column) => column.min(line.len()),
        };
        let (cells, description) = line.split_at_checked(description).unwrap_or(("", line));
        for cell in cells.split_inclusive([' ', '\t']) {
            copy.extend([&pass.name(cell.trim_end()), &cell[cell.trim_end().len()..]]);
        }
        copy.extend([&pass.message(description), "\n"]);
    }
    copy
}

/// Of a command line, what tells which release and revision it asked for.
pub fn prompt(line: &str, pass: &mut Pass) -> String {
    let Some((_, command)) = line.split_once("helm ") else { return String::new() };
    let (mut kept, mut words) = (vec!["$ helm".to_string()], command.split([' ', '=']).filter(|word| !word.is_empty()));
    while let Some(word) = words.next() {
        match word {
            "-n" | "--namespace" | "--revision" => {
                kept.push(format!("{word} {}", pass.name(words.next().unwrap_or_default())))
            }
            "|" | "&&" | ";" | ">" | "#" => break,
            "-a" | "--all" | "--debug" | "-A" | "--all-namespaces" | "--show-desc" | "--show-resources" => {}
            _ if word.starts_with('-') => drop(words.next()),
            _ => kept.push(pass.name(word)),
        }
    }
    kept.join(" ")
}
