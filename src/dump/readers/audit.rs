//! The API server's audit events. Only writes that took effect are kept, less those that Kubernetes makes all the time.

mod clouds;

use std::sync::Arc;

use super::Document;
use crate::dump::fact::{Fact, Reading};
use crate::dump::source::{Place, Source};
use crate::dump::store::Stored;
use crate::kube::Kind;
use crate::kube::managed::Actor;
use crate::value::Select::{self, All};
use crate::value::prose::{Prose, called, prose};
use crate::value::time::Timestamp;
use crate::value::{Text, Value, decode, masks};

const KUBERNETES_ITSELF: &[&str] =
    &["system:kube-", "system:node:", "system:serviceaccount:kube-system:", "system:apiserver"];

/// What programs write without end, and no release is changed by.
const CHATTER: &[&str] = &["leases", "events", "tokenreviews", "subjectaccessreviews", "selfsubjectaccessreviews"];

/// A write that took effect.
pub struct Write {
    pub source: Arc<Source>,
    pub(in crate::dump) line: usize,
    pub id: Text,
    pub time: Timestamp,
    pub verb: Text,
    pub user: Text,
    pub impersonated: Text,
    /// The user agent without its version, as in managedFields.
    pub program: Text,
    /// Empty unless the request names one.
    field_manager: Text,
    /// The event's text, if it holds a request or a response.
    stored: Option<Stored>,
    /// Empty for the core group.
    pub group: Text,
    /// The plural, such as `deployments`.
    pub resource: Text,
    pub subresource: Text,
    pub namespace: Text,
    pub name: Text,
}

/// What the audit policy has kept of a write. Each is null where it has kept none.
#[derive(Default)]
pub struct Bodies {
    pub request: Value,
    pub response: Value,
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
    ("ImpersonatedUser", All),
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
    let write = write.filter(|write| !write.is_routine());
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
        let query = event["requestURI"].str().split_once('?').map_or("", |(_, query)| query);
        let manager = query.split('&').find_map(|pair| pair.strip_prefix("fieldManager=")).unwrap_or_default();
        let (group, resource) = (text("objectRef.apiGroup"), text("objectRef.resource"));
        // A write through `extensions` is to the same object as one through the group that it moved to.
        let moved = Some(&resource).filter(|_| group == "extensions").and_then(|resource| Kind::builtin(resource));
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
            field_manager: percent_encoding::percent_decode_str(&manager.replace('+', " ")).decode_utf8_lossy().into(),
            stored: None,
            group: moved.map_or(group, |kind| kind.group),
            resource,
            subresource: text("objectRef.subresource"),
            namespace: text("objectRef.namespace"),
            name: text("objectRef.name"),
        })
    }

    /// An autoscaler's writes stay, since they tell how many replicas there were.
    fn is_routine(&self) -> bool {
        let is_kubernetes = KUBERNETES_ITSELF.iter().any(|start| self.user.starts_with(start));
        let is_a_controllers = Actor::of(&self.program) == Actor::Controller && self.subresource != "scale";
        self.subresource == "status" || (is_a_controllers && (is_kubernetes || CHATTER.contains(&&*self.resource)))
    }

    /// Keeps a handle to the event's text. A record's body is large, and tells nothing that its revision does not.
    pub(in crate::dump) fn keep(&mut self, text: &str, in_file: Option<Stored>) {
        let has_body =
            ["equestObject", "esponseObject", "\"request\"", "\"response\""].iter().any(|key| text.contains(key));
        if has_body && !self.name.starts_with("sh.helm.release.v1.") {
            self.stored = Some(
                in_file.filter(|_| self.source.on_disk.is_some()).unwrap_or_else(|| Stored::pack(text.as_bytes())),
            );
        }
    }

    pub(in crate::dump) fn bytes_in_memory(&self) -> usize {
        size_of::<Self>() + self.stored.as_ref().map_or(0, Stored::bytes_in_memory)
    }

    pub fn bodies(&self) -> Bodies {
        let read = || {
            let bytes = self.stored.as_ref()?.load(self.source.on_disk.as_ref())?;
            let mut entry = masks::parse(&decode::text(&bytes), &All, self.source.limits.tree).ok()?;
            entry = entry.remove("attachment").unwrap_or(entry);
            let mut event = if entry.get("auditID").is_some() { entry } else { clouds::event_in(&entry)? };
            let mut body = |field| event.remove(field).unwrap_or_default();
            Some(Bodies { request: body("requestObject"), response: body("responseObject") })
        };
        read().unwrap_or_default()
    }

    /// The user, with whom they acted as.
    pub fn actor(&self) -> Prose {
        match (&*self.user, &*self.impersonated) {
            ("", "") => "an unnamed user".into(),
            (user, "") => called(user),
            (user, other) => prose!("{} (as {})", called(user), called(other)),
        }
    }

    pub fn is_helms(&self) -> bool {
        Actor::of(&self.program) == Actor::Helm
    }

    /// As managedFields would have it, if the event tells.
    pub fn manager(&self) -> &str {
        if self.field_manager.is_empty() { &self.program } else { &self.field_manager }
    }

    /// Whether managedFields may have this write under that name. Some logs leave out the name that was asked for.
    pub fn may_be(&self, manager: &str) -> bool {
        if !self.field_manager.is_empty() {
            return self.field_manager == manager;
        }
        let program = self.program.to_lowercase();
        !program.is_empty() && manager.to_lowercase().starts_with(program.trim_end_matches(".exe"))
    }

    /// What it is a write to.
    pub(in crate::dump) fn target(&self) -> [&str; 4] {
        [&self.group, &self.resource, &self.namespace, &self.name]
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
            ("requestURI", format!("?fieldManager={}", self.field_manager).into()),
            ("user", Value::map([("username", text(&self.user))])),
            ("impersonatedUser", Value::map([("username", text(&self.impersonated))])),
            ("userAgent", text(&self.program)),
            ("objectRef", reference),
        ])
    }
}

/// An operation of a JSON Patch, with its value under the fields of its path.
fn as_merge_patch(operation: &Value) -> Value {
    const DEEPEST: usize = 32;
    let mut patch = Value::Null;
    *operation["path"].str().split('/').skip(1).take(DEEPEST).fold(&mut patch, Value::slot) =
        operation["value"].clone();
    patch
}

impl Bodies {
    /// Each with its kind, which a patch does not state and the masker needs.
    pub fn of_kind(self, kind: &Kind) -> impl Iterator<Item = Value> {
        let operations: Vec<_> = self.request.items().iter().map(as_merge_patch).collect();
        [self.request, self.response].into_iter().chain(operations).filter(Value::is_map).map(|mut body| {
            if body.get("kind").is_none() {
                *body.slot("kind") = kind.name.as_str().into();
            }
            body
        })
    }
}
