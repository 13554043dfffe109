//! Reads an error by its structure. Go wraps an error from the inside out, so the first clause that names a part of
//! Helm's work gives the stage, and the last that names a fault gives the cause.

use std::sync::LazyLock;

use regex::Regex;

use super::failure::normalise;

/// The parts of an operation, in the order in which Helm takes them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    Command,
    Fetch,
    Values,
    Connect,
    KubeVersion,
    Render,
    Name,
    History,
    Validate,
    /// Argo CD's comparison, which takes the place of Helm's history.
    Compare,
    Hook,
    Apply,
    Wait,
    /// The write that closes the revision.
    Record,
    Uninstall,
    /// A driver says that Helm failed, and not why.
    Outcome,
}

/// The innermost cause.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    Network,
    Certificate,
    Login,
    Permission,
    Missing,
    Overload,
    Deadline,
    Malformed,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Reading {
    pub stage: Option<Stage>,
    pub fault: Option<Fault>,
    /// The fault lies between Helm and the API server, and not further on, as with a webhook.
    pub lost_the_server: bool,
}

/// Who speaks at each stage, and of what. Of two that start at one place, the earlier here counts.
const SPEAKERS: &[(Stage, &str)] = &[
    (Stage::Name, r"re-?use a name|release named \S+ already exists|name \S+ is still in use"),
    (Stage::KubeVersion, r"kubeversion\b.{0,80}\bincompatible|requires (?:kubernetes|kubeversion)"),
    (
        Stage::Command,
        r#"unknown (?:shorthand )?(?:flag|command)|flag needs an|requires (?:at least |exactly )?[0-9]+ arg|expected at most|accepts? (?:no |at most )?[0-9]* ?arg|must either provide a name|(?:invalid|bad) (?:release name|argument|flag)|release name "?[^:]{0,80}(?:is invalid|invalid|exceeds)|cannot set --"#,
    ),
    (
        Stage::Values,
        r"(?:pars|read|load|merg|unmarshal|resolv)\w* [^:]{0,60}(?:--set|values)|failed to parse \S+\.(?:ya?ml|json)|values? don't meet|specifications of the schema|values\.schema\.json|\b(?:open|stat) [^:]+\.ya?ml: no such|key \S+ has no value|type mismatch on",
    ),
    (
        Stage::Render,
        r"\btemplate: |(?:parse|execution|render) error|error calling|executing \S+ at <|post.?render|nil pointer evaluating|rendering template|failed to render|error converting yaml|could not find template|no objects visited",
    ),
    (
        Stage::Fetch,
        r#"(?:download|fetch|pull|locat|load)\w* [^:]{0,30}(?:chart|index|dependenc|oci:)|(?:failed to|could not|unable to|error) (?:download|fetch|pull|authorize|untar|perform "\w+" on source)|chart (?:pull|download|reference|repository|version|metadata|file|name)|chart ["'][^ ]+ [^:]{0,60}not found|no chart|(?:repo|repository|repositories|path) (?:["']?\S+ )?not found|no (?:cached )?repo|index\.yaml|chart\.(?:yaml|lock|metadata)|requirements\.(?:yaml|lock)|charts/ directory|chart dependencies|oci://|/v2/\S+/(?:manifests|tags|blobs)|\.tgz\b|gzip(?:ped)? archive|repo_name/path_to_chart|protocol handler|registry (?:login|client|credential)|provenance file|openpgp|improper constraint|helmchart '\S+ is not ready"#,
    ),
    (
        Stage::Connect,
        r"cluster unreachable|kube ?config|no configuration has been provided|getting credentials|exec plugin|context \S+ does not exist|(?:server|kubernetes) version|(?:find|ready) [a-z ]{0,8}tiller|(?:connect|connection) to the server|forwarding ports?|must be logged in",
    ),
    (
        Stage::Record,
        r"update: failed to update|failed to (?:update|record) (?:the )?release|\(put (?:secrets|configmaps) sh\.helm",
    ),
    (
        Stage::History,
        r"(?:query|list|get|create): failed to|release: (?:not found|already exists)|release \S+ not found|release not loaded|no deployed releases|another operation|release has no|no revision for",
    ),
    (Stage::Compare, r"comparisonerror|failed to compare desired state|failed to load (?:target|live) state"),
    (
        Stage::Validate,
        r"unable to build kubernetes|error validating|unable to (?:recognize|decode|continue with)|resource mapping not found|rendered manifests contain|current release manifest|validationerror",
    ),
    (
        Stage::Hook,
        r"(?:pre|post)-(?:install|upgrade|rollback|delete)|hooks? (?:\S+ ){0,2}failed|\bjob (?:\S+ )?failed|pod \S+ failed",
    ),
    (
        Stage::Apply,
        r"(?:cannot|could not|failed to|unable to) (?:patch|create|replace|update|install crd|apply|delete resource|get information)|server-side apply|while applying|\S+ is (?:invalid|forbidden):|admission webhook|cannot be handled as|namespaces \S+ not found",
    ),
    (
        Stage::Wait,
        r"timed? out waiting|not ready|progress deadline|exceeded its progress|failed early due to stalled|timeout waiting for|rate limiter wait",
    ),
    (Stage::Uninstall, r"uninstall(?:ation)? (?:completed with|failed)|failed to (?:delete|purge) (?:the )?release"),
];

