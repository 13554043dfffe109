//! One release as an expression sees it. A variable is built when the first expression asks for it.

use std::collections::BTreeSet;

use cel::common::value::Val;

use super::cel_values::{list, partial, unread, whole};
use super::guards::{Scope, Stop};
use super::{Expression, Undecided};
use crate::dump::{self, Gap, Lookup};
use crate::kube::Version;
use crate::release::{Document, Revision, Source, View, name_and_version};
use crate::value::Value;
use crate::value::prose::Prose;

/// Each with its fields, where those are fixed.
pub const VARIABLES: [(&str, Option<&[&str]>); 5] = [
    ("chart", Some(&["name", "version", "appVersion"])),
    ("values", None),
    ("release", Some(&["name", "namespace", "revision", "status"])),
    ("kubernetes", Some(&[])),
    ("objects", Some(&[])),
];

pub struct Subject<'a> {
    view: &'a View<'a>,
    /// The newest revision, as in `helm list` and `helm get values`.
    pub revision: Result<&'a Revision, Gap>,
    scope: Scope,
    built: BTreeSet<&'static str>,
    /// What each variable lacks.
    gaps: Vec<(&'static str, Gap)>,
    /// The same, but its `objects` also has those that were not collected.
    with_uncollected: Scope,
    lacks_objects: bool,
    /// Whether only labels tell its chart.
    pub has_inferred_chart: bool,
}

impl<'a> Subject<'a> {
    pub fn new(view: &'a View<'a>) -> Self {
        let revision = match (&view.release.rendering, view.newest()) {
            (Some(rendering), _) => Ok(&rendering.revision),
            (None, Lookup::Found(newest)) => Ok(newest),
            (None, Lookup::Unread(gap)) => Err(gap),
            (None, Lookup::Absent(_)) => Err(Gap::not_collected(dump::Scope::History)),
        };
        let (built, gaps, scope, with_uncollected) = (BTreeSet::new(), Vec::new(), Scope::new(), Scope::new());
        Self { view, revision, scope, built, gaps, with_uncollected, lacks_objects: false, has_inferred_chart: false }
    }

    /// An answer counts only if it is the same whether or not the objects that were not collected exist.
    pub fn decide(&mut self, expression: &Expression) -> Result<bool, Undecided> {
        let mut answer = self.run(expression);
        if let Ok(without) = answer
            && self.lacks_objects
            && expression.uses("objects")
            && self.with_uncollected.run(expression).ok() != Some(without)
        {
            answer = Err(Stop::Unread);
        }
        answer.map_err(|stop| match stop {
            Stop::Other(reason) => Undecided { reason, gap: None },
            Stop::Unread => self.unread_by(expression),
        })
    }

    fn run(&mut self, expression: &Expression) -> Result<bool, Stop> {
        for name in &expression.variables {
            if self.built.insert(name) {
                self.build(name);
            }
        }
        self.scope.run(expression)
    }

    fn unread_by(&self, expression: &Expression) -> Undecided {
        let gaps: Vec<_> = self.gaps.iter().filter(|(name, _)| expression.variables.contains(name)).collect();
        let mut reason = Prose::from("it needs a value that is masked or not in the dump");
        for (_, gap) in gaps.iter().take(3) {
            reason += "; ";
            reason += gap.sentence();
        }
        let hidden = Gap::not_collected(dump::Scope::Revision(self.number(), dump::Part::Values));
        Undecided { reason, gap: Some(Box::new(gaps.first().map_or(hidden, |(_, gap)| gap.clone()))) }
    }

    fn number(&self) -> u32 {
        self.revision.as_ref().map_or(0, |revision| revision.number)
    }

    fn build(&mut self, name: &'static str) {
        let value = match name {
            "chart" => self.chart(),
            "values" => self.values(),
            "release" => self.release(),
            "kubernetes" => self.kubernetes(),
            _ => return self.build_objects(),
        };
        self.with_uncollected.set(name, value.clone_as_boxed());
        self.scope.set(name, value);
    }

    fn chart(&mut self) -> Box<dyn Val> {
        let recorded = self.revision.as_ref().ok().filter(|revision| !revision.chart.is_empty());
        let labelled = || self.view.cluster.labelled_charts(self.view.release).into_iter().next();
        let (chart, app_version) = match recorded {
            Some(revision) => (revision.chart.clone(), revision.app_version.clone()),
            None => labelled().map(|labels| (labels.chart, labels.app_version)).unwrap_or_default(),
        };
        self.has_inferred_chart = recorded.is_none();
        if chart.is_empty() {
            self.gaps.push(("chart", self.revision.clone().map_or_else(|gap| gap, |one| one.gap(dump::Part::Record))));
            return unread();
        }
        let (name, version) = name_and_version(&chart);
        // Only a record shows that a chart has no appVersion.
        let is_stated = !app_version.is_empty()
            || (self.view.release.rendering.is_none() && recorded.is_some_and(|one| one.source == Source::Record));
        let app_version = is_stated.then_some(app_version.as_str());
        whole(&Value::map([("name", name.into()), ("version", shown(version)), ("appVersion", shown(app_version))]))
    }

