//! Spellings that must go, and plain settings that must stay. Every secret here holds `Hush`.

use proptest::prelude::*;

use super::*;
use crate::value::encoding::{gzip, hex, to_base64};
use crate::value::prose::{called, excerpt, prose};
use crate::value::{Value, doc, stand_in};

const CONTEXT: &str = r#"{apiVersion: v1, kind: Secret, metadata: {name: wordpress-db}, stringData: {
    password: "a start&Hush'n \"then\" the-rest-of-it!", token: wordpress, user: admin, host: db.example.com,
    pin: Grün-Hush-7, values.yaml: "db:\n  login: Hush-leaf-1\n  mode: standalone\n  image: example.com/web:1\n",
    .env: "A=1\nLOGIN=Hush-env-22\n"}}"#;

fn with_masker<T>(level: Level, work: impl FnOnce(Masker) -> T) -> T {
    let mut known = Secrets::default();
    known.learn(&doc(CONTEXT), Root::Object);
    work(Masker::new(level, [&known, &NoDump]))
}

fn masked(text: &str) -> String {
    with_masker(Level::Standard, |masker| masker.text(text).to_string())
}

fn tree(level: Level, text: &str, root: Root) -> Value {
    with_masker(level, |masker| (*masker.tree(&doc(text), root)).clone())
}

/// The cases of a file, between lines of dashes.
fn cases(file: &str) -> impl Iterator<Item = &str> {
    file.split("\n----\n").flat_map(|part| match part.strip_prefix("each line:\n") {
        Some(lines) => lines.lines().collect(),
        None => vec![part],
    })
}

#[test]
fn whatever_follows_a_credentials_name_goes() {
    let mut leaks = Vec::new();
    for text in cases(include_str!("tests/credentials.txt")) {
        for text in [text.to_string(), format!("first line\n{text}\nlast: line\n").replace('\n', "\r\n")] {
            let shown = with_masker(Level::Standard, |masker| [masker.text(&text), masker.message(&text)]);
            leaks.extend(shown.into_iter().filter(|shown| shown.contains("Hush")));
        }
    }
    assert!(leaks.is_empty(), "{leaks:#?}");
}

#[test]
fn settings_references_and_sentences_stay() {
    let changed: Vec<_> =
        cases(include_str!("tests/settings.txt")).filter(|text| masked(text) != *text).map(masked).collect();
    assert!(changed.is_empty(), "{changed:#?}");
}

#[test]
fn only_the_credentials_own_line_or_block_goes() {
    assert_eq!(masked("host: db\napi_key: \"abc\"\nport: 1\n"), "host: db\napi_key: \"<masked>\"\nport: 1\n");
    assert_eq!(masked("run --level=info --password abc -v\nexit"), "run --level=info --password <masked>\nexit");
    assert_eq!(
        masked("credentials:\n  file: /a\n  ops: abc\nport: 1"),
        "credentials:\n  file: /a\n  ops: <masked>\nport: 1"
    );
    assert_eq!(masked("postgres://app:p@s/s@db:5432/x"), "postgres://app:<masked>@db:5432/x");
}

#[test]
fn an_error_keeps_its_cause_after_a_credential() {
    let error = r#"Job.batch "x" is invalid: {Name:"DB_PASS", Value:"two Hush"}, {X:"Hush"}: field is immutable"#;
    let shown = with_masker(Level::Standard, |masker| masker.message(error));
    assert!(shown.ends_with("\"}: field is immutable") && !shown.contains("Hush"), "{shown}");
}

#[test]
fn tokens_are_known_by_their_format() {
    let tail = "Hush0123456789abcdefghijklmnopqrstuvwx";
    for lead in ["ghp_", "github_pat_", "glpat-", "xoxb-", "sk-", "sk_live_", "AIza", "hvs.", "npm_", "$2y$10$"] {
        assert_eq!(masked(&format!("use {lead}{tail} here")), "use <masked> here");
    }
    assert_eq!(masked(&format!("eyJ{tail}.eyJ{tail}.{tail}")), MASK);
    assert_eq!(masked(&format!("-----BEGIN RSA {0}-----\nAAAA\n-----END RSA {0}-----", "PRIVATE KEY")), MASK);
}

#[test]
fn a_known_secret_goes_in_any_escaping_or_cut_short() {
    let secret = "a start&Hush'n \"then\" the-rest-of-it!";
    let spellings = [
        secret.to_string(),
        r#"a start\u0026Hush'n \"then\" the-rest-of-it!"#.into(),
        r#"a start\\u0026Hush''n \\\"then\\\" the-rest-of-it!"#.into(),
        "a+start%26Hush%27n+%22then%22+the-rest-of-it%21".into(),
        "a%2520start%2526Hush%2527n%2520%2522then%2522%2520the-rest-of-it".into(),
        "a start&amp;Hush&#39;n &quot;then&quot;\n    the-rest-of-it!".into(),
        "...|sh'n \"then\" the-re|...".into(),
        "a start&Hus...".into(),
        r"Gr\u00fcn-Hush-7".into(),
        "Gr%C3%BCn-Hush-7".into(),
        "Hush-leaf-1".into(),
        "Hush-env-22".into(),
        to_base64(format!("user:{secret}")),
        to_base64(format!("user:{secret}"))[5..40].into(),
        to_base64(to_base64(gzip(secret.as_bytes()))),
        hex(secret.as_bytes()),
    ];
    for spelling in spellings {
        let shown = masked(&format!("bad {spelling} again"));
        assert_eq!(shown.replace(['.', '|'], ""), "bad <masked> again", "{spelling}");
    }
}

