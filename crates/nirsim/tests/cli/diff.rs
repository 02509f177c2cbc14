//! How `nirsim diff` compares GPU profiles.

use pretty_assertions::assert_eq;
use serde_json::json;

use crate::support::{Folder, GREEN, causes, compute};

const TWO: &str = "--gpu ffma-all --gpu ffma-none";

#[test]
fn gpus_that_agree_give_the_status_0() {
    let folder = Folder::new();
    folder
        .write("green.shader_test", GREEN)
        .nirsim("diff green.shader_test")
        .expect(0, &["portable"]);
    assert_eq!(causes(&folder.record("diff green.shader_test")), []);
}

#[test]
fn the_advice_makes_two_gpus_agree_but_cures_no_sine_hash() {
    let (folder, flags) = (Folder::new(), "--uniform scroll=3,7 --size 64x64");
    let record = folder.record(&format!("diff examples/mosaic.frag {flags} {TWO}"));
    assert_eq!(
        (&record["result"], causes(&record)),
        (&json!("fail"), vec![("opt_fuse_ffma", 8)])
    );
    assert_eq!(
        record["advice"]["agreeing"],
        json!(["ffma-all", "ffma-none"])
    );
    let mut lines: Vec<String> = folder
        .read("examples/mosaic.frag")
        .lines()
        .map(str::to_owned)
        .collect();
    lines[7] = record["advice"]["declaration"].as_str().unwrap().to_owned();
    folder
        .write("cured.frag", lines.join("\n"))
        .nirsim(&format!("diff cured.frag {flags} {TWO} --tolerance 0"))
        .expect(0, &[]);
    folder
        .nirsim(&format!("diff cured.frag {flags}"))
        .expect(1, &["sin-error"]);
}

#[test]
fn an_older_shader_is_told_the_extension_that_it_needs() {
    let folder = Folder::new();
    folder.write(
        "old.frag",
        folder.read("examples/mosaic.frag").replace("400", "330"),
    );
    let record = folder.record(&format!(
        "diff old.frag --uniform scroll=3,7 --size 64x64 {TWO}"
    ));
    assert_eq!(
        [
            &record["advice"]["variable"],
            &record["advice"]["extension"]
        ],
        ["angle", "GL_ARB_gpu_shader5"]
    );
}

#[test]
fn highp_is_advised_where_mediump_is_the_cause() {
    let folder = Folder::new();
    folder.write(
        "m.frag",
        "#version 300 es\nprecision highp float;\nout vec4 o;\nvoid main() {\n\
        mediump float x = gl_FragCoord.x / 7.0;\no = vec4(x);\n}\n",
    );
    folder.write(
        "wide.json",
        folder.nirsim("gpus mobile").out.replace(
            "\"mediump_is_16_bit\": true",
            "\"mediump_is_16_bit\": false",
        ),
    );
    let record = folder.record("diff m.frag --gpu wide.json --gpu mobile --size 8x8 --tolerance 0");
    assert_eq!(causes(&record)[0], ("mediump", 5));
    assert_eq!(
        record["advice"]["declaration"],
        "highp float x = gl_FragCoord.x / 7.0;"
    );
}

#[test]
fn causes_come_worst_first_and_leave_out_what_both_gpus_do() {
    let folder = Folder::new();
    let body = "r[0] = x * y + z;\nr[1] = mix(big, 1.0, one);\nr[2] = x * x - w;";
    folder.write("s.comp", compute("float x, y, z, w, big, one", body));
    let uniforms =
        ["x=4097", "y=4099", "z=1", "w=16785408", "big=1e38", "one=1"].join(" --uniform ");
    let record = folder.record(&format!(
        "diff s.comp --gpu ffma-all --gpu llvmpipe --tolerance 0 --uniform {uniforms}"
    ));
    assert_eq!(causes(&record), [("opt_fuse_ffma", 7)]);
    let record = folder.record(&format!(
        "diff s.comp --gpu ffma-all --gpu llvmpipe --tolerance 0 --uniform {}",
        uniforms.replace("z=1", "z=2")
    ));
    assert_eq!(
        causes(&record),
        [("opt_fuse_ffma", 7), ("opt_fuse_ffma", 5)]
    );
    let distance = &record["groups"][1]["distance"];
    assert_eq!([&distance["outputs"], &distance["differing"]], [4, 2]);
}

#[test]
fn a_difference_that_a_later_dispatch_overwrites_counts() {
    let folder = Folder::new();
    let twice =
        folder.read("examples/mix_alone.shader_test") + "uniform float x 1.0\ncompute 1 1 1\n";
    folder
        .write("twice.shader_test", twice)
        .nirsim("diff twice.shader_test --gpu ffma-all --gpu ffma32")
        .expect(1, &["after line 21", "lower_flrp"]);
    folder
        .nirsim("diff twice.shader_test")
        .expect(1, &["mix-formula"]);
    let frames = "[require]\nGLSL >= 1.10\nSIZE 4 4\n[vertex shader passthrough]\n[fragment shader]\n\
        uniform float t; void main() { gl_FragColor = vec4(sqrt(t)); }\n[test]\n\
        uniform float t -1\ndraw rect -1 -1 2 2\nuniform float t 1\ndraw rect -1 -1 2 2\n";
    folder
        .write("frames.shader_test", frames)
        .nirsim("diff frames.shader_test")
        .expect(1, &["sqrt-negative"]);
}

#[test]
fn the_users_text_stays_text_in_a_report() {
    let folder = Folder::new();
    let shader = folder
        .read("examples/mosaic.frag")
        .replace("78.233));", "78.233)); // </pre><script>x()</script>");
    folder.write("<i>.frag", shader);
    for command in ["diff", "explain"] {
        folder.nirsim(&format!(
            "{command} '<i>.frag' --uniform scroll=3,7 --size 64x64 --html r.html"
        ));
        let page = folder.read("r.html");
        assert!(
            page.contains("&lt;script&gt;")
                && page.contains("&lt;i&gt;.frag")
                && page.contains("data:image/png")
        );
        assert!(!page.contains("<script") && !page.contains("<i>"));
    }
}

#[test]
fn an_overwritten_lookup_is_not_called_an_endless_loop() {
    let test = "[require]\nGLSL >= 1.10\nSIZE 8 8\n[vertex shader passthrough]\n[fragment shader]\n\
        uniform sampler2D s; uniform float k;\n\
        void main() { gl_FragColor = k * texture2D(s, gl_FragCoord.xy * 0.137); }\n[test]\n\
        texture pattern 0 2D GL_RGBA8 (8, 8, 1)\n\
        uniform float k 1\ndraw rect -1 -1 2 2\nuniform float k 0\ndraw rect -2 -2 4 4\n";
    Folder::new()
        .write("t.shader_test", test)
        .nirsim("diff t.shader_test --gpu ffma-all --gpu llvmpipe --tolerance 0")
        .expect(
            1,
            &["filter-method", "seen: what the test overwrites later"],
        );
}
