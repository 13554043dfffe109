//! The API server's audit events. Only writes that took effect are kept.

mod clouds;

use std::sync::Arc;

use super::Document;
use crate::dump::fact::{Fact, Reading};
use crate::dump::source::{Place, Source};
use crate::value::Select::{self, All};
use crate::value::time::Timestamp;
use crate::value::{Text, Value};

/// A write that took effect.
pub struct Write {
    pub source: Arc<Source>,
    line: usize,
    pub id: Text,
    pub time: Timestamp,
    pub verb: Text,
    pub user: Text,
    pub impersonated: Text,
    /// The user agent without its version, as in managedFields.
    pub program: Text,
    /// Empty for the core group.
    pub group: Text,
    /// The plural, such as `deployments`.
    pub resource: Text,
    pub subresource: Text,
    pub namespace: Text,
    pub name: Text,
}

/// What is read of an event. Its request and response can be large.
pub(in crate::dump) static EVENT: Select = Select::pick(&[
    ("auditID", All),
    ("stage", All),
    ("verb", All),
    ("requestURI", All),
    ("user", Select::pick(&[("username", All)])),
    ("impersonatedUser", Select::pick(&[("username", All)])),
    ("userAgent", All),
    ("objectRef", All),
    ("responseStatus", Select::pick(&[("code", All)])),
    ("requestReceivedTimestamp", All),
    ("stageTimestamp", All),
    ("timestamp", All),
    // EKS
    ("message", All),
    ("@message", All),
    // AKS
    ("properties", All),
    ("log", All),
    ("log_s", All),
    ("AuditId", All),
    ("Stage", All),
    ("Verb", All),
    ("RequestUri", All),
    ("User", All),
    ("UserAgent", All),
    ("ObjectRef", All),
    ("ResponseStatus", All),
    ("RequestReceivedTime", All),
    ("TimeGenerated", All),
    // GKE
    ("protoPayload", All),
    ("operation", All),
    ("insertId", All),
]);

/// Whether text may hold an event, in any of its forms.
pub(in crate::dump) fn is_mentioned_in(text: &str) -> bool {
    ["auditID", "AuditId", "protoPayload"].iter().any(|key| text.contains(key))
}

pub(super) fn read(document: &Document) -> Option<Reading> {
    let write = match document.value.get("auditID") {
        Some(_) => Write::read(document),
        None => Write::read(&Document { value: &clouds::event_in(document.value)?, ..*document }),
    };
    Some(write.map_or(Reading::Irrelevant(document.line), |write| Reading::Fact(Fact::Write(Box::new(write)))))
}

impl Write {
    fn read(&Document { source, line, value: event }: &Document) -> Option<Self> {
        let took_effect = matches!(event["verb"].str(), "create" | "update" | "patch" | "delete")
            && matches!(event["stage"].str(), "ResponseComplete" | "")
            && event.dig("responseStatus.code").int().is_none_or(|code| (200..300).contains(&code))
            && !event["requestURI"].str().contains("dryRun=");
        if !took_effect {
            return None;
        }
        let text = |field: &str| Text::from(event.dig(field).str());
        let times = ["requestReceivedTimestamp", "stageTimestamp", "timestamp"];
        Some(Self {
            source: source.clone(),
            line,
            id: text("auditID"),
            time: times.iter().find_map(|field| event[field].time())?,
            verb: text("verb"),
            user: text("user.username"),
            impersonated: text("impersonatedUser.username"),
            program: event["userAgent"].str().split(['/', ' ']).next().unwrap_or_default().into(),
            group: text("objectRef.apiGroup"),
            resource: text("objectRef.resource"),
            subresource: text("objectRef.subresource"),
            namespace: text("objectRef.namespace"),
            name: text("objectRef.name"),
        })
    }

    pub fn place(&self) -> Place {
        self.source.at(self.line)
    }

    /// An event that reads back as this write, and holds nothing more.
    pub fn to_event(&self) -> Value {
        let text = |text: &Text| Value::Str(text.clone());
        let reference = Value::map([
            ("apiGroup", text(&self.group)),
            ("resource", text(&self.resource)),
            ("subresource", text(&self.subresource)),
            ("namespace", text(&self.namespace)),
            ("name", text(&self.name)),
        ]);
        Value::map([
            ("auditID", text(&self.id)),
            ("requestReceivedTimestamp", self.time.to_string().into()),
            ("verb", text(&self.verb)),
            ("user", Value::map([("username", text(&self.user))])),
            ("impersonatedUser", Value::map([("username", text(&self.impersonated))])),
            ("userAgent", text(&self.program)),
            ("objectRef", reference),
        ])
    }
}
