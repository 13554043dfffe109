use std::fmt;

use schemars::JsonSchema;
use serde::Serialize;

use crate::dump::Place;
use crate::kube::ObjectId;
use crate::release::{Release, Storage};
use crate::repair::{Objection, Remedy};
use crate::value::encoding::short_digest;
use crate::value::prose::{Prose, never_masked};
use crate::value::time::Timestamp;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// Context
    #[default]
    Info,
    /// Will hurt later
    Warning,
    /// Blocks the next operation, or something is down
    Error,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, JsonSchema)]
pub struct ReleaseName {
    pub name: String,
    pub namespace: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[schemars(rename = "Evidence")]
pub struct Evidence<Text = Prose> {
    #[serde(flatten)]
    pub place: Place,
    pub note: Text,
}

/// One fault, with its evidence and its remedies.
#[derive(Clone, Debug, Default)]
pub struct Finding {
    pub rule: &'static str,
    pub severity: Severity,
    pub release: Option<ReleaseName>,
    pub storage: Option<Storage>,
    pub objects: Vec<ObjectId>,
    /// One sentence.
    pub summary: Prose,
    pub details: Vec<Prose>,
    /// The fields of its first object that it is about, where that is not the whole object.
    pub paths: Vec<crate::value::Path>,
    /// Who wrote those fields; None for each of which that is not known.
    pub managers: Vec<Option<crate::value::Text>>,
    /// The id of the configuration's entry that it is a finding of.
    pub known_issue: Option<String>,
    pub since: Option<Timestamp>,
    pub inferred: bool,
    pub evidence: Vec<Evidence>,
    /// Best first.
    pub remedies: Vec<Remedy>,
    /// What no command of ours can do.
    pub advice: Vec<Prose>,
    /// Whether some of the advice asks for more evidence.
    pub asks: bool,
    pub do_not: Vec<Prose>,
    /// The rule and object of its cause, where that is not simply another finding on the release.
    pub cause: Option<(&'static str, ObjectId)>,
    /// What tells it from the rule's other findings on the release.
    key: String,
    subject: Option<ObjectId>,
}

impl Finding {
    /// Without spare room, which in thousands of findings is much of an analysis' memory.
    pub fn compacted(mut self) -> Self {
        self.objects.shrink_to_fit();
        self.evidence.shrink_to_fit();
        self.remedies.shrink_to_fit();
        self.remedies.iter_mut().for_each(|remedy| remedy.afterwards.shrink_to_fit());
        self
    }

    pub fn new(severity: Severity, summary: impl Into<Prose>) -> Self {
        Self { severity, summary: summary.into(), ..Self::default() }
    }

    pub fn of(self, release: &Release) -> Self {
        Self { release: Some(release.into()), storage: Some(release.storage.clone()), ..self }
    }

    /// As `of`, for a driver whose release may not be in the dump.
    pub fn of_viewed(self, view: Option<&crate::release::View>) -> Self {
        match view {
            Some(view) => self.of(view.release),
            None => self,
        }
    }

    /// For a finding that is made outside its rule's check.
    pub fn under(self, rule: &crate::rules::Rule) -> Self {
        Self { rule: rule.id, ..self }
    }

    pub fn keyed(self, key: impl ToString) -> Self {
        Self { key: self.key + &key.to_string(), ..self }
    }

    /// The object that it is a finding about.
    pub fn about(self, id: &ObjectId) -> Self {
        Self { subject: Some(id.clone()), ..self }.keyed(format!("{}/{}", id.kind.group, id.in_full())).involving([id])
    }

    /// The object that it is about or, where it has no one such object, all that it involves.
    pub fn subjects(&self) -> &[ObjectId] {
        self.subject.as_ref().map_or(&self.objects, std::slice::from_ref)
    }

    pub fn involving<'a>(mut self, ids: impl IntoIterator<Item = &'a ObjectId>) -> Self {
        self.objects.extend(ids.into_iter().cloned());
        self
    }

    pub fn cite(mut self, place: Place, note: impl Into<Prose>) -> Self {
        let evidence = Evidence { place, note: note.into() };
        if !self.evidence.contains(&evidence) {
            self.evidence.push(evidence);
        }
        self
    }

    pub fn detail(self, text: impl Into<Prose>) -> Self {
        self.details([text.into()])
    }

    pub fn details(mut self, texts: impl IntoIterator<Item = Prose>) -> Self {
        self.details.extend(texts);
        self
    }

    pub fn since(self, since: Option<Timestamp>) -> Self {
        Self { since, ..self }
    }

    pub fn inferred_if(self, inferred: bool) -> Self {
        Self { inferred, ..self }
    }

    pub fn remedy(mut self, remedy: impl Into<Option<Remedy>>) -> Self {
        self.remedies.extend(remedy.into());
        self
    }

    /// Keeps the remedies that pass, and says why each of the others is not offered.
    pub fn vet(mut self, check: impl Fn(&mut Remedy) -> Result<(), Objection>) -> Self {
        for mut remedy in std::mem::take(&mut self.remedies) {
            let (list, texts) = match check(&mut remedy) {
                Ok(()) => {
                    let beforehand = remedy.beforehand.clone();
                    self.remedies.push(remedy);
                    (&mut self.advice, beforehand)
                }
                Err(Objection::Harmful(warning)) => (&mut self.do_not, vec![warning]),
                Err(Objection::Uncovered(advice)) => {
                    self.asks = true;
                    (&mut self.advice, vec![advice])
                }
            };
            for text in texts {
                if !list.contains(&text) {
                    list.push(text);
                }
            }
        }
        self
    }

    pub fn advise(mut self, advice: impl Into<Prose>) -> Self {
        self.advice.push(advice.into());
        self
    }

    /// Advice to send more evidence, beside which the report says how to mask it.
    pub fn ask(self, request: impl Into<Prose>) -> Self {
        Self { asks: true, ..self }.advise(request)
    }

    pub fn do_not(mut self, warning: impl Into<Prose>) -> Self {
        self.do_not.push(warning.into());
        self
    }

    /// Stable between dumps: it rests on no time, line or message.
    pub fn id(&self) -> String {
        let release = self.release.as_ref().map(ReleaseName::to_string).unwrap_or_default();
        let is_helm2 = self.storage.as_ref().is_some_and(|storage| storage.format == crate::release::Format::Helm2);
        format!("{}-{}", self.rule, short_digest(&format!("{release} {is_helm2} {}", self.key), 8))
    }

    /// For a finding whose id a namesake release in other storage has too.
    pub fn id_with_storage(&self) -> String {
        let storage =
            self.storage.as_ref().map(|storage| format!("{} {}", storage.driver().kind().name, storage.namespace));
        format!("{}-{}", self.id(), short_digest(&storage.unwrap_or_default(), 4))
    }
}

impl From<&Release> for ReleaseName {
    fn from(release: &Release) -> Self {
        Self { name: release.name.clone(), namespace: release.namespace.clone() }
    }
}

never_masked!(ReleaseName);

impl fmt::Display for ReleaseName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}{}", self.namespace, if self.namespace.is_empty() { "" } else { "/" }, self.name)
    }
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Info => "info",
            Self::Warning => "warning",
            Self::Error => "error",
        })
    }
}
