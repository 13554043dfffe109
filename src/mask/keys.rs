//! Which names introduce a credential: keys of a tree, variables, flags and headers alike.

use super::pattern::Pattern;
use super::{configured, harmless};

/// What a name says about its value. The less sure it is, the more values it leaves alone.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Credential {
    /// The configuration names it, so not even a path or a name under it is spared.
    Configured,
    /// `password`, `apiKey`: nothing else is written there.
    Certain,
    /// `jwtSecret`, `adminSecret`: a credential, or the name of the Secret that has it.
    SecretOrItsName,
    /// `OPENAI_KEY`, `clientAuth`, `tokenIssuer`: a credential, or a setting about one.
    Possible,
    /// `existingSecret`, `passwordKey`, a bare `key`: a name, unless it looks like none.
    Unlikely,
}

/// Every credential's name holds one of these, which spares splitting the many names that hold none.
pub static HINT: Pattern = Pattern::new(
    r"(?i-u)pass|pw|secret|token|cred|key|auth|dsn|salt|conn|cookie|psk|pin|pat|pepper|jwt|otp|seed|mnemonic|webhook|bearer|hmac|licen[cs]e|kubeconfig|docker|community|session|identified|sas",
);

/// These count wherever they stand within a word, as in `PGPASSWORD`.
const ROOTS: &[&str] = &["password", "passwd", "passwort", "passphrase", "passcode", "passkey", "credential"];
/// These count at the end of a word, as in `rootpw`.
const ENDINGS: &[&str] = &["pass", "pw", "pwd", "token", "tokens", "creds", "dsn", "psk", "salt", "userpwd"];
const WORDS: &[&str] = &[
    "authorization",
    "bearer",
    "connectionstring",
    "connstr",
    "dockercfg",
    "dockerconfig",
    "dockerconfigjson",
    "hmac",
    "kubeconfig",
    "mnemonic",
    "pat",
    "pepper",
    "pin",
    "pincode",
    "rocommunity",
    "rwcommunity",
    "sessionid",
    "webhookurl",
    "erlangcookie",
    "secretid",
    "accesskeyid",
    "privatekeyid",
];
const POSSIBLE_WORDS: &[&str] =
    &["cookie", "jwt", "otp", "totp", "seed", "license", "licence", "community", "sas", "cred"];
/// They only end like a credential's name.
const LOOKALIKES: &str = "bypass compass surpass overpass trespass multipass proxypass fastcgipass uwsgipass scgipass \
    grpcpass memcachedpass basalt monkey donkey turkey hockey hotkey valkey whiskey passwordless onepassword oldpwd \
    pubkey publickey publickeys hostkey topologykey labelkey sortkey partitionkey cachekey foreignkey selectorkey";

/// Before `key`, these leave no doubt.
const KEY_QUALIFIERS: &str = "api access secret private priv encryption encrypt signing master license licence ssh \
    account admin app application auth client tls ssl shared hmac unseal recovery root session cookie crypto cipher \
    aes rsa gpg pgp jwt fernet deploy service subscription integration webhook gossip security activation";
/// Before `secret`, these make it the name of a Secret.
const SECRET_QUALIFIERS: &str = "tls ssl pull cert certs certificate certificates ca config from env external sealed \
    credentials keystore truststore kubernetes password passwords";
/// A name that starts so asks a question, counts something or points elsewhere.
const DESCRIPTIVE_STARTS: &str = "existing use enable disable create max min num allow automount mount skip has is \
    generate show hide";

/// A name that ends so describes a credential, or says where it is kept.
const DESCRIPTIVE_ENDS: &str = "name names namespace namespaces ref refs reference from path paths file files \
    filename dir directory location url urls uri endpoint address addr server host port enabled enable disabled create \
    required optional type types kind policy mode method methods ttl seconds minutes hours days length size count limit \
    limits requests class provider format alg algorithm encoding user username email annotations labels selector repository \
    registry tag image version expiration expiry lifetime duration timeout interval period age level audience issuer \
    scope scopes prefix suffix field id arn region items description title resources replicas strategy backend stdin \
    config configuration mount mounts volume volumes store template regex pattern command cmd helper process source domain env role roles ip ips cidr pub io com net org";

fn lists(list: &str, word: &str) -> bool {
    list.split_ascii_whitespace().any(|listed| listed == word)
}

