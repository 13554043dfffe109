//! Which pods and pod templates have which labels, so that a selector is matched without a search.

use std::collections::HashMap;
use std::sync::Arc;

use super::View;
use crate::dump::{Dump, Gap, GapCause, Lookup, Object, Scope};
use crate::kube::Kind;
use crate::kube::references::{POD_MAKERS, each, pod_template};
use crate::value::{Path, Text, Value};

/// A pod, or the pods that a workload would make.
pub struct Pods {
    pub maker: Arc<Object>,
    pub labels: Value,
    pub port_names: Vec<Text>,
}

/// Places in a list of things that have labels.
#[derive(Default)]
pub struct ByLabel(HashMap<[Text; 2], Vec<usize>>);

impl ByLabel {
    pub fn add(&mut self, at: usize, labels: &Value) {
        for (key, value) in labels.entries() {
            self.0.entry([key.into(), value.text().into()]).or_default().push(at);
        }
    }

    /// Those with the rarest of a selector's labels.
    pub fn candidates(&self, selector: &Value) -> &[usize] {
        let with = |(key, value): (&str, &Value)| {
            self.0.get(&[key.into(), value.text().into()]).map_or(&[][..], Vec::as_slice)
        };
        selector.entries().map(with).min_by_key(|candidates| candidates.len()).unwrap_or_default()
    }
}

#[derive(Default)]
pub struct PodIndex {
    all: Vec<Arc<Pods>>,
    by_label: ByLabel,
    by_key: HashMap<Text, Vec<usize>>,
    /// One whose labels are masked, so that any selector may match it.
    pub masked: Option<Arc<Object>>,
}

impl PodIndex {
    /// A ReplicaSet of a Deployment is history: its pods, if it has any, are there themselves.
    pub fn of_namespace(dump: &Dump, namespace: &str) -> Self {
        let mut index = Self::default();
        for object in POD_MAKERS.iter().flat_map(|(group, kind, _)| dump.in_namespace(group, kind, namespace)) {
            if !object.terminating && (object.id.kind.name != "ReplicaSet" || object.owners.is_empty()) {
                index.add(object, &object.body());
            }
        }
        index
    }

    pub fn add(&mut self, maker: &Arc<Object>, body: &Value) {
        let Some(path) = pod_template(&maker.id.kind) else { return };
        let labels = path.field("metadata").field("labels");
        let is_masked = |length| labels.prefix(length).find(body).is_some_and(Value::is_masked);
        if (0..=labels.0.len()).any(is_masked) || labels.find(body).is_some_and(|labels| labels.any(&Value::is_masked))
        {
            self.masked = Some(maker.clone());
        }
        let Some(template) = path.find(body) else { return };
        let labels = template.dig("metadata.labels").clone();
        self.by_label.add(self.all.len(), &labels);
        for (key, _) in labels.entries() {
            self.by_key.entry(key.into()).or_default().push(self.all.len());
        }
        if template["spec"].any(&Value::is_masked) {
            self.masked.get_or_insert_with(|| maker.clone());
        }
        self.all.push(Arc::new(Pods { maker: maker.clone(), labels, port_names: port_names(template) }));
    }

    /// Those that have every label of a Service's selector.
    pub fn matching<'a>(&'a self, selector: &'a Value) -> impl Iterator<Item = &'a Arc<Pods>> {
        self.by_label
            .candidates(selector)
            .iter()
            .map(|at| &self.all[*at])
            .filter(|pods| selects(selector, &pods.labels))
    }

    /// Whether any has each of the selector's keys, whatever their values.
    pub fn has_keys_of(&self, namespace: &str, selector: &Value) -> bool {
        let with = |(key, _): (&str, &Value)| self.by_key.get(key).map_or(&[][..], Vec::as_slice);
        let fewest = selector.entries().map(with).min_by_key(|candidates| candidates.len()).unwrap_or_default();
        fewest.iter().map(|at| &self.all[*at]).any(|pods| {
            pods.maker.id.namespace == namespace && selector.entries().all(|(key, _)| pods.labels.get(key).is_some())
        })
    }
}

impl View<'_> {
    /// The pods and pod templates that a Service's selector matches, and that `also` accepts.
    pub fn matching(&self, namespace: &str, selector: &Value, also: &dyn Fn(&Pods) -> bool) -> Lookup<Arc<Pods>> {
        let own = self.own_pods().matching(selector).find(|pods| pods.maker.id.namespace == namespace && also(pods));
        if let Some(pods) = own {
            return Lookup::Found(pods.clone());
        }
        let index = self.cluster.pods_in(namespace);
        if let Some(pods) = index.matching(selector).find(|pods| also(pods)) {
            return Lookup::Found(pods.clone());
        }
        if let Some(masked) = &index.masked {
            return Lookup::Unread(self.note(Gap::masked(Scope::Object(masked.id.clone()), masked.place())));
        }
        let covers = |(group, kind, _): &(&str, &str, &str)| self.dump.covers(&Kind::new(group, kind), namespace);
        let (taken, gaps): (Vec<_>, Vec<_>) = POD_MAKERS.iter().take(4).map(covers).partition(Result::is_ok);
        let lost = gaps.iter().find(|gap| gap.as_ref().is_err_and(|gap| gap.cause != GapCause::NotCollected));
        match lost.or(taken.first()).or(gaps.first()).cloned() {
            Some(Ok(absence)) => Lookup::Absent(absence),
            gap => {
                let gap = gap.and_then(Result::err).unwrap_or(Gap::not_collected(Scope::AllObjects));
                Lookup::Unread(self.note(Gap { scope: Scope::UnnamedObject("Pod".into()), ..gap }))
            }
        }
    }

    /// The pod templates of the release's own live objects.
    pub fn own_pods(&self) -> &PodIndex {
        self.own_pods.get_or_init(|| {
            let mut index = PodIndex::default();
            for object in self.objects().iter().filter(|object| pod_template(&object.id.kind).is_some()) {
                if let Lookup::Found(live) = self.live(&object.id) {
                    index.add(object, &live.body);
                }
            }
            index
        })
    }
}

pub fn port_names(template: &Value) -> Vec<Text> {
    let ports = ["spec.containers.*.ports.*.name", "spec.initContainers.*.ports.*.name"]
        .map(|at| each(&Path::default(), template, at));
    ports.iter().flatten().map(|(_, name)| name.text().into()).collect()
}

/// Whether a Service's selector, which is a plain map, selects these labels.
pub fn selects(selector: &Value, labels: &Value) -> bool {
    selector.entries().all(|(key, value)| labels.get(key).is_some_and(|label| label.text() == value.text()))
}
