use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;
use crate::value::{Path, Step, doc};

fn seeded() -> Config {
    Config { rng_seed: RngSeed::Fixed(1), cases: 1500, failure_persistence: None, ..Config::default() }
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

fn trees() -> impl Strategy<Value = Value> {
    let text = prop_oneof!["[ -~é\n\t]{0,12}", "on|no|y|~|null|1e3|0x1f|1_0|010|1:30|<<|quoted_0|2020-01-01"];
    let leaf = prop_oneof![Just(Value::Null), any::<i64>().prop_map(Value::Int), text.clone().prop_map(Value::from)];
    leaf.prop_recursive(4, 24, 4, move |inner| {
        let entries = prop::collection::vec((text.clone().prop_map(Into::into), inner.clone()), 0..4);
        prop_oneof![
            prop::collection::vec(inner, 0..4).prop_map(Value::List),
            entries.prop_map(|entries| Value::Map(entries.into_iter().collect())),
        ]
    })
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn what_is_written_reads_back(tree in trees()) {
        let tree = Value::map([("root", tree)]);
        prop_assert_eq!(parse(&write(&tree), &Select::All, TreeLimits::default()).unwrap(), tree);
    }

    #[test]
    fn both_parsers_agree(lines in prop::collection::vec(
        r#"( {0,4})(- )?([a-c]: |"k": )?(x|1|a b|a:b|'q''r'|"e\\n"|\|-?|>|\[a, \{b: 1\}\]|# c|x # c|)"#, 1..7,
    )) {
        let text = lines.join("\n") + "\nz: 0\n";
        if let (Some(quick), Ok(full)) = (quick::parse(&text, &Select::All, 50), events::parse(&text, TreeLimits::default())) {
            prop_assert_eq!(quick, full, "{}", text);
        }
    }
}
