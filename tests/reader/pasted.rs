//! A dump that passed through a terminal, a pipeline, mail or chat reads like the original, or the cause is named.

use serde_json::{Value, json};

use crate::support::*;

fn each_line(text: &str, change: impl Fn(&str) -> String) -> String {
    text.lines().map(|line| change(line) + "\n").collect()
}

fn margin_of(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

const PASTINGS: [fn(&str) -> String; 17] = [
    |text| each_line(text, |line| format!("\u{1b}[36m{}\u{1b}[0m", line.replacen(':', "\u{1b}[1m:", 1))),
    |text| format!("\u{1b}]0;ops\u{7}$ kubectl get all\r\n\u{1b}[?2004l\r{text}"),
    |text| each_line(text, |line| format!("2026-01-01T00:00:00.1234567Z {line}")),
    |text| each_line(text, |line| format!("[2026-01-01T00:00:00.123Z] {line}")),
    |text| each_line(text, |line| format!("10:00:00  {line}")),
    |text| each_line(text, |line| format!("deploy\tRun it\t2026-01-01T00:00:00Z {line}")),
    |text| format!("Ann wrote:\n> Here it is.\n>\n{}\nThanks\n", each_line(text, |line| format!("> {line}"))),
    |text| each_line(text, |line| format!("> > {line}\r")),
    |text| each_line(text, |line| format!(">{line}")),
    |text| format!("here you go ```{}```", text.trim_end()),
    |text| format!("```yaml\n{text}```\n"),
    |text| format!("{{code:yaml}}\n{}{{code}}", text.trim_end()),
    |text| each_line(text, |line| format!("job-1  | {line}")),
    |text| text.replace(' ', "\u{a0}"),
    |text| each_line(text, |line| "\u{a0} ".repeat(margin_of(line) / 2) + line.trim_start()),
    |text| each_line(text, |line| format!("{line:120}")),
    |text| text.replace('&', "&amp;").replace('"', "&quot;").replace('>', "&gt;"),
];

#[test]
fn what_can_be_undone_reads_like_the_original() {
    for original in [LIST.into(), pretty(&list(&objects()))] {
        for paste in PASTINGS {
            let pasted = paste(&original);
            println!("{pasted:.200}");
            Report::of_files(&file("pasted.txt", pasted)).expect_whole();
        }
    }
}

#[test]
fn evidence_keeps_its_line() {
    let edited = LIST.replace("replicas: 1\n    revision", "replicas: 4\n    revision");
    let line = edited.lines().position(|line| line.ends_with("replicas: 4")).unwrap() + 1;
    let report = Report::of_files(&file("job.log", PASTINGS[2](&edited)));
    assert_eq!(report.drift()[0]["actual"], 4);
    let mut evidence = each(&report.0["findings"]).flat_map(|finding| each(&finding["evidence"]));
    assert!(evidence.any(|place| place["line"] == line));
}

#[test]
fn empty_lines_and_padding_do_not_get_into_a_block_of_text() {
    let stated = settings("one\n\ntwo\n");
    let original = yaml(&list(&[record(1, "deployed", &yaml(&stated)), deployed(stated)]));
    for pasted in [original.replace('\n', "\n\n"), each_line(&original, |line| format!("{line:80}"))] {
        assert_eq!(Report::of_files(&file("mail.txt", pasted)).verdicts(), ["healthy"]);
    }
}

#[test]
fn curled_quotes_are_named_once_and_are_no_drift() {
    let stated = settings("say \"a\" -- or b");
    let items = [record(1, "deployed", &yaml(&stated)), deployed(stated)];
    for original in [yaml(&list(&items)).replace("'1'", "\"1\""), pretty(&list(&items))] {
        let report = Report::of_files(&file("mail.txt", original.replace('"', "”").replace(" -- ", " — ")));
        report.expect_problem("mail.txt", "curled");
        assert_eq!((report.problems().len(), report.drift().len(), report.verdicts()), (1, 0, vec!["unknown"]));
    }
}

#[test]
fn what_cannot_be_undone_is_named() {
    let flat = each_line(&documents(&objects()), |line| line.trim_start().into());
    let flat_list = each_line(LIST, |line| line.trim_start().into());
    let squeezed = each_line(&documents(&objects()), |line| " ".repeat(margin_of(line).min(1)) + line.trim_start());
    let wrapped = documents(&objects()).replace("example.com/", "example.com/\n");
    let mail = format!("Content-Transfer-Encoding: quoted-printable\n\n{}", LIST.replace('=', "=3D"));
    for (pasted, cause) in [
        (flat, "indentation"),
        (flat_list, "indentation"),
        (squeezed, "indentation"),
        (wrapped, "wrapped"),
        (mail, "encoded mail"),
    ] {
        let report = Report::of_files(&[file("all.yaml", LIST), file("pasted.txt", pasted)].concat());
        report.expect_problem("pasted.txt", cause);
        assert_eq!(report.rules(), [""; 0]);
    }
}

#[test]
fn a_warning_inside_a_document_does_not_end_it() {
    for line in ["kind: Service\n", "\nspec:\n", "  namespace: store\n"] {
        let warned = documents(&objects()).replace(line, &format!("{line}Warning: a\nW0101 10:00:00 b\n"));
        Report::of_files(&file("all.yaml", warned)).expect_whole();
    }
}

#[test]
fn a_watch_shows_each_object_as_its_last_event_left_it() {
    let event = |sort: &str, object: &Value| json!({"type": sort, "object": object});
    let gone = deployed(settings("a"));
    let mut pending = objects()[4].clone();
    pending["metadata"]["labels"]["status"] = "pending-upgrade".into();
    let mut events = vec![event("ADDED", &gone), event("ADDED", &pending), event("DELETED", &gone)];
    events.extend(objects().iter().map(|object| event("MODIFIED", object)));
    for stream in [events.iter().map(pretty).collect(), documents(&events)] {
        Report::of_files(&file("watch", stream)).expect_whole();
    }
}

#[test]
fn items_share_their_anchors() {
    let item = |name: &str, data: &str| {
        format!("- apiVersion: v1\n  data: {data}\n  kind: ConfigMap\n  metadata: {{name: {name}}}\n")
    };
    let items = [item("a", "{level: &one high}"), item("b", "&two {copy: *one}"), item("c", "*two")];
    let dump = folder(&file("all.yaml", format!("apiVersion: v1\nitems:\n{}kind: List\n", items.concat())));
    let output = program().args(["objects", "-o", "json", "--object", "cm/c"]).arg(dump.path()).output().unwrap();
    assert_eq!(Report::of(&output).0["items"][0]["data"], json!({"copy": "high"}));
}
