//! `nirsim explain`.

use pretty_assertions::assert_eq;
use serde_json::{Value, json};

use crate::support::{Folder, GPUS, causes, compute};

fn explain(uniforms: &str, body: &str, flags: &str) -> Value {
    Folder::new()
        .write("s.comp", compute(uniforms, body))
        .record(&format!("explain s.comp {flags}"))
}

fn events(record: &Value) -> Vec<(&str, u64)> {
    let events = record["results"][0]["events"].as_array().unwrap().iter();
    events
        .map(|event| {
            (
                event["kind"].as_str().unwrap(),
                event["line"].as_u64().unwrap(),
            )
        })
        .collect()
}

#[test]
fn a_moved_mix_is_told_with_its_three_values() {
    let record = Folder::new().record("explain examples/mix_alone.shader_test");
    let (result, cause) = (&record["results"][0], &record["causes"][0]);
    assert_eq!(
        ["output", "exact", "written", "result"].map(|key| &result[key]),
        ["result[0]", "1.0", "1.0", "0.0"]
    );
    assert_eq!(
        ["pass", "choice", "verdict"].map(|key| &cause[key]),
        ["lower_flrp", "fast", "permitted"]
    );
    assert_eq!([&cause["line"], &cause["ulp"]], [13, 1f32.to_bits()]);
}

#[test]
fn the_permitted_cases_are_blamed_on_lower_flrp_wherever_they_fail() {
    let folder = Folder::new();
    let profile = folder.nirsim("gpus ffma-none").out;
    folder.write(
        "strict.json",
        profile.replace(
            "\"always_precise_flrp\": false",
            "\"always_precise_flrp\": true",
        ),
    );
    for (name, lines) in [("equal", 23..=23), ("far", 20..=22)] {
        let mut failures = 0;
        for gpu in GPUS.into_iter().chain(["strict.json"]) {
            let record = folder.record(&format!(
                "explain tests/cases/permitted/mix_{name}_endpoints.shader_test --gpu {gpu}"
            ));
            if record["result"] == "fail" {
                let (pass, line) = causes(&record)[0];
                assert!(pass == "lower_flrp" && lines.contains(&line), "{record}");
                assert_eq!(record["causes"][0]["verdict"], "permitted");
                failures += 1;
            }
        }
        assert!(failures > 0);
    }
}

#[test]
fn of_many_fusions_the_one_that_matters_is_found() {
    // Only x * x - y cancels. The others are exact.
    let idle = "s = s * k + k;\n".repeat(20);
    let body =
        format!("float s = k;\n{idle}s = x * x - y + s;\n{idle}r[0] = s;").replace("+ k;", "+ z;");
    let record = explain(
        "float x, y, k, z",
        &body,
        "--uniform x=4097 --uniform y=16785408 --uniform k=1 --uniform z=0",
    );
    assert_eq!(causes(&record), [("opt_fuse_ffma", 26)]);
}

#[test]
fn the_gpus_own_arithmetic_is_a_cause() {
    let body = "float p = a * b;\nr[0] = p * c;";
    let flushed = explain(
        "float a, b, c",
        body,
        "--gpu ffma-none --uniform a=1e-20 --uniform b=1e-20 --uniform c=1e30",
    );
    assert_eq!(
        (causes(&flushed)[0], events(&flushed)),
        (("flush_subnormals", 5), vec![("flush", 5)])
    );
    let divided = explain(
        "float a, b",
        "r[0] = a / b;",
        "--gpu mobile --uniform a=5 --uniform b=3",
    );
    assert_eq!(causes(&divided), [("lower_fdiv", 5)]);
    let split = explain(
        "float a, b",
        "precise float p = fma(a, a, b);\nr[0] = p;",
        "--gpu ffma-none --uniform a=4097 --uniform b=-16785408",
    );
    assert_eq!(causes(&split), [("split_ffma", 5)]);
}

#[test]
fn a_nan_is_traced_to_where_it_arose() {
    let body = "float unused = sqrt(-b);\nfloat big = b / a;\nfloat bad = big * a;\nr[0] = bad + 1.0; r[1] = b > 0.0 ? 1.0 : unused;";
    let record = explain(
        "float a, b",
        body,
        "--uniform a=0 --uniform b=2 --word 0 --skip-pass opt_algebraic",
    );
    assert_eq!(events(&record), [("infinity", 6), ("nan", 7)]);
    assert_eq!(
        events(&explain(
            "float a, b",
            body,
            "--uniform a=0 --uniform b=2 --word 0:4"
        )),
        []
    );
}

#[test]
fn a_16_bit_overflow_is_found_at_the_chosen_pixel() {
    let shader = "#version 300 es\nprecision mediump float;\nout vec4 o;\nvoid main() {\n\
                  float x = gl_FragCoord.x;\nfloat square = x * x;\no = vec4(sqrt(square) / 512.0, 0, 0, 1);\n}\n";
    let folder = Folder::new();
    let at = |x: u32| {
        folder.write("m.frag", shader).record(&format!(
            "explain m.frag --gpu mobile --size 512x2 --skip-pass opt_algebraic --pixel {x},1"
        ))
    };
    let far = at(300);
    assert_eq!(
        [&far["results"][0]["pixel"], &far["results"][0]["result"]],
        [&json!([300, 1]), &json!("inf")]
    );
    assert_eq!(
        (causes(&far)[0], events(&far)),
        (("mediump", 6), vec![("overflow16", 6)])
    );
    assert_eq!(events(&at(100)), []);
}

#[test]
fn a_vertex_shader_and_an_array_of_structs_are_followed_too() {
    let folder = Folder::new();
    folder.write("v.shader_test", "[require]\nGLSL >= 1.10\nSIZE 4 4\n[vertex shader]\nuniform float x, y, t; varying float v;\n\
        void main() { v = mix(x, y, t); gl_Position = gl_Vertex; }\n[fragment shader]\nvarying float v;\n\
        void main() { gl_FragColor = vec4(v); }\n[test]\nuniform float x 1e38\nuniform float y 1\nuniform float t 1\ndraw rect -1 -1 2 2\n");
    assert_eq!(
        causes(&folder.record("explain v.shader_test")),
        [("lower_flrp", 6)]
    );
    folder.write("s.comp", "#version 430\nlayout(local_size_x = 4) in;\nstruct S { uint id; vec2 p[2]; };\n\
        layout(std430, binding = 2) buffer B { S all[]; };\n\
        void main() { uint i = gl_GlobalInvocationID.x; all[i].p[1].y = mix(i == 9u ? 1e30 : 2.0, 1.0, float(all[i].id + 1u)); }");
    let record = folder.record("explain s.comp --groups 3 --gpu nvidia");
    assert_eq!(
        [
            &record["results"][0]["output"],
            &record["results"][0]["word"]
        ],
        [&json!("all[9].p[1].y"), &json!([2, 236])]
    );
}
