//! Hand edits, and any two revisions.

use serde_json::{Value, json};

use crate::builder::{Dump, record};
use crate::chromium::Page;
use crate::{UMBRELLA, assert_fits_a_phone, config_map, open};

fn choose(page: &mut Page, revisions: [u32; 2]) {
    page.eval(&format!(
        "document.querySelectorAll('.choose select').forEach((select, at) => {{
            select.value = {revisions:?}[at];
            select.dispatchEvent(new Event('change', {{bubbles: true}}));
        }})"
    ));
}

#[test]
fn an_edit_to_a_long_text_or_to_indentation_is_a_diff_by_line() {
    let long = |timeout: u32| format!("{}timeout {timeout}s;\n{}", "listen 80;\n".repeat(40), "gzip on;\n".repeat(40));
    let wide = |host: &str| format!("{} {host}", "allow all ".repeat(20));
    let stated = json!({"a-long": long(60), "b-indented": "a:\n  b: 1\n", "c-wide": wide("old"), "d-end": "on\n"});
    let live = json!({"a-long": long(300), "b-indented": "a:\n    b: 1\n", "c-wide": wide("new"), "d-end": "on"});
    let manifest = config_map("a", "files", stated).to_string();
    let dump =
        Dump::of(&[record("a", 1, "deployed", "", json!({"manifest": manifest})), config_map("a", "files", live)]);
    let (_turn, mut page) = open(dump.path());
    assert_eq!(page.texts(".edit .changed .removed p"), ["timeout 60s;", "  b: 1", &wide("old")]);
    assert_eq!(page.texts(".edit .changed .added p"), ["timeout 300s;", "    b: 1", &wide("new")]);
    assert_eq!(page.texts(".edit .added mark"), ["300s", "  b", "new"]);
    assert_eq!(page.texts(".edit .labels span")[..2], ["chart", "live"]);
    assert!(page.shown(".edit .same p") < 12 && page.texts(".edit")[3].contains("no line break at its end"));
    assert_fits_a_phone(&mut page);
}

#[test]
fn any_two_revisions_can_be_compared_and_the_last_that_worked_is_the_default() {
    let (_turn, mut page) = open(UMBRELLA);
    assert_eq!(page.each(".choose select", "[e.value, e.length]"), [json!(["3", 7]), json!(["7", 7])]);
    assert!(page.texts(".revisions summary").contains(&"Job/acme-migrate (hook)".into()));
    let by_default = page.texts(".revisions .comparison, .revisions mark");
    assert!(by_default[0].contains("migrate:slow") && by_default[0].contains("storage: 20Gi"));

    choose(&mut page, [2, 3]);
    assert_eq!(page.texts(".revisions .labels span")[..2], ["revision 2", "revision 3"]);
    let added = page.texts(".revisions .changed .added").concat();
    assert!(added.contains("maxBody: 50m") && !added.contains("20Gi"), "{added}");
    choose(&mut page, [3, 3]);
    assert_eq!(page.texts(".revisions .comparison"), ["No difference between revision 3 and revision 3."]);
    // The script and the program each have a way to draw this, and they must agree.
    choose(&mut page, [3, 7]);
    assert_eq!(page.texts(".revisions .comparison, .revisions mark"), by_default);
    page.assert_quiet();
}

#[test]
fn new_version_labels_do_not_push_out_the_real_change() {
    let revision = |number: u32, status| {
        let object = |at: u32| {
            let mut object =
                config_map("a", &format!("map-{at:02}"), json!({"size": if at == 29 { number } else { 0 }}));
            object["metadata"]["labels"] =
                json!({"helm.sh/chart": format!("shop-{number}.0"), "built-for": format!("{number}.5")});
            format!("---\n{object}\n")
        };
        let chart = json!({"metadata": {"name": "shop", "version": format!("{number}.0"), "appVersion": format!("{number}.5")}});
        record("a", number, status, "", json!({"manifest": (0..30).map(object).collect::<String>(), "chart": chart}))
    };
    let dump = Dump::of(&[revision(1, "superseded"), revision(2, "deployed")]);
    let (_turn, mut page) = open(dump.path());
    for _ in ["as it comes", "as the script draws it"] {
        assert_eq!(
            page.texts(".revisions summary"),
            ["ConfigMap/map-29", "Only labels with the version changed in 29 objects"]
        );
        choose(&mut page, [1, 2]);
    }
}

#[test]
fn what_a_revision_does_not_show_is_not_called_removed() {
    let object = config_map("a", "kept", Value::Null);
    let dump = Dump::of(&[
        record("a", 1, "superseded", "", json!({"manifest": object.to_string()})),
        record("a", 2, "deployed", "", json!({"manifest": "kind: [ConfigMap\n"})),
    ]);
    let (_turn, mut page) = open(dump.path());
    for _ in ["as it comes", "as the script draws it"] {
        assert_eq!(
            page.texts(".comparison"),
            ["Not compared, because the dump does not show both sides: ConfigMap/kept."]
        );
        choose(&mut page, [1, 2]);
    }
}
