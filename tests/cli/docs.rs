//! What the docs show is what the program does.

use std::fs;
use std::path::{Path, PathBuf};

fn pages() -> Vec<(PathBuf, String)> {
    let docs = fs::read_dir("docs").unwrap().map(|entry| entry.unwrap().path());
    let pages = docs.filter(|path| path.extension().is_some_and(|ending| ending == "md")).chain(["README.md".into()]);
    pages.map(|path| (path.clone(), fs::read_to_string(path).unwrap())).collect()
}

fn blocks<'a>(page: &'a str, language: &'a str) -> impl Iterator<Item = &'a str> {
    page.split("```").skip(1).step_by(2).filter_map(move |block| block.strip_prefix(language)?.strip_prefix('\n'))
}

#[cfg(unix)]
#[test]
fn every_command_runs() {
    let program = Path::new(env!("CARGO_BIN_EXE_helm-forensics"));
    let path = format!("{}:{}", program.parent().unwrap().display(), std::env::var("PATH").unwrap());
    let mut count = 0;
    for (file, page) in pages() {
        let scratch = tempfile::tempdir().unwrap();
        std::os::unix::fs::symlink(Path::new("fixtures").canonicalize().unwrap(), scratch.path().join("fixtures"))
            .unwrap();
        let script = blocks(&page, "sh").collect::<String>().replace("\\\n", "");
        for line in script.lines().filter(|line| line.starts_with("helm-forensics ")) {
            let output = std::process::Command::new("sh")
                .args(["-c", line])
                .env("PATH", &path)
                .current_dir(&scratch)
                .output()
                .unwrap();
            assert!(output.status.success(), "{}: {line}\n{}", file.display(), String::from_utf8_lossy(&output.stderr));
            count += 1;
        }
    }
    assert!(count > 10);
}

#[test]
fn the_readme_shows_real_output() {
    let readme = fs::read_to_string("README.md").unwrap();
    let report = crate::run(&["analyze", "fixtures/stuck-umbrella/before.yaml.gz", "-o", "reply"]);
    for line in blocks(&readme, "markdown").next().unwrap().lines().filter(|line| line.trim() != "...") {
        assert!(report.lines().any(|real| real.starts_with(line.trim_end_matches(" ..."))), "{line}");
    }
}

#[test]
fn the_postmortem_pages_show_real_output() {
    for name in ["docs/postmortem.md", "docs/hotfixes.md"] {
        let page = fs::read_to_string(name).unwrap().replace("\\\n", "");
        let parts: Vec<_> = page.split("```").skip(1).step_by(2).collect();
        for pair in parts.windows(2).filter(|pair| pair[1].starts_with("text\n")) {
            let last = pair[0].lines().last().unwrap().split_whitespace().skip(1).take_while(|word| *word != ">");
            let output = crate::command(&last.collect::<Vec<_>>()).output().unwrap();
            let real = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
            for line in pair[1].lines().skip(1).filter(|line| *line != "...") {
                assert!(real.lines().any(|real| real == line), "{name}: {line}\n{real}");
            }
        }
    }
}

#[test]
fn every_link_leads_to_a_file_and_its_heading() {
    let anchor = |heading: &str| {
        let words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        words.replace(|c: char| !c.is_alphanumeric() && !"-_".contains(c), "")
    };
    for (file, page) in pages() {
        let links = page.split("](").skip(1).filter_map(|rest| rest.split(')').next());
        for link in links.filter(|link| !link.contains("://")) {
            let (name, wanted) = link.split_once('#').unwrap_or((link, ""));
            let target = if name.is_empty() { file.clone() } else { file.with_file_name(name) };
            assert!(target.exists(), "{}: {link}", file.display());
            if !wanted.is_empty() {
                let text = fs::read_to_string(target).unwrap();
                let mut headings = text.lines().filter(|line| line.starts_with('#'));
                assert!(headings.any(|heading| anchor(heading) == wanted), "{}: {link}", file.display());
            }
        }
    }
}
