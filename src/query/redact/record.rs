//! Release records, whose payload is opened, redacted and packed again.

use std::borrow::Cow;
use std::sync::Arc;

use prost::Message;

use super::pass::{Pass, UNKNOWN};
use crate::dump::{Object, PAYLOAD_SIZE_MARK};
use crate::mask::Root;
use crate::release::payload_json::{Pieces, Reader};
use crate::release::payload_proto::ReleaseMessage;
use crate::release::record::{self, Unreadable};
use crate::release::{Format, payload_proto};
use crate::value::encoding::{GZIP_MAGIC, to_base64};
use crate::value::{Select, Value, decode, json};

/// Keeps the labels that Helm selects by, and only the payload of the data.
pub fn redact(object: &Object, mut whole: Value, pass: &mut Pass) -> Value {
    let stored = record::stored_in(object, &whole["data"]);
    for field in ["data", "stringData", "binaryData"] {
        whole.remove(field);
    }
    // They may hold a copy of the payload, as `kubectl apply` leaves one.
    whole.slot("metadata").remove("annotations");
    let labels = whole.dig("metadata.labels").clone();
    let mut copy = pass.tree(whole, Root::Object);
    for key in record::format_of(object).labels() {
        if let Some(label) = labels[key].as_str() {
            *copy.slot("metadata").slot("labels").slot(key) = pass.name(label).into();
        }
    }
    if let Ok(stored) = &stored {
        let size = object.mark(PAYLOAD_SIZE_MARK).parse().unwrap_or(stored.len());
        *copy.slot("metadata").slot("annotations").slot(PAYLOAD_SIZE_MARK) = size.to_string().into();
    }
    let payload = stored.and_then(|stored| record::unpack(&stored, object.limits().object_bytes));
    let redacted = payload.and_then(|payload| match record::format_of(object) {
        Format::Helm2 => protobuf(&payload, pass),
        Format::Helm3 => pass.with_reader(|reader, pass| json(&payload, object, reader, pass)),
    });
    if let Err(Unreadable::Damaged(_) | Unreadable::TooLarge) = redacted {
        pass.leave_out(&object.id.name);
    }
    *copy.slot("data").slot("release") = match redacted {
        Ok(_) if !pass.is_final() => return copy,
        Ok(payload) => record::encode(&payload, object).into(),
        Err(Unreadable::Absent) => {
            copy.remove("data");
            return copy;
        }
        Err(Unreadable::Masked | Unreadable::TooLarge) => UNKNOWN.into(),
        Err(Unreadable::Damaged(cause)) => record::wrap(damaged_alike(&cause), object).into(),
    };
    copy
}

/// Text that fails to decode in the same layer.
fn damaged_alike(cause: &str) -> String {
    match cause {
        _ if cause.contains("base64") => "damaged!".into(),
        _ if cause.contains("gzip") => to_base64(GZIP_MAGIC),
        _ => to_base64("damaged"),
    }
}

fn json(payload: &[u8], object: &Object, reader: &mut Reader, pass: &mut Pass) -> Result<Vec<u8>, Unreadable> {
    let text = decode::text(payload);
    let Pieces { of_release, of_chart, definitions } = reader.pieces(&text).map_err(Unreadable::Damaged)?;
    let mut masked = |holder: &str, (key, raw): (&'static str, Cow<str>)| {
        let parsed = || json::parse(&raw, &Select::All, object.limits().tree).ok();
        let text = pass.once(key, &raw, |pass| Some(piece(holder, key, parsed()?, pass).to_json()));
        Ok((key, text.ok_or(Unreadable::TooLarge)?))
    };
    let mut chart = of_chart.into_iter().map(|field| masked("chart", field)).collect::<Result<Vec<_>, _>>()?;
    let mut release = of_release.into_iter().map(|field| masked("", field)).collect::<Result<Vec<_>, _>>()?;
    let files = pass.definition_files(definitions.into_iter());
    chart.extend((!files.is_empty()).then(|| ("files", Value::list(files).to_json().into())));
    release.push(("chart", json_object(&chart).into()));
    Ok(json_object(&release).into_bytes())
}

/// Of keys that need no escaping, and values that are JSON already.
fn json_object(fields: &[(&str, Arc<str>)]) -> String {
    let parts = fields.iter().flat_map(|(key, value)| [",", "\"", key, "\":", value]);
    ["{"].into_iter().chain(parts.skip(1)).chain(["}"]).collect()
}

/// Masks one field of a release, or of its `holder`, as what it is there.
fn piece(holder: &str, key: &str, value: Value, pass: &mut Pass) -> Value {
    if let ("manifest", Some(text)) = (key, value.as_str()) {
        return pass.documents(text, Root::Object).into();
    }
    let field = Value::map([(key, value)]);
    let mut masked = pass.release(if holder.is_empty() { field } else { Value::map([(holder, field)]) });
    masked.remove(holder).unwrap_or(masked).remove(key).unwrap_or_default()
}

/// The message declares no templates or files, so writing it again drops them.
fn protobuf(payload: &[u8], pass: &mut Pass) -> Result<Vec<u8>, Unreadable> {
    payload_proto::read(payload).map_err(Unreadable::Damaged)?;
    let mut release = ReleaseMessage::decode(payload).map_err(|error| Unreadable::Damaged(error.to_string()))?;
    let chart_values = release.chart.as_mut().and_then(|chart| chart.values.as_mut());
    for values in release.config.iter_mut().chain(chart_values) {
        values.raw = pass.documents(&values.raw, Root::Values);
    }
    release.manifest = pass.documents(&release.manifest, Root::Object);
    for hook in &mut release.hooks {
        hook.manifest = pass.documents(&hook.manifest, Root::Object);
    }
    if let Some(info) = &mut release.info {
        info.description = pass.message(&info.description);
        if let Some(status) = &mut info.status {
            status.notes = pass.text(&status.notes);
        }
    }
    Ok(release.encode_to_vec())
}
