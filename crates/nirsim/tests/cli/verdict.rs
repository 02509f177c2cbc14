//! The portability verdict of `nirsim diff`.

use std::fs;

use pretty_assertions::assert_eq;
use serde_json::{Value, json};

use crate::support::{Folder, GREEN, compute, repository};

/// Copies a folder of `tests/verdicts` without its `// hazard:` comments, and gives their texts.
fn cases(folder: &Folder, name: &str) -> Vec<String> {
    let entries = fs::read_dir(repository().join("tests/verdicts").join(name)).unwrap();
    let mut paths: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    let copy = |path: &std::path::PathBuf| {
        let text = fs::read_to_string(path).unwrap();
        let code = text
            .lines()
            .map(|line| line.split("// hazard:").next().unwrap());
        let file = path.file_name().unwrap().to_str().unwrap();
        folder.write(
            &format!("{name}/{file}"),
            code.collect::<Vec<_>>().join("\n"),
        );
        text
    };
    paths.iter().map(copy).collect()
}

fn first(record: &Value) -> (&str, u64) {
    let hazard = &record["hazards"][0];
    let rule = hazard["rule"]
        .as_str()
        .unwrap_or_else(|| panic!("{record}"));
    (rule, hazard["line"].as_u64().unwrap())
}

fn fragment(body: &str) -> String {
    format!("#version 330\nuniform float t;\nin vec2 uv; out vec4 c;\nvoid main() {{\n{body}\n}}\n")
}

#[test]
fn each_reported_difference_is_named_at_a_marked_line() {
    let folder = Folder::new();
    let (texts, records) = (cases(&folder, "hazards"), folder.records("diff hazards"));
    assert_eq!(texts.len(), records.len());
    for (text, record) in texts.iter().zip(records) {
        let line = text.lines().nth(first(&record).1 as usize - 1).unwrap();
        let (code, kinds) = line
            .split_once("// hazard:")
            .unwrap_or_else(|| panic!("{record}"));
        assert!(
            kinds.contains(record["hazards"][0]["kind"].as_str().unwrap()),
            "{record}"
        );
        assert_eq!(
            [&record["verdict"], &record["hazards"][0]["source"]],
            ["hazard", code]
        );
    }
}

#[test]
fn each_corrected_twin_is_portable() {
    let folder = Folder::new();
    let count = cases(&folder, "portable").len();
    let summary = format!("{count} files: {count} portable, 0 hazard");
    folder.nirsim("diff portable").expect(0, &[&summary]);
}

#[test]
fn mechanical_fixes_are_tried() {
    let folder = Folder::new();
    cases(&folder, "hazards");
    for (case, change) in [
        ("interpolated_id", "`flat` on `id`"),
        ("mediump_int_id", "`highp` on `object`"),
        ("mediump_length_overflow", "`highp` on `eye`, `haze`"),
        ("missing_barrier", "`barrier()` before line 14"),
        ("pow_negative_base", "`max(..., 0.0)` on the operand"),
        ("two_pass_depth_mismatch", "`invariant gl_Position`"),
        ("uninitialized_sum", "an initializer for `sum`"),
    ] {
        let record = folder.record(&format!("diff hazards/{case}.shader_test"));
        let tried = &record["hazards"][0]["tried"];
        assert_eq!(
            [&tried["change"], &tried["outcome"]],
            [change, "clears"],
            "{case}"
        );
    }
}

#[test]
fn a_fix_that_only_helps_is_not_called_a_cure() {
    let folder = Folder::new();
    let body = "float a = 4097.0 * t;\nfloat rest = a * a - 16785408.0;\nc = vec4(rest, fract(sin(uv.x) * 4e4), 0, 1);";
    folder.write("s.frag", fragment(body));
    let record = folder.record("diff s.frag --uniform t=1 --size 16x16");
    let tried = &record["hazards"][0]["tried"];
    assert_eq!(
        tried["change"],
        "`precise` on `rest`, with `GL_ARB_gpu_shader5`"
    );
    assert_eq!(
        [&tried["outcome"], &tried["after"]],
        [&json!("removes"), &json!(0.0)]
    );
}

