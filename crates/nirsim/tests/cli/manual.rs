//! The manual's `console` blocks are run, and must print what they show. A line `...` stands for
//! any lines.

use std::fs;
use std::path::PathBuf;

use crate::support::{Folder, repository};

fn pages() -> Vec<PathBuf> {
    let docs = fs::read_dir(repository().join("docs"))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let pages = docs.filter(|path| path.extension().is_some_and(|extension| extension == "md"));
    pages.chain([repository().join("README.md")]).collect()
}

fn matches(shown: &[&str], printed: &[&str]) -> bool {
    match (shown, printed) {
        (["...", rest @ ..], _) => {
            (0..=printed.len()).any(|skipped| matches(rest, &printed[skipped..]))
        }
        ([first, rest @ ..], [line, others @ ..]) => {
            first.trim_end() == line.trim_end() && matches(rest, others)
        }
        _ => shown.is_empty() && printed.is_empty(),
    }
}

#[test]
fn commands_print_what_the_manual_shows() {
    let mut count = 0;
    for page in pages() {
        let (folder, text) = (Folder::new(), fs::read_to_string(&page).unwrap());
        let blocks = text
            .split("```console")
            .skip(1)
            .map(|rest| rest.split("\n```").next().unwrap());
        for example in blocks.flat_map(|block| block.split("\n$ ").skip(1)) {
            let lines: Vec<&str> = example.lines().collect();
            let printed = folder.shell(&format!("exec 2>&1; {}", lines[0])).out;
            let is_right = matches(&lines[1..], &printed.lines().collect::<Vec<_>>());
            assert!(
                is_right,
                "in {}, `{}` prints\n{printed}",
                page.display(),
                lines[0]
            );
            count += 1;
        }
    }
    assert!(count >= 10);
}

#[test]
fn links_lead_somewhere() {
    for page in pages() {
        let text = fs::read_to_string(&page).unwrap();
        let prose: String = text.split('`').step_by(2).collect();
        for target in prose
            .split("](")
            .skip(1)
            .filter_map(|rest| rest.split([')', '#']).next())
        {
            let is_there =
                target.is_empty() || target.contains("://") || page.with_file_name(target).exists();
            assert!(is_there, "{} links to {target}", page.display());
        }
    }
}

#[test]
fn every_flag_is_in_the_reference() {
    let (folder, reference) = (
        Folder::new(),
        fs::read_to_string(repository().join("docs/cli.md")).unwrap(),
    );
    for command in [
        "run",
        "compile",
        "opt",
        "report",
        "diff",
        "explain",
        "reduce",
        "gpus",
        "passes",
        "calibrate",
        "verify",
    ] {
        let help = folder.nirsim(&format!("{command} -h")).out;
        let words = help
            .split_whitespace()
            .filter(|word| word.starts_with("--") && *word != "--help");
        words.for_each(|flag| {
            assert!(
                reference.contains(&format!("`{}", flag.trim_end_matches(','))),
                "{command} {flag}"
            )
        });
    }
}