#[test]
fn what_else_a_secret_holds_stays_elsewhere() {
    let text = "the admin of Service/wordpress-db at db.example.com runs example.com/web:1 standalone";
    assert_eq!(masked(text), text);
}

#[test]
fn a_key_counts_by_its_own_name_or_its_parents() {
    let keys = "rootpw bindpw dbpass PGPASS DB_PASS_PROD storepass requirepass masterauth passcode psk kubeconfig \
        hmacKey unsealKey OPENAI_KEY SECRET_KEY_BASE clientSecret secretId passwordHash apikey DSN adminPassword2 \
        secretAccessKey routing_key smtp.auth bearerToken cookieSecret webhookUrl connection_string key";
    let mut values: Vec<_> = keys.split(' ').map(|key| format!("{key}: Hush-x1y2")).collect();
    values.extend(
        [
            "password: {value: Hush}",
            "credentials: {admin: Hush, more: [{github: Hush}]}",
            "secrets: {db: Hush}",
            "apiKeys: [Hush]",
            "extraSecretEnv: 1\nsecretEnv: {A: Hush}",
            "env: [{name: DB_PASS, value: Hush}]",
            "patch: [{op: add, path: /data/password, value: Hush}]",
            "args: [--token, Hush, -v, --password, Hush]",
            "command: [redis-cli]\nargs: [-a, Hush]",
            "command: [mysql, -u, root, -pHush]",
            "tls: {key: Hush}",
            "auth: {bob: Hush9x}",
            "users: {bob: Hush#2}",
            "Hush-leaf-1: admin",
            "manifests: [{kind: Secret, stringData: {any: Hush}}]",
        ]
        .map(String::from),
    );
    values.retain(|text| tree(Level::Standard, text, Root::Values).to_json().contains("Hush"));
    assert_eq!(values, [""; 0]);
    assert_eq!(tree(Level::Standard, "rootPassword: 1234", Root::Values), doc("rootPassword: <masked>"));
}

#[test]
fn plain_values_stay() {
    let values = include_str!("tests/values.yaml");
    assert_eq!(with_masker(Level::Standard, |masker| masker.documents(values, Root::Values)).as_str(), values);
}