#[test]
fn flat_is_not_offered_for_a_gradient() {
    let folder = Folder::new();
    folder.write(
        "s.frag",
        fragment("c = vec4(floatBitsToUint(uv.x) & 15u) / 16.0;"),
    );
    let record = folder.record("diff s.frag --size 15x15");
    assert_eq!(
        (first(&record), &record["hazards"][0]["tried"]),
        (("interpolation", 3), &Value::Null)
    );
}

#[test]
fn a_change_below_the_tolerance_fails_only_on_request() {
    let folder = Folder::new();
    folder.write("s.comp", compute("float x, y", "r[0] = x * x + y;"));
    let diff = "diff s.comp --uniform x=4097 --uniform y=1";
    for gpus in ["", "--gpu ffma-all --gpu ffma-none"] {
        folder
            .nirsim(&format!("{diff} {gpus}"))
            .expect(0, &["portable"]);
        folder
            .nirsim(&format!("{diff} {gpus} --tolerance 0"))
            .expect(1, &["s.comp:5"]);
    }
    folder
        .write("green.shader_test", GREEN)
        .nirsim("diff green.shader_test --tolerance 0")
        .expect(0, &[]);
    folder.write("s.frag", fragment("c = vec4(0.5 + 20.0 * sin(t));"));
    for (tolerance, status) in [("2/255", 1), ("5%", 0), ("2", 2), ("wide", 2)] {
        let diff = format!("diff s.frag --size 4x4 --uniform t=0.01 --tolerance {tolerance}");
        folder.nirsim(&diff).expect(status, &[]);
    }
}

#[test]
fn named_gpus_leave_out_what_they_agree_on() {
    let folder = Folder::new();
    let diff = "diff examples/ring.frag --size 16x16";
    folder.nirsim(diff).expect(1, &["pow-negative"]);
    folder
        .nirsim(&format!("{diff} --gpu ffma-all --gpu ffma32"))
        .expect(0, &["among these GPUs"]);
}

#[test]
fn a_comment_accepts_noise_and_all_that_it_magnifies() {
    let folder = Folder::new();
    let noise = folder
        .read("examples/mosaic.frag")
        .replace("43758.5453);", "43758.5453); // nirsim: accept precision");
    folder
        .write("all/a.frag", &noise)
        .write("all/b.frag", &noise);
    folder
        .nirsim("diff all --size 64x64")
        .expect(0, &["Accepted: all/a.frag:9", "2 portable", "2 accepted"]);
    folder.write("s.frag", noise.replace("sqrt(shade)", "sqrt(shade - 0.5)"));
    assert_eq!(
        first(&folder.record("diff s.frag --size 64x64")),
        ("sqrt-negative", 10)
    );
    folder.write("s.frag", noise.replace("accept precision", "accept race"));
    folder.nirsim("diff s.frag --size 64x64").expect(1, &[]);
}

#[test]
fn what_was_not_exercised_is_inconclusive() {
    let folder = Folder::new();
    for (test, why) in [
        (GREEN.replace("draw rect -1 -1 2 2", ""), "draws nothing"),
        (
            GREEN.replace("rect -1 -1", "rect 3 3"),
            "no draw covers a pixel",
        ),
        (
            GREEN.replace("GLSL >= 1.10", "GLSL >= 1.10\nGL_NO_such_extension"),
            "GL_NO_such_extension",
        ),
        (
            GREEN.replace(
                "GLSL >= 1.10",
                "GLSL >= 1.10\nINCOMPLETE its texels are lost",
            ),
            "its texels are lost",
        ),
    ] {
        folder
            .write("t.shader_test", test)
            .write("green.shader_test", GREEN);
        folder
            .nirsim("diff t.shader_test green.shader_test")
            .expect(3, &[why, "1 inconclusive"]);
        assert_eq!(
            folder.record("diff t.shader_test")["verdict"],
            "inconclusive"
        );
    }
    folder.write("s.frag", fragment("c = vec4(sqrt(-t));"));
    let named = "diff s.frag --size 4x4 --uniform t=1 --gpu ffma-all --gpu ffma32";
    folder.nirsim(named).expect(3, &["every pixel is NaN"]);
}

