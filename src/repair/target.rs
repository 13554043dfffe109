//! One object, as kubectl addresses it.

use super::Undo;
use super::shell::{expect, quote};
use crate::dump::Object;
use crate::kube::{ObjectId, Version};
use crate::release::Cluster;
use crate::value::encoding::short_digest;
use crate::value::text::visible;
use crate::value::{Select, Value};

/// The flags that a kubectl of the server's version has.
#[derive(Clone, Copy)]
pub struct Kubectl(Option<Version>);

pub struct Target {
    pub id: ObjectId,
    pub kubectl: Kubectl,
    pub uid: String,
    /// The generation where there is one, since every status update moves the resourceVersion.
    pub version: Option<(&'static str, Value)>,
    /// Its URL, if `kubectl apply` keeps its last configuration there, which a plain `replace` or `create` rewrites.
    raw_url: Option<String>,
}

impl Kubectl {
    pub fn of(cluster: &Cluster) -> Self {
        Self(cluster.least_server_version())
    }

    fn since(self, minor: u32) -> bool {
        self.0.is_none_or(|version| version.minor >= minor)
    }

    pub fn has_patch_file(self) -> bool {
        self.since(20)
    }

    /// This and the next are empty, or start with a space.
    pub fn show_managed_fields(self) -> &'static str {
        if self.since(21) { " --show-managed-fields" } else { "" }
    }

    pub fn field_manager(self, name: &str) -> String {
        if self.since(19) { format!(" --field-manager={name}") } else { String::new() }
    }
}

impl Target {
    pub fn seen(cluster: &Cluster, object: &Object) -> Self {
        static METADATA: Select =
            Select::pick(&[("metadata", Select::pick(&[("annotations", Select::All), ("generation", Select::All)]))]);
        let head = object.read(&METADATA);
        let was_applied =
            head.dig("metadata.annotations").get("kubectl.kubernetes.io/last-applied-configuration").is_some();
        let generation = head.dig("metadata.generation").int().map(|number| ("generation", Value::Int(number)));
        let resource_version = (!object.resource_version.is_empty())
            .then(|| ("resourceVersion", Value::Str(object.resource_version.clone())));
        Self {
            uid: object.uid.to_string(),
            version: generation.or(resource_version),
            raw_url: was_applied.then(|| object_url(cluster, object)),
            ..Self::unseen(cluster, &object.id)
        }
    }

    pub fn unseen(cluster: &Cluster, id: &ObjectId) -> Self {
        Self { id: id.clone(), kubectl: Kubectl::of(cluster), uid: String::new(), version: None, raw_url: None }
    }

    /// With the kind in front, a name cannot be taken for a flag.
    pub fn reference(&self) -> String {
        quote(&format!("{}/{}", self.id.kind.resource(), self.id.name))
    }

    /// The first two arguments of the script's functions.
    pub fn arguments(&self) -> String {
        format!("{} {}", quote(&self.id.namespace), self.reference())
    }

    pub fn namespace_flag(&self) -> String {
        if self.id.namespace.is_empty() { String::new() } else { format!(" -n {}", quote(&self.id.namespace)) }
    }

    pub fn command(&self, verb: &str) -> String {
        format!("kubectl{} {verb} {}", self.namespace_flag(), self.reference())
    }

    pub fn read(&self, jsonpath: &str) -> String {
        format!("field {} {}", self.arguments(), quote(jsonpath))
    }

    /// That it is the object that the dump saw, unchanged.
    pub fn guard(&self) -> String {
        match &self.version {
            Some((name, value)) if !self.uid.is_empty() => {
                let read = self.read(&format!("{{.metadata.uid}} {{.metadata.{name}}}"));
                expect(&format!("the uid and {name} of {}", self.id), &format!("{} {}", self.uid, value.text()), &read)
            }
            _ => expect(&format!("the name of {}", self.id), &self.id.name, &self.read("{.metadata.name}")),
        }
    }