/// Words that only say how the operation ended. They give the stage where nothing else does.
const OUTCOME: &str = r"has a failed status|has been (?:rolled back|uninstalled) due to|status (?:of )?failed";

const FAULTS: &[(Fault, &str)] = &[
    (
        Fault::Network,
        r"connection (?:refused|reset|timed out|lost)|actively refused|was refused|no such host|no route to host|network is unreachable|i/o timeout|handshake timeout|server misbehaving|name resolution|broken pipe|goaway|proxyconnect|client\.timeout|: (?:unexpected )?eof\b",
    ),
    (Fault::Certificate, r"x509: |tls: |http response to https"),
    (
        Fault::Login,
        r"unauthori[sz]ed|(?:status|code):? 401\b|provide credentials|must be logged in|getting credentials|credential not found|authentication required|token (?:has |is )?expired",
    ),
    (Fault::Permission, r"forbidden|(?:status|code):? 403\b|denied"),
    (
        Fault::Missing,
        r"not found|(?:status|code):? 404\b|no such file|does not exist|missing in|is missing|no cached repo|no chart \w+ found",
    ),
    (
        Fault::Overload,
        r"(?:status|code):? (?:429|50[0234])\b|too ?many ?requests|bad gateway|service unavailable|gateway time-?out|etcdserver: (?:request timed|leader|no leader)|unable to return a response",
    ),
    (Fault::Deadline, r"deadline exceeded|exceed context deadline|timed out waiting|context canceled"),
    (
        Fault::Malformed,
        r"cannot (?:unmarshal|convert)|unable to convert|yaml: |json: |unknown (?:field|object type)|not set\b|(?:invalid|unsupported|required) (?:value|type)|declared merge key|illegal base64|unrecognized type|error validating data|expected \w+.{0,40}(?:got|but found)|duplicate entries|doesn't match \$setelementorder|may not be empty",
    ),
];

/// A request of Helm's own to the API server.
const OWN_REQUEST: &str = r#"(?:get|post|put|patch|delete) "?https?://[^/ ]+(?:/k8s/clusters/[^/ ]+)?/(?:(?:api/v1|apis|version|openapi)\b|api[?"])"#;
/// What things are called, which must not pass for a speaker's words.
const NAMES: &str =
    r#"(?:for release|with chart|with helm_release\.|resource "helm_release") ?\S+|"[a-z0-9-]+"|release \S+ failed"#;
/// The API server passes on these faults of what it called.
const RELAYED: &str = r"webhook|apiservice|complete list of server apis";

fn compiled<T: Copy>(table: &[(T, &str)]) -> Vec<(T, Regex)> {
    table
        .iter()
        .filter_map(|(sort, pattern)| {
            Some((
                *sort,
                Regex::new(&pattern.replace(r"\w", "[a-z0-9_]").replace(r"\S", "[^ ]").replace(r"\b", r"(?-u:\b)"))
                    .ok()?,
            ))
        })
        .collect()
}

static BY_SPEAKER: LazyLock<Vec<(Stage, Regex)>> = LazyLock::new(|| compiled(SPEAKERS));
static BY_FAULT: LazyLock<Vec<(Fault, Regex)>> = LazyLock::new(|| compiled(FAULTS));
static SIGNS: LazyLock<Vec<(&str, Regex)>> =
    LazyLock::new(|| compiled(&[NAMES, OUTCOME, OWN_REQUEST, RELAYED].map(|sign| (sign, sign))));

impl Reading {
    pub fn of(error: &str) -> Self {
        let mut text = normalise(from_the_error_on(error)).to_lowercase();
        if let Some((_, names)) = SIGNS.first() {
            text = names.replace_all(&text, "\"x\"").into();
        }
        let has = |wanted: &str| SIGNS.iter().any(|(sign, pattern)| *sign == wanted && pattern.is_match(&text));
        let mut speakers: Vec<_> =
            BY_SPEAKER.iter().filter_map(|(stage, pattern)| Some((pattern.find(&text)?.start(), *stage))).collect();
        speakers.sort_by_key(|(at, _)| *at);
        let faults =
            BY_FAULT.iter().filter_map(|(fault, pattern)| Some((pattern.find_iter(&text).last()?.start(), *fault)));
        let fault = faults.max_by_key(|(at, _)| *at).map(|(_, fault)| fault);
        let stage = match speakers[..] {
            // These only pass on what an earlier stage said.
            [(_, Stage::Compare), (_, inner), ..] if inner < Stage::Name => Some(inner),
            [(_, Stage::Validate), (_, Stage::Render), ..] => Some(Stage::Render),
            // The server's schema is fetched too, and is no chart.
            [(_, Stage::Fetch), ..] if text.contains("download openapi") => Some(Stage::Connect),
            [(_, outermost), ..] => Some(outermost),
            [] if fault == Some(Fault::Deadline) && !has(OWN_REQUEST) => Some(Stage::Wait),
            [] => has(OUTCOME).then_some(Stage::Outcome),
        };
        let is_of_the_way = matches!(fault, Some(Fault::Network | Fault::Certificate | Fault::Login | Fault::Overload));
        let talks_to_the_server = stage.is_some_and(|stage| stage >= Stage::History) || text.contains("etcdserver");
        let is_cut_off = (is_of_the_way && talks_to_the_server)
            || ((is_of_the_way || fault == Some(Fault::Deadline)) && has(OWN_REQUEST));
        Self { stage, fault, lost_the_server: stage == Some(Stage::Connect) || (is_cut_off && !has(RELAYED)) }
    }
}

