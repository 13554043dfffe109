//! What a pipeline's log or a terminal shows of Helm: its version, and its last error with the command that met it.

use std::sync::LazyLock;

use regex::Regex;

use super::Command;
use crate::kube::Version;
use crate::value::time::{self, Timestamp};

#[derive(Default)]
pub struct Run {
    pub version: Option<Version>,
    /// None once the same release has been deployed further on.
    pub failure: Option<Failure>,
    command: Option<Command>,
    /// The lines that the error or the command may still take up.
    goes_on: Option<(Part, usize)>,
    /// An error that counts only if its box turns out to name a Helm resource.
    boxed: Option<Failure>,
}

#[derive(Clone, Debug)]
pub struct Failure {
    pub line: usize,
    pub text: String,
    pub time: Option<Timestamp>,
    pub command: Option<Command>,
}

#[derive(Clone, Copy)]
enum Part {
    Command,
    Error,
    Box,
}

const MOST_LINES: usize = 30;

/// Commands whose failure stops a deployment. That of `list` or `status` says nothing of a release.
const DEPLOYING: &[&str] =
    &["install", "upgrade", "rollback", "uninstall", "delete", "template", "pull", "dependency", "dep"];
const HELMS_OWN: &[&str] =
    &["UPGRADE FAILED", "INSTALLATION FAILED", "ROLLBACK FAILED", "uninstallation completed with"];

/// What a runner puts before each line: a job and step, a time, and its own markers.
static PREFIX: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let time = r"\[?(?<time>[0-9]{4}-[0-9]{2}-[0-9]{2}[T ][0-9:.,]+(?:Z|[+-][0-9:]{4,5})?|[0-9]{2}:[0-9]{2}:[0-9]{2})\]?(?: |$)";
    Regex::new(&format!(
        r"^(?:[^\t]+\t[^\t]+\t)?(?:{time})?(?:[0-9]{{2}}[OE][ +])?(?:##\[(?:error|warning)\]|::error::|> )?"
    ))
    .ok()
});

static VERSION: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new(r#"(?:version\.BuildInfo\{Version:"v(?<a>[34]\.[0-9.]+)[^"]*", GitCommit|Client: &version\.Version\{SemVer:"v(?<b>2\.[0-9.]+)|^v(?<c>[34]\.[0-9]+\.[0-9]+)\+g[0-9a-f]{7}$)"#).ok()
});

impl Run {
    pub fn is_empty(&self) -> bool {
        self.version.is_none() && self.failure.is_none()
    }

    pub(super) fn is_in_mid_sentence(&self) -> bool {
        self.goes_on.is_some()
    }

    pub(super) fn see(&mut self, number: usize, line: &str) {
        let prefix = PREFIX.as_ref().and_then(|prefix| prefix.captures(line));
        let text = &line[prefix.as_ref().and_then(|prefix| prefix.get(0)).map_or(0, |all| all.end())..];
        if let Some((part, left)) = self.goes_on.take()
            && self.continues(part, left, text)
        {
            return;
        }
        if let Some(found) = VERSION.as_ref().and_then(|version| version.captures(text)) {
            self.version = found.iter().skip(1).flatten().next().and_then(|number| number.as_str().parse().ok());
        }
        let failure = |text: &str| Failure {
            line: number,
            text: text.into(),
            time: prefix.as_ref().and_then(|prefix| time::parse(prefix.name("time")?.as_str())),
            command: self.command.clone(),
        };
        let bare = text.trim_start();
        if let Some(error) = bare.strip_prefix("│ ").filter(|rest| rest.starts_with("Error: ")) {
            self.boxed = Some(Failure { command: None, ..failure(error) });
            self.goes_on = Some((Part::Box, MOST_LINES));
        } else if bare.starts_with("Error: ") && text.len() - bare.len() <= 2 {
            // Helmfile indents Helm's output by two. Further in, it is the text of some object.
            self.error(failure(bare));
        } else if bare.ends_with("Happy Helming!") || bare == "STATUS: deployed" {
            self.succeed();
        } else if let Some(command) = Command::in_prompt(text).filter(|_| is_run(bare)) {
            self.goes_on = text.ends_with('\\').then_some((Part::Command, MOST_LINES));
            self.command = Some(command);
        }
    }

    fn is_deploying(&self) -> bool {
        self.command.as_ref().is_some_and(|command| command.is_helm && DEPLOYING.contains(&command.verb()))
    }