#[test]
fn every_kind_of_output_is_compared() {
    let folder = Folder::new();
    let hash = "fract(sin(dot(p + vec2(3, 7), vec2(12.9898, 78.233))) * 43758.5453)";
    let depth = format!("vec2 p = gl_FragCoord.xy; c = vec4(1); gl_FragDepth = {hash};");
    let vertices = format!(
        "[require]\nGLSL >= 1.30\n[vertex shader]\nin vec4 piglit_vertex; out float h;\n\
         void main() {{ vec2 p = piglit_vertex.xy * 9.0; h = {hash}; gl_Position = piglit_vertex; }}\n[test]\ndraw rect -0.83 -0.77 1.71 1.57\n"
    );
    folder
        .write("depth.frag", fragment(&depth))
        .write("vertices.shader_test", vertices);
    let defaults = |name| format!("tests/cases/defaults/diff_{name}");
    for (file, output) in [
        (defaults("image.comp"), "texture 0"),
        (defaults("second_output.frag --size 16x16"), "texture"),
        (defaults("two_buffers.comp"), "ssbo 0"),
        (defaults("unset_uniform.frag --size 16x16"), "the window"),
        ("depth.frag --size 16x16".to_owned(), "the depth buffer"),
        ("vertices.shader_test".to_owned(), "the vertices of draw 1"),
    ] {
        for gpus in ["", "--gpu ffma-all --gpu ffma-none"] {
            let record = folder.record(&format!("diff {file} {gpus}"));
            let seen = record["hazards"][0]["witness"]["output"].as_str();
            assert!(
                seen.is_some_and(|seen| seen.starts_with(output)),
                "{file}: {record}"
            );
        }
        let digest = |gpu| {
            folder.record(&format!("run {file} --seed 1 --digest --gpu {gpu}"))["digest"].clone()
        };
        assert_ne!(digest("ffma-all"), digest("ffma-none"), "{file}");
    }
}

#[test]
fn a_range_is_searched() {
    let folder = Folder::new();
    folder.write("s.frag", fragment("c = vec4(0.5 + 0.5 * sin(t));"));
    folder
        .nirsim("diff s.frag --size 4x4 --uniform t=0..100")
        .expect(0, &["points tried"]);
    let record = folder.record("diff s.frag --size 4x4 --uniform t=0..1e7");
    assert_eq!(first(&record), ("sin-error", 5));
    assert!(
        record["hazards"][0]["inputs"]
            .as_str()
            .unwrap()
            .starts_with("t=")
    );
}

#[test]
fn a_hazard_in_an_included_file_is_named_there() {
    let folder = Folder::new();
    folder.write(
        "my lib/root.glsl",
        "float root(float x) {\n  return sqrt(x - 0.5);\n}\n",
    );
    folder.write(
        "s.frag",
        fragment("c = vec4(root(uv.x));").replace("uniform float t;", "#include \"root.glsl\""),
    );
    let record = folder.record("diff s.frag -I 'my lib' --size 8x8 --sarif log.sarif");
    assert_eq!(
        (first(&record), &record["hazards"][0]["tried"]["outcome"]),
        (("sqrt-negative", 2), &json!("clears"))
    );
    let log: Value = serde_json::from_str(&folder.read("log.sarif")).unwrap();
    let (run, result) = (&log["runs"][0], &log["runs"][0]["results"][0]);
    let place = &result["locations"][0]["physicalLocation"];
    assert_eq!(
        [&log["version"], &place["artifactLocation"]["uri"]],
        ["2.1.0", "my%20lib/root.glsl"]
    );
    assert_eq!(place["region"]["startLine"], 2);
    let rule = &run["tool"]["driver"]["rules"][result["ruleIndex"].as_u64().unwrap() as usize];
    assert_eq!([&rule["id"], &result["ruleId"]], ["sqrt-negative"; 2]);
    folder.write("bad.frag", "void main() { oops; }");
    folder
        .nirsim("diff bad.frag --sarif log.sarif")
        .expect(2, &["oops"]);
    assert!(
        folder
            .read("log.sarif")
            .contains("\"executionSuccessful\": false")
    );
    folder
        .nirsim("diff s.frag -I 'my lib' --sarif s.frag")
        .expect(2, &["it is the input"]);
}

