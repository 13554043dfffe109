use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;
use crate::value::{Path, Step, doc};

fn seeded() -> Config {
    Config { rng_seed: RngSeed::Fixed(1), cases: 20000, failure_persistence: None, ..Config::default() }
}

#[test]
fn scalars_follow_yaml_1_1() {
    let value = doc("[no, On, 0440, 0x10, 1_000, 1e3, 0.5, 2020-01-01, '1:30', 1.2.3, ~, \"yes\", 1Gi, -5]");
    let expected = r#"[false,true,288,16,1000,1000,0.5,"2020-01-01","1:30","1.2.3",null,"yes","1Gi",-5]"#;
    assert_eq!(value.to_json(), expected);
    assert_eq!(doc("yes: 1\n010: 2\nk: 3\nk: 4").to_json(), r#"{"8":2,"k":4,"true":1}"#);
}

#[test]
fn anchors_and_merges_are_expanded() {
    assert_eq!(doc("a: &a {x: 1, z: 2}\nb:\n  <<: *a\n  z: 3")["b"].to_json(), r#"{"x":1,"z":3}"#);
}

#[test]
fn flow_and_quoted_text_may_be_under_indented_as_in_go() {
    assert_eq!(doc("a:\n  b: [\n\"x\",\n]\n  c: \"one\ntwo\"\n").to_json(), r#"{"a":{"b":["x"],"c":"one two"}}"#);
}

#[test]
fn the_full_parser_reads_what_only_go_allows() {
    let text = "a: &x\n  b: [\n\t\"it\\'s\",\n\t\"one\n\ttwo\"]# why\n";
    assert_eq!(doc(text).to_json(), r#"{"a":{"b":["it's","one two"]}}"#);
    assert!(parse("a: &x\n\tb: 1\n", &Select::All, TreeLimits::default()).is_err());
}

#[test]
fn a_comment_may_end_an_empty_block_of_text_at_any_indentation() {
    for block in ["|4\n # c\n", ">2\n\n # c\n   # d\n", "|\n     \n  # c\n"] {
        let text = format!("a: {block}b: 1\n");
        assert_eq!(events::parse(&text, TreeLimits::default()).unwrap().to_json(), r#"{"a":"","b":1}"#);
        assert_parsers_agree(&text, TreeLimits::default());
    }
    assert!(events::parse("a: |4\n x\n", TreeLimits::default()).is_err());
}

#[test]
fn limits_stop_alias_bombs_and_deep_nesting() {
    let error = |text: &str| parse(text, &Select::All, TreeLimits::default()).unwrap_err().message;
    let levels: String = (1..40).map(|i| format!("a{i}: &a{i} [*a{0}, *a{0}]\n", i - 1)).collect();
    assert!(error(&format!("a0: &a0 [x]\n{levels}")).contains("--max-aliases"));
    assert!(error(&"- ".repeat(5000)).contains("--max-depth"));
}

#[test]
fn a_field_is_found_on_its_line() {
    let path = Path::dotted("a").join(Step::Index(1)).field("c");
    assert_eq!(line_of("c: 0\na:\n- c: 1\n- b: 2\n  c: 3\n", &path), 5);
    assert_eq!(line_of("{\n \"a\": [\n  1\n ]\n}", &path), 2);
}

const LINE: &str = r#"( {0,4}|\t)(- )?([a-c]: |"k": |a:\t)?(x|1|a b|a:b|'q''r'|"e\\n"|"open|shut"|[|>][-+]?2?|\[a, \{b: 1\}\]|\[|a,|\]|\{|\}|# c|x # c|)"#;
const DAMAGE: &str = r#"[-:,#&*!|>?"'{}\[\]\\ \t\n\x00\x1b\x{85}\x{feff}a.]{0,3}"#;

/// Whichever parser takes a text, the result is the full parser's: the same tree, or an error. CRLF changes nothing.
fn agree(text: &str) -> Result<(), TestCaseError> {
    let limits = TreeLimits::default();
    let full = events::parse(text, limits).ok();
    prop_assert_eq!(&parse(text, &Select::All, limits).ok(), &full, "{:?}", text);
    prop_assert_eq!(&parse(&text.replace('\n', "\r\n"), &Select::All, limits).ok(), &full, "CRLF: {:?}", text);
    Ok(())
}

fn trees() -> impl Strategy<Value = Value> {
    let text = prop_oneof!["[ -~é\n\t]{0,12}", "on|no|y|~|null|1e3|0x1f|1_0|010|1:30|<<|quoted_0|2020-01-01"];
    let leaf = prop_oneof![Just(Value::Null), any::<i64>().prop_map(Value::Int), text.clone().prop_map(Value::from)];
    leaf.prop_recursive(4, 24, 4, move |inner| {
        let entries = prop::collection::vec((text.clone().prop_map(Into::into), inner.clone()), 0..4);
        prop_oneof![
            prop::collection::vec(inner, 0..4).prop_map(Value::list),
            entries.prop_map(|entries| Value::Map(entries.into_iter().collect())),
        ]
    })
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn both_parsers_find_a_field_on_one_line(tree in trees()) {
        let tree = Value::map([("root", tree)]);
        for text in [write(&tree), serde_json::to_string_pretty(&tree).unwrap()] {
            let leaves = crate::value::diff::leaves(&crate::value::Path::default(), &tree, &|_, _| None);
            // For a block of text, events give no place but that of its content.
            for path in leaves.into_iter().filter(|path| path.0.last().is_some_and(|step| step.name().is_some())) {
                prop_assert_eq!(line_of(&text, &path), locate::line_by_events(&text, &path), "{} in {}", path, text);
            }
        }
    }

    #[test]
    fn what_is_written_reads_back(tree in trees()) {
        let tree = Value::map([("root", tree)]);
        prop_assert_eq!(parse(&write(&tree), &Select::All, TreeLimits::default()).unwrap(), tree);
    }

    #[test]
fn both_parsers_agree_on_lines(lines in prop::collection::vec(LINE, 1..7)) {
    agree(&lines.join("\n"))?;
}

#[test]
fn both_parsers_agree_on_damaged_documents(
    tree in trees(),
    edits in prop::collection::vec((any::<prop::sample::Index>(), 0..3_usize, DAMAGE), 0..3),
) {
    let tree = Value::map([("root", tree)]);
    for text in [write(&tree), format!("a:\n  b: {}", serde_json::to_string_pretty(&tree).unwrap())] {
        let mut text: Vec<_> = text.chars().collect();
        for (at, length, insert) in &edits {
            let start = at.index(text.len());
            text.splice(start..text.len().min(start + length), insert.chars());
        }
        agree(&text.into_iter().collect::<String>())?;
    }
}
}

#[test]
fn long_keys_and_blocks_of_every_ending_read_back() {
    let blocks = Value::list(["a\nb", "a\n", "a\n\n", " a\n\n...\n", "\n"].map(Value::from));
    let inner = Value::map([(&"k".repeat(2000), blocks.clone()), ("two\nlines", "a\n\n".into())]);
    let tree = Value::map([("a", Value::list([Value::list([inner]), blocks])), ("z", Value::Float(0.5))]);
    assert_eq!(parse(&write(&tree), &Select::All, TreeLimits::default()).unwrap(), tree);
}
