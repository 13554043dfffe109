//! Dumps written by a test.

use std::io::Write;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use tempfile::NamedTempFile;

pub fn base64(text: impl AsRef<[u8]>) -> String {
    BASE64_STANDARD.encode(text)
}

/// A record of the release `shop`. `fields` are added to its payload.
pub fn record(namespace: &str, revision: u32, status: &str, description: &str, mut fields: Value) -> Value {
    fields["namespace"] = namespace.into();
    fields["info"]["status"] = status.into();
    fields["info"]["description"] = description.into();
    fields["info"]["last_deployed"] =
        format!("2026-{:02}-{:02}T00:00:00Z", 1 + (revision - 1) / 28, 1 + (revision - 1) % 28).into();
    let mut packer = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    packer.write_all(fields.to_string().as_bytes()).unwrap();
    let labels = json!({"owner": "helm", "name": "shop", "version": revision.to_string(), "status": status});
    let metadata =
        json!({"name": format!("sh.helm.release.v1.shop.v{revision}"), "namespace": namespace, "labels": labels});
    json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "data": {"release": base64(base64(packer.finish().unwrap()))}})
}

pub struct Dump(NamedTempFile);

impl Dump {
    pub fn of(objects: &[Value]) -> Self {
        let mut file = NamedTempFile::new().unwrap();
        write!(file, "{:#}", json!({"apiVersion": "v1", "kind": "List", "items": objects})).unwrap();
        Self(file)
    }

    pub fn path(&self) -> &str {
        self.0.path().to_str().unwrap()
    }
}
