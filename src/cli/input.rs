//! The flags that commands share, and from them the cluster and the release to work on.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};

use super::progress::Progress;
use super::{Failure, Outcome, output};
use crate::dump::{Dump, Limits};
use crate::kube::Version;
use crate::mask::Style;
use crate::query::analysis::Analysis;
use crate::release::{Cluster, Reach, Selection, Ticket};
use crate::release::{Format, Release, Revision};
use crate::repair::quote;
use crate::value::TreeLimits;
use crate::value::text::listing;
use crate::value::time::{self, Timestamp};

const SELECT: &str = "Select releases";
const TICKET: &str = "What the dump lacks";
const LIMITS: &str = "Limits";

#[derive(clap::Args)]
pub struct Shared {
    /// Show secret values
    #[arg(long, global = true, display_order = 90)]
    show_secrets: bool,
    /// Show everything: routine drift, all evidence, every remedy's commands
    #[arg(short, long, global = true, display_order = 91)]
    pub verbose: bool,
    /// Releases whose objects or records are in this namespace. Under `helm forensics`, use --in
    #[arg(short, long, visible_alias = "in", global = true, help_heading = SELECT)]
    pub namespace: Option<String>,
    /// Releases of this name
    #[arg(long, global = true, value_name = "NAME", help_heading = SELECT)]
    release: Option<String>,
    /// Releases stored by Helm 2, or by Helm 3 and 4
    #[arg(long, global = true, value_parser = ["helm2", "helm3"], help_heading = SELECT)]
    storage: Option<String>,
    /// The Helm that will run the next command [default: a current one of the record's major]
    #[arg(long, global = true, value_name = "VERSION", value_parser = helm_version, help_heading = TICKET)]
    helm_version: Option<Version>,
    /// The API server's version
    #[arg(long, global = true, value_name = "VERSION", help_heading = TICKET)]
    kube_version: Option<Version>,
    /// When the dump was made, such as 2026-01-02T03:04:05Z
    #[arg(long, global = true, value_name = "TIME", value_parser = timestamp, help_heading = TICKET)]
    captured_at: Option<Timestamp>,
    /// The error that Helm printed
    #[arg(long, global = true, value_name = "TEXT", help_heading = TICKET)]
    error: Option<String>,
    /// The most threads to use [default: one for each core]
    #[arg(short, long, global = true, value_name = "N", help_heading = LIMITS)]
    pub jobs: Option<NonZeroUsize>,
    /// Levels of nesting in one object
    #[arg(long, global = true, value_name = "N", hide_short_help = true, help_heading = LIMITS, default_value_t = Limits::default().tree.depth as u64, value_parser = clap::value_parser!(u64).range(1..=2000))]
    max_depth: u64,
    /// Values that YAML aliases may expand to in one object
    #[arg(long, global = true, value_name = "N", hide_short_help = true, help_heading = LIMITS, default_value_t = Limits::default().tree.alias_nodes)]
    max_aliases: usize,
    /// Size of one object, or of one inflated record
    #[arg(long, global = true, value_name = "MIB", hide_short_help = true, help_heading = LIMITS, default_value_t = Limits::default().object_bytes >> 20)]
    max_object_mib: usize,
    /// Archives and compression inside one another
    #[arg(long, global = true, value_name = "N", hide_short_help = true, help_heading = LIMITS, default_value_t = Limits::default().nesting)]
    max_nesting: usize,
    /// All that is decompressed
    #[arg(long, global = true, value_name = "MIB", hide_short_help = true, help_heading = LIMITS, default_value_t = Limits::default().expanded_bytes >> 20)]
    max_expanded_mib: u64,
}

#[derive(clap::Args)]
pub struct Dumps {
    /// Files, folders or archives, or - for standard input
    #[arg(value_name = "DUMP", required = true)]
    pub paths: Vec<PathBuf>,
}

/// One release of a dump.
#[derive(clap::Args)]
pub struct OneRelease {
    /// The release's name, or NAMESPACE/NAME
    #[arg(value_name = "RELEASE")]
    name: String,
    #[command(flatten)]
    dumps: Dumps,
}

fn helm_version(text: &str) -> Result<Version, String> {
    Some(text.parse::<Version>()?)
        .filter(|version| version.major >= 2)
        .ok_or("expected a Helm version such as 3.19.0".into())
}

fn timestamp(text: &str) -> Result<Timestamp, String> {
    time::parse(text)
        .or_else(|| time::parse(&format!("{text}T00:00:00Z")))
        .ok_or("expected a time with its zone, such as 2026-01-02T03:04:05Z".into())
}

