//! What `status --at` adds to Helm's lines.

use super::page::{BOLD, PLAIN, Page};
use crate::query::status_at::{PastEdit, PastState};
use crate::query::terms::Change;

impl PastState {
    pub fn text(&self) -> String {
        let mut page = Page::default();
        page.row(BOLD, "AT: ", &self.at);
        page.row(
            BOLD,
            "LAST WORKING REVISION: ",
            &self.last_working_revision.map_or("None seen".into(), |number| number.to_string()),
        );
        page.line(BOLD, if self.workloads.is_empty() { "WORKLOADS: None seen" } else { "WORKLOADS:" });
        for workload in &self.workloads {
            let images: Vec<_> = workload.images.iter().map(|image| image.text().to_string()).collect();
            let replicas = match workload.replicas {
                Some(count) => format!("  replicas: {count}"),
                None if workload.object.kind.is_one_of(&["DaemonSet", "CronJob"]) => String::new(),
                None => "  replicas: not known".into(),
            };
            page.row(PLAIN, "  ", &format!("{}{replicas}  {}", workload.object, images.join(", ")));
        }
        page.line(BOLD, if self.edits.is_empty() { "HAND EDITS: None seen" } else { "HAND EDITS:" });
        self.edits.iter().for_each(|edit| page.row(PLAIN, "  ", &edit.line()));
        if !self.unknown.is_empty() {
            page.line(BOLD, "NOT KNOWN:");
        }
        self.unknown.iter().for_each(|sentence| page.hang(PLAIN, "  - ", sentence));
        page.finish()
    }
}

impl PastEdit {
    fn line(&self) -> String {
        let (path, change) = (&self.change.path, self.change.change);
        let what = match (&self.change.before, &self.change.after) {
            _ if path.is_empty() => if change == Change::Removed { "deleted" } else { "created" }.into(),
            (Some(before), Some(after)) if before != after => format!("{path}: {before} -> {after}"),
            (_, Some(after)) => format!("{path}: {after}"),
            _ => format!("{path} removed"),
        };
        let when = self.time.iter().map(|time| format!("{} {time}", self.precision.word()).trim().to_string());
        let remarks: Vec<_> = when.chain(self.actor.iter().map(ToString::to_string)).collect();
        format!("{} {what}  ({})", self.object, remarks.join(", "))
    }
}
