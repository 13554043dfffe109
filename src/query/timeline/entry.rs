//! One line of a timeline.

use schemars::JsonSchema;
use serde::{Serialize, Serializer};

use crate::dump::Place;
use crate::kube::ObjectId;
use crate::mask::{Masker, Shown};
use crate::release::Storage;
use crate::release::changes::{Precision, Signature};
use crate::rules::{Evidence, ReleaseName};
use crate::value::prose::Prose;
use crate::value::time::{self, Timestamp};

const LONGEST_LINE: usize = 500;

/// Kubernetes keeps whole seconds. Within one, entries take this order, which is that of cause and effect.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Topic {
    /// Something that the dump no longer shows.
    Gap,
    Revision,
    Hook,
    Audit,
    Edit,
    Rollout,
    #[default]
    Event,
    Container,
    Condition,
    /// A revision's failure.
    Outcome,
    /// A condition of a HelmRelease or a Kustomization.
    Flux,
    /// Where a release stood when the dump was made.
    State,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Tone {
    /// An Event that every rollout has, which text and Markdown list only with `-v`.
    Routine,
    #[default]
    Normal,
    Warning,
    Failure,
}

#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "TimelineEntry")]
pub struct Entry<Text> {
    /// Null where the dump gives no time at all.
    #[serde(serialize_with = "in_utc")]
    #[schemars(with = "Option<String>")]
    pub time: Option<Timestamp>,
    pub precision: Precision,
    /// Of the last repeat, if that was later.
    #[serde(serialize_with = "in_utc")]
    #[schemars(with = "Option<String>")]
    pub last_time: Option<Timestamp>,
    pub count: u64,
    pub topic: Topic,
    pub tone: Tone,
    pub release: Option<ReleaseName>,
    pub storage: Option<Storage>,
    /// The revision that it is about or, failing that, the newest that had begun.
    pub revision: Option<u32>,
    pub object: Option<ObjectId>,
    /// The objects that a revision changed.
    #[serde(skip)]
    pub(super) changed: Vec<ObjectId>,
    /// The user that the audit log names.
    pub actor: Option<Text>,
    pub summary: Text,
    pub details: Vec<Text>,
    pub evidence: Vec<Evidence<Text>>,
    /// Entries that share this, within one revision, are repeats of each other.
    #[serde(skip)]
    pub(super) repeat_key: Option<Prose>,
}

fn in_utc<S: Serializer>(time: &Option<Timestamp>, serializer: S) -> Result<S::Ok, S::Error> {
    time.map(time::format).serialize(serializer)
}

impl<Text> Entry<Text> {
    pub fn end(&self) -> Option<Timestamp> {
        self.last_time.or(self.time)
    }
}

impl Entry<Prose> {
    /// Each text is on one line, and shortened once it is masked.
    pub(super) fn shown(self, masker: Masker) -> Entry<Shown> {
        let line = |text: &Prose| masker.show(text).brief(LONGEST_LINE);
        let evidence = self.evidence.into_iter().map(|Evidence { place, note }| Evidence { place, note: line(&note) });
        Entry {
            time: self.time,
            precision: self.precision,
            last_time: self.last_time,
            count: self.count,
            topic: self.topic,
            tone: self.tone,
            release: self.release,
            storage: self.storage,
            revision: self.revision,
            object: self.object,
            changed: self.changed,
            actor: self.actor.as_ref().map(line),
            summary: line(&self.summary),
            details: self.details.iter().map(line).collect(),
            evidence: evidence.collect(),
            repeat_key: None,
        }
    }

    pub(super) fn new(topic: Topic, time: Option<Timestamp>, summary: impl Into<Prose>) -> Self {
        Self { topic, time, count: 1, summary: summary.into(), ..Self::default() }
    }

    pub(super) fn bound(self, precision: Precision) -> Self {
        Self { precision, ..self }
    }

    pub(super) fn toned(self, tone: Tone) -> Self {
        Self { tone, ..self }
    }

    pub(super) fn about(self, id: &ObjectId) -> Self {
        Self { object: Some(id.clone()), ..self }
    }

    pub(super) fn in_revision(self, number: u32) -> Self {
        Self { revision: Some(number), ..self }
    }

    pub(super) fn repeats_as(self, key: Prose) -> Self {
        Self { repeat_key: Some(key), ..self }
    }

    pub(super) fn details(mut self, details: impl IntoIterator<Item = Prose>) -> Self {
        self.details.extend(details);
        self
    }

    pub(super) fn cite(mut self, place: Place, note: impl Into<Prose>) -> Self {
        self.evidence.push(Evidence { place, note: note.into() });
        self
    }

    /// Names the user behind it, if there is one to name.
    pub(super) fn signed(self, signature: Option<&Signature>) -> Self {
        let Some(signature) = signature else { return self };
        let (place, note) = signature.evidence();
        Self { actor: Some(signature.user.clone()), ..self }.cite(place, note)
    }

    /// Takes in a later repeat.
    pub(super) fn absorb(&mut self, repeat: Self) {
        const MOST_CITED: usize = 3;
        self.count = self.count.saturating_add(repeat.count);
        self.last_time = self.end().max(repeat.end()).filter(|last| Some(*last) > self.time);
        self.evidence.extend(repeat.evidence);
        self.evidence.truncate(MOST_CITED);
    }
}

impl Topic {
    pub const ALL: [Self; 12] = [
        Self::Gap,
        Self::Revision,
        Self::Hook,
        Self::Audit,
        Self::Edit,
        Self::Rollout,
        Self::Event,
        Self::Container,
        Self::Condition,
        Self::Outcome,
        Self::Flux,
        Self::State,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Gap => "gap",
            Self::Revision => "revision",
            Self::Hook => "hook",
            Self::Audit => "audit",
            Self::Edit => "edit",
            Self::Rollout => "rollout",
            Self::Event => "event",
            Self::Container => "container",
            Self::Outcome => "outcome",
            Self::Condition => "condition",
            Self::Flux => "flux",
            Self::State => "state",
        }
    }
}
