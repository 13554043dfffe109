use super::{Case, Check, Finding, Rule, Severity};
use crate::kube::convert::as_stored;
use crate::mask::{is_sensitive, unsalted};
use crate::release::Document;
use crate::value::Value;
use crate::value::encoding::from_base64;
use crate::value::prose::{called, listing, prose};
use crate::value::yaml::chunks;

pub const ENTRY: Rule = Rule {
    id: "secret-regenerated",
    fires_when: "The newest upgrade changed a Secret although no value changed.",
    explanation: "A chart that draws a password with randAlphaNum draws another on every upgrade. The database keeps \
        the first, so pods fail to log in once they restart, which may be weeks later. A regenerated \
        certificate or a newly salted hash is usually harmless, and is only information.",
    what_to_do: "Put the value that the application really has into the release's values, or use an existing Secret. \
        It is in the manifest of the earliest revision that the application started with.",
    errors: &["PASSWORDS ERROR"],
    caused_by: &[],
    remedies: &[],
    check: Check::Release(check),
};

fn check(case: &Case) -> Vec<Finding> {
    let Some((previous, last)) =
        case.newest_upgrade().filter(|(previous, last)| previous.values_digest == last.values_digest)
    else {
        return Vec::new();
    };
    let Ok(manifest) = case.view.manifest(last) else { return Vec::new() };
    if !manifest.documents.iter().any(|document| document.id.kind.is("Secret")) {
        return Vec::new();
    }
    let Ok(Some(earlier)) = case.view.manifest_text_replaced(previous, last) else {
        return Vec::new();
    };
    let secrets_only: Vec<_> =
        chunks(&earlier).map(|(_, _, chunk)| chunk).filter(|chunk| chunk.contains("Secret")).collect();
    let earlier = case.view.parse_manifest(secrets_only.join("\n---\n"), crate::release::Masks::AreText);
    let finding = |document: &Document| {
        let data = |document: &Document| as_stored(&document.id.kind, &document.body, "v1")?.remove("data");
        let (before, after) = (data(earlier.get(&document.id)?)?, data(document)?);
        // A new chart may well change a configuration file, but has no reason to change a credential.
        let is_suspect = |key: &str| previous.chart == last.chart || is_sensitive(key);
        let changed = before.entries().filter(|(key, old)| {
            after.get(key).is_some_and(|new| new != *old && !new.is_masked() && !old.is_masked()) && is_suspect(key)
        });
        let keys: Vec<_> = changed.map(|(key, _)| key).collect();
        let is_certificate = |key: &&str| [".crt", ".key", ".pem"].iter().any(|ending| key.ends_with(ending));
        let is_salted = |key: &&str| differ_only_in_salt(&before[key], &after[key]);
        let severity = if keys.iter().all(|key| is_certificate(key) || is_salted(key)) {
            Severity::Info
        } else {
            Severity::Warning
        };
        let finding = Finding::new(severity, prose!("Revision {} changed {} in {}, although no value changed", last.number, listing(keys.iter().map(called)), document.id))
            .about(&document.id)
            .since(last.updated)
            .detail("The chart probably draws it at random. Whatever kept the old one, such as a database, will refuse pods that restart with the new one.")
            .cite(previous.place.clone(), prose!("revision {} has the earlier value", previous.number))
            .cite(last.place.clone(), prose!("revision {} has another", last.number))
            .advise(ENTRY.what_to_do)
            .do_not("Do not upgrade again first: pruning could remove the only record of the original value.");
        (!keys.is_empty()).then_some(finding)
    };
    manifest.documents.iter().filter(|document| document.id.kind.is("Secret")).filter_map(finding).collect()
}

fn differ_only_in_salt(before: &Value, after: &Value) -> bool {
    let rest = |encoded: &Value| Some(unsalted(&String::from_utf8_lossy(&from_base64(encoded.str())?)));
    rest(before).is_some_and(|earlier| Some(earlier) == rest(after))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::support::scene::Scene;

    fn scene() -> Scene {
        changed("first", "second")
    }

    #[test]
    fn a_new_salt_is_no_new_password() {
        let hash = |salt: &str| format!("'admin:$2a$10${}'", salt.repeat(53));
        assert_eq!(changed(&hash("a"), &hash("b")).the_finding(&ENTRY).severity, Severity::Info);
    }

    fn changed(from: &str, to: &str) -> Scene {
        let secret = |password: &str| {
            format!(
                "{{apiVersion: v1, kind: Secret, metadata: {{name: login}}, stringData: {{password: {password}, user: app}}}}"
            )
        };
        Scene::default().revision("superseded", &secret(from)).revision("deployed", &secret(to))
    }

    #[test]
    fn the_key_is_named_but_not_its_value() {
        assert_eq!(
            scene().the_finding(&ENTRY).summary,
            "Revision 2 changed password in Secret/login, although no value changed"
        );
    }

    #[test]
    fn a_password_that_stayed_is_no_finding() {
        changed("first", "first").assert_silent(&ENTRY);
    }

    #[test]
    fn a_password_changed_through_the_values_was_meant() {
        scene().payload("config", "{password: second}").assert_silent(&ENTRY);
    }
}
