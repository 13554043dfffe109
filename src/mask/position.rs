//! Secrets by where they stand in a tree.

use crate::value::Value;

/// What kind of tree is walked.
#[derive(Clone, Copy, PartialEq)]
pub enum Root {
    Object,
    /// Chart values, in which all that lies under a sensitive key is sensitive.
    Values,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Position {
    Ordinary,
    /// A kind, name or namespace, which is never masked.
    Identity,
    /// Under a key that suggests a credential.
    Sensitive,
    /// In a Secret. `sensitive` tells a password from, say, a host name.
    SecretData {
        encoded: bool,
        sensitive: bool,
    },
}

const CREDENTIAL_WORDS: &[&str] = &[
    "password",
    "passwd",
    "passphrase",
    "secret",
    "token",
    "credential",
    "apikey",
    "accesskey",
    "privatekey",
    "encryptionkey",
    "signingkey",
    "masterkey",
    "licensekey",
    "sshkey",
    "accountkey",
    "adminkey",
    "appkey",
    "authkey",
    "clientkey",
    "tlskey",
    "sharedkey",
    "connectionstring",
    "authorization",
    "dockerconfigjson",
    "webhookurl",
    "erlangcookie",
];
const CREDENTIAL_LAST_WORDS: &[&str] = &["pass", "pwd", "pw", "dsn", "salt", "creds", "auth", "pat"];

/// A key that ends in one of these describes a credential, or says where it is kept.
const DESCRIPTIVE_LAST_WORDS: &[&str] = &[
    "name",
    "names",
    "namespace",
    "ref",
    "refs",
    "path",
    "file",
    "dir",
    "enabled",
    "create",
    "type",
    "kind",
    "policy",
    "mode",
    "ttl",
    "seconds",
    "length",
    "endpoint",
    "class",
    "provider",
    "format",
    "user",
    "username",
    "host",
    "port",
    "annotations",
    "labels",
    "repository",
    "tag",
    "image",
    "version",
    "expiration",
    "timeout",
    "interval",
];
/// `passwordKey` names a key within a Secret, where `secretKey` may well be a credential.
const DESCRIPTIVE_ENDINGS: &[&str] =
    &["pullsecrets", "pullsecret", "passwordkey", "tokenkey", "userkey", "usernamekey", "secretkeys"];
const IDENTITY_KEYS: &[&str] =
    &["apiVersion", "kind", "name", "namespace", "uid", "resourceVersion", "manager", "operation"];

/// The last word of `clientSecretRef`, `DB_PASS` or `tls.key`, in lower case.
fn last_word(key: &str) -> String {
    let tail = key.rsplit(|c: char| !c.is_alphanumeric()).next().unwrap_or_default();
    let hump = tail.char_indices().rev().find(|(at, c)| c.is_uppercase() && tail[..*at].ends_with(char::is_lowercase));
    tail[hump.map_or(0, |(at, _)| at)..].to_lowercase()
}

fn is_descriptive(key: &str) -> bool {
    let lower = key.to_lowercase();
    DESCRIPTIVE_LAST_WORDS.contains(&&*last_word(key))
        || lower.starts_with("existing")
        || DESCRIPTIVE_ENDINGS.iter().any(|ending| lower.ends_with(ending))
}

pub fn is_sensitive(key: &str) -> bool {
    let joined: String = key.chars().filter(char::is_ascii_alphanumeric).map(|c| c.to_ascii_lowercase()).collect();
    let suggests = CREDENTIAL_WORDS.iter().any(|word| joined.contains(word))
        || CREDENTIAL_LAST_WORDS.iter().any(|word| joined.ends_with(word) && last_word(key) == *word);
    suggests && !is_descriptive(key)
}

/// Calls `visit` on every string, and on numbers that stand where a credential would.
pub fn walk(value: &mut Value, root: Root, visit: &mut dyn FnMut(&mut Value, Position)) {
    descend(value, "", Position::Ordinary, root, visit);
}

fn descend(value: &mut Value, key: &str, position: Position, root: Root, visit: &mut dyn FnMut(&mut Value, Position)) {
    match value {
        // A collector may have masked only part of a text.
        Value::Str(_) | Value::Masked(_) => visit(value, position),
        Value::Int(_) | Value::Float(_) if matches!(position, Position::Sensitive | Position::SecretData { .. }) => {
            visit(value, position)
        }
        Value::List(items) => {
            let mut follows_flag = false;
            for item in items {
                let is_flag = item.str().starts_with('-');
                let position = if follows_flag && !is_flag { Position::Sensitive } else { position };
                follows_flag = is_flag && !item.str().contains('=') && is_sensitive(item.str());
                descend(item, key, position, root, visit);
            }
        }
        Value::Map(_) => {
            let is_secret = value["kind"].str() == "Secret";
            let names_credential = value.get("value").is_some() && is_sensitive(value["name"].str());
            // `auth` holds user names and switches as often as passwords.
            let inherits = root == Root::Values && position == Position::Sensitive && last_word(key) != "auth";
            for (name, child) in value.children_mut() {
                let name = name.unwrap_or_default();
                if is_secret && matches!(name, "data" | "stringData") {
                    for (entry, data) in child.children_mut() {
                        let position = Position::SecretData {
                            encoded: name == "data",
                            sensitive: entry.is_some_and(is_sensitive),
                        };
                        descend(data, "", position, root, visit);
                    }
                    continue;
                }
                let is_credential = || {
                    (name == "value" && names_credential)
                        || (name == "key" && is_sensitive(&format!("{key}Key")) && !is_descriptive(key))
                        || (inherits && !is_descriptive(name))
                        || is_sensitive(name)
                };
                let inner = match name {
                    "fieldsV1" => continue,
                    _ if matches!(position, Position::SecretData { .. }) => position,
                    _ if root == Root::Object && IDENTITY_KEYS.contains(&name) => Position::Identity,
                    _ if is_credential() => Position::Sensitive,
                    _ => Position::Ordinary,
                };
                descend(child, name, inner, root, visit);
            }
        }
        _ => {}
    }
}
