//! Helm's tables, and the text of `helm status` and `helm get`.

use super::structured::row;
use crate::dump::{HelmOutput, Part};
use crate::release::{Content, Hook, Revision, Sighting, Source};
use crate::value::yaml::chunks;
use crate::value::{Select, TreeLimits, Value, masks};

const SECTIONS: [&str; 5] = ["USER-SUPPLIED VALUES:", "COMPUTED VALUES:", "HOOKS:", "MANIFEST:", "NOTES:"];

/// An error says why the output cannot be believed.
pub fn read(output: &HelmOutput, text: &str) -> Result<Vec<Sighting>, String> {
    let mut sightings = if text.starts_with("# Source:") {
        vec![unnumbered(rendered(text))]
    } else if text.lines().next().is_some_and(|header| header.contains("REVISION") && header.contains("UPDATED")) {
        table(text)?
    } else {
        vec![report(text).ok_or("this looks like Helm's output, but does not give a revision and its status")?]
    };
    for (sighting, row) in sightings.iter_mut().zip(0..) {
        sighting.revision.place = output.source.at(output.line + row);
        name_from_prompt(sighting, &output.prompt);
    }
    Ok(sightings)
}

fn unnumbered(content: Content) -> Sighting {
    let revision = Revision { source: Source::HelmOutput, saved: Some(Box::new(content)), ..Revision::default() };
    Sighting { revision, ..Sighting::default() }
}

fn parse(text: &str) -> Option<Value> {
    masks::parse(text, &Select::All, TreeLimits::default()).ok()
}

fn hooks_in(text: &str) -> Vec<Hook> {
    chunks(text).filter_map(|(_, _, chunk)| Hook::annotated(&parse(chunk)?, chunk)).collect()
}

/// The hooks count as read only if each of their documents was.
fn unreadable_among_hooks(text: &str) -> Vec<Part> {
    let has_fault = chunks(text).any(|(_, _, chunk)| parse(chunk).is_none());
    if has_fault { vec![Part::Hooks] } else { Vec::new() }
}

/// `get manifest` or `get hooks`. The separator that opened it is put back, so that line numbers are Helm's.
fn rendered(text: &str) -> Content {
    let hooks = hooks_in(text);
    let is_no_hook = |chunk: &str| chunk.contains("kind:") && !chunk.contains("helm.sh/hook");
    if !text.contains("helm.sh/hook") || chunks(text).any(|(_, _, chunk)| is_no_hook(chunk)) {
        let separator = if text.starts_with("---") { "" } else { "---\n" };
        return Content { manifest: Some(format!("{separator}{text}")), ..Content::default() };
    }
    Content { hooks: Some(hooks), unreadable: unreadable_among_hooks(text), ..Content::default() }
}

/// Cells end at a tab or, where a paste turned tabs into spaces, at the next heading's column.
fn table(text: &str) -> Result<Vec<Sighting>, String> {
    let header = text.lines().next().unwrap_or_default().replace("APP VERSION", "APP_VERSION");
    let starts: Vec<_> = header
        .char_indices()
        .filter(|(at, c)| !c.is_whitespace() && (*at == 0 || header[..*at].ends_with([' ', '\t'])))
        .map(|(at, _)| at)
        .collect();
    let cells = |line: &str| -> Vec<Value> {
        let ends = starts.iter().skip(1).copied().chain([usize::MAX]);
        let by_column =
            starts.iter().zip(ends).map(|(start, end)| line.get(*start..end.min(line.len())).unwrap_or_default());
        let cells: Vec<_> =
            if line.contains('\t') { line.splitn(starts.len(), '\t').collect() } else { by_column.collect() };
        cells.into_iter().map(|cell| cell.trim().into()).collect()
    };
    let named = |line: &str| Value::Map(header.split_whitespace().map(Into::into).zip(cells(line)).collect());
    let mut sightings = Vec::new();
    for line in text.lines().skip(1) {
        match row(&named(line)) {
            Some(sighting) => sightings.push(sighting),
            // Without the row, an older revision would pass for the newest. Any other line goes on a long description.
            None if header.starts_with("REVISION") && line.starts_with(|c: char| c.is_ascii_digit()) => {
                return Err("a row of this history gives no revision and status, so the table was set aside".into());
            }
            None => {}
        }
    }
    Ok(sightings)
}

/// `status`, `get metadata`, `get values` or `get all`: lines of `KEY: value`, then titled sections.
fn report(text: &str) -> Option<Sighting> {
    let mut sections = vec![("", String::new())];
    for line in text.split_inclusive('\n') {
        match (SECTIONS.iter().find(|title| **title == line.trim_end()), sections.last_mut()) {
            (None, Some((_, body))) => body.push_str(line),
            (title, _) => sections.push((title.copied().unwrap_or_default(), String::new())),
        }
    }
    let section = |title: &str| sections.iter().find(|(own, _)| *own == title).map(|(_, body)| body.as_str());
    let mut content = Content {
        definition_files: Vec::new(),
        unreadable: section(SECTIONS[2]).map(unreadable_among_hooks).unwrap_or_default(),
        values: section(SECTIONS[0]).and_then(parse),
        chart_values: section(SECTIONS[1]).and_then(parse),
        hooks: section(SECTIONS[2]).map(hooks_in),
        manifest: section(SECTIONS[3]).map(String::from),
        notes: section(SECTIONS[4]).map(|notes| notes.trim_end().into()),
    };
    if section(SECTIONS[0]).is_some() && content.values.is_none() {
        content.unreadable.push(Part::Values);
    }
    let fields = section("")?.lines().filter_map(|line| line.split_once(": "));
    match row(&Value::Map(fields.map(|(key, value)| (key.into(), value.trim().into())).collect())) {
        Some(mut sighting) => {
            sighting.revision.saved = Some(Box::new(content));
            Some(sighting)
        }
        None => (sections.len() > 1).then(|| unnumbered(content)),
    }
}

/// From a command such as `$ helm get manifest shop -n store --revision 3`.
fn name_from_prompt(sighting: &mut Sighting, prompt: &str) {
    let Some((_, command)) = prompt.split_once("helm ") else { return };
    let mut words = command.split([' ', '=']).filter(|word| !word.is_empty());
    let mut plain = Vec::new();
    while let Some(word) = words.next() {
        match word {
            "-n" | "--namespace" if sighting.namespace.is_empty() => {
                sighting.namespace = words.next().unwrap_or_default().into()
            }
            "--revision" if sighting.revision.number == 0 => {
                sighting.revision.number = words.next().and_then(|number| number.parse().ok()).unwrap_or(0);
            }
            "-n" | "--namespace" | "--revision" | "--max" | "--kube-context" | "--kubeconfig" => drop(words.next()),
            _ if !word.starts_with('-') => plain.push(word),
            _ => {}
        }
    }
    if let (["get", _, name, ..] | ["history" | "hist" | "status", name, ..], "") = (plain.as_slice(), &*sighting.name)
    {
        sighting.name = name.to_string();
    }
}