/// The words of `clientSecretRef`, `DB_PASS2` or `TLSKey`, in lower case. Digits only divide them.
pub fn words(name: &str) -> Vec<String> {
    let (mut words, bytes) = (Vec::<String>::new(), name.as_bytes());
    for (at, byte) in bytes.iter().enumerate().filter(|(_, byte)| byte.is_ascii_alphabetic()) {
        let previous = at.checked_sub(1).map_or(b' ', |at| bytes[at]);
        let opens_word = previous.is_ascii_lowercase() || bytes.get(at + 1).is_some_and(u8::is_ascii_lowercase);
        let letter = char::from(byte.to_ascii_lowercase());
        match words.last_mut() {
            Some(word) if previous.is_ascii_alphabetic() && !(byte.is_ascii_uppercase() && opens_word) => {
                word.push(letter)
            }
            _ => words.push(letter.into()),
        }
    }
    words
}

/// The domain of a label or an annotation says who reads it, not what it holds.
fn own_words(name: &str) -> Vec<String> {
    words(name.split_once('/').filter(|(domain, _)| domain.contains('.')).map_or(name, |(_, own)| own))
}

pub fn last_word(name: &str) -> String {
    words(name).pop().unwrap_or_default()
}

pub fn is_descriptive(name: &str) -> bool {
    let words = own_words(name);
    words.last().is_some_and(|last| lists(DESCRIPTIVE_ENDS, last))
        || words.first().is_some_and(|first| first == "existing")
}

/// What the last of these words names, given those before it.
fn ending(words: &[String]) -> Option<Credential> {
    let (word, before) = words.split_last()?;
    let previous = before.last().map_or("", String::as_str);
    let pair = format!("{previous}{word}");
    if lists(LOOKALIKES, word) || lists(LOOKALIKES, &pair) {
        return None;
    }
    if let Some(glued) = word.strip_suffix("key").or(word.strip_suffix("keys")) {
        let qualifier = if glued.is_empty() { previous } else { glued };
        // `passwordKey` and `passwordSecretKey` name a key within a Secret.
        let is_entry = |word: &str| matches!(word, "password" | "passwords" | "user" | "username" | "existing");
        let names_entry = before.iter().any(|word| word == "existing")
            || is_entry(qualifier)
            || (qualifier == "secret" && word == "keys")
            || (before.iter().any(|word| word == "secret") && before.iter().any(|word| word.starts_with("password")));
        return Some(match qualifier {
            _ if names_entry || qualifier.is_empty() => Credential::Unlikely,
            _ if qualifier == "pass" || lists(KEY_QUALIFIERS, qualifier) || qualifier.ends_with("api") => {
                Credential::Certain
            }
            _ => Credential::Possible,
        });
    }
    if word.ends_with("secret") || word.ends_with("secrets") {
        let is_name = lists(SECRET_QUALIFIERS, previous) || word.contains("pullsecret") || before == ["private", "key"];
        return Some(if is_name { Credential::Unlikely } else { Credential::SecretOrItsName });
    }
    let triple = || words[words.len().saturating_sub(3)..].concat();
    if ROOTS.iter().any(|root| word.contains(root))
        || ENDINGS.iter().any(|end| word.ends_with(end))
        || WORDS.iter().any(|listed| word == listed || pair == *listed || triple() == *listed)
        || ["secretkey", "accesskey", "apikey"].iter().any(|root| word.contains(root))
    {
        return Some(Credential::Certain);
    }
    let is_auth = word.ends_with("auth") && !word.ends_with("oauth");
    (is_auth || POSSIBLE_WORDS.contains(&word.as_str())).then_some(Credential::Possible)
}

impl Credential {
    /// None for a name that has nothing to do with credentials, or only describes one.
    pub fn named(name: &str) -> Option<Self> {
        if configured::is_key(name) {
            return Some(Self::Configured);
        }
        if name.len() > 200 || !HINT.is_match(name) {
            return None;
        }
        let words = own_words(name);
        let (length, found) = (1..=words.len()).rev().find_map(|length| Some((length, ending(&words[..length])?)))?;
        let found = match &words[length..] {
            [] => found,
            [.., last] if lists(DESCRIPTIVE_ENDS, last) => return None,
            [only] if lists("value data string b base enc encoded hash plain raw json pem content", only) => found,
            _ if matches!(found, Self::Certain | Self::SecretOrItsName) => Self::Possible,
            _ => return None,
        };
        Some(match &words[..] {
            // As often a count.
            [.., last] if last == "tokens" => Self::Possible,
            [first, _, ..] if first == "existing" && found != Self::Certain => Self::Unlikely,
            [first, _, ..] if first != "existing" && lists(DESCRIPTIVE_STARTS, first) && found != Self::Unlikely => {
                Self::Possible
            }
            _ => found,
        })
    }

