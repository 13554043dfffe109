//! The bulky parts of a revision: values, manifest, hooks and notes.

use foldhash::HashMap;

use super::Format;
use crate::dump::Part;
use crate::mask::{Root, Secrets};
use crate::value::Value;
use crate::value::time::Timestamp;

/// Each part is None where the dump does not have it.
#[derive(Clone, Debug, Default)]
pub struct Content {
    pub values: Option<Value>,
    pub chart_values: Option<Value>,
    pub manifest: Option<String>,
    pub hooks: Option<Vec<Hook>>,
    pub notes: Option<String>,
    /// The text of each file in the chart's `crds` folder.
    pub definition_files: Vec<String>,
    /// The parts that are there, but could not be read whole.
    pub unreadable: Vec<Part>,
}

/// An object that Helm creates at some point of an operation, with its last run.
#[derive(Clone, Debug, Default)]
pub struct Hook {
    pub name: String,
    pub kind: String,
    pub path: String,
    pub manifest: String,
    pub events: Vec<String>,
    pub weight: i64,
    pub delete_policies: Vec<String>,
    pub phase: String,
    pub started: Option<Timestamp>,
    pub completed: Option<Timestamp>,
}

impl Content {
    pub(super) fn missing_parts(&self) -> Vec<Part> {
        let parts = [
            (Part::Values, self.values.is_none()),
            (Part::ChartValues, self.chart_values.is_none()),
            (Part::Manifest, self.manifest.is_none()),
            (Part::Hooks, self.hooks.is_none()),
        ];
        parts.into_iter().filter_map(|(part, is_missing)| is_missing.then_some(part)).collect()
    }

    /// `parsed` has the trees of some documents, by their text.
    pub(super) fn teach(self, secrets: &mut Secrets, parsed: &HashMap<&str, &Value>) {
        for values in [self.values, self.chart_values].into_iter().flatten() {
            secrets.learn(&values, Root::Values);
        }
        for manifest in self.manifest.iter().chain(self.hooks.iter().flatten().map(|hook| &hook.manifest)) {
            secrets.learn_documents_with(manifest, Root::Object, parsed);
        }
        if let Some(notes) = &self.notes {
            secrets.learn_text(notes);
        }
    }
}

impl Hook {
    pub fn runs_at(&self, event: &str) -> bool {
        self.events.iter().any(|own| own == event)
    }

    /// Whether Helm removes a leftover before running it again. Helm 2 has no such default.
    pub fn replaces_leftover(&self, format: Format) -> bool {
        let by_default = self.delete_policies.is_empty() && format == Format::Helm3;
        by_default || self.delete_policies.iter().any(|policy| policy == "before-hook-creation")
    }

    /// From the annotations of a rendered document; None if it is no hook.
    pub fn annotated(body: &Value, text: &str) -> Option<Self> {
        let annotations = body.dig("metadata.annotations");
        let words = |key: &str| {
            annotations[key]
                .str()
                .split(',')
                .map(|word| word.trim().to_lowercase())
                .filter(|word| !word.is_empty())
                .collect()
        };
        annotations.get("helm.sh/hook")?;
        let (path, manifest) =
            text.strip_prefix("# Source: ").and_then(|rest| rest.split_once('\n')).unwrap_or(("", text));
        Some(Self {
            name: body.dig("metadata.name").text().into(),
            kind: body["kind"].str().into(),
            path: path.into(),
            manifest: manifest.trim_end().into(),
            events: words("helm.sh/hook"),
            weight: annotations["helm.sh/hook-weight"].int().unwrap_or(0),
            delete_policies: words("helm.sh/hook-delete-policy"),
            ..Self::default()
        })
    }
}
