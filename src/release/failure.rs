//! The causes inside a Helm error. One error may hold several.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::record;
use crate::dump::Dump;
use crate::kube::ObjectId;
use crate::value::prose::{Prose, count, prose, short_excerpt};

/// One thing that an error says went wrong.
#[derive(Clone, Debug, PartialEq)]
pub enum Cause {
    Busy,
    NoDeployed,
    RecordTooLarge,
    Timeout,
    Hook {
        event: String,
    },
    Immutable(Named),
    /// The webhook's own name, not its configuration's.
    Webhook {
        name: String,
    },
    Conflict {
        object: Named,
        managers: Vec<String>,
    },
    /// Helm's check of the ownership marks.
    NotOwned(Named),
    /// The API server's answer to a create.
    Exists(Named),
    UnknownApi {
        kind: String,
        api_version: String,
    },
    /// The server's or Helm's check of an object. `detail` starts with the field, where the error gives one.
    Invalid {
        object: Named,
        detail: String,
    },
    NodePortTaken {
        object: Named,
        port: i64,
    },
    /// `--force` sent the object whole.
    Replaced(Named),
    /// RBAC. `right` is what the account lacks, in the server's words.
    Forbidden {
        object: Named,
        user: String,
        right: String,
    },
    /// A webhook or a policy that works, and said no.
    Denied {
        object: Named,
        policy: String,
        reason: String,
    },
    Conversion {
        api_version: String,
        kind: String,
    },
    /// An aggregated API that does not answer.
    Discovery {
        api_version: String,
    },
    NamespaceTerminating(String),
    NoSuchRevision,
}

/// An object as an error names it: by kind or plural, perhaps with its group and namespace.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Named {
    pub kind: String,
    pub namespace: String,
    pub name: String,
}

impl Cause {
    /// The object that was refused.
    pub fn object(&self) -> Option<&Named> {
        match self {
            Self::Immutable(object)
            | Self::NotOwned(object)
            | Self::Exists(object)
            | Self::Replaced(object)
            | Self::Conflict { object, .. }
            | Self::Invalid { object, .. }
            | Self::NodePortTaken { object, .. }
            | Self::Forbidden { object, .. }
            | Self::Denied { object, .. } => Some(object),
            _ => None,
        }
    }
}

impl Named {
    pub fn is(&self, id: &ObjectId, dump: &Dump) -> bool {
        let word = self.kind.split('.').next().unwrap_or_default();
        self.name == id.name && (word == id.kind.name || word == dump.plural(&id.kind))
    }
}

type Reader = fn(&Captures) -> Cause;

