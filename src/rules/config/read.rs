//! From the text of one file to its entries. Every mistake has its line.

use clap::ValueEnum;

use super::ignore::{Fields, Until, Wildcard};
use super::sections::{self, Key};
use super::{Config, Expression, Ignore, KnownIssue};
use crate::dump::Place;
use crate::rules::{RULES, Severity};
use crate::value::prose::{Prose, called, joined, ours, prose, said};
use crate::value::{Path, Select, Step, TreeLimits, Value, yaml};

pub struct Mistake {
    pub place: Place,
    pub message: Prose,
}

const QUOTE_IT: &str = "put text in quotes if it starts with *, ! or &, or holds [ or `: `";

impl Config {
    /// Adds the entries of one file.
    pub fn add(&mut self, file: &str, text: &str) -> Result<(), Mistake> {
        for (_, first_line, text) in yaml::chunks(text) {
            let at = |line: usize| Place { file: file.into(), line: first_line + line.saturating_sub(1) };
            let limits = TreeLimits { depth: 20, alias_nodes: 100_000 };
            let tree = yaml::parse(text, &Select::All, limits).map_err(|error| Mistake {
                place: at(error.line),
                message: prose!("this is not YAML ({}); {}", said(&error.message), ours(QUOTE_IT)),
            })?;
            if let Some((line, lost)) = yaml::first_lost(text) {
                let message = match lost {
                    yaml::Lost::Key(key) => prose!("the key {} is given twice", called(key)),
                    yaml::Lost::Tag => "YAML drops a ! at the start; put this text in quotes".into(),
                };
                return Err(Mistake { place: at(line), message });
            }
            self.add_document(&Node { value: &tree, path: Path::default(), text, at: &at })?;
        }
        Ok(())
    }

    fn add_document(&mut self, top: &Node) -> Result<(), Mistake> {
        top.check_keys(sections::TOP)?;
        for (entry, place) in top.entries("ignore")? {
            self.ignores.push(ignore(&entry, place)?);
        }
        for (entry, place) in top.entries("knownIssues")? {
            let issue = known_issue(&entry, place)?;
            if let Some(earlier) = self.known_issues.iter().find(|earlier| earlier.id == issue.id) {
                return Err(entry.field("id").mistake(prose!("this id is already used at {}", earlier.place)));
            }
            self.known_issues.push(issue);
        }
        top.field("mask").check_keys(sections::MASK)?;
        for key in top.field("mask").field("keys").items()? {
            let name = key.text()?.unwrap_or_default();
            if !name.contains(char::is_alphabetic) || name.contains(['*', '?']) || name.len() > 200 {
                return Err(key.mistake("expected the name of a key, such as tenant, with no wildcard"));
            }
            self.mask_keys.push(name);
        }
        Ok(())
    }
}

fn ignore(entry: &Node, place: Place) -> Result<Ignore, Mistake> {
    entry.check_keys(sections::IGNORE)?;
    if entry.value.entries().all(|(key, _)| matches!(key, "reason" | "until")) {
        return Err(entry.mistake("this would ignore every finding; add rule, release, object, path or manager"));
    }
    let wildcard = |key| entry.field(key).parsed(|text| Wildcard::new(text).ok_or("this is too long".into()));
    let rule = wildcard("rule")?;
    if rule.as_ref().is_some_and(|rule| !RULES.iter().any(|known| rule.matches(known.id))) {
        let name = entry.value["rule"].text();
        let next = suggestion(&name, RULES.iter().map(|rule| rule.id));
        let next = next.unwrap_or("`helm-forensics explain` lists the rules".into());
        return Err(entry.field("rule").mistake(prose!("there is no rule {}; {}", called(name), next)));
    }
    let until = |text: &str| Until::parse(text).ok_or("expected a date such as 2030-01-31".into());
    Ok(Ignore {
        rule,
        release: wildcard("release")?,
        object: entry.field("object").parsed(|text| text.parse().map_err(ours))?,
        path: entry.field("path").parsed(|text| Fields::new(text).ok_or("this is too long".into()))?,
        manager: wildcard("manager")?,
        known_issue: wildcard("knownIssue")?,
        reason: entry.field("reason").text()?.unwrap_or_default(),
        until: entry.field("until").parsed(until)?,
        place,
    })
}

