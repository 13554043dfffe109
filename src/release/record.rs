//! The layers of a release record: base64, in a Secret twice, around gzip, around the payload.

use std::io::Read;
use std::sync::Arc;

use flate2::bufread::GzDecoder;

use super::{Content, Driver, Format, Payload, Record, Revision, Status, Storage, payload_json, payload_proto};
use crate::dump::{Object, PAYLOAD_SIZE_MARK, Problem};
use crate::value::encoding::{GZIP_MAGIC, from_base64, gzip, to_base64};
use crate::value::{Select, Value, masks};

/// The API server's limit on a Secret's or ConfigMap's data.
pub const SIZE_LIMIT: usize = 1 << 20;

static PAYLOAD: Select = Select::pick(&[("data", Select::pick(&[("release", Select::All)]))]);

pub enum Unreadable {
    Absent,
    Masked,
    /// Helm could read it; it is past our limit.
    TooLarge,
    Damaged(String),
}

pub struct Decoded {
    pub revision: Revision,
    /// The target namespace that the payload names.
    pub namespace: Option<String>,
    pub problem: Option<Problem>,
}

/// The storage, release name and revision that a record's name gives.
pub fn identify(object: &Object) -> Option<(Storage, &str, u32)> {
    object.is_record().then_some(())?;
    let format = format_of(object);
    let stored_name = object.id.name.strip_prefix("sh.helm.release.v1.").unwrap_or(&object.id.name);
    let (name, number) = stored_name.rsplit_once(".v")?;
    let driver = Some(if object.id.kind.name == "Secret" { Driver::Secret } else { Driver::ConfigMap });
    Some((Storage { format, driver, namespace: object.id.namespace.to_string() }, name, number.parse().ok()?))
}

pub fn format_of(object: &Object) -> Format {
    if object.mark("OWNER") == "TILLER" { Format::Helm2 } else { Format::Helm3 }
}

pub fn decode(object: &Arc<Object>, name: &str, number: u32) -> Decoded {
    let format = format_of(object);
    let [owner, name_label, _, status] = format.labels().map(|key| object.mark(key));
    let stored = stored_text(object);
    let size = object.mark(PAYLOAD_SIZE_MARK).parse().unwrap_or(stored.as_ref().map_or(0, Vec::len));
    let summary = stored.and_then(|text| unpack(&text, object.limits().object_bytes)).and_then(|payload| {
        let summary =
            if format == Format::Helm2 { payload_proto::summary(&payload) } else { payload_json::summary(&payload) };
        summary.map_err(Unreadable::Damaged)
    });
    let (label, labels_lost) = (Status::parse(status), owner != format.owner() || name_label != name);
    let mut record = Record { object: object.clone(), format, label, labels_lost, size, damage: None };
    let from_labels =
        |payload| (Revision { payload, status: label, updated: object.created, ..Revision::default() }, None);
    let mut problem = None;
    let (revision, namespace) = match summary {
        Ok((revision, namespace)) => (Revision { payload: Payload::Intact, ..revision }, Some(namespace)),
        Err(Unreadable::Absent) => from_labels(Payload::Absent),
        Err(Unreadable::Masked) => from_labels(Payload::Masked),
        Err(Unreadable::TooLarge) => {
            let limit = object.limits().object_bytes >> 20;
            let message = format!("{} inflates to over {limit} MiB; raise --max-object-mib to read it", object.id);
            problem = Some(Problem { place: object.place(), message });
            from_labels(Payload::Absent)
        }
        Err(Unreadable::Damaged(cause)) => {
            record.damage = Some(cause);
            from_labels(Payload::Damaged)
        }
    };
    let revision = Revision { number, record: Some(record), place: object.place(), ..revision };
    Decoded { revision, namespace: namespace.filter(|name| !name.is_empty()), problem }
}

pub(super) fn content(record: &Record) -> Content {
    let limits = record.object.limits().tree;
    let read = if record.format == Format::Helm2 { payload_proto::content } else { payload_json::content };
    payload(&record.object).ok().and_then(|payload| read(&payload, limits)).unwrap_or_default()
}

pub fn payload(object: &Object) -> Result<Vec<u8>, Unreadable> {
    unpack(&stored_text(object)?, object.limits().object_bytes)
}

/// The value of `data.release` for this payload.
pub fn encode(payload: &[u8], object: &Object) -> String {
    wrap(to_base64(gzip(payload)), object)
}

pub fn wrap(stored: String, object: &Object) -> String {
    if object.id.kind.name == "Secret" { to_base64(stored) } else { stored }
}

/// The base64 text that Helm stored.
pub fn stored_text(object: &Object) -> Result<Vec<u8>, Unreadable> {
    match object.read(&PAYLOAD).dig("data.release") {
        Value::Null => Err(Unreadable::Absent),
        Value::Str(text) if text.is_empty() => Err(Unreadable::Absent),
        // The API server serves a Secret only as valid base64, so anything else is a collector's doing.
        Value::Str(text) if object.id.kind.name == "Secret" => from_base64(text.as_bytes()).ok_or(Unreadable::Masked),
        Value::Str(text) => Ok(text.as_bytes().to_vec()),
        _ => Err(Unreadable::Masked),
    }
}

pub fn unpack(stored: &[u8], limit: usize) -> Result<Vec<u8>, Unreadable> {
    if stored.len() < 80 && is_placeholder(&String::from_utf8_lossy(stored)) {
        return Err(Unreadable::Masked);
    }
    let bytes = from_base64(stored).ok_or_else(|| Unreadable::Damaged("its payload is not valid base64".into()))?;
    if !bytes.starts_with(GZIP_MAGIC) {
        return Ok(bytes);
    }
    let stated_size = bytes.last_chunk().map_or(0, |size| u32::from_le_bytes(*size) as usize);
    let mut payload = Vec::with_capacity(stated_size.min(bytes.len() * 64).min(limit) + 1);
    match GzDecoder::new(bytes.as_slice()).take(limit as u64 + 1).read_to_end(&mut payload) {
        Ok(size) if size > limit => Err(Unreadable::TooLarge),
        Ok(_) => Ok(payload),
        Err(error) => Err(Unreadable::Damaged(format!("its gzip stream is cut short or corrupt ({error})"))),
    }
}

fn is_placeholder(text: &str) -> bool {
    let lower = text.to_lowercase();
    let says_so = ["mask", "redact", "hidden", "elided", "omitted", "removed"].iter().any(|word| lower.contains(word));
    says_so || masks::hides_secret(text) || lower.chars().all(|c| "x*#.".contains(c))
}