const PATTERNS: &[(&str, Reader)] = &[
    (r"another operation \(install/upgrade/rollback\) is in progress", |_| Cause::Busy),
    (r"has no deployed releases", |_| Cause::NoDeployed),
    (r#"\.v[0-9]+" is invalid: [^"]*Too long"#, |_| Cause::RecordTooLarge),
    (r"timed out waiting for the condition|context deadline exceeded|not ready[.,] ", |_| Cause::Timeout),
    (r"(?:failed |Hook |^)(?<event>(?:pre|post)-(?:install|upgrade|rollback|delete))", hook),
    (r"(?<event>(?:pre|post)-(?:upgrade|rollback|delete)) hooks failed", hook),
    (
        r#"(?<kind>[A-Za-z0-9.]+) "(?<name>[^"]+)" is invalid: [^&]*?(?:immutable|updates to [ -~]* are forbidden|may not change|cannot change roleRef|may not be changed|can not be less than)"#,
        |found| Cause::Immutable(named(found)),
    ),
    (r#"failed calling (?:admission )?webhook "(?<name>[^"]+)""#, |found| Cause::Webhook {
        name: group(found, "name"),
    }),
    (
        r"applying object (?<namespace>[^/ ]*)/(?<name>[^ ]+) [^ ]+ Kind=(?<kind>[A-Za-z0-9]+): Apply failed(?<rest>[^&]*)",
        |found| {
            let rest = group(found, "rest");
            let managers = rest.split(" with \"").skip(1).filter_map(|part| part.split('"').next()).map(String::from);
            Cause::Conflict { object: named(found), managers: managers.collect() }
        },
    ),
    (
        r#"(?<kind>[A-Za-z0-9]+) "(?<name>[^"]+)" in namespace "(?<namespace>[^"]*)" exists and cannot be imported"#,
        not_owned,
    ),
    (
        r"existing resource conflict: kind: (?<kind>[A-Za-z0-9]+), namespace: (?<namespace>[^,]*), name: (?<name>[^ ,\n]+)",
        not_owned,
    ),
    (
        r"existing resource conflict: namespace: (?<namespace>[^,]*), name: (?<name>[^,]+), existing_kind: [^=]*=(?<kind>[A-Za-z0-9]+)",
        not_owned,
    ),
    (r#"(?<kind>[a-z0-9.]+s(?:\.[a-z0-9.]+)?) "(?<name>[^"]+)" already exists"#, exists),
    (
        r#"kind (?<kind>[A-Za-z0-9]+) with the name "(?<name>[^"]+)"(?: in "(?<namespace>[^"]*)")? already exists"#,
        exists,
    ),
    // This wording means that the object does exist.
    (r#"(?:no|original object) (?<kind>[A-Za-z0-9]+) with the name "(?<name>[^"]+)" (?:not )?found"#, exists),
    (r#"no matches for kind "(?<kind>[^"]+)" in version "(?<name>[^"]+)""#, |found| Cause::UnknownApi {
        kind: group(found, "kind"),
        api_version: group(found, "name"),
    }),
    (r#"(?<kind>[A-Z][A-Za-z0-9.]*) "(?<name>[^"]+)" is invalid: (?<detail>.+?)(?: && |$)"#, invalid),
    (
        r"typed patch object \((?<namespace>[^/ ]*)/(?<name>[^;]+); [^)]*Kind=(?<kind>[A-Za-z0-9]+)\): (?<detail>.+?)(?: && |$)",
        invalid,
    ),
    (r"ValidationError\((?<kind>[A-Za-z0-9]+)(?<detail>[^)]*\): .+?)(?:, ValidationError|\]?$)", invalid),
    (
        r#"(?<kind>[A-Za-z0-9]+) in version "[^"]+" cannot be handled as an? [A-Za-z0-9]+: (?<detail>.+?)(?: && |$)"#,
        invalid,
    ),
    (
        r#"cannot patch "(?<name>[^"]+)" with kind (?<kind>[A-Za-z0-9]+): +"" is invalid: patch: .*?": (?<detail>(?:json: cannot unmarshal|unrecognized type|cannot convert|quantities must).+?)(?: && |$)"#,
        invalid,
    ),
    (
        r#"(?<kind>[a-z]+) "(?<name>[^"]+)" is forbidden: (?<detail>only dynamically provisioned pvc can be resized.*?)(?: && |$)"#,
        invalid,
    ),
    (
        r#"(?<kind>Service) "(?<name>[^"]+)" is invalid: [^&]*?Invalid value: (?<port>[0-9]+): provided port is already allocated"#,
        |found| Cause::NodePortTaken { object: named(found), port: group(found, "port").parse().unwrap_or_default() },
    ),
    (r#"failed to replace object: (?<kind>[A-Za-z0-9.]+) "(?<name>[^"]+)" is invalid"#, |found| {
        Cause::Replaced(named(found))
    }),
    (
        r#"(?<kind>[a-z0-9.]+)(?: "(?<name>[^"]+)")? is forbidden: [Uu]ser "(?<user>[^"]+)" (?:cannot |\([^)]*\) is attempting to )(?<right>.+?)(?: && |$)"#,
        |found| Cause::Forbidden { object: named(found), user: group(found, "user"), right: group(found, "right") },
    ),
    (
        r#"(?:cannot patch "(?<name>[^"]+)" with kind (?<kind>[A-Za-z0-9]+): )?admission webhook "(?<policy>[^"]+)" denied the request:? ?(?<reason>.*?)(?: && |$)"#,
        denied,
    ),
    (
        r#"(?<kind>[A-Za-z0-9.]+) "(?<name>[^"]+)" is (?:forbidden|invalid): (?:[^&]{0,20})ValidatingAdmissionPolicy '(?<policy>[^']+)'[^:]* denied request: (?<reason>.*?)(?: && |$)"#,
        denied,
    ),
    (
        r#"(?<kind>[a-z0-9.]+) "(?<name>[^"]+)" is forbidden: violates (?<policy>PodSecurity) (?<reason>.*?)(?: && |$)"#,
        denied,
    ),
    (r"conversion webhook for (?<name>[^ ,]+), Kind=(?<kind>[A-Za-z0-9]+) failed", |found| Cause::Conversion {
        api_version: group(found, "name"),
        kind: group(found, "kind"),
    }),
    (
        r"(?<name>[a-z0-9.-]+/v[0-9a-z]+): (?:the server is currently unable to handle the request|stale GroupVersion discovery)",
        |found| Cause::Discovery { api_version: group(found, "name") },
    ),
    (r"new content in namespace (?<name>[a-z0-9-]+) because it is being terminated", |found| {
        Cause::NamespaceTerminating(group(found, "name"))
    }),
    (r"release has no [0-9]+ version", |_| Cause::NoSuchRevision),
];

static READERS: LazyLock<Vec<(Regex, Reader)>> =
    LazyLock::new(|| PATTERNS.iter().filter_map(|(pattern, read)| Some((Regex::new(pattern).ok()?, *read))).collect());

fn group(found: &Captures, name: &str) -> String {
    found.name(name).map_or("", |part| part.as_str()).into()
}

fn named(found: &Captures) -> Named {
    Named { kind: group(found, "kind"), namespace: group(found, "namespace"), name: group(found, "name") }
}

fn hook(found: &Captures) -> Cause {
    Cause::Hook { event: group(found, "event") }
}

fn invalid(found: &Captures) -> Cause {
    Cause::Invalid { object: named(found), detail: group(found, "detail").trim_start_matches(['.', '[']).into() }
}

fn denied(found: &Captures) -> Cause {
    Cause::Denied { object: named(found), policy: group(found, "policy"), reason: group(found, "reason") }
}

fn not_owned(found: &Captures) -> Cause {
    Cause::NotOwned(named(found))
}

fn exists(found: &Captures) -> Cause {
    Cause::Exists(named(found))
}

/// Undoes what a log, Terraform or a ticket does to an error: colour, a box, a time or a quotation mark on each line,
/// escapes, typographic quotes, and wrapping.
pub fn normalise(error: &str) -> String {
    static MARGIN: LazyLock<Option<Regex>> =
        LazyLock::new(|| Regex::new(r"(?m)^(?:[0-9]{4}-[0-9-]{5}T[0-9:.]+Z |[ \t]*[>│╷╵|]+)+").ok());
    let plain = anstream::adapter::strip_str(error).to_string();
    let mut text = MARGIN.as_ref().map_or(plain.clone(), |margin| margin.replace_all(&plain, "").into());
    while text.contains("\\\"") {
        text = text.replace("\\\\\"", "\"").replace("\\\"", "\"");
    }
    let text =
        text.replace("\\n", " ").replace("\\t", " ").replace('│', " ").replace(['“', '”'], "\"").replace('’', "'");
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// A message whole, but for lines that repeat the one before with other numbers.
pub fn in_full(message: &str) -> Prose {
    let words = |line: &str| line.replace(|c: char| c.is_ascii_digit(), "");
    let mut lines: Vec<_> = message.lines().collect();
    let all = lines.len();
    lines.dedup_by(|a, b| a.trim().contains(' ') && words(a) == words(b));
    let left_out = (lines.len() < all).then(|| prose!(" (and {} like that)", count(all - lines.len(), "more line")));
    prose!("{}{}", short_excerpt(lines.join("\n"), 1500), left_out)
}

pub fn causes(error: &str) -> Vec<Cause> {
    let error = normalise(error);
    let mut causes = Vec::new();
    for cause in READERS.iter().flat_map(|(pattern, read)| pattern.captures_iter(&error).map(move |found| read(&found)))
    {
        if !causes.contains(&cause) {
            causes.push(cause);
        }
    }
    // "Is invalid" is how the server words many refusals that have a cause of their own.
    let specific = causes.clone();
    causes.retain(|cause| {
        let Cause::Invalid { object, detail } = cause else { return true };
        let explains = |other: &Cause| match other {
            Cause::Immutable(named)
            | Cause::Replaced(named)
            | Cause::Denied { object: named, .. }
            | Cause::NodePortTaken { object: named, .. } => named.name == object.name,
            Cause::RecordTooLarge => detail.contains("Too long") && record::split_name(&object.name).is_some(),
            _ => false,
        };
        !specific.iter().any(explains)
    });
    causes
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_pattern_compiles() {
        assert_eq!(READERS.len(), PATTERNS.len());
    }

    #[test]
    fn a_hook_error_names_its_event_and_the_leftover() {
        let error = "pre-upgrade hooks failed: 1 error occurred:\n\t* jobs.batch \\\"migrate\\\" already exists";
        let leftover = Named { kind: "jobs.batch".into(), namespace: String::new(), name: "migrate".into() };
        assert_eq!(causes(error), [Cause::Hook { event: "pre-upgrade".into() }, Cause::Exists(leftover)]);
    }
}
