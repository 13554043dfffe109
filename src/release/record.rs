//! The layers of a release record: base64, in a Secret twice, around gzip, around the payload.

use libdeflater::{DecompressionError, Decompressor};

use super::payload::{Kept, Summary};
use super::payload_json::Reader;
use super::{Content, Driver, Format, Storage, payload_json, payload_proto};
use crate::dump::Object;
use crate::value::encoding::{GZIP_MAGIC, from_base64, gzip, to_base64};
use crate::value::{Select, Value, decode, masks};

/// The API server's limit on a Secret's or ConfigMap's data.
pub const SIZE_LIMIT: usize = 1 << 20;

static PAYLOAD: Select = Select::pick(&[("data", Select::pick(&[("release", Select::All)]))]);

/// Why a record gives no payload.
pub enum Unreadable {
    Absent,
    Masked,
    /// Helm could read it; it is past our limit.
    TooLarge,
    Damaged(String),
}

/// How often each record has been inflated, by its place.
#[cfg(test)]
pub static INFLATIONS: std::sync::Mutex<std::collections::BTreeMap<crate::dump::Place, usize>> =
    std::sync::Mutex::new(std::collections::BTreeMap::new());

/// The storage and the release by which Helm finds a record, without opening it. None for any other object.
pub fn identify(object: &Object) -> Option<(Storage, &str)> {
    if !object.is_record() {
        return None;
    }
    let format = format_of(object);
    let label = object.mark(format.labels()[1]);
    let name = if label.is_empty() { in_name(object).map_or("", |(name, _)| name) } else { label };
    let driver = Some(if object.id.kind.name == "Secret" { Driver::Secret } else { Driver::ConfigMap });
    Some((Storage { format, driver, namespace: object.id.namespace.to_string() }, name))
}

/// The release and revision in the name of a record.
pub fn in_name(object: &Object) -> Option<(&str, u32)> {
    split_name(&object.id.name)
}

pub fn split_name(name: &str) -> Option<(&str, u32)> {
    let (release, number) = name.strip_prefix("sh.helm.release.v1.").unwrap_or(name).rsplit_once(".v")?;
    Some((release, number.parse().ok()?))
}

/// The revision that a record's label gives, or else its name.
pub fn stated_number(object: &Object) -> Option<u32> {
    object.mark(format_of(object).labels()[2]).parse().ok().or_else(|| Some(in_name(object)?.1))
}

pub fn format_of(object: &Object) -> Format {
    let is_tillers = object.mark("OWNER") == "TILLER" || (object.has_masked_marks && !object.mark("NAME").is_empty());
    if is_tillers { Format::Helm2 } else { Format::Helm3 }
}

/// The size that counts against the API server's limit, and the inflated payload.
pub fn open(object: &Object) -> (usize, Result<Vec<u8>, Unreadable>) {
    open_over(Vec::new(), object)
}

/// As `open`, in the memory of a payload that is no longer needed, which spares clearing any.
pub(super) fn open_over(spent: Vec<u8>, object: &Object) -> (usize, Result<Vec<u8>, Unreadable>) {
    #[cfg(test)]
    {
        *INFLATIONS.lock().unwrap().entry(object.place()).or_default() += 1;
    }
    match stored_text(object) {
        Ok(stored) => (stored.len(), unpack_over(spent, &stored, object.limits().object_bytes)),
        Err(cause) => (0, Err(cause)),
    }
}

pub fn read_payload(format: Format, payload: &[u8], reader: &mut Reader) -> Result<(Summary, Kept), Unreadable> {
    if format == Format::Helm2 { payload_proto::read(payload) } else { reader.read(payload) }
        .map_err(Unreadable::Damaged)
}

/// The record is inflated again only if nothing of it was kept.
pub(super) fn content(object: &Object, kept: Option<&Kept>, earlier: Option<&Kept>) -> Content {
    let format = format_of(object);
    let again = || open(object).1.and_then(|payload| read_payload(format, &payload, &mut Reader::default())).ok();
    let Some(kept) = kept.cloned().or_else(|| again().map(|(_, kept)| kept)) else { return Content::default() };
    match format {
        Format::Helm2 => payload_proto::content(&kept.part(0).unwrap_or_default(), object.limits().tree),
        Format::Helm3 => payload_json::content(&kept, earlier, object.limits().tree),
    }
}

/// The value of `data.release` for this payload.
pub fn encode(payload: &[u8], object: &Object) -> String {
    wrap(to_base64(gzip(payload)), object)
}

pub fn wrap(stored: String, object: &Object) -> String {
    if object.id.kind.name == "Secret" { to_base64(stored) } else { stored }
}

fn without_wrapping(wrapped: &str, object: &Object) -> Result<Vec<u8>, Unreadable> {
    // The API server serves a Secret only as valid base64, so anything else is a collector's doing.
    if object.id.kind.name == "Secret" { from_base64(wrapped).ok_or(Unreadable::Masked) } else { Ok(wrapped.into()) }
}

/// The base64 text that Helm stored.
fn stored_text(object: &Object) -> Result<Vec<u8>, Unreadable> {
    let plain = object.with_plain_payload(|text| without_wrapping(text, object));
    plain.unwrap_or_else(|| stored_in(object, &object.read(&PAYLOAD)["data"]))
}

/// As `stored_text`, from a record's `data` that has been read.
pub fn stored_in(object: &Object, data: &Value) -> Result<Vec<u8>, Unreadable> {
    match &data["release"] {
        _ if !data.is_map() && !data.is_zero() => Err(Unreadable::Masked),
        Value::Null => Err(Unreadable::Absent),
        Value::Str(text) if text.is_empty() => Err(Unreadable::Absent),
        Value::Str(text) => without_wrapping(text, object),
        _ => Err(Unreadable::Masked),
    }
}

pub fn unpack(stored: &[u8], limit: usize) -> Result<Vec<u8>, Unreadable> {
    unpack_over(Vec::new(), stored, limit)
}

fn unpack_over(mut payload: Vec<u8>, stored: &[u8], limit: usize) -> Result<Vec<u8>, Unreadable> {
    if stored.len() < 80 && is_placeholder(&decode::text(stored)) {
        return Err(Unreadable::Masked);
    }
    let bytes = from_base64(stored).ok_or_else(|| Unreadable::Damaged("its payload is not valid base64".into()))?;
    if !bytes.starts_with(GZIP_MAGIC) {
        return Ok(bytes);
    }
    let stated_size = bytes.last_chunk().map_or(0, |size| u32::from_le_bytes(*size) as usize);
    // No stream inflates to more than this many times its size, whatever it states.
    const MOST_GROWTH: usize = 1032;
    payload.resize(stated_size.min(bytes.len().saturating_mul(MOST_GROWTH)).min(limit), 0);
    match Decompressor::new().gzip_decompress(&bytes, &mut payload) {
        Ok(size) if size == stated_size => Ok(payload),
        Err(DecompressionError::InsufficientSpace) if payload.len() == limit => Err(Unreadable::TooLarge),
        _ => Err(Unreadable::Damaged("its gzip stream is cut short or corrupt".into())),
    }
}

fn is_placeholder(text: &str) -> bool {
    let lower = text.to_lowercase();
    let says_so = ["mask", "redact", "hidden", "elided", "omitted", "removed"].iter().any(|word| lower.contains(word));
    says_so || masks::hides_secret(text) || lower.chars().all(|c| "x*#.".contains(c))
}