    fn values(&mut self) -> Box<dyn Val> {
        let parts =
            self.revision.clone().map(|revision| (self.view.chart_values(revision), self.view.values(revision)));
        let is_summary = self.revision.as_ref().is_ok_and(|revision| revision.source == Source::BundleSummary);
        let (value, gap) = match parts {
            Ok((Ok(chart), Ok(user))) if !user.is_masked() && !chart.is_masked() => {
                let computed = self.view.client.computed_values(&chart, &user);
                return whole(&if computed.is_null() { Value::map([]) } else { computed });
            }
            // A bundle's summary has the computed values alone.
            Ok((Ok(computed), Err(_))) if is_summary => return whole(&computed),
            Ok((Ok(_), Ok(_))) => return unread(),
            Ok((Err(gap), Ok(user))) => (partial(&user), gap),
            Ok((_, Err(gap))) | Err(gap) => (unread(), gap),
        };
        self.gaps.push(("values", gap));
        value
    }

    fn release(&mut self) -> Box<dyn Val> {
        let release = self.view.release;
        let numbered =
            self.revision.as_ref().ok().filter(|revision| revision.number > 0 && release.rendering.is_none());
        whole(&Value::map([
            ("name", release.name.as_str().into()),
            ("namespace", shown(Some(release.namespace.as_str()).filter(|namespace| !namespace.is_empty()))),
            ("revision", numbered.map_or(shown(None), |revision| Value::Int(revision.number.into()))),
            ("status", shown(numbered.map(|revision| revision.status.to_string()).as_deref())),
        ]))
    }

    fn kubernetes(&mut self) -> Box<dyn Val> {
        let server = self.view.cluster.server_version().filter(|server| server.minor != Version::LATEST);
        if server.is_none() {
            self.gaps.push(("kubernetes", Gap::not_collected(dump::Scope::ServerVersion)));
        }
        whole(&shown(server.map(|server| server.to_string()).as_deref()))
    }

    fn build_objects(&mut self) {
        let view = self.view;
        let (mut found, mut uncollected) = (Vec::new(), Vec::new());
        for object in view.objects() {
            match view.live(&object.id) {
                Lookup::Found(live) => {
                    found.push(whole(&with_type(&live.body, &object.api_version, &object.id.kind.name)))
                }
                Lookup::Absent(_) | Lookup::Unread(_) => uncollected.push(unread()),
            }
        }
        let base = self.revision.clone().and_then(|newest| view.manifest(view.base().unwrap_or(newest)));
        for document in base.iter().flat_map(|manifest| &manifest.documents) {
            if let Lookup::Unread(gap) = view.live_of(document) {
                uncollected.push(partial(&identity(document)));
                self.gaps.push(("objects", gap));
            }
        }
        let is_whole_list = base.as_ref().is_ok_and(|manifest| manifest.unreadable.is_empty());
        let lacks_listed = view.release.rendering.is_some() && view.listed().len() > found.len() + uncollected.len();
        if !is_whole_list || lacks_listed {
            uncollected.push(unread());
            self.gaps.push(("objects", base.err().unwrap_or(Gap::not_collected(dump::Scope::AllObjects))));
        }
        self.lacks_objects = !uncollected.is_empty();
        if self.lacks_objects {
            let all = found.iter().map(|one| one.clone_as_boxed()).chain(uncollected);
            self.with_uncollected.set("objects", list(all.collect()));
        }
        self.scope.set("objects", list(found));
    }
}

/// A text, or a mask where the dump does not show it.
fn shown(text: Option<&str>) -> Value {
    text.map_or(Value::Masked("".into()), Value::from)
}

/// An item of a typed list states neither.
fn with_type(body: &Value, api_version: &str, kind: &str) -> Value {
    let mut body = body.clone();
    *body.slot("kind") = kind.into();
    *body.slot("apiVersion") = shown(Some(api_version).filter(|version| !version.is_empty()));
    body
}

fn identity(document: &Document) -> Value {
    let metadata = Value::map([("name", document.id.name.as_str().into())]);
    Value::map([("kind", document.id.kind.name.as_str().into()), ("metadata", metadata)])
}