#[test]
fn the_last_applied_copy_of_a_secret_is_masked() {
    let object = r#"{metadata: {annotations: {copy: '{"kind":"Secret","data":{"pin":"MTI="}}'}}}"#;
    let masked = tree(Level::Standard, object, Root::Object);
    assert_eq!(masked.dig("metadata.annotations.copy").str(), r#"{"data":{"pin":"<masked>"},"kind":"Secret"}"#);
}

const DOCUMENT: &str = "---\n# Source: a/b.yaml\nkind: ConfigMap\ndata:\n  # why\n  zone: &z a # password: Hush\n  \
    password: Hush\n  token: 'Hush'\n  file: |\n    a = 1\n\n    secret = Hush\n  token: Hush-2\n  apiKey: >\n    Hush\n    \
    Hush\n---\nkind: Pod\n";

#[test]
fn a_document_keeps_its_order_and_comments() {
    let expected = "---\n# Source: a/b.yaml\nkind: ConfigMap\ndata:\n  # why\n  zone: &z a # password: <masked>\n  \
        password: <masked>\n  token: \"<masked>\"\n  file: |\n    a = 1\n\n    secret = <masked>\n  token: <masked>\n  \
        apiKey: <masked>\n---\nkind: Pod\n";
    assert_eq!(with_masker(Level::Standard, |masker| masker.documents(DOCUMENT, Root::Object)).as_str(), expected);
}

fn redacted(mut stand_ins: StandIns, level: Level, text: &str) -> String {
    loop {
        let replaced = Replaced::default();
        let copy = with_masker(level, |masker| masker.standing_in(&stand_ins, &replaced).documents(text, Root::Object));
        if !replaced.is_provisional() {
            return copy.to_string();
        }
        stand_ins.admit(replaced);
    }
}

#[test]
fn stand_ins_keep_equal_values_equal_and_lines_in_place() {
    let secret = format!("kind: Secret\ndata:\n  a: {}\nstringData:\n  b: Hush\n  c: other\n", to_base64("Hush"));
    let copy = doc(&redacted(StandIns::numbered("0".into()), Level::Standard, &secret));
    assert_eq!(copy.dig("data.a").str(), to_base64(copy.dig("stringData.b").str()));
    assert!(stand_in::is_one(copy.dig("stringData.b").str()) && copy.dig("stringData.b") != copy.dig("stringData.c"));
    for level in [Level::Standard, Level::Strict] {
        let copy = redacted(StandIns::numbered("0".into()), level, DOCUMENT);
        assert!(copy.lines().count() == DOCUMENT.lines().count() && !copy.contains("Hush"), "{copy}");
    }
}

#[test]
fn keyed_stand_ins_depend_on_the_key_and_the_value_alone() {
    let token =
        |key: &[u8], text| doc(&redacted(StandIns::keyed(key).unwrap(), Level::Standard, text))["token"].clone();
    let first = token(b"one", "token: Hush");
    assert_eq!(first, token(b"one", "password: other\ntoken: Hush"));
    assert!(first.is_comparable_across_dumps(&token(b"one", "token: other")));
    assert!(!first.is_comparable_across_dumps(&token(b"two", "token: Hush")));
}

#[test]
fn text_that_a_collector_masked_in_part_gives_nothing_away() {
    let manifest = "kind: ConfigMap\ndata:\n  file: 'host ***HIDDEN*** as Hush-leaf-1'\n";
    assert!(!with_masker(Level::Standard, |masker| masker.documents(manifest, Root::Object)).contains("Hush"));
}

#[test]
fn the_strict_level_shows_only_what_is_known_to_be_harmless() {
    let pod = |text: &str| {
        format!(
            "{{apiVersion: v1, kind: Pod, metadata: {{name: web, annotations: {{example.com/owner: {text}}}}}, \
              spec: {{hostname: {text}, restartPolicy: Never, nodeSelector: {{pool: blue}}, containers: [{{name: app, \
              image: 'r.example.com/web:1', args: [{text}], env: [{{name: A, value: {text}}}, {{name: B, value: '8'}}], \
              terminationMessagePath: /dev/termination-log, resources: {{limits: {{memory: 1Gi}}}}}}]}}}}"
        )
    };
    for text in ["Hush", "MySecretPassword", "10.0.0.1", "db.example.com"] {
        assert_eq!(tree(Level::Strict, &pod(text), Root::Object), doc(&pod(MASK)));
    }
    let hosts = tree(Level::Strict, "hosts: {a.example.com: 1, b.example.com: 2}", Root::Values);
    assert_eq!(hosts, doc("hosts: {<masked key 1>: 1, <masked key 2>: 2}"));
}

#[test]
fn a_strict_message_keeps_the_servers_words_less_their_values() {
    let error = r#"cannot patch "wordpress-db" with kind Secret: spec.clusterIPs[0]: Invalid value: "plain": Post "https://api.example.com/x": dial tcp 10.0.0.1:443: Hush Hush refused"#;
    let expected = r#"cannot patch "wordpress-db" with kind Secret: spec.clusterIPs[0]: Invalid value: "<masked>": Post "https:<masked>": dial tcp <masked>:443: <masked> refused"#;
    assert_eq!(with_masker(Level::Strict, |masker| masker.message(error)).as_str(), expected);
}

#[test]
fn prose_is_masked_part_by_part_and_before_it_is_shortened() {
    let long = format!("{} Hush-leaf-1 {}", "a ".repeat(64), "b ".repeat(300));
    let sentence = prose!("The password: {} of {}, {}: {}", 7, called("app"), "free text", excerpt(&long));
    let shown = with_masker(Level::Standard, |masker| masker.show(&sentence));
    assert!(shown.starts_with("The password: 7 of app, free text: a a") && !shown.contains("Hu") && shown.len() < 450);
    assert!(
        with_masker(Level::Strict, |masker| masker.show(&sentence)).starts_with("The password: 7 of app, <masked>: a")
    );
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 1500,
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn no_text_panics(text in r#"(password|token|key|name|value|data|kind: Secret|mysql -p|--|: |=|\n|\r\n|  |- |\||<|>|</|\\|"|'|\[|\]|\{|\}|é|\u{2003}|%3D|#|a|,| is |Hush-leaf-1|\.\.\.){0,14}"#) {
        for level in [Level::Standard, Level::Strict] {
            with_masker(level, |masker| (masker.text(&text), masker.message(&text), masker.documents(&text, Root::Values)));
        }
    }
}

#[test]
fn a_document_whose_tree_is_clean_may_still_hide_a_secret() {
    for text in [
        "password: Hush-first-1\npassword: ''\n",
        "a: {token: Hush-first-2, token: ''}\n",
        "a: 1 # password: Hush-3\n",
        "a: 'x # y' # password: Hush-4\n",
        "## password: Hush-5\na: 1\n",
    ] {
        let shown = with_masker(Level::Standard, |masker| masker.documents(text, Root::Values));
        assert!(!shown.contains("Hush"), "{shown}");
    }
}

#[test]
fn a_text_that_was_clean_in_one_place_is_still_masked_in_another() {
    let (clean, values) = (Clean::default(), doc("{a: Tiger-77, password: Tiger-77, z: Tiger-77}"));
    let shown = with_masker(Level::Standard, |masker| masker.remembering(&clean).tree(&values, Root::Values));
    assert_eq!(*shown, doc("{a: Tiger-77, password: <masked>, z: Tiger-77}"));
}