/// Warnings and progress come before the error, and speak of other stages.
fn from_the_error_on(text: &str) -> &str {
    let starts_a_line = |at: &usize| !text[..*at].rsplit('\n').next().unwrap_or_default().contains(char::is_lowercase);
    text.match_indices("Error: ").map(|(at, _)| at).find(starts_a_line).map_or(text, |at| &text[at..])
}

impl Stage {
    /// What Helm was doing, to follow "while".
    pub fn doing(self) -> &'static str {
        match self {
            Self::Command => "reading its command line",
            Self::Fetch => "finding or loading the chart",
            Self::Values => "reading the values",
            Self::Connect => "connecting to the cluster",
            Self::KubeVersion => "checking the chart's kubeVersion",
            Self::Render => "rendering the templates",
            Self::Name => "checking that the release's name is free",
            Self::History => "reading or starting the release's history",
            Self::Validate => "checking the rendered objects against the cluster",
            Self::Compare => "comparing the rendered objects with the cluster, in Argo CD",
            Self::Hook => "running a hook",
            Self::Apply => "writing the objects",
            Self::Wait => "waiting for the objects to become ready",
            Self::Record => "writing the revision's outcome to its record",
            Self::Uninstall => "deleting the release's objects",
            Self::Outcome => "applying a revision, which it left failed or undid",
        }
    }

    /// What would tell more.
    pub fn ask(self) -> &'static str {
        match self {
            Self::Command => "the exact command as the shell expanded it, and `helm version`",
            Self::Fetch => {
                "the chart's reference and version, `helm repo list`, and `helm show chart` for that reference, run on the same machine"
            }
            Self::Values | Self::Render => {
                "the chart's name and version, the values with their secrets removed, and the errors of `helm template --debug` with both"
            }
            Self::Connect => {
                "`kubectl config current-context` and `kubectl version`, run on the same machine as the same user"
            }
            Self::KubeVersion => "`kubectl version`, and `helm show chart` for the chart's version",
            Self::Name | Self::History => "the exact command, and `helm history` for the release in that namespace",
            Self::Validate | Self::Apply => {
                "the output of `helm template` with the same values, and a dump made by `helm-forensics collect`; `predict --manifest` takes both"
            }
            Self::Compare => "the Application as YAML, and the version of Argo CD",
            Self::Hook | Self::Wait => "a dump made by `helm-forensics collect --logs`, before anything is deleted",
            Self::Record | Self::Uninstall | Self::Outcome => {
                "a dump made by `helm-forensics collect`, which holds the release's records"
            }
        }
    }
}

impl Fault {
    pub fn told(self) -> &'static str {
        match self {
            Self::Network => "the connection failed",
            Self::Certificate => "a certificate was not accepted",
            Self::Login => "the credentials were missing or refused",
            Self::Permission => "the request was not allowed",
            Self::Missing => "something that it names was not found",
            Self::Overload => "the other side was overloaded or down",
            Self::Deadline => "the time ran out",
            Self::Malformed => "a value or a document has the wrong form",
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_pattern_compiles() {
        assert_eq!([BY_SPEAKER.len(), BY_FAULT.len(), SIGNS.len()], [SPEAKERS.len(), FAULTS.len(), 4]);
    }

    #[test]
    fn one_fault_means_different_things_by_who_met_it() {
        let read = |outer: &str| {
            let reading = Reading::of(&format!(
                "WARNING: the kubeconfig is readable\nError: {outer}: dial tcp 192.0.2.1:443: i/o timeout"
            ));
            assert_eq!(reading.fault, Some(Fault::Network));
            (reading.stage, reading.lost_the_server)
        };
        assert_eq!(read("Get \"https://charts.example.com/index.yaml\""), (Some(Stage::Fetch), false));
        assert_eq!(
            read("cannot patch \"web\": Patch \"https://192.0.2.1/apis/apps/v1/x\""),
            (Some(Stage::Apply), true)
        );
        assert_eq!(
            read("release kubeconfig failed: cannot patch \"post-install\": failed calling webhook \"a\""),
            (Some(Stage::Apply), false)
        );
    }
}