#[test]
fn spirv_has_the_same_hazards() {
    let folder = Folder::new();
    let test = |declarations: &str, code: &str| {
        format!(
            "[require]\nGLSL >= 4.30\nSPIRV YES\n[compute shader spirv]\nOpCapability Shader\n\
             %std = OpExtInstImport \"GLSL.std.450\"\nOpMemoryModel Logical GLSL450\n\
             OpEntryPoint GLCompute %main \"main\"\nOpExecutionMode %main LocalSize 1 1 1\n\
             OpDecorate %block BufferBlock\nOpMemberDecorate %block 0 Offset 0\nOpDecorate %buffer Binding 0\n{declarations}\n\
             %void = OpTypeVoid\n%signature = OpTypeFunction %void\n%float = OpTypeFloat 32\n%int = OpTypeInt 32 1\n\
             %pair = OpTypeVector %float 2\n%block = OpTypeStruct %float\n%to_block = OpTypePointer Uniform %block\n\
             %to_float = OpTypePointer Uniform %float\n%to_local = OpTypePointer Function %float\n\
             %buffer = OpVariable %to_block Uniform\n%zero = OpConstant %int 0\n%two = OpConstant %int 2\n\
             %big = OpConstant %float 300\n%both = OpConstantComposite %pair %big %big\n%any = OpUndef %float\n\
             %main = OpFunction %void None %signature\n%entry = OpLabel\n%local = OpVariable %to_local Function\n{code}\n\
             %place = OpAccessChain %to_float %buffer %zero\nOpStore %place %r\nOpReturn\nOpFunctionEnd\n\
             [test]\nssbo 0 4\ncompute 1 1 1\n"
        )
    };
    for (declarations, code, rule) in [
        (
            "",
            "%r = OpExtInst %float %std Asin %big",
            json!("asin-domain"),
        ),
        (
            "",
            "%r = OpVectorExtractDynamic %float %both %two",
            json!("index-range"),
        ),
        ("", "%r = OpLoad %float %local", json!("unwritten-variable")),
        (
            "",
            "%r = OpFAdd %float %any %big",
            json!("unwritten-variable"),
        ),
        (
            "OpDecorate %r RelaxedPrecision",
            "%r = OpFMul %float %big %big",
            json!("mediump-float"),
        ),
        ("", "%r = OpFMul %float %big %big", Value::Null),
    ] {
        let record = folder
            .write("t.shader_test", test(declarations, code))
            .record("diff t.shader_test");
        assert_eq!(record["hazards"][0]["rule"], rule, "{code}: {record}");
        assert_eq!(
            record["verdict"],
            if rule.is_null() { "portable" } else { "hazard" }
        );
    }
}

#[test]
fn a_vertex_shader_without_attributes_gets_the_vertices_that_are_asked_for() {
    let folder = Folder::new();
    let position = "gl_VertexID < 3 ? vec2(0) : vec2(gl_VertexID == 4, gl_VertexID == 5)";
    folder.write(
        "s.vert",
        format!("#version 330\nvoid main() {{ gl_Position = vec4({position}, 0, 1); }}"),
    );
    folder.write(
        "s.frag",
        "#version 330\nout vec4 c; void main() { c = vec4(1); }",
    );
    folder
        .nirsim("diff s.vert s.frag")
        .expect(3, &["no draw covers a pixel"]);
    folder
        .nirsim("diff s.vert s.frag --vertices 6")
        .expect(0, &["portable"]);
}

