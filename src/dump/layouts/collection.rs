//! The closing document that `collect` and `redact` write: what was asked for, and what was refused.

use super::{Facts, Files, Layout, inputs_of};
use crate::value::Value;

pub const OWN_API_VERSION: &str = "helm-forensics/v1";
pub const COLLECTION_KIND: &str = "Collection";
pub const ATTACHMENT_KIND: &str = "Attachment";

pub const ENTRY: Layout = Layout { name: "helm-forensics", describes: |_| false, read };

fn read(files: &Files, facts: &mut Facts) -> Option<Vec<usize>> {
    let collections: Vec<_> = files.notes.iter().filter(|note| note.value["kind"].str() == COLLECTION_KIND).collect();
    for value in collections.iter().map(|note| &note.value) {
        let scopes = |field: &str| {
            let scope = |entry: &Value| (entry["resource"].text().into_owned(), entry["namespace"].text().into_owned());
            value[field].items().iter().map(scope).collect::<Vec<_>>()
        };
        facts.coverage.listed.extend(scopes("collected"));
        facts.coverage.withheld.extend(scopes("withheld"));
        facts.coverage.doubtful_kinds.extend(value["doubtfulKinds"].items().iter().map(|kind| kind.str().into()));
        facts.served.extend(value["served"].items().iter().map(|api| api.str().to_string()));
        facts.captured_at = facts.captured_at.max(value["capturedAt"].time());
        facts.server_version = facts.server_version.max(value["kubernetes"].text().parse().ok());
    }
    collections.first()?;
    let exhaustive = collections.iter().filter(|note| !note.value["infer"].is_true());
    Some(inputs_of(exhaustive.map(|note| &note.source)).unwrap_or_default())
}
