//! Telling a command, a release and a dump apart among the words of a command line, with a hint where they are mixed up.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::error::{ContextKind, ContextValue, ErrorKind};
use clap::{CommandFactory, Parser, ValueEnum};

use super::input::Shared;
use super::{Cli, Failure, Outcome, get};
use crate::query;
use crate::query::terms::quote;

/// One release of a dump.
#[derive(clap::Args)]
#[command(allow_missing_positional = true)]
pub struct OneRelease {
    /// The release's name, or NAMESPACE/NAME; not needed if the dump has only one
    #[arg(value_name = "RELEASE")]
    first: Option<PathBuf>,
    /// Files, folders or archives, or - for standard input
    #[arg(value_name = "DUMP", required = true)]
    rest: Vec<PathBuf>,
}

impl OneRelease {
    pub fn open(&self, shared: &Shared) -> Outcome<query::OneRelease> {
        let (name, paths) = self.name_and_paths()?;
        Ok(shared.request(&paths).one_release(name.as_deref())?)
    }

    pub fn name_and_paths(&self) -> Outcome<(Option<String>, Vec<PathBuf>)> {
        let mut words: Vec<_> = self.first.iter().chain(&self.rest).cloned().collect();
        match (words.iter().position(|word| is_stray_name(word)), words.as_slice()) {
            (Some(0), [name]) => {
                let name = name.display();
                return Err(Failure::Usage(format!(
                    "{name} is no file or folder. If it is a release, write the dump after it"
                )));
            }
            (Some(at @ 1..), [first, ..]) if is_there(first) => {
                words[..=at].rotate_right(1);
                let right: Vec<_> = words.iter().map(|word| quote(&word.to_string_lossy())).collect();
                return Err(Failure::Usage(format!("the release comes before the dump; write `{}`", right.join(" "))));
            }
            _ => {}
        }
        // A chart's folder often has the name of its release, so being there is not enough.
        let is_dump =
            |word: &Path| is_there(word) && (!could_be_a_name(word) || (word.is_file() && word.extension().is_some()));
        if words.len() < 2 || is_dump(&words[0]) {
            return Ok((None, words));
        }
        Ok((Some(words.remove(0).to_string_lossy().into()), words))
    }
}

fn is_there(word: &Path) -> bool {
    word == Path::new("-") || word.exists()
}

fn could_be_a_name(word: &Path) -> bool {
    let is_name = |part: &str| {
        part.starts_with(|c: char| c.is_ascii_alphanumeric())
            && part.chars().all(|c| c.is_ascii_alphanumeric() || "-.".contains(c))
    };
    word.to_str().is_some_and(|word| word.splitn(2, '/').all(is_name))
}

/// A word that is no file, and does not look like a misspelt one.
fn is_stray_name(word: &Path) -> bool {
    let is_in_a_folder = word.parent().is_some_and(Path::is_dir);
    !is_there(word) && could_be_a_name(word) && word.extension().is_none() && !is_in_a_folder
}

/// A dump of a command that takes no release's name.
pub fn dump(word: PathBuf) -> Result<PathBuf, String> {
    let text = word.to_string_lossy();
    match (is_stray_name(&word), Cli::command().find_subcommand(&*text)) {
        (false, _) => Ok(word),
        (true, Some(_)) => Err(format!("the command comes first; write `helm-forensics {text} ...`")),
        (true, None) => Err(format!("there is no such file or folder. If it is a release, write `--release {text}`")),
    }
}

/// The command line of this process. A dump without a command means `analyze`.
pub(super) fn parse() -> Cli {
    let mut words: Vec<OsString> = std::env::args_os().collect();
    let mut error = match Cli::try_parse_from(&words) {
        Ok(cli) => return cli,
        Err(error) => error,
    };
    if is_dump_alone(&error, &words) {
        words.insert(1, "analyze".into());
        return Cli::parse_from(words);
    }
    if let Some(tip) = right_order(&error, &words) {
        error.insert(ContextKind::Suggested, ContextValue::StyledStrs(vec![tip.into()]));
    }
    error.exit()
}

fn is_command(word: &str) -> bool {
    word == "help" || Cli::command().find_subcommand(word).is_some()
}

fn is_dump_alone(error: &clap::Error, words: &[OsString]) -> bool {
    let arguments = || words.iter().skip(1);
    match (error.kind(), error.get(ContextKind::InvalidSubcommand)) {
        (ErrorKind::InvalidSubcommand, Some(ContextValue::String(word))) => {
            is_there(Path::new(word)) || word.contains(['.', '/'])
        }
        // A flag of `analyze` came first.
        (ErrorKind::UnknownArgument, _) => {
            !arguments().filter_map(|word| word.to_str()).any(is_command)
                && arguments().any(|word| is_there(Path::new(word)))
        }
        _ => false,
    }
}

/// A tip, if the word that clap missed comes later.
fn right_order(error: &clap::Error, words: &[OsString]) -> Option<String> {
    let mut arguments = words.iter().skip(1).filter_map(|word| word.to_str());
    if error.kind() == ErrorKind::InvalidSubcommand {
        let command = arguments.find(|word| is_command(word))?;
        return Some(format!("the command comes first; write `helm-forensics {command} ...`"));
    }
    if error.get(ContextKind::InvalidArg)?.to_string() != "<PART>" {
        return None;
    }
    let part = arguments.find(|word| get::Part::from_str(word, false).is_ok())?;
    Some(format!("what to get comes first; write `get {part} RELEASE DUMP`"))
}