fn known_issue(entry: &Node, place: Place) -> Result<KnownIssue, Mistake> {
    entry.check_keys(sections::KNOWN_ISSUE)?;
    let text = |key| entry.field(key).text();
    let severity = |text: &str| Severity::from_str(text, true).map_err(|_| "expected error, warning or info".into());
    let when = Expression::parse(&text("when")?.unwrap_or_default());
    Ok(KnownIssue {
        id: text("id")?.unwrap_or_default(),
        when: when.map_err(|message| entry.field("when").mistake(message))?,
        severity: entry.field("severity").parsed(severity)?.unwrap_or(Severity::Warning),
        summary: text("summary")?.unwrap_or_default(),
        advice: text("advice")?,
        link: text("link")?,
        place,
    })
}

/// "did you mean ...?", if one of the known words is near.
pub(super) fn suggestion(word: &str, known: impl IntoIterator<Item = &'static str>) -> Option<Prose> {
    let word: String = word.to_lowercase().chars().take(100).collect();
    let scored = known.into_iter().map(|known| (strsim::jaro_winkler(&word, &known.to_lowercase()), known));
    let (_, nearest) = scored.filter(|(score, _)| *score > 0.8).max_by(|a, b| a.0.total_cmp(&b.0))?;
    Some(prose!("did you mean {}?", ours(nearest)))
}

/// As `suggestion`, or else all the known words.
pub(super) fn choices(word: &str, known: &[&'static str]) -> Prose {
    let all = || prose!("expected one of: {}", joined(known.iter().copied().map(ours), ", "));
    suggestion(word, known.iter().copied()).unwrap_or_else(all)
}

/// A value, with the way back to its line.
struct Node<'a> {
    value: &'a Value,
    path: Path,
    text: &'a str,
    at: &'a dyn Fn(usize) -> Place,
}

impl Node<'_> {
    fn field(&self, key: &str) -> Self {
        Self { value: &self.value[key], path: self.path.field(key), ..*self }
    }

    fn place(&self) -> Place {
        (self.at)(yaml::line_of(self.text, &self.path))
    }

    fn mistake(&self, message: impl Into<Prose>) -> Mistake {
        Mistake { place: self.place(), message: message.into() }
    }

    /// In an entry, a key with no value is a mistake: read as left out, it would make an ignore match more.
    fn check_keys(&self, keys: &[Key]) -> Result<(), Mistake> {
        let names: Vec<_> = keys.iter().map(|key| key.name).collect();
        if !self.value.is_map() && !self.value.is_null() {
            return Err(self.mistake(prose!("expected keys such as `{}:`", ours(names[0]))));
        }
        let is_entry = keys.iter().any(|key| key.is_required);
        for (name, value) in self.value.entries() {
            if !names.contains(&name) {
                return Err(self.field(name).mistake(prose!(
                    "unknown key {}; {}",
                    called(name),
                    choices(name, &names)
                )));
            }
            if is_entry && !value.is_map() && !value.is_list() && value.text().trim().is_empty() {
                return Err(self.field(name).mistake(prose!("{} has no value", called(name))));
            }
        }
        match keys.iter().find(|key| key.is_required && self.value.get(key.name).is_none()) {
            Some(key) => Err(self.mistake(prose!("this entry needs `{}:` ({})", ours(key.name), ours(key.meaning)))),
            None => Ok(()),
        }
    }

    fn items(&self) -> Result<Vec<Self>, Mistake> {
        if !self.value.is_list() && !self.value.is_null() {
            return Err(self.mistake(prose!("{} takes a list; start each entry with `- `", self.path)));
        }
        let items = self.value.items().iter().enumerate();
        Ok(items.map(|(at, value)| Self { value, path: self.path.join(Step::Index(at)), ..*self }).collect())
    }

    /// The items of a top-level list, with their places. `place` would read the whole text again for each.
    fn entries(&self, key: &str) -> Result<Vec<(Self, Place)>, Mistake> {
        let mut lines = yaml::item_lines(self.text, key).into_iter();
        let items = self.field(key).items()?.into_iter();
        Ok(items.map(|item| (item, (self.at)(lines.next().unwrap_or(1)))).collect())
    }

    fn text(&self) -> Result<Option<String>, Mistake> {
        match self.value {
            Value::Null => Ok(None),
            Value::Map(_) | Value::List(_) => Err(self.mistake(prose!("{} takes one text", self.path))),
            scalar => Ok(Some(scalar.text().trim().into())),
        }
    }

    fn parsed<T>(&self, parse: impl Fn(&str) -> Result<T, Prose>) -> Result<Option<T>, Mistake> {
        self.text()?.map(|text| parse(&text).map_err(|message| self.mistake(message))).transpose()
    }
}
