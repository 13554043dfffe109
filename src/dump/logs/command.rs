//! A `helm` or `kubectl` command, as a terminal or a pipeline shows it.

#[derive(Clone, Debug, Default)]
pub struct Command {
    pub is_helm: bool,
    /// The verb and its arguments.
    pub words: Vec<String>,
    /// Their names alone: a value may be a secret.
    pub flags: Vec<String>,
    pub namespace: Option<String>,
    pub container: Option<String>,
    /// As it was written, for learning the secrets in it.
    pub text: String,
}

/// Flags that stand alone. Any other is taken to have a value, so that no value passes for a release's name.
const SWITCHES: &[&str] = &[
    "-i",
    "-A",
    "-p",
    "-g",
    "-w",
    "--install",
    "--wait",
    "--wait-for-jobs",
    "--atomic",
    "--debug",
    "--force",
    "--devel",
    "--create-namespace",
    "--cleanup-on-fail",
    "--reuse-values",
    "--reset-values",
    "--reset-then-reuse-values",
    "--dry-run",
    "--dependency-update",
    "--no-hooks",
    "--skip-crds",
    "--take-ownership",
    "--rollback-on-failure",
    "--force-conflicts",
    "--force-replace",
    "--server-side",
    "--keep-history",
    "--generate-name",
    "--replace",
    "--verify",
    "--plain-http",
    "--insecure-skip-tls-verify",
    "--disable-openapi-validation",
    "--render-subchart-notes",
    "--hide-notes",
    "--tls",
    "--all-namespaces",
    "--previous",
    "--timestamps",
    "--follow",
    "--all-containers",
    "--show-labels",
    "--short",
];

impl Command {
    /// The first command in a line, whatever stands before it.
    pub fn in_prompt(line: &str) -> Option<Self> {
        let mut tokens = line.split_whitespace();
        let program = |token: &str| {
            let name = token.rsplit(['/', '\\', ']', '$', '#', '>', '%']).next()?.trim_end_matches(".exe");
            match name {
                "helm" | "helm2" | "helm3" | "helm4" | "helm_v3" => Some(true),
                "kubectl" | "oc" | "k" => Some(false),
                _ => None,
            }
        };
        let mut command = Self { is_helm: tokens.find_map(program)?, text: line.into(), ..Self::default() };
        let mut tokens = tokens.take_while(|token| !matches!(*token, "|" | "||" | "&&" | ";" | ">" | "2>&1" | "#"));
        while let Some(token) = tokens.next() {
            if !token.starts_with('-') {
                command.words.extend((token != "\\").then(|| unquoted(token).to_string()));
                continue;
            }
            let (flag, value) = match token.split_once('=') {
                Some((flag, value)) => (flag, Some(value)),
                None if SWITCHES.contains(&token) || (token == "-f" && !command.is_helm) => (token, None),
                None if token.len() > 2 && !token.starts_with("--") => {
                    token.split_at_checked(2).map_or((token, None), |(flag, value)| (flag, Some(value)))
                }
                None => (token, tokens.next()),
            };
            // A quoted value goes on to its closing quote.
            if let Some(quote) =
                ['"', '\''].into_iter().find(|quote| value.is_some_and(|value| value.matches(*quote).count() % 2 == 1))
            {
                tokens.find(|token| token.contains(quote));
            }
            let name = value.map(unquoted).filter(|value| is_a_name(value)).map(String::from);
            match flag {
                "-n" | "--namespace" => command.namespace = name,
                "-c" | "--container" => command.container = name,
                _ => command.flags.push(flag.into()),
            }
        }
        Some(command)
    }

    pub fn verb(&self) -> &str {
        self.words.first().map_or("", String::as_str)
    }

    /// None where it acts on no release, or a variable stands for the name. Helm 2's `install` takes only a chart.
    pub fn release(&self) -> Option<&str> {
        let is_named = match self.verb() {
            "install" => self.words.len() > 2,
            verb => matches!(verb, "upgrade" | "rollback" | "uninstall" | "delete"),
        };
        self.words.get(1).map(String::as_str).filter(|name| is_named && is_a_name(name))
    }
}

fn unquoted(token: &str) -> &str {
    token.trim_matches(['"', '\''])
}

fn is_a_name(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphanumeric())
        && text.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-' | b'.'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_release_is_found_among_flags_and_never_in_a_value() {
        let read =
            |line| Command::in_prompt(line).map(|command| (command.release().map(String::from), command.namespace));
        let shop = Some((Some("shop".into()), Some("store".into())));
        assert_eq!(read("+ /usr/bin/helm -n store upgrade --set 'note=a b' --install shop ./chart"), shop);
        assert_eq!(read("ops@jump:~$ helm install --new-flag word shop repo/shop --namespace=store"), shop);
        assert_eq!(read("helm upgrade $NAME ./chart -n $SPACE"), Some((None, None)));
    }
}