    fn error(&mut self, mut failure: Failure) {
        if !self.is_deploying() {
            if !HELMS_OWN.iter().any(|words| failure.text.contains(words)) {
                return;
            }
            failure.command = None;
        }
        // Runners end a failed step with an error of their own.
        let is_the_runners =
            ["exit code", "exit status", "exited with"].iter().any(|words| failure.text.contains(words));
        if is_the_runners && !HELMS_OWN.iter().any(|words| failure.text.contains(words)) {
            return;
        }
        (self.failure, self.command) = (Some(failure), None);
        self.goes_on = Some((Part::Error, MOST_LINES));
    }

    fn succeed(&mut self) {
        if !self.is_deploying() && self.command.is_some() {
            return;
        }
        let release =
            |command: &Option<Command>| command.as_ref().and_then(|command| command.release().map(String::from));
        let deployed = release(&self.command.take());
        self.failure.take_if(|failure| release(&failure.command) == deployed);
    }

    /// Whether the line belongs to what came before it.
    fn continues(&mut self, part: Part, left: usize, text: &str) -> bool {
        let mut goes_on = left > 0;
        match (part, &mut self.failure, &mut self.boxed) {
            (Part::Command, ..) => {
                self.command = self
                    .command
                    .take()
                    .and_then(|start| Command::in_prompt(&format!("{} {text}", start.text.trim_end_matches('\\'))));
                goes_on &= text.ends_with('\\');
            }
            // Go lists several errors as indented or dashed lines, and Helm names each chart above its schema's.
            (Part::Error, Some(failure), _) => {
                let is_announced = failure.text.ends_with([':', ',']) && !text.trim().is_empty();
                if !is_announced && !text.starts_with(['\t', ' ', '-', '*']) {
                    return false;
                }
                failure.text += &format!("\n{text}");
            }
            (Part::Box, _, Some(boxed)) => {
                let Some(inner) = text.trim_start().strip_prefix('│').map(str::trim) else { return false };
                if inner.starts_with("with ") && inner.contains("helm_release.") {
                    self.failure = Some(boxed.clone());
                } else if !inner.starts_with("on ")
                    && inner.split_once(':').is_none_or(|(number, _)| number.parse::<u32>().is_err())
                {
                    // Newer providers put the reason below the resource's name and source line.
                    boxed.text += &format!("\n{inner}");
                    if let Some(failure) = self.failure.as_mut().filter(|failure| failure.line == boxed.line) {
                        failure.text.clone_from(&boxed.text);
                    }
                }
            }
            _ => return false,
        }
        self.goes_on = goes_on.then(|| (part, left - 1));
        true
    }
}

/// Whether a line runs the command in it, rather than speaking of it.
fn is_run(line: &str) -> bool {
    let starts = ["helm", "kubectl ", "$ ", "+ ", "++ ", "##[group]Run ", "Run ", "[command]", "/", "exec: "];
    starts.iter().any(|start| line.starts_with(start)) || crate::dump::split::is_command_or_helm_output(line)
}

#[cfg(test)]
mod tests {
    use crate::dump::logs::run_in;

    #[test]
    fn the_error_comes_with_its_command_and_helms_version() {
        let run = run_in(
            "[2026-01-02T03:04:05Z] v3.16.2+g1234abc\n[2026-01-02T03:04:05Z] + helm upgrade shop ./chart \\\n  -n store\n\
             [2026-01-02T03:04:06Z] Error: 2 errors occurred:\n\t* first\n\t* second\nError: Process completed with exit code 1.\n",
        );
        let failure = run.failure.unwrap();
        assert_eq!((failure.line, &*failure.text), (4, "Error: 2 errors occurred:\n\t* first\n\t* second"));
        assert_eq!(
            (failure.command.unwrap().namespace.unwrap(), run.version.unwrap().to_string()),
            ("store".into(), "3.16.2".into())
        );
    }

    #[test]
    fn only_a_box_that_names_a_helm_resource_is_helms() {
        let failure = |resource: &str| {
            run_in(&format!("╷\n│ Error: no\n│ luck\n│   with {resource}.shop,\n│   1: resource\n╵\n")).failure
        };
        assert_eq!(failure("helm_release").unwrap().text, "Error: no\nluck");
        assert!(failure("aws_instance").is_none());
    }

    #[test]
    fn another_programs_error_or_one_that_a_retry_overcame_is_none() {
        let failed = "$ helm upgrade shop .\nError: UPGRADE FAILED: no luck\n";
        let then = |name: &str| {
            run_in(&format!("{failed}$ helm upgrade {name} .\nRelease has been upgraded. Happy Helming!\n")).failure
        };
        assert!(then("shop").is_none() && then("blog").is_some());
        assert!(
            run_in("$ helm status shop\nError: release: not found\n$ npm test\nError: 3 tests failed\n")
                .failure
                .is_none()
        );
    }
}
