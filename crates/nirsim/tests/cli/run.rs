//! `nirsim run`, and what all commands on many files share.

use pretty_assertions::assert_eq;
use serde_json::{Value, json};

use crate::support::{Folder, GPUS, GREEN, compute};

fn mixed() -> Folder {
    let folder = Folder::new();
    folder
        .write("all/a.shader_test", GREEN.replace("void", "viod"))
        .write("all/b.shader_test", GREEN)
        .write("all/c.shader_test", GREEN.replace("rgba 0 1", "rgba 1 1"))
        .write(
            "all/deep/d é.shader_test",
            GREEN.replace("1.10", "1.10\nGL_NO_such_extension"),
        )
        .write("all/notes.txt", "no test");
    folder
}

fn column(records: &[Value], key: &str) -> Vec<String> {
    records
        .iter()
        .map(|record| record[key].as_str().unwrap().to_owned())
        .collect()
}

#[test]
fn the_known_kinds_of_fault_pass_on_every_gpu_and_engine() {
    let folder = Folder::new();
    for gpu in GPUS {
        for engine in ["jit", "portable", "reference"] {
            let records = folder.records(&format!(
                "run tests/cases/*.shader_test --check-floats --gpu {gpu} --engine {engine}"
            ));
            let misses: Vec<Value> = records
                .iter()
                .filter(|record| record["result"] != "pass")
                .cloned()
                .collect();
            // The real devices ignore `precise` on a mix too.
            let expected = ["nvidia", "swiftshader"]
                .contains(&gpu)
                .then_some("tests/cases/mix_precise_endpoint.shader_test");
            assert_eq!(
                column(&misses, "file"),
                Vec::from_iter(expected),
                "{gpu} {engine}"
            );
            assert!(records.len() >= 8);
        }
    }
}

#[test]
fn a_bad_file_stops_no_other_and_the_worst_result_is_the_status() {
    let folder = mixed();
    for jobs in [1, 3] {
        let records = folder.records(&format!("run all missing.shader_test --jobs {jobs}"));
        assert_eq!(
            column(&records, "result"),
            ["error", "pass", "fail", "skip", "error"]
        );
    }
    folder
        .nirsim("run all")
        .expect(2, &["4 files: 1 pass, 1 fail, 1 skip, 1 error"]);
    folder
        .nirsim("run all/b* all/c*")
        .expect(1, &["c.shader_test:8:1"]);
    folder
        .nirsim("run all/b* all/deep")
        .expect(0, &["GL_NO_such_extension"]);
}

#[test]
fn shards_cover_each_file_once() {
    let folder = mixed();
    let shards = (1..=3).flat_map(|index| folder.records(&format!("run all --shard {index}/3")));
    let mut files = column(&shards.collect::<Vec<_>>(), "file");
    files.sort();
    assert_eq!(files, column(&folder.records("run all"), "file"));
    folder
        .nirsim("run all --shard 0/3")
        .expect(2, &["from 1 to N"]);
}

#[test]
fn junit_counts_each_result_and_keeps_text_as_text() {
    let folder = mixed();
    folder.write("all/<&>.shader_test", GREEN.replace("void", "\u{1}]]><b>"));
    folder.nirsim("run all --junit out.xml").expect(2, &[]);
    let xml = folder.read("out.xml");
    for part in [
        r#"tests="5""#,
        r#"errors="2""#,
        r#"failures="1""#,
        "<skipped",
        "all/&lt;&amp;&gt;.shader_test",
    ] {
        assert!(xml.contains(part), "no {part} in {xml}");
    }
    assert!(!xml.contains("<b>") && !xml.contains('\u{1}'));
}

#[test]
fn the_picture_has_its_top_row_first() {
    let folder = Folder::new();
    folder.write(
        "up.frag",
        "varying vec2 uv; void main() { gl_FragColor = vec4(step(0.5, uv), 0, 1); }",
    );
    folder
        .nirsim("run up.frag --size 2x2 --png up.png")
        .expect(0, &[]);
    let file = std::io::Cursor::new(std::fs::read(folder.path("up.png")).unwrap());
    let mut pixels = [0; 12];
    png::Decoder::new(file)
        .read_info()
        .unwrap()
        .next_frame(&mut pixels)
        .unwrap();
    assert_eq!(pixels, [0, 255, 0, 255, 255, 0, 0, 0, 0, 255, 0, 0]);
}

