//! Builds a small dump for a rule's tests. The release is `shop` in the namespace `store`.

use prost::Message;

use super::case::Case;
use super::finding::Finding;
use super::overview::Overview;
use crate::drivers::Drivers;
use crate::dump::{Dump, Limits, Origin};
use crate::release::payload_proto::{Info, ReleaseMessage, StatusMessage};
use crate::release::{Cluster, Inventory, Reach, Selection, Ticket, View};
use crate::rules::{Rule, check_cluster, check_release};
use crate::value::encoding::{gzip, to_base64};
use crate::value::{Path, Value, doc};

#[derive(Clone, Default)]
pub struct Scene {
    objects: Vec<Value>,
    records: Vec<(Value, Value)>,
    ticket: Ticket,
}

pub const SETTINGS: &str = "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {level: info}}";
pub const OWNED: &str = "{annotations: {meta.helm.sh/release-name: shop, meta.helm.sh/release-namespace: store}, labels: {app.kubernetes.io/managed-by: Helm}}";

impl Scene {
    pub fn history(statuses: &[&str]) -> Self {
        statuses.iter().fold(Self::default(), |scene, status| scene.revision(status, ""))
    }

    pub fn revision(self, status: &str, manifest: &str) -> Self {
        self.revision_of("shop", status, manifest)
    }

    pub fn revision_of(mut self, name: &str, status: &str, manifest: &str) -> Self {
        let number = 1 + self.records.iter().filter(|(_, payload)| payload["name"].str() == name).count();
        let labels = format!("{{owner: helm, name: {name}, version: '{number}', status: {status}}}");
        let record = doc(&format!(
            "{{apiVersion: v1, kind: Secret, metadata: {{name: sh.helm.release.v1.{name}.v{number}, labels: {labels}}}}}"
        ));
        let info =
            format!("{{status: {status}, description: Upgrade complete, last_deployed: '2026-01-01T00:00:00Z'}}");
        let mut payload = doc(&format!(
            "{{name: {name}, namespace: store, version: {number}, info: {info}, chart: {{metadata: {{name: shop, version: 1.0.0}}}}}}"
        ));
        *payload.slot("manifest") = manifest.into();
        self.records.push((record, payload));
        self
    }

    /// Sets a field in the newest payload.
    pub fn payload(mut self, dotted: &str, value: &str) -> Self {
        set(&mut self.records.last_mut().unwrap().1, dotted, doc(value));
        self
    }

    pub fn failed_with(self, manifest: &str, error: &str) -> Self {
        self.revision("failed", manifest)
            .payload("info.description", &Value::from(format!("Upgrade \"shop\" failed: {error}")).to_json())
    }

    /// Sets a field in the newest record.
    pub fn record(mut self, dotted: &str, value: &str) -> Self {
        set(&mut self.records.last_mut().unwrap().0, dotted, doc(value));
        self
    }

    /// Revision 1 in Tiller's storage, by its protobuf status code.
    pub fn tiller(self, code: i32) -> Self {
        let mut info = Info::default();
        info.status = Some(StatusMessage { code, notes: String::new() });
        let payload = ReleaseMessage {
            name: "shop".into(),
            namespace: "store".into(),
            version: 1,
            info: Some(info),
            ..ReleaseMessage::default()
        };
        let labels = format!(
            "{{OWNER: TILLER, NAME: shop, VERSION: '1', STATUS: {}}}",
            crate::release::Status::from_code(code).helm2_name()
        );
        let data = to_base64(gzip(&payload.encode_to_vec()));
        self.object(&format!("{{apiVersion: v1, kind: ConfigMap, metadata: {{name: shop.v1, namespace: kube-system, labels: {labels}}}, data: {{release: '{data}'}}}}"))
    }

    pub fn object(mut self, yaml: &str) -> Self {
        self.objects.push(doc(yaml));
        self
    }

    /// Lays fields over the newest object.
    pub fn with(mut self, dotted: &str, value: &str) -> Self {
        let object = self.objects.last_mut().unwrap();
        let (old, new) = (object.dig(dotted).clone(), doc(value));
        set(object, dotted, if new.is_map() { crate::release::coalesce(&old, &new) } else { new });
        self
    }

    /// An object of another kind, so that absence in the namespace can be inferred.
    pub fn neighbour(self) -> Self {
        self.object("{apiVersion: v1, kind: ServiceAccount, metadata: {name: default}}")
    }

    pub fn helm(mut self, version: &str) -> Self {
        self.ticket.helm_version = version.parse().ok();
        self
    }

    pub fn kubernetes(mut self, version: &str) -> Self {
        self.ticket.kube_version = version.parse().ok();
        self
    }

    pub fn error(mut self, text: &str) -> Self {
        self.ticket.error = Some(text.into());
        self
    }

    fn dump(&self) -> Dump {
        let records = self.records.iter().cloned().map(|(mut record, payload)| {
            if record["data"].is_null() {
                set(&mut record, "data.release", to_base64(to_base64(gzip(payload.to_json().as_bytes()))).into());
            }
            record
        });
        let lines = records.chain(self.objects.iter().cloned()).map(|mut object| {
            if object["kind"].str() == "Collection" {
                return object.to_json() + "\n";
            }
            let uid = format!("uid-{}", object.dig("metadata.name").str());
            for (field, default) in [("namespace", "store"), ("uid", &uid), ("resourceVersion", "1")] {
                object["metadata"][field].is_null().then(|| *object.slot("metadata").slot(field) = default.into());
            }
            object.to_json() + "\n"
        });
        let file = Origin::Bytes { name: "scene.json".into(), bytes: lines.collect::<String>().into_bytes() };
        Dump::read(&[file], Limits::default(), &|_, _| {}).unwrap()
    }

    pub fn findings(&self, rule: &Rule) -> Vec<Finding> {
        let dump = self.dump();
        let drivers = Drivers::read(&dump);
        let (claims, remembered) = (drivers.claims(&dump), drivers.remembered(&dump));
        let cluster = Cluster::new(dump, claims, self.ticket.clone(), Selection::default());
        let examine = |view: &View| (check_release(&Case::new(view, &drivers)), view.listed());
        let (inventory, examined) = Inventory::read(cluster, remembered, Reach::AllInPassing, &examine, &|_, _| {});
        let (mut overview, mut findings) = (Overview::new(&inventory, &drivers), Vec::new());
        for (release, (found, listed)) in inventory.releases.iter().zip(examined) {
            findings.extend(found);
            for id in listed {
                overview.listed.entry(id).or_default().push(release);
            }
        }
        findings.into_iter().chain(check_cluster(&overview)).filter(|finding| finding.rule == rule.id).collect()
    }

    #[track_caller]
    pub fn the_finding(&self, rule: &Rule) -> Finding {
        let mut findings = self.findings(rule);
        assert_eq!(findings.len(), 1, "{findings:#?}");
        findings.remove(0)
    }

    #[track_caller]
    pub fn assert_silent(&self, rule: &Rule) {
        assert_eq!(self.findings(rule).iter().map(|finding| finding.summary.unmasked()).collect::<Vec<_>>(), [""; 0]);
    }
}

fn set(root: &mut Value, dotted: &str, value: Value) {
    *Path::dotted(dotted).fields().fold(root, Value::slot) = value;
}

impl Finding {
    pub fn remedy_ids(&self) -> Vec<&str> {
        self.remedies.iter().map(|remedy| remedy.kind.id).collect()
    }

    pub fn best_commands(&self) -> String {
        self.remedies[0].commands()
    }
}
