//! All that a key of a tree says by itself. A dump has millions of keys and few different ones, so each is judged once.

use std::cell::RefCell;

use foldhash::HashMap;

use super::configured;
use super::keys::{self, Credential};
use super::pattern::Pattern;
use crate::value::Text;

/// The last words of the built-in fields that hold names and enumerations.
static BUILTIN_NAME: Pattern = Pattern::new(
    r"(?x)(?:^|[a-z])(?i-u: names?|namespaces?|kinds?|groups?|versions?|types?|keys?|polic(?:y|ies)|modes?|class|operator
    |effect|protocol|scheme|phase|status|reason|image|imageid|uid|verbs|resources?|finalizers|port|selector|scopes?
    |operations?|strategy|account|driver|provisioner|medium|hash|revision|component|controller|action|add|drop|schedule
    |families|affinity|effects|plural|singular|mountpath|devicepath|fieldpath|propagation|architecture|categories )$",
);
/// Fields of custom resources that drivers and rules read as names.
static CUSTOM_NAME: Pattern = Pattern::new(
    r"(?x)^(?: apiVersion|apiGroup|group|kind|namespace|chart|version|chartVersion|appVersion|image|imageName|uid|resourceVersion
    |[a-z]+Namespace|(?:release|chart|secret|service|serviceAccount|claim|volume|configMap|[a-zA-Z]+Class)Name
    |digest|configDigest|lastAttemptedConfigDigest|(?:last[A-Za-z]+|target)?[rR]evision|jsonPointers|jqPathExpressions
    |managedFieldsManagers|syncOptions|helmVersion|targetPort )$",
);
static RELEASE_NAME: Pattern = Pattern::new(
    r"^(?i-u:(?:release|chart)?name|namespace|status|chart|(?:app_?|chart|kube)?version|kind|path|events|delete_policies|phase|apply_method|updated|deployed|date)$",
);
static ENUMERATION_KEY: Pattern = Pattern::new(
    r"(?:^|[a-z])(?i-u:type|status|phase|policy|mode|strategy|state|reason|operator|effect|action|level)$",
);
/// Labels and annotations by which Helm, Kubernetes and the drivers keep their books.
static BOOKKEEPING: Pattern = Pattern::new(
    r"(?x)^(?: (?:[a-z.]+\.)?(?:helm\.sh|fluxcd\.io|argocd\.argoproj\.io|fleet\.cattle\.io)/ | helm-forensics/
    | (?:app|deployment|statefulset|batch|pv|volume|volume\.beta|pod-security|storageclass)\.kubernetes\.io/
    | objectset\.rio\.cattle\.io/(?:id|hash|owner) | cert-manager\.io/inject | kubernetes\.io/(?:metadata|service)
    | (?:chart|heritage|release|controller-revision-hash|pod-template-hash|controller-uid|job-name)$ )",
);
/// The last words of keys under which what looks like a host is an image, an API group or a version.
const BEFORE_DOTTED_NAMES: &[&str] =
    &["image", "id", "repository", "group", "groups", "driver", "provisioner", "finalizers", "version", "rule"];

/// How many keys a thread remembers: about as many as fit in the largest object, which is walked more than once.
const MOST_REMEMBERED: usize = 100_000;

thread_local! {
    static REMEMBERED: RefCell<HashMap<Text, KeyTraits>> = RefCell::default();
}

#[derive(Clone, Copy, Default)]
pub struct KeyTraits {
    pub credential: Option<Credential>,
    pub holds_credentials: bool,
    pub is_descriptive: bool,
    pub lists_users: bool,
    /// Whether it holds a name: in a built-in kind, in a custom resource, in a release, and as a label or annotation.
    pub is_builtin_name: bool,
    pub is_custom_name: bool,
    pub is_release_name: bool,
    pub is_bookkeeping: bool,
    pub is_enumeration: bool,
    pub may_be_dotted: bool,
}

impl KeyTraits {
    pub fn of(key: &str) -> Self {
        // The configuration may have been read since the key was last met.
        if configured::is_key(key) {
            return Self::judged(key);
        }
        REMEMBERED.with_borrow_mut(|remembered| {
            if let Some(traits) = remembered.get(key) {
                return *traits;
            }
            if remembered.len() == MOST_REMEMBERED {
                remembered.clear();
            }
            *remembered.entry(key.into()).or_insert(Self::judged(key))
        })
    }

    fn judged(key: &str) -> Self {
        Self {
            credential: Credential::named(key),
            holds_credentials: keys::holds_credentials(key),
            is_descriptive: keys::is_descriptive(key),
            lists_users: keys::lists_users(key),
            is_builtin_name: BUILTIN_NAME.is_match(key) && !matches!(key, "hostname" | "username" | "externalName"),
            is_custom_name: CUSTOM_NAME.is_match(key),
            is_release_name: RELEASE_NAME.is_match(key),
            is_bookkeeping: BOOKKEEPING.is_match(key),
            is_enumeration: ENUMERATION_KEY.is_match(key),
            may_be_dotted: key == "nodeName" || BEFORE_DOTTED_NAMES.contains(&&*keys::last_word(key)),
        }
    }
}