#[test]
fn uniforms_of_every_shape_reach_a_bare_shader() {
    let folder = Folder::new();
    let body = "r[0] = v.y + w.z; r[1] = list[2]; r[2] = m[1][0]; r[3] = on ? float(n) : 0.0;";
    folder.write("u.comp", compute("vec2 v; uniform vec3 w; uniform float list[3]; uniform mat2 m; uniform bool on; uniform int n", body));
    let flags = "--uniform 'v=vec2(1, 2)' --uniform w=0.5f --uniform 'list[1]=7,8' --uniform m=1,2,3,4 --uniform on=true --uniform n=-5";
    let record = folder.record(&format!("run u.comp --buffers {flags}"));
    assert_eq!(
        record["buffers"]["ssbo 0"],
        json!([2.5, 8.0, 3.0, -5.0].map(f32::to_bits))
    );
    folder
        .nirsim("run u.comp --uniform q=1")
        .expect(2, &["no uniform `q`", "list"]);
    folder
        .nirsim("run u.comp --uniform w=1,2")
        .expect(2, &["vec3", "2 numbers"]);
    folder
        .nirsim("run u.comp --uniform n=0.5")
        .expect(2, &["`0.5` is not an integer"]);
}

#[test]
fn a_bare_fragment_shader_is_fed_in_every_dialect() {
    let folder = Folder::new();
    let shaders = [
        "uniform sampler2D s; void main() { gl_FragColor = gl_Color * texture2D(s, gl_TexCoord[1].xy); }",
        "#version 100\nprecision mediump float; varying vec2 a[2]; void main() { gl_FragColor = a[1].xyxy; }",
        "#version 300 es\nprecision highp float; in mat2 m; flat in int i; out vec4 o; void main() { o = vec4(m[0], i, 1); }",
        "// #version 100\n#version 330 core\nin V { vec3 n; flat uint k; } v; out vec4 o; void main() { o = vec4(v.n, v.k); }",
        "#version 430\nlayout(location = 3) noperspective in float f; out vec4 o; float a\n[1]; void main() { o = vec4(f); }",
    ];
    for shader in shaders {
        folder
            .write("bare.frag", shader)
            .nirsim("run bare.frag --size 4x4")
            .expect(0, &["pass"]);
    }
}

#[test]
fn the_environment_is_read_and_flags_override_it() {
    let folder = Folder::new();
    let run = "nirsim run tests/cases/mix_precise_endpoint.shader_test";
    folder
        .shell(&format!("NIRSIM_GPU=nvidia {run}"))
        .expect(1, &[]);
    folder
        .shell(&format!("NIRSIM_GPU=nvidia {run} --gpu ffma32"))
        .expect(0, &[]);
    folder
        .shell(&format!("NIRSIM_DEBUG=print,check-floats {run}"))
        .expect(0, &["lower_flrp (compute shader)", "verdicts"]);
}

#[test]
fn a_closed_pipe_ends_it_quietly() {
    let folder = Folder::new();
    folder.write(
        "big.comp",
        compute("float x", "r[0] = x;").replace("r[4]", "r[100000]"),
    );
    let ran = folder.shell("nirsim run big.comp --buffers | head -n 1");
    assert_eq!(
        (ran.out.as_str(), ran.errors.as_str()),
        ("pass big.comp\n", "")
    );
}

#[test]
fn a_failed_write_leaves_the_earlier_file_whole() {
    let folder = Folder::new();
    folder.write("out/old.png", "earlier");
    let limited =
        "trap '' XFSZ; ulimit -f 1; nirsim run examples/sunset.shader_test --png out/old.png";
    folder
        .shell(limited)
        .expect(2, &["cannot write out/old.png"]);
    assert_eq!(
        folder.shell("ls -A out; cat out/old.png").out,
        "old.png\nearlier"
    );
}

#[test]
fn a_run_that_skips_every_file_is_no_success() {
    let folder = mixed();
    for command in ["run all/deep", "compile all/deep", "explain all/deep/*"] {
        folder.nirsim(command).expect(3, &["GL_NO_such_extension"]);
    }
}

#[test]
fn what_the_float_check_leaves_out_is_inconclusive() {
    let folder = Folder::new();
    let body = "float sum = x; for (int i = 0; i < 1000; i++) sum = sum * x + 1.0; r[0] = sum;";
    folder.write("long.comp", compute("float x", body));
    let verdicts = &folder.record("compile long.comp --check-floats")["verdicts"];
    assert!(
        verdicts["inconclusive"].as_u64() > Some(0)
            && verdicts["left_out"] == verdicts["inconclusive"]
    );
    folder
        .nirsim("compile long.comp --check-floats")
        .expect(0, &["left out"]);
}

#[test]
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
fn a_preloaded_library_that_changes_the_float_mode_changes_no_result() {
    let folder = Folder::new();
    folder.write(
        "fast.c",
        "__attribute__((constructor)) static void start(void) { __builtin_ia32_ldmxcsr(0xffc0); }",
    );
    folder
        .shell("cc -shared -fPIC fast.c -o fast.so")
        .expect(0, &[]);
    let run = "nirsim run examples tests/cases/*.shader_test --digest --jobs 2 --seed 1";
    assert_eq!(
        folder
            .shell(&format!("LD_PRELOAD=./fast.so {run}"))
            .expect(0, &["digest"])
            .out,
        folder.shell(run).out
    );
}
