//! The HTML report in a real browser: `cargo test --test browser`, with `chromium` on PATH.

#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

#[path = "../cli/builder.rs"]
#[allow(dead_code)]
mod builder;
mod chromium;

use std::process::Command;
use std::sync::{Mutex, MutexGuard, PoisonError};

use builder::{Dump, record};
use chromium::Page;
use serde_json::{Value, json};
use tempfile::NamedTempFile;

const STUCK: &str = "fixtures/stuck-and-drifted";

fn analyze(dump: &str, format: &str) -> Vec<u8> {
    let output =
        Command::new(env!("CARGO_BIN_EXE_helm-forensics")).args(["analyze", dump, "-o", format]).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}

/// One browser at a time keeps a small machine responsive.
fn open(dump: &str) -> (MutexGuard<'static, ()>, Page) {
    static TURN: Mutex<()> = Mutex::new(());
    let turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    let file = NamedTempFile::with_suffix(".html").unwrap();
    std::fs::write(&file, analyze(dump, "html")).unwrap();
    (turn, Page::open(file.path()))
}

#[test]
fn a_reader_filters_copies_and_prints() {
    let (_turn, mut page) = open(STUCK);
    let report: Value = serde_json::from_slice(&analyze(STUCK, "json")).unwrap();
    let findings = report["findings"].as_array().unwrap();
    assert_eq!(page.eval("document.querySelector('h1').textContent"), "store/shop is broken");
    assert_eq!(page.shown(".finding"), findings.len() as u64);
    assert_eq!(page.shown(".strip span"), 3);
    assert!(page.shown(".drawing circle") > 5 && page.shown(".sides .added") > 2);

    page.click(".remedy .copy");
    let commands: Vec<_> =
        findings[0]["remedies"][0]["commands"].as_array().unwrap().iter().map(|line| line.as_str().unwrap()).collect();
    assert_eq!(page.eval("navigator.clipboard.readText()"), commands.join("\n"));

    page.click("label:has([value=error])");
    let errors = findings.iter().filter(|finding| finding["severity"] == "error").count();
    assert!(errors < findings.len());
    assert_eq!(page.shown(".finding"), errors as u64);

    let background = "getComputedStyle(document.body).backgroundColor";
    let light = page.eval(background);
    page.click("#theme");
    assert_ne!(page.eval(background), light);

    page.eval("dispatchEvent(new Event('beforeprint'))");
    page.call("Emulation.setEmulatedMedia", json!({"media": "print"}));
    assert_eq!(page.eval(background), "rgb(255, 255, 255)");
    assert_eq!((page.shown("nav"), page.shown(".copy")), (0, 0));
    assert_eq!(page.eval("document.querySelectorAll('details:not([open])').length"), 0);
    page.assert_quiet();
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
    assert_eq!(page.eval("document.querySelector('#shown').textContent"), "1 of 2400 shown");
    page.type_text(" cheese");
    assert_eq!((page.shown(".release"), page.shown("#nothing")), (0, 1));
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
    let markup = r#""'></title></script></code><img id="planted" src="missing.png" onerror="alert(1)"><script>alert(2)</script>"#;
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
    assert_eq!(page.eval("document.querySelectorAll('img, #planted, [onerror], script').length"), 1);
    for part in ["title", "h1", ".finding", ".rows", ".sides .added", ".drawing"] {
        let text = page.eval(&format!("document.querySelector({part:?}).textContent"));
        assert!(text.as_str().unwrap().contains("<script>alert(2)</script>"), "{part}: {text}");
    }
    page.assert_quiet();

    // Were escaping ever to fail, the policy would still refuse the script.
    let planted =
        "document.body.append(Object.assign(document.createElement('script'), {textContent: 'window.ran = true'}))";
    assert_eq!(page.eval(&format!("{planted}; window.ran === true")), false);
}
