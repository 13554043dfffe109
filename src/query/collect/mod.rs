//! The read-only script that a customer runs to make a complete dump.

use std::str::FromStr;

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum Shell {
    #[value(name = "sh")]
    Posix,
    #[value(name = "powershell", alias = "pwsh")]
    PowerShell,
}

/// A valid namespace name, which therefore needs no quoting in any shell.
#[derive(Clone, Debug)]
pub struct Namespace(String);

impl FromStr for Namespace {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        let is_label = (1..=63).contains(&name.len())
            && name.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'))
            && name.trim_matches('-') == name;
        is_label
            .then(|| Self(name.into()))
            .ok_or("a namespace is up to 63 lower-case letters, digits and inner hyphens")
    }
}

/// Resources that repeat others, or that are measurements and no state.
const SKIPPED: &str = r"^(componentstatuses|events\.events\.k8s\.io|.*\.metrics\.k8s\.io)$";
/// Objects that drive a release, often from another namespace.
const DRIVERS: &str = r"\.(helm|kustomize)\.toolkit\.fluxcd\.io$|\.helm\.cattle\.io$|^applications\.argoproj\.io$|^helmbundles\.|^bundledeployments\.|\.helm\.m\.crossplane\.io$";

/// A Go template that prints the namespace, pod, name and restarts of each container that is not ready. Its only
/// string is in backticks, since Windows PowerShell loses double quotes on the way to a program.
const FAILING: &str = "{{range $pod := .items}}{{if ne (print .status.phase) `Succeeded`}}\
    {{range .status.initContainerStatuses}}{{if not .ready}}{{println $pod.metadata.namespace $pod.metadata.name .name .restartCount}}{{end}}{{end}}\
    {{range .status.containerStatuses}}{{if not .ready}}{{println $pod.metadata.namespace $pod.metadata.name .name .restartCount}}{{end}}{{end}}\
    {{end}}{{end}}";

/// With no namespace, the script reads the whole cluster. With `logs`, it adds the end of each failing container's log.
pub fn script(shell: Shell, namespaces: &[Namespace], logs: bool) -> String {
    let template = match shell {
        Shell::Posix => include_str!("collect.sh"),
        Shell::PowerShell => include_str!("collect.ps1"),
    };
    let names: Vec<_> = namespaces.iter().map(|namespace| namespace.0.as_str()).collect();
    let scope = if names.is_empty() { "*".into() } else { names.join(" ") };
    // A checkout on Windows may have changed the template's line ends.
    template
        .replace('\r', "")
        .replace("@NAMESPACES@", &scope)
        .replace("@SKIPPED@", SKIPPED)
        .replace("@DRIVERS@", DRIVERS)
        .replace("@FAILING@", if logs { FAILING } else { "" })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_valid_name_can_reach_a_script() {
        assert!("team-1".parse::<Namespace>().is_ok());
        for name in ["", "a b", "a'b", "$x", "-A", "*", "Store"] {
            assert!(name.parse::<Namespace>().is_err(), "{name}");
        }
    }

    #[test]
    fn both_scripts_only_read() {
        for shell in [Shell::Posix, Shell::PowerShell] {
            let script = script(shell, &["store".parse().unwrap()], true);
            assert!(script.contains("'store'") && !script.contains("@SKIPPED@") && !script.contains("@DRIVERS@"));
            let code = script.lines().filter(|line| !line.trim_start().starts_with('#'));
            let calls: Vec<_> = code.flat_map(|line| line.split("kube ").skip(1)).collect();
            assert!(calls.len() > 4);
            for call in calls {
                assert!(
                    ["get ", "logs ", "api-resources ", "version ", "= "].iter().any(|verb| call.starts_with(verb)),
                    "{call}"
                );
            }
        }
    }
}
