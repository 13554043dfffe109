//! The protobuf payload of Helm 2. Only the fields that we read are declared; others are skipped.

use prost::Message;

use super::payload::{Kept, Summary, values_digest};
use super::{Content, Hook, Status};
use crate::value::time::Timestamp;
use crate::value::{Select, TreeLimits, yaml};

#[derive(Message)]
pub struct ReleaseMessage {
    #[prost(string, tag = "1")]
    pub name: String,
    #[prost(message, optional, tag = "2")]
    pub info: Option<Info>,
    #[prost(message, optional, tag = "3")]
    pub chart: Option<Chart>,
    #[prost(message, optional, tag = "4")]
    pub config: Option<Config>,
    #[prost(string, tag = "5")]
    pub manifest: String,
    #[prost(message, repeated, tag = "6")]
    pub hooks: Vec<HookMessage>,
    #[prost(int32, tag = "7")]
    pub version: i32,
    #[prost(string, tag = "8")]
    pub namespace: String,
}

#[derive(Message)]
pub struct Info {
    #[prost(message, optional, tag = "1")]
    pub status: Option<StatusMessage>,
    #[prost(message, optional, tag = "3")]
    last_deployed: Option<Time>,
    #[prost(message, optional, tag = "4")]
    deleted: Option<Time>,
    #[prost(string, tag = "5")]
    pub description: String,
}

#[derive(Message)]
pub struct StatusMessage {
    #[prost(int32, tag = "1")]
    pub code: i32,
    #[prost(string, tag = "4")]
    pub notes: String,
}

#[derive(Message)]
pub struct Chart {
    #[prost(message, optional, tag = "1")]
    metadata: Option<Metadata>,
    #[prost(message, optional, tag = "4")]
    pub values: Option<Config>,
}

#[derive(Message)]
pub(super) struct Metadata {
    #[prost(string, tag = "1")]
    pub name: String,
    #[prost(string, tag = "4")]
    pub version: String,
    #[prost(string, tag = "13")]
    pub app_version: String,
    #[prost(string, tag = "17")]
    pub kube_version: String,
}

#[derive(Message)]
pub struct Config {
    #[prost(string, tag = "1")]
    pub raw: String,
}

#[derive(Message)]
pub struct HookMessage {
    #[prost(string, tag = "1")]
    name: String,
    #[prost(string, tag = "2")]
    kind: String,
    #[prost(string, tag = "3")]
    path: String,
    #[prost(string, tag = "4")]
    pub manifest: String,
    #[prost(int32, repeated, tag = "5")]
    events: Vec<i32>,
    #[prost(message, optional, tag = "6")]
    last_run: Option<Time>,
    #[prost(int32, tag = "7")]
    weight: i32,
    #[prost(int32, repeated, tag = "8")]
    delete_policies: Vec<i32>,
}

#[derive(Clone, Copy, Message)]
struct Time {
    #[prost(int64, tag = "1")]
    seconds: i64,
    #[prost(int32, tag = "2")]
    nanos: i32,
}

const EVENTS: &[&str] = &[
    "unknown",
    "pre-install",
    "post-install",
    "pre-delete",
    "post-delete",
    "pre-upgrade",
    "post-upgrade",
    "pre-rollback",
    "post-rollback",
    "test-success",
    "test-failure",
    "crd-install",
];
const DELETE_POLICIES: &[&str] = &["hook-succeeded", "hook-failed", "before-hook-creation"];

fn time(stamp: Option<Time>) -> Option<Timestamp> {
    let stamp = stamp.filter(|stamp| stamp.seconds > 0 && (0..1_000_000_000).contains(&stamp.nanos))?;
    Timestamp::new(stamp.seconds, stamp.nanos).ok()
}

pub fn read(payload: &[u8]) -> Result<(Summary, Kept), String> {
    let release = ReleaseMessage::decode(payload).map_err(|error| format!("its payload is not a release ({error})"))?;
    // The message declares no templates or files, so writing it again drops them.
    let kept = Kept::new([release.encode_to_vec().as_slice()], &Kept::default());
    let info = release.info.ok_or("its payload has no release information")?;
    let chart = release.chart.and_then(|chart| chart.metadata).unwrap_or_default();
    let updated = time(info.last_deployed);
    let summary = Summary {
        name: release.name,
        namespace: release.namespace,
        number: release.version.try_into().unwrap_or(0),
        status: Status::from_code(info.status.map_or(0, |status| status.code)),
        chart: format!("{}-{}", chart.name, chart.version),
        app_version: chart.app_version,
        kube_range: Some(chart.kube_version),
        description: info.description,
        updated,
        updated_text: updated.map(|time| time.to_string()).unwrap_or_default(),
        deleted: time(info.deleted),
        values_digest: values_digest(&release.config.unwrap_or_default().raw),
        ..Summary::default()
    };
    Ok((summary, kept))
}

pub fn content(kept: &[u8], limits: TreeLimits) -> Content {
    let Ok(release) = ReleaseMessage::decode(kept) else { return Content::default() };
    let values = |config: Option<Config>| yaml::parse(&config.unwrap_or_default().raw, &Select::All, limits).ok();
    let mut content = Content {
        values: values(release.config),
        chart_values: values(release.chart.and_then(|chart| chart.values)),
        manifest: Some(release.manifest),
        hooks: Some(release.hooks.into_iter().map(hook).collect()),
        notes: Some(release.info.and_then(|info| info.status).unwrap_or_default().notes),
        ..Content::default()
    };
    content.unreadable = content.missing_parts();
    content
}

fn hook(message: HookMessage) -> Hook {
    let named = |codes: &[i32], names: &[&str]| {
        codes.iter().filter_map(|code| names.get(usize::try_from(*code).ok()?)).map(|name| name.to_string()).collect()
    };
    // Helm 2 stores a time only once the hook has succeeded.
    let completed = time(message.last_run);
    Hook {
        events: named(&message.events, EVENTS),
        delete_policies: named(&message.delete_policies, DELETE_POLICIES),
        name: message.name,
        kind: message.kind,
        path: message.path,
        manifest: message.manifest,
        weight: message.weight.into(),
        phase: completed.map_or("", |_| "Succeeded").into(),
        started: None,
        completed,
    }
}
