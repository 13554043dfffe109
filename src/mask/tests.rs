use super::*;
use crate::value::doc;
use crate::value::encoding::{gzip, to_base64};

fn with_masker<T>(style: Style, work: impl FnOnce(Masker) -> T) -> T {
    let mut known = Secrets::default();
    known.learn(
        doc("{kind: Secret, stringData: {password: s3cr3t-value, token: wordpress, user: admin}}"),
        Root::Object,
    );
    work(Masker { style, known: [&known, &Secrets::default()], is_name: &|word| word == "wordpress-db" })
}

fn masked(text: &str) -> String {
    with_masker(Style::Mask, |masker| masker.text(text).into_owned())
}

#[test]
fn a_known_secret_is_masked_at_any_encoding_depth() {
    assert_eq!(masked("login failed for s3cr3t-value."), "login failed for <masked>.");
    for encoded in [to_base64("user:s3cr3t-value"), to_base64(to_base64(gzip(b"a s3cr3t-value b")))] {
        assert_eq!(masked(&format!("header={encoded} sent")), "header=<masked> sent");
    }
}

#[test]
fn credentials_are_masked_by_their_look() {
    assert_eq!(masked("postgres://app:p@ss@db:5432/x"), "postgres://app:<masked>@db:5432/x");
    assert_eq!(masked("run --db-password=abc --level=info"), "run --db-password=<masked> --level=info");
    assert_eq!(masked("host: db\napi_key: \"abc\"\n"), "host: db\napi_key: \"<masked>\"\n");
    assert_eq!(masked("-----BEGIN RSA PRIVATE KEY-----\nAAAA\n-----END RSA PRIVATE KEY-----"), MASK);
}

#[test]
fn names_references_and_short_words_stay() {
    for text in ["Service/wordpress-db is gone", "--password=$(PASSWORD)", "secretName: tls", "the admin did it"] {
        assert_eq!(masked(text), text);
    }
}

#[test]
fn values_are_masked_by_position() {
    let values = doc("{auth: {user: a, rootPassword: 1234, existingSecret: s}, credentials: {github: x}, \
                       env: [{name: DB_PASS, value: v}], args: [--token, t], tls: {key: k}, tolerations: [{key: k}]}");
    let expected = doc(
        "{auth: {user: a, rootPassword: <masked>, existingSecret: s}, credentials: {github: <masked>}, \
                         env: [{name: DB_PASS, value: <masked>}], args: [--token, <masked>], tls: {key: <masked>}, tolerations: [{key: k}]}",
    );
    assert_eq!(with_masker(Style::Mask, |masker| masker.tree(&values, Root::Values)), expected);
}

#[test]
fn the_last_applied_copy_of_a_secret_is_masked() {
    let object = doc(r#"{metadata: {annotations: {copy: '{"kind":"Secret","data":{"pin":"MTI="}}'}}}"#);
    let masked = with_masker(Style::Mask, |masker| masker.tree(&object, Root::Object));
    assert_eq!(masked.dig("metadata.annotations.copy").str(), r#"{"data":{"pin":"<masked>"},"kind":"Secret"}"#);
}

#[test]
fn stand_ins_keep_equal_values_equal_and_lines_in_place() {
    let manifest = format!(
        "---\n# Source: a\nkind: Secret\ndata:\n  a: {}\nstringData:\n  b: s3cr3t-value\n---\nkind: Pod\n",
        to_base64("s3cr3t-value")
    );
    let redacted = with_masker(Style::StandIn, |masker| masker.manifest(&manifest));
    let secret = doc(redacted.split("---").nth(1).unwrap());
    assert_eq!(secret.dig("data.a").str(), to_base64(secret.dig("stringData.b").str()));
    assert!(is_stand_in(secret.dig("stringData.b").str()));
    assert_eq!(redacted.lines().position(|line| line == "kind: Pod"), Some(8));
}

#[test]
fn text_that_a_collector_masked_in_part_gives_nothing_away() {
    let manifest = "kind: ConfigMap\ndata:\n  file: 'host ***HIDDEN*** as s3cr3t-value'\n";
    assert!(!with_masker(Style::Mask, |masker| masker.manifest(manifest)).contains("s3cr3t"));
}
