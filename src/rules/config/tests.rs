use super::cel_values::{partial, whole};
use super::guards::{Scope, Stop};
use super::{Config, Expression};
use crate::value::{Value, doc};

fn mistake(text: &str) -> String {
    let mistake = Config::default().add("team.yaml", text).err().unwrap();
    format!("{}: {}", mistake.place.line, mistake.message.unmasked())
}

fn issue(when: &str) -> String {
    format!("knownIssues:\n  - id: a\n    summary: b\n    when: {when}\n")
}

#[test]
fn each_mistake_has_its_line_and_a_way_out() {
    let cases = [
        ("# ours\nignores: []\n".into(), "2: unknown key ignores; did you mean ignore?"),
        (
            "ignore:\n- rule: drift\n  reason: a\n- rule: drfit\n  reason: a\n".into(),
            "4: there is no rule drfit; did you mean drift?",
        ),
        ("ignore:\n- rule: drift\n".into(), "2: this entry needs `reason:`"),
        ("ignore:\n- reason: a\n".into(), "2: this would ignore every finding"),
        ("ignore:\n- rule: drift\n  object:\n  reason: a\n".into(), "3: object has no value"),
        ("ignore:\n- {rule: drift, reason: a, until: soon}\n".into(), "2: expected a date"),
        ("ignore:\n- rule: [drift]\n  reason: a\n".into(), "2: ignore[0].rule takes one text"),
        ("ignore:\n  rule: drift\n".into(), "1: ignore takes a list"),
        ("ignore:\n- release: *\n".into(), "2: this is not YAML"),
        ("mask: {keys: [a]}\nmask: {keys: [b]}\n".into(), "2: the key mask is given twice"),
        ("mask: {}\n---\nmask:\n  keys: ['a*']\n".into(), "4: expected the name of a key"),
        (issue("'true'") + "    severity: fatal\n", "5: expected error, warning or info"),
        (issue("'true'") + "  - {id: a, summary: c, when: 'true'}\n", "5: this id is already used at team.yaml:2"),
        (issue("! has(values.a)"), "4: YAML drops a !"),
        (issue("values.a <"), "4: this is not CEL"),
        (issue("value.a == 1"), "4: unknown name value; did you mean values?"),
        (issue("chart.verison == '1'"), "4: chart has no field verison; did you mean version?"),
        (issue("chart.name.startswith('a')"), "4: unknown function startswith; did you mean startsWith?"),
        (issue("chart.name.matches('(')"), "4: matches needs a regular expression"),
        (issue("chart.name.matches(values.a)"), "4: matches and satisfies take one text"),
        (issue("chart.version.satisfies('new')"), "4: satisfies needs a range"),
    ];
    for (text, start) in cases {
        assert!(mistake(&text).starts_with(start), "{text}\n{}", mistake(&text));
    }
}

#[test]
fn a_deep_or_long_expression_is_refused() {
    let deep = |open: &str, close: &str| format!("{}1{}", open.repeat(400), close.repeat(400));
    let sources = [deep("[", "]"), deep("int(", ")"), deep("1+", ""), deep("true?1:", ""), deep("-(", ")")];
    for source in sources.into_iter().chain([format!("values{}", ".a".repeat(2000)), "1 ".repeat(4000)]) {
        assert!(Expression::parse(&source).is_err(), "{source}");
    }
}

fn answer(source: &str) -> String {
    let mut values = doc("{pool: 5, half: 0.5, name: shop-2, list: [1, 2], db: {user: app}, copy: hf-stand-in-1}");
    *values.slot("db").slot("password") = Value::Masked("***".into());
    let mut scope = Scope::new();
    scope.set("values", whole(&values));
    scope.set("chart", whole(&doc("{version: 2.9.0}")));
    scope.set("release", partial(&doc("{namespace: store}")));
    match scope.run(&Expression::parse(source).map_err(|error| error.unmasked()).unwrap()) {
        Ok(answer) => answer.to_string(),
        Err(Stop::Unread) => "unread".into(),
        Err(Stop::Other(reason)) => reason.unmasked(),
    }
}

#[test]
fn guards_change_no_answer() {
    let true_ones = [
        "values.pool < 10 && values.half < 1 && values.pool == 5.0 && -values.pool < 0",
        "values.list.map(x, x * 2) == [2, 4] && values.list.filter(x, x > 1).size() == 1",
        "values.list.exists_one(x, x == 2) && values.list.all(x, x in [1, 2]) && values.db.exists(k, k == 'user')",
        "has(values.db.password) && !has(values.other) && 'password' in values.db && size(values.db) == 2",
        "values.name.matches('^shop-[0-9]$') && matches(values.name, 'p') && values.name.endsWith('2')",
        "'2.10.0'.satisfies('>2.9') && type(values.pool) == int && string(values.pool) + 'x' == '5x'",
        "(values.pool > 1 ? values.db : {'user': 1})['user'] == 'app' && release.namespace == 'store'",
        "values.db.password == 'a' || values.missing == 1 || values.pool == 5",
    ];
    for source in true_ones {
        assert_eq!(answer(source), "true", "{source}");
    }
    assert_eq!(answer("values.db.password != 'a' && values.pool == 4"), "false");
}

#[test]
fn versions_are_ordered_as_versions() {
    assert_eq!(answer("chart.version < '2.10.0' && '2.10' > chart.version && chart.version >= 'v2.9'"), "true");
    assert_eq!(answer("chart.version > '2.9.0' || '2.9.0-rc.1' >= chart.version"), "false");
}

#[test]
fn what_was_not_read_decides_nothing() {
    let sources = [
        "values.db.password != 'a'",
        "values.copy != 'a'",
        "size(values.copy) > 3",
        "values.db != {'user': 'app'}",
        "!('a' in [values.db])",
        "values.db.all(k, values.db[k] != 'a')",
        "type(values.copy) != int",
        "!has(release.name)",
        "values.db.password",
    ];
    for source in sources {
        assert_eq!(answer(source), "unread", "{source}");
    }
    assert_eq!(answer("values.api.pool < 10"), "there is no key api");
    assert_eq!(answer("values.db[values.name] == 1"), "a key or an item is missing");
    assert!(answer("values.name < 10").starts_with("a value does not fit"));
    assert!(answer("values.pool / 0 == 9223372036854775807 + values.pool").starts_with("a value does not fit"));
}

#[test]
fn work_and_memory_are_bounded() {
    let ten = "[0,1,2,3,4,5,6,7,8,9]";
    let loops = (0..12).fold("true".to_string(), |inner, at| format!("{ten}.all(x{at}, {inner})"));
    let doubled = |step: &str| format!("['abcdefgh']{}.size() == 1", format!(".map(x, {step})").repeat(12));
    for source in [loops, doubled("x+x+x+x+x+x+x+x"), doubled("[x,x,x,x,x,x,x,x]")] {
        assert!(answer(&source).starts_with("it costs too much"), "{source}");
    }
}

#[test]
fn each_entry_knows_its_line() {
    let text = "mask: {keys: [ignore]}\nknownIssues:\n- {id: a, summary: b, when: 'true'}\nignore:\n\
                - rule: drift\n  reason: a\n# more\n- {rule: drift, reason: b}\n---\nignore: [{rule: drift, reason: c}]\n";
    let mut config = Config::default();
    assert!(config.add("team.yaml", text).is_ok());
    assert_eq!(config.ignores.iter().map(|entry| entry.place.line).collect::<Vec<_>>(), [5, 8, 10]);
    assert_eq!(config.known_issues[0].place.line, 3);
}
