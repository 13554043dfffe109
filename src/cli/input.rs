//! The flags that commands share, and the request that they make up.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;

use clap::builder::{PathBufValueParser, TypedValueParser};

use super::progress::Terminal;
use super::words;
use crate::query::config::{self, Config};
use crate::query::terms::time::{self, Timestamp};
use crate::query::terms::{Driver, Format, Level, Limits, Origin, Selection, Ticket, TreeLimits, Version, quote};
use crate::query::{Error, Request};

const SELECT: &str = "Select releases";
const TICKET: &str = "What the dump lacks";
const LIMITS: &str = "Limits";

#[derive(clap::Args)]
pub struct Shared {
    /// Show secret values
    #[arg(long, global = true, display_order = 90)]
    show_secrets: bool,
    /// Show only what is known to be harmless: names, images, numbers, and Helm's own words
    #[arg(long, global = true, display_order = 90, conflicts_with = "show_secrets")]
    strict: bool,
    /// Show everything: routine drift, all evidence, every remedy's commands
    #[arg(short, long, global = true, display_order = 91)]
    pub verbose: bool,
    /// A team's ignores, known issues and further secret keys; repeatable [default: $HELM_FORENSICS_CONFIG]
    #[arg(long = "config", global = true, value_name = "FILE", display_order = 92)]
    config_files: Vec<PathBuf>,
    #[arg(skip)]
    config: Arc<Config>,
    /// Releases whose objects or records are in this namespace. Under `helm forensics`, use --in
    #[arg(short, long, visible_alias = "in", global = true, help_heading = SELECT)]
    pub namespace: Option<String>,
    /// Releases of this name
    #[arg(long, global = true, value_name = "NAME", help_heading = SELECT)]
    release: Option<String>,
    /// Releases stored by Helm 2, or by Helm 3 and 4; or those whose records are Secrets, or ConfigMaps
    #[arg(long, global = true, value_parser = ["helm2", "helm3", "secret", "configmap"], help_heading = SELECT)]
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
    #[arg(value_name = "DUMP", required = true, value_parser = PathBufValueParser::new().try_map(words::dump))]
    pub paths: Vec<PathBuf>,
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
    /// Reads the configuration. The variable may list several files, as PATH lists folders.
    pub fn configured(mut self) -> Result<Self, Error> {
        if self.config_files.is_empty() {
            let listed = std::env::var_os("HELM_FORENSICS_CONFIG").unwrap_or_default();
            self.config_files = std::env::split_paths(&listed).filter(|path| !path.as_os_str().is_empty()).collect();
        }
        self.config = Arc::new(config::load(&self.config_files)?);
        Ok(self)
    }

    pub fn request(&self, paths: &[PathBuf]) -> Request<'static> {
        Request {
            origins: paths.iter().cloned().map(Origin::Path).collect(),
            limits: self.limits(),
            ticket: Ticket {
                helm_version: self.helm_version,
                kube_version: self.kube_version,
                captured_at: self.captured_at,
                error: self.error.clone(),
                masking: match (self.strict, self.show_secrets) {
                    (true, _) => Level::Strict,
                    (_, true) => Level::Reveal,
                    _ => Level::Standard,
                },
            },
            selection: self.selection(),
            config: self.config.clone(),
            observer: &Terminal,
        }
    }

    fn limits(&self) -> Limits {
        Limits {
            tree: TreeLimits { depth: self.max_depth as usize, alias_nodes: self.max_aliases },
            object_bytes: self.max_object_mib.max(1).saturating_mul(1 << 20).min(usize::MAX / 2),
            nesting: self.max_nesting,
            expanded_bytes: self.max_expanded_mib.saturating_mul(1 << 20),
        }
    }

    /// The environment is never consulted: Helm always sets `HELM_NAMESPACE` for a plugin.
    fn selection(&self) -> Selection {
        let (format, driver) = match self.storage.as_deref() {
            Some("helm2") => (Some(Format::Helm2), None),
            Some("helm3") => (Some(Format::Helm3), None),
            Some("secret") => (None, Some(Driver::Secret)),
            Some("configmap") => (None, Some(Driver::ConfigMap)),
            _ => (None, None),
        };
        Selection { namespace: self.namespace.clone(), release: self.release.clone(), format, driver }
    }

    /// The arguments that make another command see the same dump.
    pub fn same_input(&self, paths: &[PathBuf]) -> String {
        let usual = Limits::default();
        let unless_usual = |given: u64, usual: u64| (given != usual).then(|| given.to_string());
        let flags = [
            ("--in", self.namespace.clone()),
            ("--release", self.release.clone()),
            ("--storage", self.storage.clone()),
            ("--helm-version", self.helm_version.map(|version| version.to_string())),
            ("--kube-version", self.kube_version.map(|version| version.to_string())),
            ("--captured-at", self.captured_at.map(|time| time.to_string())),
            ("--max-depth", unless_usual(self.max_depth, usual.tree.depth as u64)),
            ("--max-aliases", unless_usual(self.max_aliases as u64, usual.tree.alias_nodes as u64)),
            ("--max-object-mib", unless_usual(self.max_object_mib as u64, usual.object_bytes as u64 >> 20)),
            ("--max-nesting", unless_usual(self.max_nesting as u64, usual.nesting as u64)),
            ("--max-expanded-mib", unless_usual(self.max_expanded_mib, usual.expanded_bytes >> 20)),
        ];
        let flags = flags.into_iter().filter_map(|(flag, value)| Some(format!("{flag} {}", quote(&value?))));
        // The error itself may hold a secret.
        let error = self.error.as_ref().map(|_| "--error \"the same text\"".to_string());
        paths
            .iter()
            .map(|path| quote(&path.to_string_lossy()))
            .chain(flags)
            .chain(self.config_files.iter().map(|path| format!("--config {}", quote(&path.to_string_lossy()))))
            .chain(error)
            .chain(self.strict.then(|| "--strict".into()))
            .collect::<Vec<_>>()
            .join(" ")
    }
}