    pub fn guard_absent(&self) -> String {
        let read = format!("{} --ignore-not-found -o name || echo unreadable", self.command("get"));
        expect(&format!("the search for {}", self.id), "", &read)
    }

    /// The same guard as JSON Patch operations; None where the dump has no uid.
    pub fn tests(&self) -> Option<[Value; 2]> {
        let (name, value) = self.version.clone().filter(|_| !self.uid.is_empty())?;
        Some([self.test_uid(), operation("test", &format!("/metadata/{name}"), Some(value))])
    }

    pub fn test_uid(&self) -> Value {
        operation("test", "/metadata/uid", Some(self.uid.as_str().into()))
    }

    pub fn json_patch(&self, operations: Vec<Value>, flags: &str) -> String {
        format!("{} --type=json{flags} -p {}", self.command("patch"), quote_json(&Value::List(operations)))
    }

    pub fn merge_patch(&self, patch: &Value, flags: &str) -> String {
        format!("{} --type=merge{flags} -p {}", self.command("patch"), quote_json(patch))
    }

    fn file(&self) -> String {
        let name: String =
            self.id.name.chars().filter(|c| c.is_ascii_alphanumeric() || "-.".contains(*c)).take(80).collect();
        let kind: String = self.id.kind.name.chars().filter(char::is_ascii_alphanumeric).take(40).collect();
        format!("{}-{name}-{}.json", kind.to_lowercase(), short_digest(&format!("{:?}", self.id), 4))
    }

    pub fn backup(&self) -> String {
        format!(
            "backup {}{} {}{}",
            self.file(),
            self.namespace_flag(),
            self.reference(),
            self.kubectl.show_managed_fields()
        )
    }

    pub(super) fn undo_by(&self, verb: &str) -> Undo {
        let (before, after) = match self.raw_url.as_deref() {
            None => (format!("kubectl {verb} --validate=false -f"), String::new()),
            Some(url) if verb == "create" => {
                let collection = url.rsplit_once('/').map_or(url, |(collection, _)| collection);
                (format!("kubectl create --raw {} -f", quote(collection)), " >/dev/null".into())
            }
            // Many kinds refuse an update that names no resourceVersion.
            Some(url) => {
                let version = format!("$({} -o 'jsonpath={{.metadata.resourceVersion}}')", self.command("get"));
                (
                    format!(r#"sed 's/^    "metadata": {{/& "resourceVersion": "'"{version}"'",/'"#),
                    format!(" | kubectl replace --raw {} -f - >/dev/null", quote(url)),
                )
            }
        };
        Undo::FromBackup { before, file: self.file(), after }
    }
}

pub fn object_url(cluster: &Cluster, object: &Object) -> String {
    let escape = |byte: u8| match byte.is_ascii_alphanumeric() || b"-.:".contains(&byte) {
        true => char::from(byte).into(),
        false => format!("%{byte:02X}"),
    };
    let in_url = |part: &str| part.bytes().map(escape).collect::<String>();
    let id = &object.id;
    let unstated = (&*id.kind.group, if object.api_version.is_empty() { "v1" } else { &*object.api_version });
    let (group, version) = object.api_version.split_once('/').unwrap_or(unstated);
    let api = if group.is_empty() { "/api".into() } else { format!("/apis/{}", in_url(group)) };
    let scope = if id.namespace.is_empty() { String::new() } else { format!("/namespaces/{}", in_url(&id.namespace)) };
    format!("{api}/{}{scope}/{}/{}", in_url(version), in_url(&cluster.dump.plural(&id.kind)), in_url(&id.name))
}

pub fn operation(op: &str, pointer: &str, value: Option<Value>) -> Value {
    let mut operation = Value::map([("op", op.into()), ("path", pointer.into())]);
    value.into_iter().for_each(|value| *operation.slot("value") = value);
    operation
}

pub fn quote_json(value: &Value) -> String {
    quote(&visible(&value.to_json()))
}
