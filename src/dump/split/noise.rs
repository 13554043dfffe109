//! Lines that share a file with objects: prompts, warnings, logs, tables and Helm's text output.

use std::sync::LazyLock;

use regex::RegexSet;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Noise {
    LogStart,
    HelmText,
    HelmTable,
    Table,
    Refusal,
    Warning,
    EmptyAnswer,
    /// The first line of `kubectl describe`.
    Description,
    Prompt,
}

/// The first that matches decides.
const PATTERNS: [(Noise, &str); 9] = [
    (Noise::EmptyAnswer, r"^No resources found"),
    (Noise::Description, r"^Name: {2,}[!-~]+$"),
    (Noise::LogStart, r"^==== START logs"),
    (Noise::HelmText, r"^(# Source: |NAME: |REVISION: |(USER-SUPPLIED|COMPUTED) VALUES:)"),
    (Noise::HelmTable, r"^(REVISION[ \t]+UPDATED|NAME[ \t]+(NAMESPACE[ \t]+)?REVISION[ \t]+UPDATED)"),
    (Noise::Table, r"^(NAMESPACE[ \t]+)?(NAME|LAST SEEN)[ \t]{2,}[A-Z]"),
    (Noise::Refusal, r"^(Error from server|error: |Error: )"),
    (Noise::Warning, r"^(Warning: |WARNING: |[IWEF][0-9]{4} [0-9]|```)"),
    (
        Noise::Prompt,
        r"^(\([!-~]+\) )?(([!-~]*@[!-~]*( [!-~]+){0,2} ?[$#%]|[!-~]*sh-[0-9.]+[$#]|➜ +[!-~]+( git:[!-~]+)?( ✗)?|PS [ -~]*>|[A-Z]:\\[ -~]*>|[$>%+]|❯) ?)(kubectl|helm[0-9]?|oc|k) ",
    ),
];

static SET: LazyLock<RegexSet> =
    LazyLock::new(|| RegexSet::new(PATTERNS.map(|(_, pattern)| pattern)).unwrap_or_default());

pub fn classify(line: &str, indent: usize) -> Option<Noise> {
    // An object's own keys are by far the commonest lines here.
    let is_key = ["apiVersion:", "kind:", "metadata:", "items:", "spec:", "data:", "status:", "type:", "- "];
    if indent > 0 || line.is_empty() || is_key.iter().any(|key| line.starts_with(key)) {
        return None;
    }
    SET.matches(line).iter().next().map(|at| PATTERNS[at].0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn prompts_of_common_shells_are_told_from_data() {
        for prompt in [
            "$ helm history shop",
            "➜  ~ kubectl get all",
            "(base) ops@jump:~$ kubectl get all",
            "bash-5.1$ helm list",
            "ops@jump:~$ kubectl get",
            "[ops@jump ~]$ helm list",
            r"PS C:\dump> kubectl get",
        ] {
            assert_eq!(classify(prompt, 0), Some(Noise::Prompt), "{prompt}");
        }
        assert_eq!(classify("command: $ kubectl get", 0), None);
    }
}
