//! `nirsim compile`, `opt`, `report`, `gpus` and `passes`.

use pretty_assertions::assert_eq;
use serde_json::json;

use crate::support::{Folder, GPUS, repository};

const MOSAIC: &str = "examples/mosaic.frag";

#[test]
fn ir_that_is_written_compiles_to_the_same_code() {
    let folder = Folder::new();
    let code = |file: &str| folder.record(&format!("compile {file} --emit isa"))["isa"].clone();
    assert!(code(MOSAIC).as_str().unwrap().contains("ffma"));
    for file in ["first.nir", "first.nirb"] {
        folder
            .nirsim(&format!("compile {MOSAIC} --emit unoptimized -o {file}"))
            .expect(0, &[]);
        assert_eq!(code(file), code(MOSAIC));
    }
    folder
        .shell(&format!(
            "nirsim compile {MOSAIC} --emit nir > last.nir; nirsim compile last.nir --check-floats"
        ))
        .expect(0, &["0 miscompile"]);
    assert_eq!(
        folder.nirsim("opt first.nirb").out,
        folder.read("first.nir")
    );
}

#[test]
fn opt_runs_just_the_named_passes_for_the_gpu() {
    let folder = Folder::new();
    folder
        .nirsim("compile examples/mix_precise.shader_test --emit unoptimized -o mix.nir")
        .expect(0, &[]);
    let lowered = |flags: &str| {
        folder
            .nirsim(&format!(
                "opt - --passes propagate_precise,lower_flrp --check-floats {flags} < mix.nir"
            ))
            .out
    };
    assert!(lowered("").contains("ffma") && !lowered("").contains("flrp"));
    assert!(lowered("--ffma 16,64").contains("fmul") && !lowered("--ffma 16,64").contains("ffma"));
    assert!(lowered("--gpu ffma32").contains("flrp"));
}

#[test]
fn report_counts_the_helped_and_the_hurt() {
    let folder = Folder::new();
    let line = |file: &str, instructions: u32| {
        let stats = json!({"instructions": instructions, "cycles": 9, "registers": 4, "spills": 0});
        format!(
            "{}\r\n",
            json!({"file": file, "result": "pass", "message": "", "stats": stats})
        )
    };
    folder.write(
        "before",
        format!(
            "\u{feff}{}",
            [line("a", 10), line("b", 20), line("c", 30), line("gone", 5)].concat()
        ),
    );
    folder.write(
        "after",
        [line("c", 30), line("b", 12), line("a", 11)].concat(),
    );
    let report = folder.record("report before after");
    let expected = json!({
        "before": 60, "after": 53, "helped": 1, "hurt": 1,
        "most_helped": [{"file": "b", "before": 20, "after": 12}],
        "most_hurt": [{"file": "a", "before": 10, "after": 11}],
    });
    assert_eq!(report["instructions"], expected);
    assert_eq!(report["only_before"], json!(["gone"]));
    folder
        .nirsim("report before after")
        .expect(0, &["-11.67%", "gone"]);
}

#[test]
fn stored_statistics_and_profiles_still_open() {
    let (folder, stored) = (Folder::new(), repository().join("tests/formats"));
    for name in ["statistics_1.jsonl", "profile_1.json"] {
        std::fs::copy(stored.join(name), folder.path(name)).unwrap();
    }
    folder
        .shell("nirsim compile examples --json --gpu profile_1.json > now")
        .expect(0, &[]);
    assert_eq!(
        folder.record("report statistics_1.jsonl now")["compared"],
        5
    );
    let profile: serde_json::Value = serde_json::from_str(&folder.read("profile_1.json")).unwrap();
    assert_eq!(folder.record("gpus profile_1.json"), profile);
}

#[test]
fn the_lists_name_what_the_flags_take() {
    let folder = Folder::new();
    let names: Vec<_> = folder
        .records("gpus")
        .iter()
        .map(|gpu| gpu["name"].clone())
        .collect();
    assert_eq!(names, GPUS);
    let passes = folder.records("passes");
    for name in [
        "lower_flrp",
        "opt_dead_cf",
        "opt_rematerialize_compares",
        "lower_frexp",
    ] {
        let pass = passes.iter().find(|pass| pass["name"] == name).unwrap();
        let status = if pass["optional"] == true { 0 } else { 2 };
        folder
            .nirsim(&format!("compile {MOSAIC} --skip-pass {name}"))
            .expect(status, &[]);
    }
    folder
        .nirsim(&format!("compile {MOSAIC} --emit times"))
        .expect(0, &["ms  opt_algebraic", "ms  backend"]);
    folder
        .nirsim("completions bash")
        .expect(0, &["--check-floats"]);
}

#[test]
fn a_link_error_quotes_the_declaration() {
    let folder = Folder::new();
    for (vertex, fragment, place, words) in [
        ("", "in vec4 v;", "b.frag:2:9", "no matching vertex output"),
        (
            "out vec3 v;",
            "in vec4 v;",
            "b.frag:2:9",
            "a different vec4",
        ),
        (
            "uniform int v;",
            "uniform vec4 v;",
            "b.frag:2:14",
            "different types",
        ),
        (
            "out B { vec3 v; };",
            "in B { vec4 v; };",
            "b.frag:2:",
            "a different vec4",
        ),
        (
            "layout(location = 0) out vec4 v;\nlayout(location = 31) out mat4 m;",
            "layout(location = 0) in vec4 v;\nlayout(location = 31) in mat4 m;",
            "a.vert:3:",
            "past the limit",
        ),
    ] {
        let uses = |name| if vertex.contains("mat4") { name } else { "" };
        let (write, read) = (uses("m = mat4(1);"), uses("+ m[0]"));
        folder
            .write(
                "a.vert",
                format!("#version 450\n{vertex}\nvoid main() {{ {write} }}"),
            )
            .write(
                "b.frag",
                format!("#version 450\n{fragment}\nout vec4 c; void main() {{ c = v {read}; }}"),
            )
            .nirsim("run a.vert b.frag")
            .expect(2, &[place, words]);
    }
}
