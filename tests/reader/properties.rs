use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use crate::support::*;

const SYNTAXES: [fn(&[Value]) -> String; 7] = [
    |items| yaml(&list(items)),
    |items| pretty(&list(items)),
    |items| format!("{}\n", list(items)),
    |items| items.iter().map(|item| format!("{item}\n")).collect(),
    |items| items.iter().map(|item| yaml(&list(std::slice::from_ref(item)))).collect(),
    |items| pretty(&json!(items)),
    documents,
];

const ENCODINGS: [fn(String) -> Vec<u8>; 5] = [
    String::into_bytes,
    |text| text.trim_end().into(),
    |text| format!("$ kubectl get all -o yaml\nWarning: v1 Endpoints is deprecated\n{text}").into(),
    |text| format!("\u{feff}{}", text.replace('\n', "\r\n")).into(),
    |text| format!("\u{feff}{}", text.replace('\n', "\r\n")).encode_utf16().flat_map(u16::to_le_bytes).collect(),
];

const PACKINGS: [fn(Vec<u8>) -> Vec<u8>; 5] =
    [|bytes| bytes, gzip, zstd, |bytes| gzip(tar(&file("a", bytes))), |bytes| zip(&file("a", bytes))];

fn any_form() -> impl Strategy<Value = (usize, usize, usize)> {
    (0..SYNTAXES.len(), 0..ENCODINGS.len(), 0..PACKINGS.len())
}

/// Replaces a few bytes with others that matter to a parser.
fn mutate(mut bytes: Vec<u8>, edits: &[(Index, usize, String)]) -> Vec<u8> {
    for (at, length, insert) in edits {
        let start = at.index(bytes.len() + 1);
        bytes.splice(start..(start + length).min(bytes.len()), insert.bytes());
    }
    bytes
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 48,
        rng_seed: RngSeed::Fixed(6),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_form_reads_alike(
        items in Just(objects()).prop_shuffle(),
        split in 1..5_usize,
        forms in [any_form(), any_form()],
    ) {
        let parts = [&items[..split], &items[split..]].into_iter().zip(forms).zip(["one", "two"]);
        let files = parts.flat_map(|((items, (syntax, encoding, packing)), name)| {
            file(name, PACKINGS[packing](ENCODINGS[encoding](SYNTAXES[syntax](items))))
        });
        Report::of_files(&files.collect()).expect_whole();
    }

    #[test]
    fn no_mutation_panics_or_hangs(
        (syntax, encoding, packing) in any_form(),
        edits in prop::collection::vec((any::<Index>(), 0..40_usize, "[-:,#&*!|>\"'{}\\[\\]\\\\ \t\r\né0a]{0,6}"), 1..8),
        after_packing: bool,
    ) {
        let text = ENCODINGS[encoding](SYNTAXES[syntax](&objects()));
        let pack = PACKINGS[packing];
        let bytes = if after_packing { mutate(pack(text), &edits) } else { pack(mutate(text, &edits)) };
        let output = run(&[folder(&file("dump", bytes)).path()], &[]);
        prop_assert!(matches!(output.status.code(), Some(0 | 2)), "{}", String::from_utf8_lossy(&output.stderr));
    }
}
