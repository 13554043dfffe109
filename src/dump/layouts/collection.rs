//! The closing document that `collect` and `redact` write: what was asked for, refused and lost.

use std::collections::BTreeSet;

use super::{Contents, Facts, Layout, inputs_of};
use crate::dump::coverage::Request;
use crate::dump::fact::Capture;
use crate::dump::readers::{COLLECTION_KIND, OWN_API_VERSION};
use crate::dump::{Dump, Extent, GapCause, Loss};
use crate::value::{Text, Value, time};

pub const ENTRY: Layout = Layout { name: "helm-forensics", describes: |_| false, read };

fn read(files: &Contents, facts: &mut Facts) -> Option<Vec<usize>> {
    let is_collection = |capture: &&Capture| capture.value["kind"].str() == COLLECTION_KIND;
    let collections: Vec<_> = files.captures.iter().filter(is_collection).collect();
    for capture in &collections {
        let value = &capture.value;
        let requests = |field: &str| {
            let request =
                |entry: &Value| (entry["resource"].text().into_owned(), entry["namespace"].text().into_owned());
            value[field].items().iter().map(request).collect::<Vec<_>>()
        };
        let words = |field: &str| value[field].items().iter().map(Value::str);
        facts.coverage.listed.extend(requests("collected"));
        facts.coverage.withheld.extend(requests("withheld"));
        facts.coverage.doubtful_kinds.extend(words("doubtfulKinds").map(Text::from));
        facts.coverage.skipped_labels.extend(words("skippedLabels").map(String::from));
        facts.coverage.losses.extend(losses_in(capture));
        facts.served.extend(words("served").map(String::from));
        facts.captured_at = facts.captured_at.max(value["capturedAt"].time());
        facts.server_version = facts.server_version.max(value["kubernetes"].text().parse().ok());
        // Only `redact` says whether to infer.
        if value.get("infer").is_some() {
            facts.stand_in_series.insert(capture.source.name.clone(), value["standIns"].text().into());
        }
        facts.has_empty_answer |= value["emptyAnswer"].is_true();
        facts.has_failed_discovery |= value["discovery"].str() == "failed";
        facts.unlisted_namespaces.extend(words("unlisted").map(String::from));
        // A redacted copy has the same lists, whichever tool they came from.
        if value.get("infer").is_none() {
            let (collected, withheld) = (requests("collected"), requests("withheld"));
            facts.has_failed_discovery |= collected.is_empty() && withheld.is_empty();
            facts.unlisted_namespaces.extend(unlisted(&collected, withheld));
        }
    }
    collections.first()?;
    let exhaustive = collections.iter().filter(|capture| !capture.value["infer"].is_true());
    Some(inputs_of(exhaustive.map(|capture| &capture.source)).unwrap_or_default())
}

/// The namespaces that were asked for in vain. Where only a webhook's backend was sought, Secrets were not.
fn unlisted(collected: &[Request], withheld: Vec<Request>) -> impl Iterator<Item = String> {
    let asked = withheld.into_iter().filter(|(resource, _)| resource == "secrets").map(|(_, namespace)| namespace);
    asked.filter(|namespace| collected.iter().all(|(_, listed)| listed != namespace))
}

/// What the original of a redacted copy had lost. Copies made by 0.1.0 give only the kinds.
fn losses_in(capture: &Capture) -> Vec<Loss> {
    let place = capture.source.at(capture.line);
    let Some(lost) = capture.value.get("lost") else {
        let of_kind = |kind: &Value| Extent::OneObject {
            kind: kind.str().into(),
            names: Vec::new(),
            is_record: matches!(kind.str(), "Secret" | "ConfigMap"),
        };
        let kinds = capture.value["doubtfulKinds"].items().iter();
        return kinds.map(|kind| Loss::unreadable(place.clone(), of_kind(kind))).collect();
    };
    let loss = |entry: &Value| {
        let names = entry["names"].items().iter().map(|name| name.text().into()).collect();
        let extent = match entry["kind"].as_str() {
            Some(kind) => Extent::OneObject { kind: kind.into(), names, is_record: entry["record"].is_true() },
            None => Extent::Anything,
        };
        let cause = if entry["masked"].is_true() { GapCause::Masked } else { GapCause::Unreadable };
        Loss { place: place.clone(), cause, extent }
    };
    lost.items().iter().map(loss).collect()
}