impl Shared {
    pub fn style(&self, masked: Style) -> Style {
        if self.show_secrets { Style::Reveal } else { masked }
    }

    /// The environment is never consulted: Helm always sets `HELM_NAMESPACE` for a plugin.
    fn selection(&self) -> Selection {
        let format = self.storage.as_deref().map(|name| if name == "helm2" { Format::Helm2 } else { Format::Helm3 });
        Selection { namespace: self.namespace.clone(), release: self.release.clone(), format }
    }

    pub fn read(&self, paths: &[PathBuf]) -> Outcome<Dump> {
        let limits = Limits {
            tree: TreeLimits { depth: self.max_depth as usize, alias_nodes: self.max_aliases },
            object_bytes: self.max_object_mib.max(1).saturating_mul(1 << 20).min(usize::MAX / 2),
            nesting: self.max_nesting,
            expanded_bytes: self.max_expanded_mib.saturating_mul(1 << 20),
        };
        let progress = Progress::new("Reading");
        Ok(Dump::read(paths, limits, &|done, total| progress.set(done, total))?)
    }

    /// The whole cluster. A selection that matches nothing is an error.
    pub fn load(&self, paths: &[PathBuf]) -> Outcome<Cluster> {
        self.load_selection(paths, self.selection(), Reach::Everything)
    }

    /// Two dumps, of which only one need match the selection.
    pub fn load_pair(&self, before: &[PathBuf], after: &[PathBuf]) -> Outcome<(Cluster, Cluster)> {
        let mut before = self.load_any(before, self.selection(), Reach::Everything)?;
        let mut after = self.load_any(after, self.selection(), Reach::Everything)?;
        // The error was seen before the fix, and the time given is that of the latest dump.
        (before.ticket.captured_at, after.ticket.error) = (None, None);
        require_match(&before).or_else(|_| require_match(&after))?;
        Ok((before, after))
    }

    fn load_selection(&self, paths: &[PathBuf], selection: Selection, reach: Reach) -> Outcome<Cluster> {
        let cluster = self.load_any(paths, selection, reach)?;
        require_match(&cluster).inspect_err(|_| warn_of_problems(&cluster))?;
        Ok(cluster)
    }

    fn load_any(&self, paths: &[PathBuf], selection: Selection, reach: Reach) -> Outcome<Cluster> {
        let ticket = Ticket {
            helm_version: self.helm_version,
            kube_version: self.kube_version,
            captured_at: self.captured_at,
            error: self.error.clone(),
        };
        let dump = self.read(paths)?;
        let claims = crate::drivers::Drivers::read(&dump).claims(&dump);
        let cluster = Cluster::new(dump, claims, ticket, selection, reach);
        if cluster.dump.objects.is_empty()
            && cluster.releases.is_empty()
            && !cluster.dump.notes.iter().any(|note| note.value.get("auditID").is_some())
        {
            warn_of_problems(&cluster);
            let paths = listing(paths.iter().map(|path| path.display()));
            return Err(Failure::Usage(format!(
                "no object or release could be read from {paths}. `helm-forensics collect` prints a script that makes a dump"
            )));
        }
        Ok(cluster)
    }

    /// Inflates only the records of that release. `the_release` then picks it.
    pub fn load_one(&self, which: &OneRelease) -> Outcome<Cluster> {
        let (namespace, name) =
            which.name.split_once('/').map_or((None, &*which.name), |(namespace, name)| (Some(namespace.into()), name));
        let selection = Selection {
            release: Some(name.into()),
            namespace: namespace.or(self.namespace.clone()),
            ..self.selection()
        };
        self.load_selection(&which.dumps.paths, selection, Reach::SelectedName).inspect(warn_of_problems)
    }

    pub fn analyse<'a>(&self, cluster: &'a Cluster) -> Analysis<'a> {
        let (progress, done) = (Progress::new("Analysing"), AtomicU64::new(0));
        Analysis::run(cluster, self.style(Style::Mask), &|| {
            progress.set(done.fetch_add(1, Ordering::Relaxed), Some(cluster.releases.len() as u64))
        })
    }

    /// The arguments that make another command see the same dump.
    pub fn same_input(&self, paths: &[PathBuf]) -> String {
        let flags = [
            ("--in", self.namespace.clone()),
            ("--release", self.release.clone()),
            ("--storage", self.storage.clone()),
            ("--helm-version", self.helm_version.map(|version| version.to_string())),
            ("--kube-version", self.kube_version.map(|version| version.to_string())),
        ];
        let flags = flags.into_iter().filter_map(|(flag, value)| Some(format!("{flag} {}", quote(&value?))));
        // The error itself may hold a secret.
        let error = self.error.as_ref().map(|_| "--error \"the same text\"".to_string());
        paths.iter().map(|path| quote(&path.to_string_lossy())).chain(flags).chain(error).collect::<Vec<_>>().join(" ")
    }
}

