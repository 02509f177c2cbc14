//! Runs the cases in `tests/passes`. `docs/passes.md` gives their format.
//!
//! With `NIRSIM_BLESS=1`, what the passes give becomes the expected text.

use std::fs;
use std::path::Path;
use std::process::ExitCode;

use driver::{Options, Pass, Shader, Source};
use libtest_mimic::{Arguments, Trial};
use nir_float_check::{Latitude, Verdict, Version};
use nir_passes::Context;
use nir_verify::{Comparison, Interface};
use pretty_assertions::assert_eq;

const CASE: &str = "\n== ";
const ARROW: &str = "\n-->\n";

fn main() -> ExitCode {
    let mut trials = Vec::new();
    for entry in fs::read_dir(tests::repository("tests/passes")).unwrap() {
        let path = entry.unwrap().path();
        let pass = path.file_stem().unwrap().to_str().unwrap().to_owned();
        if std::env::var_os("NIRSIM_BLESS").is_some() {
            bless(&path, &pass);
        }
        for case in fs::read_to_string(&path).unwrap().split(CASE).skip(1) {
            let (name, pass, case) = (
                format!("{pass}: {}", case.lines().next().unwrap()),
                pass.clone(),
                case.to_owned(),
            );
            trials.push(Trial::test(name, move || {
                let (given, expected) = case.split_once(ARROW).expect("the case has an arrow");
                assert_eq!(outcome(&pass, given), expected.trim_end());
                Ok(())
            }));
        }
    }
    trials.sort_by(|a, b| a.name().cmp(b.name()));
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

fn bless(path: &Path, pass: &str) {
    let text = fs::read_to_string(path).unwrap();
    let mut cases: Vec<String> = text.split(CASE).map(str::to_owned).collect();
    for case in &mut cases[1..] {
        let given = case.split(ARROW).next().unwrap().trim_end();
        *case = format!("{given}{ARROW}{}\n", outcome(pass, given));
    }
    fs::write(path, cases.join(CASE)).unwrap();
}

/// Runs a case, with validation and the float check after each pass, and gives the text to expect.
fn outcome(file: &str, given: &str) -> String {
    let (mut options, mut passes, mut unread) = (Options::default(), file, Vec::new());
    let mut lines = given.lines().skip(1).peekable();
    while let Some(setting) = lines.next_if(|line| line.starts_with("--")) {
        match setting.split_once(' ').unwrap() {
            ("--passes", names) => passes = names,
            ("--gpu", name) => options.profile = driver::Profile::builtin(name).unwrap(),
            ("--ffma", sizes) => options.set_ffma(sizes).unwrap(),
            ("--always-precise", "32") => options.profile.target.float32.always_precise_flrp = true,
            ("--native-frexp", "32") => options.profile.target.float32.native_frexp = true,
            ("--unread", word) => unread.push(word.parse().unwrap()),
            other => panic!("unknown setting {other:?}"),
        }
    }
    let text = lines.collect::<Vec<_>>().join("\n");
    let original = tests::parse(&text);
    nir_validate::validate(&original)
        .unwrap_or_else(|violation| panic!("the case is not valid: {violation}"));
    let mut context = Context::new(options.profile.target);
    context.unread_outputs = unread;
    let (mut shader, mut choices) = (original.clone(), String::new());
    for name in passes.split(',') {
        let before = shader.clone();
        let changed = Pass::named(name)
            .unwrap()
            .run(&mut shader, &mut context)
            .unwrap();
        nir_validate::validate(&shader)
            .unwrap_or_else(|violation| panic!("after {name}: {violation}"));
        assert_eq!(
            changed,
            before.to_string() != shader.to_string(),
            "{name} misreports its progress"
        );
        must_agree(&original, [&before, &shader], &context);
        choices.extend(
            context
                .notes
                .drain(..)
                .map(|note| format!("// {}\n", note.choice)),
        );
        survives_both_forms(&shader);
    }
    if shader.revision() == original.revision() {
        return "unchanged".to_owned();
    }
    let printed = format!("{shader:#}");
    let shown: Vec<&str> = if text.contains("function @") {
        printed
            .lines()
            .skip_while(|&line| line == "nir 1 fragment")
            .collect()
    } else {
        printed
            .lines()
            .filter_map(|line| line.strip_prefix("  "))
            .collect()
    };
    (choices + &shown.join("\n")).trim_end().to_owned()
}

fn must_agree(original: &Shader, versions: [&Shader; 2], context: &Context) {
    let comparison = Comparison {
        versions: versions.map(Version::ir),
        interface: &Interface::of_versions([original, versions[1]]),
        target: &context.target,
        latitude: if context.notes.is_empty() {
            Latitude::Bits
        } else {
            Latitude::Rounding
        },
        unread_outputs: &context.unread_outputs,
        effort: 0.03,
        seed: 0,
        solver: None,
    };
    let report = comparison.run();
    assert!(
        report.verdict < Verdict::Miscompile,
        "{}: {:?}",
        report.reason,
        report.counterexample
    );
}

fn survives_both_forms(shader: &Shader) {
    let text = shader.to_string();
    assert_eq!(
        Shader::parse(&Source::new("printed", &text))
            .unwrap()
            .to_string(),
        text
    );
    assert_eq!(
        Shader::from_binary(&shader.to_binary())
            .unwrap()
            .to_string(),
        text
    );
}
