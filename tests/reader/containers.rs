use crate::support::*;

#[test]
fn containers_are_recognised_by_content_at_any_nesting() {
    let plain = file("objects.yaml", LIST);
    let (front, back) = LIST.split_at(LIST.len() / 2);
    let forms = [
        gzip(LIST),
        [gzip(front), gzip(back)].concat(),
        zstd(LIST),
        [zstd(front), zstd(back)].concat(),
        std::fs::read(layout("xz/objects.yaml.xz")).unwrap(),
        tar(&plain),
        zip(&plain),
        zstd(tar(&file("inner.zip", zip(&file("bundle.tgz", gzip(tar(&plain))))))),
    ];
    for bytes in forms {
        Report::of_files(&file("attachment", &bytes)).expect_whole();
        Report::of(&program().args(["analyze", "-o", "json", "-"]).write_stdin(bytes).output().unwrap()).expect_whole();
    }
}

#[test]
fn evidence_names_the_member_and_its_line() {
    let edited = LIST.replace("replicas: 1\n    revision", "replicas: 4\n    revision");
    let line = edited.lines().position(|line| line.ends_with("replicas: 4")).unwrap() + 1;
    let report = Report::of_files(&file("ticket.zip", zip(&file("b.tgz", gzip(tar(&file("a/all.yaml", edited)))))));
    let cited = |place: &serde_json::Value| {
        text(&place["file"]).ends_with("ticket.zip!/b.tgz!/a/all.yaml") && place["line"] == line
    };
    assert!(
        each(&report.0["findings"]).flat_map(|finding| each(&finding["evidence"])).any(cited),
        "{:#}",
        report.0["findings"]
    );
}

#[test]
fn a_cut_off_archive_keeps_the_members_before_the_cut() {
    let filler: String =
        (0..40_000_u64).map(|n| format!("{}\n", n.wrapping_mul(n).wrapping_mul(2_654_435_761))).collect();
    let members = [file("objects.yaml", LIST), file("rest.txt", filler)].concat();
    for whole in [tar(&members), gzip(tar(&members)), zstd(tar(&members)), zip(&members)] {
        let report = Report::of_files(&file("cut", &whole[..whole.len() * 3 / 4]));
        assert_eq!(report.dump("objects"), 5);
        report.expect_problem("cut", "");
    }
}
