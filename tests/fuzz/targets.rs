//! One program for all targets, so that the product is linked once. `FUZZ_TARGET` chooses.
#![no_main]

use std::sync::LazyLock;

use helm_forensics::fuzzing;
use tempfile::NamedTempFile;

static TARGET: LazyLock<String> = LazyLock::new(|| std::env::var("FUZZ_TARGET").expect("start it with tests/fuzz/run"));
static FILE: LazyLock<NamedTempFile> = LazyLock::new(|| NamedTempFile::new().unwrap());

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| match TARGET.as_str() {
    "dump" => {
        std::fs::write(FILE.path(), bytes).unwrap();
        fuzzing::dump(FILE.path());
    }
    "record" => fuzzing::record(bytes),
    "yaml" => fuzzing::yaml(bytes),
    "config" => fuzzing::config(bytes),
    // The first lines send the bytes to the reader that is meant.
    "table" => fuzzing::text("get.txt", "$ kubectl get pods -n store\n", bytes),
    "describe" => fuzzing::text("describe.txt", "Name:         shop\nNamespace:    store\n", bytes),
    "log" => fuzzing::text("pipeline.log", "", bytes),
    "paste" => fuzzing::text("pasted.txt", "", bytes),
    other => panic!("there is no target {other}"),
});