/// All that a dump's layout and damage told, for a copy that has neither. `also_lost` are the kinds
/// of objects that could not be copied.
pub fn collection_document(dump: &Dump, also_lost: &[&str], series: &str) -> Value {
    let (facts, coverage) = (&dump.facts, &dump.facts.coverage);
    let requests = |requests: &BTreeSet<Request>| {
        let entry = |(resource, namespace): &Request| {
            Value::map([("resource", resource.as_str().into()), ("namespace", namespace.as_str().into())])
        };
        Value::List(requests.iter().map(entry).collect())
    };
    let doubtful: BTreeSet<_> =
        coverage.doubtful_kinds.iter().map(Text::as_str).chain(also_lost.iter().copied()).collect();
    let mut plurals: Vec<_> =
        coverage.plurals.iter().filter(|(kind, plural)| kind.guess_plural() != **plural).collect();
    plurals.sort();
    let plurals = plurals.into_iter().map(|(kind, plural)| {
        Value::map([
            ("group", kind.group.as_str().into()),
            ("kind", kind.name.as_str().into()),
            ("plural", plural.as_str().into()),
        ])
    });
    Value::map([
        ("apiVersion", OWN_API_VERSION.into()),
        ("kind", COLLECTION_KIND.into()),
        ("capturedAt", facts.captured_at.map_or(Value::Null, |at| time::format(at).into())),
        ("kubernetes", facts.server_version.map_or(Value::Null, |version| version.to_string().into())),
        ("infer", Value::Bool(coverage.infers)),
        ("emptyAnswer", Value::Bool(facts.has_empty_answer)),
        ("discovery", if facts.has_failed_discovery { "failed".into() } else { Value::Null }),
        ("unlisted", words(&facts.unlisted_namespaces)),
        ("collected", requests(&coverage.listed)),
        ("withheld", requests(&coverage.withheld)),
        ("doubtfulKinds", words(doubtful)),
        ("skippedLabels", words(&coverage.skipped_labels)),
        ("lost", lost(dump, also_lost)),
        ("plurals", Value::List(plurals.collect())),
        ("served", words(&facts.served)),
        ("standIns", series.into()),
    ])
}

fn words(words: impl IntoIterator<Item = impl AsRef<str>>) -> Value {
    Value::List(words.into_iter().map(|word| word.as_ref().into()).collect())
}

fn lost(dump: &Dump, also_lost: &[&str]) -> Value {
    // A name in damaged text could be anything, so only those that the copy shows elsewhere are passed on.
    let shown: BTreeSet<_> =
        dump.objects.iter().flat_map(|object| [object.mark("name"), object.mark("NAME")]).collect();
    let is_shown = |name: &&Text| {
        let stem = name
            .trim_start_matches("sh.helm.release.v1.")
            .rsplit_once(".v")
            .filter(|(_, number)| number.parse::<u32>().is_ok());
        shown.contains(stem.map_or(name.as_str(), |(release, _)| release))
    };
    let mut entries: Vec<_> = also_lost.iter().map(|kind| Value::map([("kind", (*kind).into())])).collect();
    for loss in &dump.facts.coverage.losses {
        let mut entry = Value::map([("masked", Value::Bool(loss.cause == GapCause::Masked))]);
        if let Extent::OneObject { kind, names, is_record } = &loss.extent {
            *entry.slot("kind") = kind.as_str().into();
            *entry.slot("names") = words(names.iter().filter(is_shown));
            *entry.slot("record") = Value::Bool(*is_record);
        }
        // The copy is one whole file, so it must say which histories a cut may have ended early.
        let cut_short = dump.objects.iter().filter(|object| object.is_record() && loss.may_follow(Some(object)));
        let releases: BTreeSet<_> = cut_short.flat_map(|record| [record.mark("name"), record.mark("NAME")]).collect();

        // Each is told as a lost record, by the name that it would have.
        for name in releases.into_iter().filter(|name| !name.is_empty()) {
            let names = words([name, &format!("{name}.v{}", u32::MAX)]);
            entries.push(Value::map([("kind", "Secret".into()), ("record", Value::Bool(true)), ("names", names)]));
        }
        entries.push(entry);
    }
    entries.dedup();
    Value::List(entries.into())
}
