//! What Helm's output, a bundle or a driver says of a revision.

use super::{Content, Format, Revision, Status};

/// A glimpse of a revision from anything but its record.
#[derive(Debug, Default)]
pub struct Sighting {
    /// Much of Helm's output does not name its release; these are then empty.
    pub name: String,
    pub namespace: String,
    /// Where the records are, if that is known to differ.
    pub storage_namespace: Option<String>,
    pub format: Format,
    pub revision: Revision,
}

impl Revision {
    /// Takes from another account of this revision whatever this one lacks.
    pub(super) fn fill_from(&mut self, other: Revision) {
        let texts = [
            (&mut self.chart, other.chart),
            (&mut self.app_version, other.app_version),
            (&mut self.description, other.description),
        ];
        for (own, text) in texts.into_iter().filter(|(own, _)| own.is_empty()) {
            *own = text;
        }
        if self.updated_text.is_empty() && other.updated.is_some() {
            (self.updated, self.updated_text) = (other.updated, other.updated_text);
        }
        // Helm's output shows the payload's status, which outranks a label's.
        let outranks = other.source == super::Source::HelmOutput && self.record.is_some();
        if other.status != Status::Unknown && (self.status == Status::Unknown || outranks) {
            self.status = other.status;
        }
        self.server_side |= other.server_side;
        self.written_by_helm4 |= other.written_by_helm4;
        self.from_fleet |= other.from_fleet;
        if let Some(new) = other.saved {
            let own = *self.saved.take().unwrap_or_default();
            self.saved = Some(Box::new(Content {
                values: own.values.or(new.values),
                chart_values: own.chart_values.or(new.chart_values),
                manifest: own.manifest.or(new.manifest),
                hooks: own.hooks.or(new.hooks),
                notes: own.notes.or(new.notes),
                definition_files: Vec::new(),
                unreadable: [own.unreadable, new.unreadable].concat(),
            }));
        }
    }
}
