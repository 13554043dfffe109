use std::ffi::OsStr;
use std::io::{Cursor, Write};
use std::path::{Path, PathBuf};
use std::process::Output;
use std::time::Duration;

use assert_cmd::Command;
use serde_json::{Value, json};
use tempfile::TempDir;

/// One healthy release of two revisions and three objects, as `kubectl get -o yaml` prints it.
pub const LIST: &str = include_str!("../../fixtures/layouts/kubectl/objects.yaml");

/// 2026-03-09T00:00:00Z, the time of every member that `tar` writes.
const PACKED_AT: u64 = 1_773_014_400;

pub fn layout(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/layouts").join(name)
}

pub fn objects() -> Vec<Value> {
    serde_yaml::from_str::<Value>(LIST).unwrap()["items"].as_array().unwrap().clone()
}

pub fn list(items: &[Value]) -> Value {
    json!({"apiVersion": "v1", "items": items, "kind": "List"})
}

pub fn yaml(value: &Value) -> String {
    serde_yaml::to_string(value).unwrap()
}

pub fn pretty(value: &Value) -> String {
    format!("{value:#}\n")
}

pub fn documents(items: &[Value]) -> String {
    items.iter().map(|item| format!("---\n{}", yaml(item))).collect()
}

pub type Files = Vec<(String, Vec<u8>)>;

pub fn file(name: &str, content: impl AsRef<[u8]>) -> Files {
    vec![(name.into(), content.as_ref().into())]
}

pub fn files_of(name: &str) -> Files {
    let root = layout(name);
    let paths = walkdir::WalkDir::new(&root).sort_by_file_name().into_iter().map(|entry| entry.unwrap().into_path());
    let named = |path: &Path| path.strip_prefix(&root).unwrap().to_str().unwrap().replace('\\', "/");
    paths.filter(|path| path.is_file()).map(|path| (named(&path), std::fs::read(path).unwrap())).collect()
}

pub fn folder(files: &Files) -> TempDir {
    let folder = TempDir::new().unwrap();
    for (name, content) in files {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
    }
    folder
}

pub fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut packer = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    packer.write_all(bytes.as_ref()).unwrap();
    packer.finish().unwrap()
}

pub fn zstd(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    ruzstd::encoding::compress_to_vec(bytes.as_ref(), ruzstd::encoding::CompressionLevel::Fastest)
}

pub fn tar(files: &Files) -> Vec<u8> {
    let mut archive = tar::Builder::new(Vec::new());
    for (name, content) in files {
        let mut header = tar::Header::new_gnu();
        header.set_size(content.len() as u64);
        header.set_mtime(PACKED_AT);
        archive.append_data(&mut header, name, content.as_slice()).unwrap();
    }
    archive.into_inner().unwrap()
}

pub fn zip(files: &Files) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in files {
        archive.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(content).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

/// The timeout only turns a hang into a failure.
pub fn program() -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_helm-forensics"));
    command.timeout(Duration::from_secs(300));
    command
}

pub fn run(arguments: &[impl AsRef<OsStr>], flags: &[&str]) -> Output {
    program().args(["analyze", "-o", "json"]).args(arguments).args(flags).output().unwrap()
}

pub struct Report(pub Value);

impl Report {
    #[track_caller]
    pub fn of(output: &Output) -> Self {
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        Self(serde_json::from_slice(&output.stdout).unwrap())
    }

    #[track_caller]
    pub fn of_files(files: &Files) -> Self {
        Self::of(&run(&[folder(files).path()], &[]))
    }

    pub fn dump(&self, field: &str) -> &Value {
        &self.0["dump"][field]
    }

    /// Each as `FILE: MESSAGE`.
    pub fn problems(&self) -> Vec<String> {
        each(self.dump("problems")).map(|one| format!("{}: {}", text(&one["file"]), text(&one["message"]))).collect()
    }

    #[track_caller]
    pub fn expect_problem(&self, file: &str, words: &str) {
        let problems = self.problems();
        assert!(problems.iter().any(|one| one.contains(file) && one.contains(words)), "{file}, {words}: {problems:?}");
    }

    /// Each as `NUMBER STATUS PAYLOAD`.
    pub fn revisions(&self) -> Vec<String> {
        let revisions = each(&self.0["releases"]).flat_map(|release| each(&release["revisions"]));
        revisions.map(|one| format!("{} {} {}", one["revision"], text(&one["status"]), text(&one["payload"]))).collect()
    }

    pub fn drift(&self) -> Vec<&Value> {
        each(&self.0["releases"]).flat_map(|release| each(&release["drift"])).collect()
    }

    pub fn rules(&self) -> Vec<&str> {
        each(&self.0["findings"]).map(|finding| text(&finding["rule"])).collect()
    }

    /// Whether this is the whole analysis of `LIST`.
    #[track_caller]
    pub fn expect_whole(&self) {
        assert_eq!(self.problems(), [""; 0]);
        assert_eq!(self.dump("objects"), 5);
        assert_eq!(self.revisions(), ["1 superseded intact", "2 deployed intact"]);
        assert!(self.drift().is_empty() && self.rules().is_empty(), "{:#}", self.0);
    }
}

pub fn each(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().unwrap().iter()
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub fn base64(bytes: impl AsRef<[u8]>) -> String {
    base64::Engine::encode(&base64::prelude::BASE64_STANDARD, bytes)
}

/// A record of `shop` in `store`.
pub fn record(number: u32, status: &str, manifest: &str) -> Value {
    record_of(json!({"name": "shop", "version": number, "info": {"status": status}, "manifest": manifest}))
}

/// The record that Helm would write for a payload.
pub fn record_of(mut payload: Value) -> Value {
    payload["namespace"] = "store".into();
    let (name, number) = (text(&payload["name"]), payload["version"].to_string());
    let labels = json!({"owner": "helm", "name": name, "version": number, "status": payload["info"]["status"]});
    let name = format!("sh.helm.release.v1.{name}.v{number}");
    let metadata = json!({"name": name, "namespace": "store", "uid": name, "resourceVersion": "1", "labels": labels});
    let data = json!({"release": base64(base64(gzip(payload.to_string())))});
    json!({"apiVersion": "v1", "data": data, "kind": "Secret", "metadata": metadata, "type": "helm.sh/release.v1"})
}

pub fn settings(level: &str) -> Value {
    json!({"apiVersion": "v1", "data": {"level": level}, "kind": "ConfigMap", "metadata": {"name": "settings"}})
}

/// The object as the cluster holds it for `shop`.
pub fn deployed(mut object: Value) -> Value {
    let marks = json!({"meta.helm.sh/release-name": "shop", "meta.helm.sh/release-namespace": "store"});
    let name = object["metadata"]["name"].clone();
    object["metadata"] =
        json!({"name": name, "namespace": "store", "uid": name, "resourceVersion": "1", "annotations": marks});
    object
}

impl Report {
    pub fn of_items(items: &[Value]) -> Self {
        Self::of_files(&file("dump.yaml", yaml(&list(items))))
    }

    pub fn verdicts(&self) -> Vec<&str> {
        each(&self.0["releases"]).map(|release| text(&release["verdict"])).collect()
    }

    pub fn remedies(&self) -> Vec<&str> {
        each(&self.0["findings"])
            .flat_map(|finding| each(&finding["remedies"]))
            .map(|remedy| text(&remedy["id"]))
            .collect()
    }
}
