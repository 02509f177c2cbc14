//! A quick run of random programs, and the reduced cases of what longer runs have found.

use std::path::Path;

use shader_gen::{Case, Language};

#[test]
fn random_programs_agree() {
    for seed in 0..200 {
        if let Err(finding) = Case::generate(seed).check() {
            panic!("seed {seed}: {finding}");
        }
    }
}

#[test]
fn earlier_findings_stay_fixed() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/found");
    for entry in folder.read_dir().unwrap().map(Result::unwrap) {
        let (name, text) = (
            entry.file_name().into_string().unwrap(),
            std::fs::read_to_string(entry.path()).unwrap(),
        );
        if let Err(finding) = Case::from_file(&name, text).unwrap().check() {
            panic!("{name}: {finding}");
        }
    }
}

#[test]
fn a_case_is_reduced_to_its_cause() {
    let mut case = Case::generate_small(2);
    assert_eq!(case.language, Language::Glsl);
    case.text = case
        .text
        .replace("void main() {\n", "void main() {\nwhile (true);\n");
    let finding = case.check().unwrap_err();
    assert!(finding.detail.contains("step budget"), "{finding}");
    // A source that no longer compiles has another culprit, and is no reduction.
    assert_eq!(
        case.reduce(&finding).text,
        "#version 450\nvoid main() {\nwhile (true);\n}\n"
    );
}
