//! The HTML report in a real browser: `cargo test --test browser`, with `chromium` on PATH.

#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

#[path = "../cli/builder.rs"]
#[allow(dead_code)]
mod builder;
mod chromium;
mod differences;
mod finding;
mod first_screen;
mod repairs;
mod timeline;

use std::process::Command;
use std::sync::{Mutex, MutexGuard, PoisonError};

use builder::{Dump, record};
use chromium::Page;
use serde_json::{Value, json};
use tempfile::NamedTempFile;

const STUCK: &str = "fixtures/stuck-and-drifted";
const UMBRELLA: &str = "fixtures/stuck-umbrella/before.yaml.gz";
const HELM2_BUNDLE: &str = "tests/browser/dumps/helm2-bundle.yaml.gz";
const DESKTOP: [u32; 2] = [1280, 800];
const PHONE: [u32; 2] = [390, 660];

fn run(arguments: &[&str]) -> String {
    let output = Command::new(env!("CARGO_BIN_EXE_helm-forensics")).args(arguments).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

fn report(dump: &str) -> Value {
    serde_json::from_str(&run(&["analyze", dump, "-o", "json"])).unwrap()
}

/// Keeps the page's file. One browser at a time keeps a small machine responsive.
type Turn = (MutexGuard<'static, ()>, NamedTempFile);

fn open(dump: &str) -> (Turn, Page) {
    open_all(&[dump])
}

fn open_all(dumps: &[&str]) -> (Turn, Page) {
    static TURN: Mutex<()> = Mutex::new(());
    let turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    let file = NamedTempFile::with_suffix(".html").unwrap();
    std::fs::write(&file, run(&[&["analyze", "-o", "html"], dumps].concat())).unwrap();
    let mut page = Page::open(file.path());
    page.resize(DESKTOP);
    ((turn, file), page)
}

fn config_map(namespace: &str, name: &str, data: Value) -> Value {
    json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name, "namespace": namespace}, "data": data})
}

/// With all that can be opened open.
#[track_caller]
fn assert_fits_a_phone(page: &mut Page) {
    page.resize(PHONE);
    page.eval("document.querySelectorAll('details').forEach(part => part.open = true)");
    assert_eq!(page.eval("document.documentElement.scrollWidth <= document.documentElement.clientWidth"), true);
}

#[test]
fn a_reader_filters_and_chooses_a_theme() {
    let (_turn, mut page) = open(STUCK);
    let report = report(STUCK);
    let findings = report["findings"].as_array().unwrap();
    assert_eq!(page.texts("h1"), ["store/shop is broken"]);
    assert_eq!(page.shown(".finding"), findings.len() as u64);
    assert_eq!(page.shown(".strip span"), 3);

    page.click("label:has([value=error])");
    let errors = findings.iter().filter(|finding| finding["severity"] == "error").count();
    assert!(errors < findings.len());
    assert_eq!(page.shown(".finding"), errors as u64);

    let background = "getComputedStyle(document.body).backgroundColor";
    let light = page.eval(background);
    page.click("#theme");
    assert_ne!(page.eval(background), light);

    page.prepare_to_print();
    assert_eq!(page.eval(background), "rgb(255, 255, 255)");
    assert_eq!((page.shown("nav"), page.shown(".copy")), (0, 0));
    page.assert_quiet();
}

#[test]
fn without_its_script_the_page_can_still_be_read() {
    let ((_turn, file), mut page) = open(UMBRELLA);
    page.call("Emulation.setScriptExecutionDisabled", json!({"value": true}));
    page.go(&format!("file://{}", file.path().display()));
    assert_eq!(page.shown("nav, button, select"), 0);
    assert!(page.shown(".revisions .changed") > 3 && page.shown(".script") == 1);
}

#[test]
fn the_keyboard_finds_one_release_among_2400() {
    let release = |at: usize| match at {
        1234 => record("team-1234", 1, "failed", "Release \"shop\" failed: the moon was full", json!({"manifest": ""})),
        _ => record(&format!("team-{at}"), 1, "deployed", "Install complete", json!({"manifest": ""})),
    };
    let dump = Dump::of(&(0..2400).map(release).collect::<Vec<_>>());
    let (_turn, mut page) = open(dump.path());
    assert_eq!(page.shown(".release"), 2400);
    page.press("/");
    page.type_text("Moon");
    assert_eq!(page.shown(".release"), 1);
    assert!(page.texts("#filtered")[0].contains("1 of 2400 releases"));
    page.type_text(" cheese");
    assert!(page.shown(".release") == 0 && page.texts("#filtered")[0].contains("0 of 2400 releases"));
    page.press("Escape");
    assert_eq!(page.shown(".release"), 2400);

    page.type_text("jj");
    page.press("Enter");
    assert_eq!(
        page.eval("[...document.querySelectorAll('.release')].slice(0, 3).map(release => release.open)"),
        json!([true, true, false])
    );
    page.assert_quiet();
}

#[test]
fn markup_in_a_dump_stays_text() {
    let markup = r#""'></title></script></code><img id="planted" src="missing.png" onerror="alert(1)"><script>alert(2)</script><!--<script>"#;
    let manifest = |value: &str| {
        json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": markup}, "data": {"note": value}})
            .to_string()
    };
    let fields = |value: &str| json!({"manifest": manifest(value), "config": {"note": value}, "chart": {"metadata": {"name": markup, "version": "1"}}});
    let failure = format!("Upgrade \"shop\" failed: {markup}");
    let dump = Dump::of(&[
        record(markup, 1, "deployed", "Install complete", fields("plain")),
        record(markup, 2, "failed", &failure, fields(markup)),
    ]);
    let (_turn, mut page) = open(dump.path());
    // The script then draws the comparison from its own data.
    page.eval("document.querySelector('select').dispatchEvent(new Event('change', {bubbles: true}))");
    assert_eq!(page.eval("document.querySelectorAll('img, #planted, [onerror], script:not(#data)').length"), 1);
    for part in ["title", "h1", ".finding", ".timeline", ".changed .added"] {
        let text = page.eval(&format!("document.querySelector({part:?}).textContent"));
        assert!(text.as_str().unwrap().contains("<script>alert(2)</script>"), "{part}: {text}");
    }
    page.assert_quiet();

    // Were escaping ever to fail, the policy would still refuse the script.
    let planted =
        "document.body.append(Object.assign(document.createElement('script'), {textContent: 'window.ran = true'}))";
    assert_eq!(page.eval(&format!("{planted}; window.ran === true")), false);
}
