//! Text that is known to give nothing away, and the addresses that only seem so.

use std::ops::Range;
use std::sync::LazyLock;

use foldhash::HashSet;

use super::keys::words;
use super::pattern::Pattern;
use crate::kube::quantity;
use crate::value::Text;

static VOCABULARY: LazyLock<HashSet<&str>> = LazyLock::new(|| {
    include_str!("words.txt").lines().filter(|line| !line.starts_with('#')).flat_map(str::split_whitespace).collect()
});

/// Words that switch something on or off. Under a credential's name they are a setting, and not the credential.
const SWITCHES: &str = "true false null nil none yes no on off enabled disabled enable disable required require \
    optional always never auto automatic generate generated random unset empty undefined ignore allow deny prefer want \
    need <nil> <none> <unset>";

/// Values from which a setting is chosen.
const ENUMERATIONS: &str = "trace debug info notice warn warning error fatal critical json yaml text console logfmt \
    tcp udp sctp http https grpc tls default standard local cluster namespaced clusterip nodeport loadbalancer \
    externalname ifnotpresent onfailure recreate rollingupdate ondelete parallel orderedready readwriteonce \
    readwriteoncepod readonlymany readwritemany filesystem block retain delete keep opaque prefix exact \
    implementationspecific noschedule noexecute prefernoschedule exists equal in notin doesnotexist ipv4 ipv6 all fail \
    helm tiller deployed superseded failed pending unknown uninstalled uninstalling deleted deleting pending-install \
    pending-upgrade pending-rollback pending_install pending_upgrade pending_rollback get list watch create update patch";

/// What charts write as a placeholder, a user or a product. Searching for one of these would mask ordinary text.
const COMMON: &str = "changeme changeit guest postgres postgresql mysql mariadb mongo mongodb redis elastic \
    elasticsearch kibana grafana prometheus rabbitmq kafka minio keycloak vault consul jenkins airflow wordpress nginx \
    localhost production prod staging development dev demo bcrypt scram sha md plaintext basic digest ldap oidc saml \
    jwt kerberos sasl rsa ecdsa aws gcp azure github gitlab google linux amd arm primary standalone replication db \
    keystore truststore";

static SWITCH: LazyLock<HashSet<&str>> = LazyLock::new(|| SWITCHES.split_whitespace().collect());
static ENUMERATION: LazyLock<HashSet<&str>> = LazyLock::new(|| ENUMERATIONS.split_whitespace().collect());
static COMMON_WORD: LazyLock<HashSet<&str>> = LazyLock::new(|| COMMON.split_whitespace().collect());

/// A duration, a percentage, a version or a time.
static MEASURE: Pattern = Pattern::new(
    r"(?x)^(?: (?:[0-9.]+(?:ns|us|ms|s|m|h|d|w))+ | [0-9.]+(?:%|[kKMGT]i?B)
    | v?[0-9]{1,4}(?:\.[0-9]{1,4}){0,2}(?:-?(?:alpha|beta|rc)\.?[0-9]{0,2}|-0)?
    | [0-9]{4}-[0-9]{2}-[0-9]{2}(?:[T\ ][0-9:.]+(?:Z|\ ?[+-][0-9:]+(?:\ [A-Z]{3,4}|\ [+-][0-9]+)?)?)?
    | [A-Z][a-z]{2}\ [A-Z][a-z]{2}\ +[0-9]{1,2}\ [0-9:]{8}\ [0-9]{4} )$",
);

/// Names a value that is kept elsewhere: a variable, a template's action, a file or a vault's entry.
static REFERENCE: Pattern = Pattern::new(
    r#"(?x)^(?: \$\{[A-Za-z_][A-Za-z0-9_./:]*?(?::?[-?])?\} | \$\([A-Za-z_][A-Za-z0-9_]*\) | \$[A-Z][A-Z_]*[0-9]?
    | \$[a-z_]*(?:pass|secret|token|key|auth)[a-z_]* | \$\((?:cat\ |<|kubectl\ )[^\n]*\) | \{\{-?\ *[.$A-Za-z][^\n]*\}\}
    | \$\{[A-Za-z_][A-Za-z0-9_]*:?-\$[^\n]*
    | \$__(?:env|file)\{[^}]*\} | %\([a-z_]+\)s | %[sv] | <path:[^>]*> | (?:vault:|ref\+[a-z]+://)[A-Za-z0-9_/.\#-]+ )$"#,
);

/// Base64 can begin with a slash too, so a path must start where paths do.
static FILE: Pattern = Pattern::new(
    r"(?x)^(?: (?:(?:file|FILE):/*)?(?:\.\.?|~|/(?:etc|var|run|opt|mnt|tmp|usr|home|root|srv|dev|app|data|vault|bitnami
        |certs?|secrets?|conf|config|tls|ssl|keys?|credentials))(?:/(?:[A-Za-z0-9_.-]|\{\{.*|\$\{?[A-Z_]+\}?)*)+
    | [A-Za-z0-9_./-]+\.(?:key|crt|cer|pem|pub|jks|p12|pfx|json|ya?ml|txt|conf|cfg|ini|toml|xml|properties|env|sh) )$",
);

