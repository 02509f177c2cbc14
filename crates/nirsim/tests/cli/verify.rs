//! `nirsim verify` and `--rules`.
//!
//! A pair in `tests/pairs` is `== NAME` and then GLSL 4.30. A line that starts with `- ` is only in
//! the first shader, and one that starts with `+ ` only in the second.

use std::fs;

use pretty_assertions::assert_eq;

use crate::support::{Folder, repository};

/// Writes the pairs of a file into the folders `a` and `b`, and counts them.
fn unpack(name: &str) -> (Folder, usize) {
    let (folder, mut count) = (Folder::new(), 0);
    let text = fs::read_to_string(repository().join(format!("tests/pairs/{name}.pairs"))).unwrap();
    for pair in format!("\n{text}").split("\n== ").skip(1) {
        let (name, body) = pair.split_once('\n').unwrap();
        for (side, own, other) in [("a", "- ", "+ "), ("b", "+ ", "- ")] {
            let version = (!body.contains("#version")).then_some("#version 430");
            let kept = body.lines().filter(|line| !line.starts_with(other));
            let lines = kept.map(|line| line.strip_prefix(own).unwrap_or(line));
            let lines: Vec<&str> = version.into_iter().chain(lines).collect();
            folder.write(&format!("{side}/{name}"), lines.join("\n"));
        }
        count += 1;
    }
    (folder, count)
}

#[test]
fn wrong_pairs_are_found_without_a_solver_and_their_tests_fail() {
    let (folder, count) = unpack("wrong");
    let records = folder.records("verify a b --solver none --counterexample found");
    assert_eq!(records.len(), count);
    let mut unsaved = Vec::new();
    for record in &records {
        assert_eq!(record["verdict"], "miscompile", "{record}");
        unsaved.extend(record.get("not_saved").and(record["file"].as_str()));
    }
    // The simulated GPU runs these the same way every time, or a test has nothing to probe.
    let expected = [
        "b/barrier_dropped.comp",
        "b/initializer_dropped.frag",
        "b/output_dropped.frag",
    ];
    assert_eq!(unsaved, expected);
    let summary = format!("0 pass, {} fail", count - unsaved.len());
    folder
        .nirsim("run found --skip-pass all")
        .expect(1, &[&summary]);
}

#[test]
fn legal_pairs_pass() {
    let (folder, count) = unpack("legal");
    let summary = format!("{count} legal, 0 miscompile, 0 inconclusive");
    folder
        .nirsim("verify a b --solver none --effort 0.15")
        .expect(0, &[&summary]);
}

fn uint_shader(body: &str) -> String {
    format!("#version 430\nuniform uint a, b;\nout uint o;\nvoid main() {{\n{body}\n}}\n")
}

#[test]
fn the_solver_proves_and_refutes() {
    if driver::Solver::find().is_none() {
        return eprintln!("skipped, as z3 is not installed");
    }
    let folder = Folder::new();
    let verify = |before: &str, after: &str| {
        folder.write("a.frag", uint_shader(before));
        folder.write("b.frag", uint_shader(after));
        folder.record("verify a.frag b.frag --effort 0.05")
    };
    assert_eq!(
        verify("o = a + b;", "o = (a | b) + (a & b);")["proved"],
        true
    );
    let needle = "o = uint(a * a + a == 0x3c5a96e2u);";
    assert_eq!(verify(needle, "o = 0u;")["verdict"], "miscompile");
}

#[test]
fn branches_that_were_not_reached_are_named() {
    let folder = Folder::new();
    folder.write("a.frag", uint_shader("o = a;\nif (a * a == 2u) o = b;"));
    folder.write("b.frag", uint_shader("o = a;"));
    folder
        .nirsim("verify a.frag b.frag --solver none --effort 0.05")
        .expect(0, &["not reached in a.frag: line 6 is never true"]);
}

#[test]
fn a_shader_is_compared_with_its_optimized_ir() {
    let folder = Folder::new();
    let line = "nirsim compile examples/mosaic.frag --emit nir -o last.nir \
        && nirsim verify examples/mosaic.frag last.nir --effort 0.1";
    folder.shell(line).expect(0, &["permitted"]);
}

#[test]
fn unfit_inputs_are_errors() {
    let folder = Folder::new();
    folder.write("a.frag", uint_shader("o = a;"));
    folder.write("a.vert", "void main() { gl_Position = vec4(0); }");
    folder.write("old/a.frag", uint_shader("o = a;"));
    folder.write("new/b.frag", uint_shader("o = a;"));
    for (arguments, message) in [
        ("a.frag", "give two shaders"),
        ("a.frag old", "not one of each"),
        ("a.frag a.vert", "vertex"),
        ("a.frag missing.frag", "missing.frag"),
        ("old new", "no shader in old has its name"),
        ("a.frag a.frag --counterexample a.frag", "a.frag"),
        ("a.frag a.frag --solver true", "does not answer as Z3 does"),
    ] {
        folder
            .nirsim(&format!("verify {arguments}"))
            .expect(2, &[message]);
    }
}

#[test]
fn rules_from_a_file_are_checked_and_counted() {
    let folder = Folder::new();
    folder.write("a.frag", uint_shader("o = a * 5u;"));
    folder.write(
        "good.rules",
        "times_five: imul(a, 5) => iadd(ishl(a, 2), a)\n",
    );
    folder.write("bad.rules", "\ntimes_five: imul(a, 5) => ishl(a, 2)\n");
    folder
        .nirsim("compile a.frag --rules good.rules --emit nir")
        .expect(0, &["ishl", "times_five"]);
    folder
        .nirsim("compile a.frag --rules bad.rules")
        .expect(2, &["bad.rules:2", "`times_five` is wrong"]);
}
