//! Each case of `rules.txt` must give its rule's hazard first, and its corrected twin none.

use driver::{Options, Source};
use hazard::{Findings, Rule, Study};
use libtest_mimic::{Arguments, Failed, Trial};
use shader_test::Test;

const SUBGROUPS: &str = "#extension GL_KHR_shader_subgroup_shuffle : require
#extension GL_KHR_shader_subgroup_arithmetic : require
";
const UNIFORMS: &str = "uniform highp float zero, one; uniform highp int none, unit;";

/// The text of a case with each `[[wrong ## right]]` decided.
fn choose(text: &str, is_wrong: bool) -> String {
    let mut parts = text.split("[[");
    let mut chosen = parts.next().unwrap().to_owned();
    for part in parts {
        let (options, rest) = part.split_once("]]").unwrap();
        let (wrong, right) = options.split_once("##").unwrap();
        chosen += if is_wrong { wrong } else { right }.trim();
        chosen += rest;
    }
    chosen
}

/// A whole test around the parts of a case.
fn build(dialect: &str, text: &str) -> String {
    let mut parts = text.split("\n-- ");
    let body = parts.next().unwrap();
    let parts: Vec<_> = parts.map(|part| part.split_once('\n').unwrap()).collect();
    let part = |name| parts.iter().find(|own| own.0 == name).map(|own| own.1);
    let [globals, setup, require] =
        ["globals", "setup", "require"].map(|name| part(name).unwrap_or(""));
    let (version, needs) = match dialect {
        "es" => (
            "300 es\nprecision highp float;",
            "GL ES >= 3.0\nGLSL ES >= 3.00",
        ),
        "330" => ("330", "GLSL >= 3.30"),
        _ => ("450", "GLSL >= 4.30"),
    };
    // Each uniform is used, so that it can be set.
    let main =
        format!("void main() {{\n{body}\nif (zero + one + float(none + unit) < 0.0) USED;\n}}");
    let (shaders, launch) = if dialect == "compute" {
        let buffer = "layout(local_size_x = 64) in; layout(std430, binding = 0) buffer B { uint count; uint words[]; };";
        let shader = format!(
            "#version 450\n{SUBGROUPS}#define USED count = 0u\n#define lane gl_LocalInvocationIndex\n{buffer}{UNIFORMS}\n{globals}\n{main}"
        );
        (
            format!("[compute shader]\n{shader}"),
            "ssbo 0 260\ncompute 1 1 1",
        )
    } else {
        let vertex = part("vertex").unwrap_or("void main() { gl_Position = piglit_vertex; }");
        let prelude =
            "#define USED discard\n#define x gl_FragCoord[0]\n#define y gl_FragCoord[1]\n";
        let output = part("output").unwrap_or("out vec4 c;");
        let shaders = format!(
            "[vertex shader]\n#version {version}\nin vec4 piglit_vertex;\n{vertex}\n\
             [fragment shader]\n#version {version}\n{prelude}{UNIFORMS}\n{output}\n{globals}\n{main}"
        );
        (shaders, "draw rect -1 -1 2 2")
    };
    let launch = part("launch").unwrap_or(launch);
    format!(
        "[require]\n{needs}\nSIZE 8 8\n{require}\n{shaders}\n[test]\nuniform float one 1\nuniform int unit 1\n{setup}\n{launch}\n"
    )
}

fn search(text: &str) -> Result<Findings, Failed> {
    let test = Test::parse(&Source::new("case", text))?;
    let study = Study::new(&test, &test, &Options::default(), Default::default());
    let study = study.map_err(|outcome| outcome.message)?;
    let findings = study.search(&|_| true);
    match study.doubts().first() {
        Some(doubt) if findings.hazards.is_empty() => Err(doubt.into()),
        _ => Ok(findings),
    }
}

fn check(rule: &str, dialect: &str, text: &str) -> Result<(), Failed> {
    let describe = |findings: &Findings| -> Vec<String> {
        let hazards = findings.hazards.iter();
        hazards
            .map(|own| format!("{} at `{}`", own.rule, own.line.text))
            .collect()
    };
    let wrong = search(&build(dialect, &choose(text, true)))?;
    let is_it =
        |first: &hazard::Hazard| first.rule.name() == rule && first.line.text.ends_with("// here");
    if !wrong.hazards.first().is_some_and(is_it) {
        return Err(format!("the hazards are {:#?}", describe(&wrong)).into());
    }
    let right = search(&build(dialect, &choose(text, false)))?;
    match right.hazards.is_empty() {
        true => Ok(()),
        false => Err(format!("the twin has {:#?}", describe(&right)).into()),
    }
}

fn main() {
    let (mut trials, mut covered) = (Vec::new(), Vec::new());
    for case in include_str!("rules.txt").split("\n== ").skip(1) {
        let (title, text) = case.split_once('\n').unwrap();
        let mut words = title.split([' ', ':']);
        let (rule, dialect) = (words.next().unwrap(), words.next().unwrap());
        covered.push(rule);
        trials.push(Trial::test(title, move || check(rule, dialect, text)));
    }
    trials.push(Trial::test(
        "each rule has a case and a row in the manual",
        move || {
            let manual = include_str!("../../../docs/hazard-rules.md");
            for rule in Rule::ALL {
                // Those two come from comparing profiles, which the command line's tests do.
                let has_case = covered.contains(&rule.name())
                    || matches!(rule, Rule::Profile | Rule::Sampling);
                let row = format!(
                    "| `{rule}` | {} | {} | {} |",
                    rule.statement().replace('|', "\\|"),
                    rule.section(),
                    rule.usual_fix()
                );
                if !has_case || !manual.contains(&row) {
                    return Err(format!("{rule} lacks a case, or the row\n{row}").into());
                }
            }
            Ok(())
        },
    ));
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}