/// For commands whose result has no place for them.
pub fn warn_of_problems(cluster: &Cluster) {
    warn_of_unread(cluster);
    for input in cluster.dump.inputs.iter().filter(|input| input.superseded) {
        output::tell("warning", &format!("{} is an earlier snapshot, and was set aside", input.path));
    }
}

pub fn warn_of_unread(cluster: &Cluster) {
    for problem in cluster.problems.iter().take(10) {
        output::tell("warning", &format!("{}:{}: {}", problem.place.file, problem.place.line, problem.message));
    }
    if cluster.problems.len() > 10 {
        output::tell("warning", &format!("{} more problems; `analyze -v` lists them", cluster.problems.len() - 10));
    }
}

fn require_match(cluster: &Cluster) -> Outcome<()> {
    let is_known_namespace = |name: &String| cluster.dump.namespaces().contains(name.as_str());
    let Selection { namespace, release, .. } = &cluster.selection;
    if cluster.selected().is_empty()
        && (release.is_some() || namespace.as_ref().is_some_and(|name| !is_known_namespace(name)))
    {
        return Err(Failure::Usage(no_match(cluster)));
    }
    Ok(())
}

fn no_match(cluster: &Cluster) -> String {
    let Some(wanted) = &cluster.selection.release else {
        return format!("the dump has no such namespace; it has {}", listing(cluster.dump.namespaces()));
    };
    if cluster.releases.iter().any(|release| release.name == *wanted) {
        let namesakes = cluster.releases.iter().filter(|release| release.name == *wanted);
        return format!("no release {wanted} matches that namespace or storage; the dump has {}", listing(namesakes));
    }
    let names = cluster.release_names();
    let near: Vec<_> = names
        .iter()
        .filter(|name| strsim::jaro_winkler(name, wanted) > 0.8 || name.contains(wanted.as_str()))
        .collect();
    match (near.is_empty(), names.is_empty()) {
        (false, _) => format!("no release is named {wanted}; did you mean {}?", listing(near).replace(" and ", " or ")),
        (_, false) => format!("no release is named {wanted}; the dump has {}", listing(names)),
        _ => "the dump shows no release; ask for `kubectl get secrets -A -l owner=helm -o yaml`".into(),
    }
}

pub fn the_release(cluster: &Cluster) -> Outcome<&Release> {
    match cluster.selected().as_slice() {
        [only] => Ok(only),
        [first, rest @ ..]
            if rest
                .iter()
                .any(|other| other.storage.format != first.storage.format && other.namespace == first.namespace) =>
        {
            Err(Failure::Usage(format!(
                "{first} has both Helm 2 and Helm 3 records; choose with --storage helm2 or --storage helm3"
            )))
        }
        several => Err(Failure::Usage(format!(
            "that name is in several places ({}); choose with -n NAMESPACE, or write NAMESPACE/NAME",
            listing(several)
        ))),
    }
}

/// The given revision, or else the newest that Helm can see.
pub fn the_revision(release: &Release, number: Option<u32>) -> Outcome<&Revision> {
    let found = number.filter(|number| *number > 0).map_or(release.last(), |number| release.revision(number));
    found.ok_or_else(|| match release.revisions.as_slice() {
        [] => lacks(release, "any revision"),
        all => Failure::Usage(format!(
            "{release} has no such readable revision; it has {}",
            listing(all.iter().rev().map(|revision| revision.number))
        )),
    })
}

pub fn lacks(release: &Release, what: &str) -> Failure {
    let [owner, name, ..] = release.storage.format.labels();
    let selector = quote(&format!("{owner}={},{name}={}", release.storage.format.owner(), release.name));
    let request = format!(
        "kubectl -n {} get {} -l {selector} -o yaml",
        quote(&release.storage.namespace),
        release.storage.driver().kind().plural()
    );
    Failure::Usage(format!("the dump has no readable copy of {what} of {release}; ask for `{request}`"))
}