static HOST: Pattern = Pattern::new(
    r"(?x)(?:[A-Za-z0-9._%+-]+@)?(?:(?:[A-Za-z0-9_-]+|\*)\.)+
    (?:com|net|org|edu|gov|mil|biz|io|co|ai|dev|cloud|tech|online|site|xyz|example|test|invalid|internal|intranet|intra
      |local|localdomain|corp|lan|home|private|svc|consul|arpa|eu|us|uk|de|fr|nl|be|ch|at|se|dk|fi|no|es|it|pt|pl|cz|ie
      |ru|ua|tr|il|in|cn|jp|kr|tw|hk|sg|au|nz|ca|br|mx|ar|za)(?-u:\b)
    | [A-Za-z0-9._%+-]+@[A-Za-z][A-Za-z0-9-]*(?:\.[A-Za-z0-9-]+)+",
);

static IP_ADDRESS: Pattern = Pattern::new(
    r"(?x)(?-u:\b)[0-9]{1,3}(?:\.[0-9]{1,3}){3}(?-u:\b)
    | (?-u:\b)(?:[0-9a-fA-F]{1,4}:){4,7}[0-9a-fA-F]{1,4}(?-u:\b)
    | (?-u:\b)(?:[0-9a-fA-F]{1,4}:){1,6}:(?:[0-9a-fA-F]{1,4}(?::[0-9a-fA-F]{1,4})*(?-u:\b))?",
);

/// The domains of API groups and of well-known labels, which are no one's hosts.
const PUBLIC_DOMAINS: &[&str] = &[
    "k8s.io",
    "x-k8s.io",
    "kubernetes.io",
    "fluxcd.io",
    "argoproj.io",
    "cattle.io",
    "cert-manager.io",
    "istio.io",
    "coreos.com",
    "openshift.io",
    "mirantis.com",
];

pub fn is_switch(value: &str) -> bool {
    value.len() < 10 && SWITCH.contains(&*value.to_ascii_lowercase())
}

/// A number, quantity, duration, version or time.
pub fn is_measure(value: &str) -> bool {
    value.len() < 48 && (quantity::millis(value).is_some() || MEASURE.is_match(value))
}

/// What the strict level shows wherever it stands.
pub fn is_setting(value: &str) -> bool {
    let is_enumeration = value.len() < 24 && ENUMERATION.contains(&*value.to_ascii_lowercase());
    matches!(value, "" | "*" | "/" | "-" | "{}" | "[]" | "https://kubernetes.default.svc" | "in-cluster")
        || is_enumeration
        || is_switch(value)
        || is_measure(value)
}

pub fn is_reference(value: &str) -> bool {
    REFERENCE.is_match(value) && !value.contains("default \"")
}

pub fn is_file(value: &str) -> bool {
    FILE.is_match(value)
}

/// Whether Helm, Kubernetes or a controller uses this word in its messages.
pub fn is_message_word(word: &str) -> bool {
    const ENDINGS: &[(&str, &str)] = &[
        ("", ""),
        ("s", ""),
        ("es", ""),
        ("ies", "y"),
        ("ied", "y"),
        ("ed", ""),
        ("ed", "e"),
        ("ing", ""),
        ("ing", "e"),
    ];
    let word = word.to_ascii_lowercase();
    ENDINGS.iter().any(|(ending, restored)| {
        let Some(stem) = word.strip_suffix(ending) else { return false };
        let undoubled =
            || matches!(stem.as_bytes(), [.., a, b] if a == b && b.is_ascii()).then(|| &stem[..stem.len() - 1]);
        VOCABULARY.contains(&*Text::from_iter([stem, restored]))
            || (ending.len() > 1 && undoubled().is_some_and(|stem| VOCABULARY.contains(stem)))
    })
}

/// An everyday word or a product's name, as opposed to something that a person made up.
pub fn is_common_word(word: &str) -> bool {
    let lower = word.to_ascii_lowercase();
    is_message_word(word) || COMMON_WORD.contains(&*lower) || ENUMERATION.contains(&*lower) || is_switch(word)
}

/// Such as `admin-password` or `CrashLoopBackOff`.
pub fn is_made_of(text: &str, is_word: fn(&str) -> bool) -> bool {
    text.len() < 80
        && text.bytes().all(|byte| byte.is_ascii_alphabetic() || b"-_./".contains(&byte))
        && words(text).iter().all(|word| is_word(word))
}

/// Host names, mail addresses and IP addresses. The domain of a label or an API version is none of them.
pub fn addresses(text: &str) -> Vec<Range<usize>> {
    if !text.contains(['.', ':']) {
        return Vec::new();
    }
    let is_host = |at: &Range<usize>| {
        let (host, after) = (&text[at.clone()], &text[at.end..]);
        let is_prefix = after.starts_with('/') && !text[..at.start].ends_with("//");
        let is_public =
            |domain: &&str| host.strip_suffix(domain).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'));
        host.contains('@') || !(is_prefix || PUBLIC_DOMAINS.iter().any(is_public))
    };
    HOST.ranges(text).filter(is_host).chain(IP_ADDRESS.ranges(text)).collect()
}

pub fn has_address(text: &str) -> bool {
    !addresses(text).is_empty()
}
