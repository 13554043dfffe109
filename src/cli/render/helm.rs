//! Helm's own layouts for a release, and the order of keys in its JSON.

use crate::query::status::ReleaseDocument;
use crate::query::terms::Value;
use crate::query::terms::time::{self, Timestamp};

/// For each dotted path, the keys of the maps there as Go's struct lists them. Other keys follow, sorted.
pub type KeyOrder<'a> = &'a [(&'a str, &'a [&'a str])];

pub const STATUS_ORDER: KeyOrder = &[
    ("", &["name", "info", "config", "manifest", "hooks", "version", "namespace", "apply_method", "edits"]),
    (".info", &["first_deployed", "last_deployed", "deleted", "description", "status", "notes"]),
    (".hooks", &["name", "kind", "path", "manifest", "events", "last_run", "weight", "delete_policies"]),
    (".hooks.last_run", &["started_at", "completed_at", "phase"]),
    (".edits.object", &["group", "kind", "namespace", "name"]),
];

#[rustfmt::skip]
pub const METADATA_ORDER: KeyOrder = &[
    ("", &[
        "name", "chart", "version", "appVersion", "annotations", "labels", "dependencies", "namespace", "revision",
        "status", "deployedAt", "applyMethod",
    ]),
    (".dependencies", &["name", "version", "repository", "condition", "tags", "enabled", "import-values", "alias"]),
];

pub fn ordered_json(value: &Value, order: KeyOrder) -> String {
    json_at(value, "", order)
}

fn json_at(value: &Value, path: &str, order: KeyOrder) -> String {
    if !order.iter().any(|(at, _)| at.starts_with(path)) {
        return value.to_json();
    }
    let keys = order.iter().find(|(at, _)| *at == path).map_or(&[][..], |(_, keys)| keys);
    match value {
        Value::List(items) => {
            format!("[{}]", Vec::from_iter(items.iter().map(|item| json_at(item, path, order))).join(","))
        }
        Value::Map(fields) => {
            let mut fields: Vec<_> = fields.iter().collect();
            fields.sort_by_key(|(key, _)| keys.iter().position(|known| known == key).unwrap_or(keys.len()));
            let field = |(key, inner): (&str, &Value)| {
                format!("{}:{}", Value::from(key).to_json(), json_at(inner, &format!("{path}.{key}"), order))
            };
            format!("{{{}}}", Vec::from_iter(fields.into_iter().map(field)).join(","))
        }
        scalar => scalar.to_json(),
    }
}

pub fn table_time(time: Timestamp) -> String {
    time::in_go_layout(time, "Mon Jan _2 15:04:05 2006")
}

/// What `status` may print beyond its usual lines.
#[derive(Default)]
pub struct Extras {
    pub chart: bool,
    pub description: bool,
    pub resources: Option<String>,
    /// Comes before the notes.
    pub contents: String,
}

impl ReleaseDocument {
    /// Helm's `statusPrinter`.
    pub fn status_text(&self, extras: Extras) -> String {
        let line = |label: &str, path: &str| format!("{label}: {}\n", self.fields.dig(path).text());
        let mut text = line("NAME", "name");
        if let Some(time) = self.fields.dig("info.last_deployed").time() {
            text += &format!("LAST DEPLOYED: {}\n", table_time(time));
        }
        text.extend([line("NAMESPACE", "namespace"), line("STATUS", "info.status"), line("REVISION", "version")]);
        if extras.chart {
            text += &line("CHART", "chart.metadata.name");
            text += &line("VERSION", "chart.metadata.version");
            text += &line("APP_VERSION", "chart.metadata.appVersion");
        }
        if extras.description || self.is_for_helm4 {
            text += &line("DESCRIPTION", "info.description");
        }
        text.extend(extras.resources.map(|table| format!("RESOURCES:\n{table}\n")));
        text += &self.test_runs();
        text += &extras.contents;
        text.extend(self.fields.dig("info.notes").filled().map(|notes| format!("NOTES:\n{}\n", notes.trim())));
        text
    }

    fn test_runs(&self) -> String {
        let is_test = |hook: &&Value| hook["events"].items().iter().any(|event| event.str().starts_with("test"));
        let tests: Vec<_> = self.fields["hooks"].items().iter().filter(is_test).collect();
        if tests.is_empty() && self.has_hooks {
            return "TEST SUITE: None\n".into();
        }
        let told = |hook: &Value| {
            let run = &hook["last_run"];
            Some(format!(
                "TEST SUITE:     {}\nLast Started:   {}\nLast Completed: {}\nPhase:          {}\n",
                hook["name"].text(),
                table_time(run["started_at"].time()?),
                run["completed_at"].time().map_or("Mon Jan  1 00:00:00 0001".into(), table_time),
                run["phase"].text()
            ))
        };
        tests.into_iter().filter_map(told).collect()
    }

    pub fn status_data(&self) -> Value {
        let mut data = Value::clone(&self.fields);
        data.remove("chart");
        data.remove("labels");
        data
    }

    pub fn metadata(&self) -> Value {
        let (release, chart) = (&self.fields, self.fields.dig("chart.metadata"));
        let deployed = release.dig("info.last_deployed").time().map(time::format);
        let mut data = Value::map([
            ("name", release["name"].clone()),
            ("chart", chart["name"].text().as_ref().into()),
            ("version", chart["version"].text().as_ref().into()),
            ("appVersion", chart["appVersion"].text().as_ref().into()),
            ("namespace", release["namespace"].clone()),
            ("revision", release["version"].clone()),
            ("status", release.dig("info.status").clone()),
            ("deployedAt", deployed.unwrap_or_default().into()),
        ]);
        let labels = if self.is_for_helm4 { &release["labels"] } else { &Value::Null };
        let optional = [
            ("annotations", &chart["annotations"]),
            ("labels", labels),
            ("dependencies", &chart["dependencies"]),
            ("applyMethod", &release["apply_method"]),
        ];
        for (key, value) in optional.into_iter().filter(|(_, value)| !value.is_zero()) {
            *data.slot(key) = value.clone();
        }
        data
    }

    pub fn metadata_text(&self) -> String {
        let data = self.metadata();
        let plain = |key: &str| data[key].text().into_owned();
        let pairs = |key: &str| {
            Vec::from_iter(data[key].entries().map(|(key, value)| format!("{key}={}", value.text()))).join(",")
        };
        let mut dependencies: Vec<_> = data["dependencies"].items().iter().map(|one| one["name"].text()).collect();
        dependencies.sort();
        let method = match data["applyMethod"].str() {
            "" => "client-side apply (defaulted)".into(),
            "csa" => "client-side apply".into(),
            "ssa" => "server-side apply".into(),
            other => format!("unknown ({other:?})"),
        };
        let lines = [
            ("NAME", plain("name")),
            ("CHART", plain("chart")),
            ("VERSION", plain("version")),
            ("APP_VERSION", plain("appVersion")),
            ("ANNOTATIONS", pairs("annotations")),
            ("LABELS", pairs("labels")),
            ("DEPENDENCIES", dependencies.join(",")),
            ("NAMESPACE", plain("namespace")),
            ("REVISION", plain("revision")),
            ("STATUS", plain("status")),
            ("DEPLOYED_AT", plain("deployedAt")),
            ("APPLY_METHOD", method),
        ];
        let printed =
            lines.iter().filter(|(label, _)| self.is_for_helm4 || !["LABELS", "APPLY_METHOD"].contains(label));
        printed.map(|(label, text)| format!("{label}: {text}\n")).collect()
    }
}
