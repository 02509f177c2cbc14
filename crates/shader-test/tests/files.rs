//! Runs the files in `tests/passing`, and the cases in `tests/outcomes.txt` and `tests/limits.txt`.
//!
//! A case is a paragraph. Its first line has the status, the line and column that the message
//! points at or `-`, and a part of the message. The rest is the file.

use std::path::Path;

use driver::{Compiler, Engine, Options, Profile, Source};
use shader_test::{Outcome, Report, RunOptions, Status, Test};

fn compiler(profile: Profile, engine: Engine) -> Compiler {
    let mut options = Options::default();
    (options.profile, options.engine, options.step_budget) = (profile, engine, 10_000);
    Compiler::new(options)
}

fn run(compiler: &Compiler, text: &str) -> Result<Report, Outcome> {
    let test = Test::parse(&Source::new("case", text)).map_err(|error| Outcome {
        status: Status::Error,
        message: error.to_string(),
    })?;
    let options = RunOptions {
        digest: true,
        ..RunOptions::default()
    };
    Ok(test.run(compiler, &options))
}

fn outcome(text: &str) -> Outcome {
    run(&compiler(Profile::default(), Engine::Jit), text)
        .map_or_else(|error| error, |report| report.outcome)
}

/// The name and the text of each file that must pass.
fn passing() -> Vec<(String, String)> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/passing");
    let paths = folder
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let files: Vec<_> = paths
        .map(|path| {
            (
                path.display().to_string(),
                std::fs::read_to_string(path).unwrap(),
            )
        })
        .collect();
    assert!(!files.is_empty());
    files
}

fn passing_digest(compiler: &Compiler, name: &str, text: &str) -> Option<u64> {
    let report = run(compiler, text).unwrap_or_else(|error| panic!("{name}: {}", error.message));
    let gpu = &compiler.options().profile.name;
    assert_eq!(
        report.outcome.status,
        Status::Pass,
        "{name} on {gpu}: {}",
        report.outcome.message
    );
    report.digest
}

#[test]
fn files_pass_with_the_same_bits_on_every_engine() {
    for profile in Profile::builtins() {
        let compilers = [Engine::Jit, Engine::Portable, Engine::Reference]
            .map(|engine| compiler(profile.clone(), engine));
        for (name, text) in passing() {
            let digests = compilers
                .each_ref()
                .map(|compiler| passing_digest(compiler, &name, &text));
            assert_eq!(digests, [digests[0]; 3], "{name}");
        }
    }
}

#[test]
fn a_file_means_the_same_however_it_is_saved() {
    let compiler = compiler(Profile::default(), Engine::Jit);
    let odd = String::from_utf8_lossy(b"caf\xe9 \xff\0 [test] \xe2\x82\xac");
    for (name, text) in passing() {
        let commented = text
            .replace("[test]\n", &format!("[test]\n# {odd}\n"))
            .replace("void main() {", &format!("/* {odd} */ void main() {{"));
        let (start, script) = text.split_at(text.find("[test]").unwrap());
        let variants = [
            format!("\u{feff}{}", &text[text.find("[require]").unwrap()..]),
            text.replace('\n', "\r\n"),
            text.replace('\n', " \t\n"),
            format!("{start}{}", script.replace(' ', "\t").replace('\n', "\n\t")),
            text.trim_end().to_owned(),
            commented,
        ];
        let clean = passing_digest(&compiler, &name, &text);
        for variant in variants {
            assert_eq!(
                passing_digest(&compiler, &name, &variant),
                clean,
                "{variant}"
            );
        }
    }
}

#[test]
fn every_probe_can_fail() {
    for (name, text) in passing() {
        for line in text
            .lines()
            .filter(|line| line.contains("probe ") && !line.contains(['>', '!', '#']))
        {
            let (start, last) = line.trim_end_matches(')').rsplit_once(' ').unwrap();
            let other = if last.starts_with("0") && !last.contains('.') {
                "1"
            } else {
                "0"
            };
            let changed = text.replacen(line, &format!("{start} {other}"), 1);
            assert_eq!(outcome(&changed).status, Status::Fail, "{name}: {line}");
        }
    }
}

#[test]
fn an_extreme_number_in_any_command_is_no_panic() {
    for (name, text) in passing() {
        let start = text.find("[test]").unwrap();
        let words = text[start..].split([' ', '\n', '(', ')', ',']);
        for word in words.filter(|word| word.parse::<f64>().is_ok()) {
            let at = word.as_ptr().addr() - text.as_ptr().addr();
            let line = text[at..].lines().next().unwrap();
            for extreme in ["-1", "0", "2147483647", "-2147483648", "nan"] {
                let changed = format!("{}{extreme}{}", &text[..at], &line[word.len()..]);
                let Outcome { status, message } = outcome(&changed);
                assert!(
                    status == Status::Pass || message.contains("case:"),
                    "{name}: {message}"
                );
            }
        }
    }
}

fn check_cases(cases: &str) {
    let mut wrong = Vec::new();
    for case in cases.split("\n\n") {
        let (head, text) = case.split_once('\n').unwrap();
        let [status, place, part] = head.splitn(3, ' ').collect::<Vec<_>>()[..] else {
            panic!("{head}")
        };
        let found = outcome(text);
        let is_placed = place == "-" || found.message.contains(&format!("case:{place}\n"));
        let is_right = format!("{:?}", found.status).eq_ignore_ascii_case(status);
        if !(is_right && is_placed && found.message.contains(part)) {
            wrong.push(format!("{head}\n{:?}: {}", found.status, found.message));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n\n"));
}

#[test]
fn outcomes_name_their_cause_and_place() {
    check_cases(include_str!("outcomes.txt"));
}

#[test]
fn what_is_past_a_limit_is_refused_by_name() {
    check_cases(include_str!("limits.txt"));
}
