//! Release records, whose payload is opened, redacted and packed again.

use prost::Message;

use super::pass::{Pass, UNKNOWN};
use crate::dump::{Object, PAYLOAD_SIZE_MARK};
use crate::mask::Root;
use crate::release::payload_proto::ReleaseMessage;
use crate::release::record::{self, Unreadable};
use crate::release::{Format, payload_json, payload_proto};
use crate::value::encoding::{GZIP_MAGIC, to_base64};
use crate::value::{Select, Value, json};

/// Keeps the labels, which Helm selects by, and only the payload of the data.
pub fn redact(object: &Object, whole: &mut Value, pass: &mut Pass) {
    ["data", "stringData", "binaryData"].iter().for_each(|field| drop(whole.remove(field)));
    let metadata = whole.slot("metadata");
    let labels = metadata.remove("labels");
    // They may hold a copy of the payload, as `kubectl apply` leaves one.
    metadata.remove("annotations");
    pass.tree(whole, Root::Object);
    if let Some(labels) = labels {
        *whole.slot("metadata").slot("labels") = labels;
    }
    let stored = record::stored_text(object);
    if let Ok(stored) = &stored {
        let size = object.mark(PAYLOAD_SIZE_MARK).parse().unwrap_or(stored.len());
        *whole.slot("metadata").slot("annotations").slot(PAYLOAD_SIZE_MARK) = size.to_string().into();
    }
    let payload = stored.and_then(|stored| record::unpack(&stored, object.limits().object_bytes));
    let redacted = payload.and_then(|payload| match record::format_of(object) {
        Format::Helm2 => protobuf(&payload, pass),
        Format::Helm3 => json(&payload, object, pass),
    });
    *whole.slot("data").slot("release") = match redacted {
        Ok(_) if matches!(pass, Pass::Learn(_)) => return,
        Ok(payload) => record::encode(&payload, object).into(),
        Err(Unreadable::Absent) => return drop(whole.remove("data")),
        Err(Unreadable::Masked | Unreadable::TooLarge) => UNKNOWN.into(),
        Err(Unreadable::Damaged(cause)) => record::wrap(damaged_alike(&cause), object).into(),
    };
}

/// Text that fails to decode in the same layer.
fn damaged_alike(cause: &str) -> String {
    match cause {
        _ if cause.contains("base64") => "damaged!".into(),
        _ if cause.contains("gzip") => to_base64(GZIP_MAGIC),
        _ => to_base64("damaged"),
    }
}

fn json(payload: &[u8], object: &Object, pass: &mut Pass) -> Result<Vec<u8>, Unreadable> {
    payload_json::read(payload).map_err(Unreadable::Damaged)?;
    let parsed = json::parse(&crate::value::decode::text(payload), &Select::All, object.limits().tree);
    let mut release = parsed.map_err(|_| Unreadable::TooLarge)?;
    pass.release(&mut release);
    Ok(release.to_json().into_bytes())
}

/// The message declares no templates or files, so writing it again drops them.
fn protobuf(payload: &[u8], pass: &mut Pass) -> Result<Vec<u8>, Unreadable> {
    payload_proto::read(payload).map_err(Unreadable::Damaged)?;
    let mut release = ReleaseMessage::decode(payload).map_err(|error| Unreadable::Damaged(error.to_string()))?;
    let chart_values = release.chart.as_mut().and_then(|chart| chart.values.as_mut());
    release.config.iter_mut().chain(chart_values).for_each(|values| pass.values_text(&mut values.raw));
    pass.manifest(&mut release.manifest);
    release.hooks.iter_mut().for_each(|hook| pass.manifest(&mut hook.manifest));
    if let Some(info) = &mut release.info {
        pass.text(&mut info.description);
        info.status.iter_mut().for_each(|status| pass.text(&mut status.notes));
    }
    Ok(release.encode_to_vec())
}