#[test]
fn the_reducer_keeps_a_hazard() {
    let folder = Folder::new();
    folder
        .nirsim("reduce examples/ring.frag -o small.shader_test")
        .expect(0, &["pow-negative"]);
    let record = folder.record("diff small.shader_test");
    assert_eq!(first(&record).0, "pow-negative");
    assert!(!folder.read("small.shader_test").contains("exp("));
}

#[test]
fn a_profile_adds_its_filter_to_the_verdict_but_not_its_rasteriser() {
    let folder = Folder::new();
    folder.write(
        "blur.frag",
        fs::read(repository().join("bench/blur.frag")).unwrap(),
    );
    assert_eq!(
        first(&folder.record("diff blur.frag --size 16x16")),
        ("filter-method", 11)
    );
    folder.write(
        "t.shader_test",
        GREEN
            .replace("draw rect -1 -1 2 2", "draw rect ortho 10.51 10.51 4 4")
            .replace("probe", "# probe"),
    );
    folder.nirsim("diff t.shader_test").expect(0, &["portable"]);
    folder
        .nirsim("diff t.shader_test --gpu ffma-all --gpu swiftshader")
        .expect(1, &[]);
}

#[test]
fn a_harmless_fusion_is_not_blamed_for_what_a_filter_does() {
    let blur = fs::read_to_string(repository().join("bench/blur.frag")).unwrap();
    let blur = blur
        .replace("out vec4", "in float tiny; out vec4")
        .replace("9.0;", "9.0 + tiny;");
    let vertex = "#version 330\nin vec4 position; uniform float k; out float tiny;\n\
        void main() { tiny = k * k - 0.49; gl_Position = position; }";
    let folder = Folder::new();
    folder.write("s.frag", blur).write("s.vert", vertex);
    let record = folder.record("diff s.vert s.frag --size 16x16 --uniform k=0.7");
    assert_eq!(first(&record), ("filter-method", 11));
    assert_eq!(record["hazards"].as_array().unwrap().len(), 1);
}

#[test]
fn accepted_noise_does_not_hide_what_texture_units_do() {
    let test = "[require]\nGLSL >= 3.30\nSIZE 64 64\n[vertex shader passthrough]\n[fragment shader]\n\
        uniform sampler2D s; out vec4 color; void main() {\n\
        float noise = fract(sin(gl_FragCoord.x * 12.9898) * 43758.5453); // nirsim: accept precision\n\
        color = vec4(textureGrad(s, vec2(0.5), vec2(0.15, 0), vec2(0)).rgb, noise); }\n\
        [test]\ntexture miptree 0\ntexparameter 2D min linear_mipmap_linear\ndraw rect -1 -1 2 2\n";
    let folder = Folder::new();
    let record = folder
        .write("t.shader_test", test)
        .record("diff t.shader_test");
    assert_eq!(first(&record), ("filter-method", 8));
}

#[test]
fn a_mediump_variable_is_blamed_where_it_gets_its_value() {
    let folder = Folder::new();
    for assignment in ["mediump float phase = ", "mediump float phase; phase = "] {
        let shader = format!(
            "#version 300 es\nprecision mediump float; uniform highp float time; out vec4 color;\n\
             void main() {{\n{assignment}time + gl_FragCoord.x / 32.0;\n\
             float wave = sin(phase);\ncolor = vec4(wave, cos(phase), 0, 1); }}"
        );
        let record =
            (folder.write("s.frag", shader)).record("diff s.frag --size 32x4 --uniform time=1800");
        assert_eq!(first(&record), ("mediump-float", 4));
        assert_eq!(record["hazards"].as_array().unwrap().len(), 1);
    }
}