    pub fn is_certain(self) -> bool {
        matches!(self, Self::Configured | Self::Certain)
    }

    /// Whether a value under such a name is a setting or a reference after all.
    pub fn spares(self, value: &str) -> bool {
        let value = value.trim();
        let points_elsewhere =
            || self != Self::Configured && (harmless::is_reference(value) || harmless::is_file(value));
        if value.is_empty() || harmless::is_switch(value) || points_elsewhere() {
            return true;
        }
        let is_small = |value: &str| value.bytes().filter(u8::is_ascii_digit).count() < 6;
        let is_plain = || {
            (harmless::is_measure(value) && (is_small(value) || !value.bytes().all(|byte| byte.is_ascii_digit())))
                || harmless::is_common_word(value)
                || PLAIN_SETTING.is_match(value)
        };
        match self {
            Self::Configured | Self::Certain => false,
            Self::SecretOrItsName => SECRET_NAME.is_match(value),
            Self::Possible => is_plain() || (harmless::is_made_of(value, harmless::is_common_word) && !is_boast(value)),
            Self::Unlikely => is_plain() || NAME.is_match(value),
        }
    }
}

static SECRET_NAME: Pattern =
    Pattern::new(r"^[a-z0-9.-]+-(?:tls|certs?|ca|credentials|creds|auth|config)(?:-secret)?$");
/// A label's key, a bare URL, a hash's or a licence's name.
static PLAIN_SETTING: Pattern = Pattern::new(
    r"(?x)^(?: [a-z0-9.-]+\.[a-z]+/[A-Za-z][A-Za-z0-9._-]{0,40} | [a-z]+://[A-Za-z0-9.:-]+(?:/[a-z0-9._-]{0,16})*
    | (?i-u:(?:scram-)?(?:sha|md|aes|rsa|hs|rs|es)-?[0-9]{1,4}) | (?:Apache|[AL]?GPL|MPL|BSD)-[0-9A-Za-z.-]+ | MIT )$",
);
/// As people name objects, keys and variables: no word mixes many digits with its letters.
static NAME: Pattern = Pattern::new(
    r"(?x)^(?: \.?(?:[a-z]+[0-9]{0,3}[a-z]*|[0-9]{1,4})(?:[-._/]+(?:[a-z]+[0-9]{0,3}[a-z]*|[0-9]{1,4}))*
    | [A-Z]+[0-9]?(?:_[A-Z]+[0-9]?)* | [A-Za-z][a-z]*(?:[A-Z][a-z]{2,})*(?:ID|URL)? )$",
);

/// `my-secret-key` is a credential, however poor, where `admin-key` names one.
fn is_boast(value: &str) -> bool {
    words(value).iter().any(|word| matches!(word.as_str(), "my" | "secret" | "secure" | "change" | "changeme"))
}

/// Whether all that lies under this name is secret. Its whole name must be a credential's: `credentials` and
/// `adminPassword` are, while `external-secrets`, `secretStore` and `auth` are not.
pub fn holds_credentials(name: &str) -> bool {
    if configured::is_key(name) {
        return true;
    }
    if !HINT.is_match(name) {
        return false;
    }
    let words = own_words(name);
    let is_kebab_case = words.len() > 1 && name.contains('-');
    let gathers =
        matches!(&words[..], [secret, env] if secret == "secret" && lists("env envs files data values vars", env));
    match ending(&words) {
        _ if words.len() > 1 && lists(DESCRIPTIVE_STARTS, &words[0]) => false,
        Some(Credential::Certain) => words != ["authorization"],
        // Charts are named so.
        Some(Credential::SecretOrItsName) => !is_kebab_case,
        _ => gathers,
    }
}

/// Whether the keys under this name may be those of users, each with a password for its value.
pub fn lists_users(name: &str) -> bool {
    let last = last_word(name);
    last.ends_with("auth") && !last.ends_with("oauth") || lists("users accounts logins htpasswd", &last)
}

/// Whether a value that nothing else explains is like a password: one word of letters with digits or symbols among them.
pub fn is_like_a_password(value: &str) -> bool {
    let is_one_word = value.len() >= 6 && !value.contains([' ', '\n', '/', '.', '@', ':', ',', '=']);
    is_one_word && value.contains(char::is_alphabetic) && !Credential::Unlikely.spares(value)
}

/// Whether a name surely or probably introduces a credential.
pub fn is_sensitive(name: &str) -> bool {
    Credential::named(name).is_some_and(|credential| credential != Credential::Unlikely)
}
