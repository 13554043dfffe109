//! The chart inside a record. Helm 3 and 4 keep it without its subcharts.

use prost::Message;

use super::{Format, Payload, Revision, record};
use crate::value::Select::{self, All};
use crate::value::encoding::from_base64;
use crate::value::{TreeLimits, Value, decode, json, yaml};

#[derive(Default)]
pub struct Chart {
    /// What `Chart.yaml` holds.
    pub metadata: Value,
    /// What `Chart.lock` holds.
    pub lock: Value,
    pub values: Value,
    /// Templates and all other files, under names that nothing has checked. None for one that cannot be read.
    pub files: Vec<(String, Option<Vec<u8>>)>,
    pub subcharts: Vec<Chart>,
}

/// A subchart that a chart has or asks for.
#[derive(PartialEq)]
pub struct Dependency {
    pub name: String,
    /// A range, if the chart has no lock.
    pub version: String,
}

impl Chart {
    /// Inflates the record again. None where the dump lacks its payload.
    pub fn of(revision: &Revision) -> Option<Self> {
        static CHART: Select = Select::pick(&[("chart", All)]);
        let record = revision.record.as_ref().filter(|_| revision.payload == Payload::Intact)?;
        let (payload, limits) = (record::open(&record.object).1.ok()?, record.object.limits().tree);
        if record.format == Format::Helm2 {
            return Some(ReleaseMessage::decode(payload.as_slice()).ok()?.chart?.read(limits));
        }
        let mut chart = json::parse(&decode::text(&payload), &CHART, limits).ok()?.remove("chart")?;
        let listed = chart["templates"].items().iter().chain(chart["files"].items());
        let mut files: Vec<_> =
            listed.map(|file| (file["name"].str().into(), from_base64(file["data"].str()))).collect();
        files.extend(chart["schema"].filled().map(|schema| ("values.schema.json".into(), from_base64(schema))));
        let [metadata, lock, values] =
            ["metadata", "lock", "values"].map(|part| chart.remove(part).unwrap_or_default());
        Some(Self { metadata, lock, values, files, subcharts: Vec::new() })
    }

    pub fn name(&self) -> &str {
        self.metadata["name"].str()
    }

    pub fn dependencies(&self) -> Vec<Dependency> {
        let asked = self.metadata["dependencies"].items().iter();
        let read = |one: &Value| {
            let mut locked = self.lock["dependencies"].items().iter().filter(|locked| locked["name"] == one["name"]);
            let version = locked.next().filter(|_| locked.next().is_none()).unwrap_or(one)["version"].text().into();
            Dependency { name: one["alias"].filled().unwrap_or(one["name"].str()).into(), version }
        };
        asked.chain(self.subcharts.iter().map(|subchart| &subchart.metadata)).map(read).collect()
    }
}

/// The parts of Helm 2's payload that `payload_proto` passes over.
#[derive(Message)]
struct ReleaseMessage {
    #[prost(message, optional, tag = "3")]
    chart: Option<ChartMessage>,
}

#[derive(Message)]
struct ChartMessage {
    #[prost(message, optional, tag = "1")]
    metadata: Option<super::payload_proto::Metadata>,
    #[prost(message, repeated, tag = "2")]
    templates: Vec<FileMessage>,
    #[prost(message, repeated, tag = "3")]
    dependencies: Vec<ChartMessage>,
    #[prost(message, optional, tag = "4")]
    values: Option<super::payload_proto::Config>,
    #[prost(message, repeated, tag = "5")]
    files: Vec<FileMessage>,
}

#[derive(Message)]
struct FileMessage {
    #[prost(string, tag = "1")]
    name: String,
    #[prost(bytes, tag = "2")]
    data: Vec<u8>,
}

impl ChartMessage {
    fn read(self, limits: TreeLimits) -> Chart {
        let metadata = self.metadata.unwrap_or_default();
        let mut files: Vec<_> =
            self.templates.into_iter().chain(self.files).map(|file| (file.name, Some(file.data))).collect();
        let values = yaml::parse(&self.values.unwrap_or_default().raw, &All, limits);
        files.extend(values.is_err().then(|| ("values.yaml".into(), None)));
        Chart {
            metadata: Value::map([
                ("apiVersion", "v1".into()),
                ("name", metadata.name.into()),
                ("version", metadata.version.into()),
                ("appVersion", metadata.app_version.into()),
                ("kubeVersion", metadata.kube_version.into()),
            ]),
            lock: Value::Null,
            values: values.unwrap_or_default(),
            files,
            subcharts: self.dependencies.into_iter().map(|subchart| subchart.read(limits)).collect(),
        }
    }
}
