//! Bare shaders, as people have them.

use pretty_assertions::assert_eq;
use serde_json::{Value, json};

use crate::support::{Folder, GREEN, compute};

/// The colour of the top left pixel that `run` draws.
#[track_caller]
fn pixel(folder: &Folder, arguments: &str) -> [u8; 3] {
    folder
        .nirsim(&format!("run {arguments} --png out.png"))
        .expect(0, &[]);
    let file = std::io::Cursor::new(std::fs::read(folder.path("out.png")).unwrap());
    let mut reader = png::Decoder::new(file).read_info().unwrap();
    let mut pixels = vec![0; reader.output_buffer_size().unwrap()];
    reader.next_frame(&mut pixels).unwrap();
    [pixels[0], pixels[1], pixels[2]]
}

fn floats(record: &Value, buffer: &str) -> Vec<f32> {
    let words = record["buffers"][buffer]
        .as_array()
        .unwrap_or_else(|| panic!("{record}"));
    words
        .iter()
        .map(|word| f32::from_bits(word.as_u64().unwrap() as u32))
        .collect()
}

fn invented<'a>(record: &'a Value, name: &str) -> Option<&'a str> {
    let all = record["invented"]
        .as_array()
        .unwrap_or_else(|| panic!("{record}"));
    all.iter().find(|own| own["name"] == name)?["value"].as_str()
}

#[test]
fn unset_uniforms_are_zero_in_run_and_invented_elsewhere() {
    let folder = Folder::new();
    let uniforms = "float a; uniform float b; uniform float c = 3.0; uniform U { mat3 m; } u[2]";
    folder.write(
        "u.comp",
        compute(
            uniforms,
            "r[0] = a; r[1] = b; r[2] = c; r[3] = u[1].m[2][2];",
        ),
    );
    assert_eq!(
        floats(&folder.record("run u.comp --buffers"), "ssbo 0"),
        [0.0, 0.0, 3.0, 0.0]
    );
    let seeded = folder.record("run u.comp --buffers --seed 0 --uniform b=7");
    let number = |name| {
        invented(&seeded, name)
            .unwrap()
            .rsplit(',')
            .next()
            .unwrap()
            .parse()
            .unwrap()
    };
    assert_eq!(
        floats(&seeded, "ssbo 0"),
        [number("a"), 7.0, 3.0, number("U.m")]
    );
    assert!(number("a") > 0.0 && number("U.m") > 0.8);
    assert_eq!(
        (invented(&seeded, "b"), invented(&seeded, "c")),
        (None, None)
    );
    for command in ["explain", "diff"] {
        assert_eq!(
            folder.record(&format!("{command} u.comp --uniform b=7"))["invented"],
            seeded["invented"]
        );
    }
    assert_ne!(
        invented(&folder.record("run u.comp --seed 1"), "a"),
        invented(&seeded, "a")
    );
    let record = folder.record("explain tests/cases/defaults/diff_unset_uniform.frag --size 8x4");
    assert_eq!(invented(&record, "res"), Some("8,4"));
}

#[test]
fn resources_without_a_binding_get_one_each_and_inputs_are_filled() {
    let folder = Folder::new();
    let text = "#version 430\nlayout(local_size_x = 1) in; struct P { vec3 v; int i; };
        buffer A { float a; }; layout(binding = 0) buffer B { float b; }; buffer C { P p[]; }; buffer N { int n; };
        void main() { a = 1.0; b = p[63].v.z; atomicAdd(n, 1); }";
    folder.write("b.comp", text);
    let record = folder.record("run b.comp --buffers --seed 0");
    assert_eq!(floats(&record, "ssbo 1")[0], 1.0);
    assert!(floats(&record, "ssbo 0")[0] > 0.1);
    assert_eq!(record["buffers"]["ssbo 3"][0], json!(1));
    assert_eq!(
        floats(&folder.record("run b.comp --buffers"), "ssbo 0")[0],
        0.0
    );
    assert_eq!(
        pixel(&folder, "tests/cases/defaults/two_sampler_kinds.frag"),
        [0, 0, 255]
    );
    assert!(
        pixel(
            &folder,
            "tests/cases/defaults/two_sampler_kinds.frag --seed 0"
        )[2] > 80
    );
}

#[test]
fn every_kind_of_sampler_and_image_has_a_texture() {
    let folder = Folder::new();
    let mut cases = Vec::new();
    for prefix in ["", "i", "u"] {
        for (kind, place) in [
            ("1D", "1"),
            ("2D", "ivec2(1)"),
            ("3D", "ivec3(1)"),
            ("2DRect", "ivec2(1)"),
            ("1DArray", "ivec2(1)"),
            ("2DArray", "ivec3(1)"),
            ("Buffer", "1"),
            ("2DMS", "ivec2(1), 1"),
            ("2DMSArray", "ivec3(1), 1"),
            ("Cube", "ivec3(1)"),
            ("CubeArray", "ivec3(7)"),
        ] {
            let lookup = match kind {
                "Cube" => "texture(s, vec3(1, 2, 3))".to_owned(),
                "CubeArray" => "texture(s, vec4(1))".to_owned(),
                "2DRect" | "Buffer" | "2DMS" | "2DMSArray" => format!("texelFetch(s, {place})"),
                _ => format!("texelFetch(s, {place}, 0)"),
            };
            let format = match prefix {
                "" => "rgba16f",
                "i" => "rgba8i",
                _ => "rgba32ui",
            };
            cases.push((
                format!("{prefix}sampler{kind} s; layout({format}, binding = 0) uniform {prefix}image{kind} i"),
                format!("r[0] = float({lookup}.z); r[1] = float(imageLoad(i, {place}).z);"),
            ));
        }
    }
    for (kind, place) in [
        ("1D", "vec3(0)"),
        ("2D", "vec3(0)"),
        ("2DRect", "vec3(0)"),
        ("2DArray", "vec4(0)"),
        ("Cube", "vec4(1, 0, 0, 0)"),
        ("CubeArray", "vec4(1), 0.0"),
    ] {
        cases.push((
            format!("sampler{kind}Shadow s"),
            format!("r[0] = r[1] = texture(s, {place});"),
        ));
    }
    for (index, (uniforms, body)) in cases.iter().enumerate() {
        folder.write(&format!("kinds/{index:02}.comp"), compute(uniforms, body));
    }
    for (record, (uniforms, _)) in folder
        .records("run kinds --buffers --seed 0")
        .iter()
        .zip(&cases)
    {
        assert!(
            floats(record, "ssbo 0")[..2]
                .iter()
                .all(|&value| value > 0.5),
            "{uniforms}: {record}"
        );
    }
    folder.nirsim("run kinds --digest").expect(0, &["39 pass"]);
}

#[test]
fn every_output_of_a_fragment_shader_has_an_attachment() {
    let folder = Folder::new();
    let hash = "fract(sin(dot(gl_FragCoord.xy, vec2(12.9898, 78.233))) * 43758.5453)";
    for version in ["330", "300 es"] {
        let text = format!(
            "#version {version}\nprecision highp float; layout(location = 0) out vec3 a; layout(location = 2) out uvec2 b;
            layout(location = 7) out float c; void main() {{ a = vec3(0, 1, 0); b = uvec2(7); c = {hash}; gl_FragDepth = 0.25; }}"
        );
        assert_eq!(
            pixel(folder.write("m.frag", text), "m.frag --size 16x16"),
            [0, 255, 0]
        );
    }
    let digest = |body: &str| {
        let text = format!("#version 330 compatibility\n{body}");
        let record = folder
            .write("d.frag", text)
            .record("run d.frag --size 2x2 --digest");
        assert_eq!(record["result"], "pass", "{record}");
        record["digest"].clone()
    };
    for body in [
        "void main() { gl_FragData[0] = vec4(1); gl_FragData[2] = vec4(N); }",
        "void main() { gl_FragColor = vec4(1); gl_FragDepth = 0.25 * N; }",
        "out vec4 a; out int b; void main() { a = vec4(1); b = N; }",
        "out uint a; void main() { a = 1u; gl_FragDepth = 0.25 * N; }",
    ] {
        assert_ne!(
            digest(&body.replace('N', "1")),
            digest(&body.replace('N', "2")),
            "{body}"
        );
    }
}

#[test]
fn the_usual_names_tell_the_stage() {
    let folder = Folder::new();
    let green = "void main() { gl_FragColor = vec4(0, 1, 0, 1); }";
    for name in ["a.fs", "a.FSH", "a.frag.glsl", "a_fs.glsl", "fragment.glsl"] {
        assert_eq!(pixel(folder.write(name, green), name), [0, 255, 0]);
    }
    for name in ["a.glsl", "a.txt"] {
        for command in ["run", "compile"] {
            folder
                .write(name, green)
                .nirsim(&format!("{command} {name}"))
                .expect(2, &["--stage"]);
            folder
                .nirsim(&format!("{command} {name} --stage fragment"))
                .expect(0, &["pass"]);
        }
    }
    for (name, text) in [("wide.frag", green), ("wide.shader_test", GREEN)] {
        let wide: Vec<u8> = format!("\u{feff}{text}")
            .encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect();
        folder
            .write(name, wide)
            .nirsim(&format!("run {name}"))
            .expect(2, &["UTF-16"]);
    }
    folder
        .nirsim("run tests/cases/defaults/version_in_comment.frag")
        .expect(0, &["pass"]);
    assert_eq!(
        pixel(
            folder.write("webgl.frag", format!("precision mediump float; {green}")),
            "webgl.frag"
        ),
        [0, 255, 0]
    );
}

#[test]
fn errors_point_into_the_users_files() {
    let folder = Folder::new();
    folder
        .write("lib/bad.h", "\n\nfloat f() { return nope; }\n")
        .write("include.frag", "#include <bad.h>\nvoid main() {}")
        .write(
            "line.frag",
            "#version 330\n#line 100\n\nvoid main() { nope; }",
        )
        .write(
            "named.frag",
            "#version 330\n#line 7 \"other.glsl\"\nvoid main() { nope; }",
        )
        .write("es.frag", "precision mediump float;\nvoid main() { nope; }")
        .write(
            "guarded.frag",
            "#ifdef GL_ES\nprecision mediump float;\n#endif\nvoid main() { gl_Color;\nnope; }",
        )
        .write("self.frag", "#include \"self.frag\"")
        .write("toy.glsl", "\nvoid mainImage(out vec3 color) {}")
        .write(
            "loop.comp",
            compute("float x", "while (x < 1.0) r[0] += x;"),
        );
    folder
        .nirsim("run include.frag")
        .expect(2, &["include.frag:1:10", "cannot find `bad.h`"]);
    folder
        .nirsim("run include.frag -I lib")
        .expect(2, &["lib/bad.h:3:20", "return nope"]);
    folder
        .nirsim("run line.frag")
        .expect(2, &["line.frag:101:15", "{ nope; }"]);
    folder
        .nirsim("compile named.frag")
        .expect(2, &["other.glsl:7:15"]);
    folder
        .nirsim("run self.frag")
        .expect(2, &["include itself"]);
    folder
        .nirsim("run toy.glsl")
        .expect(2, &["toy.glsl:2:6", "mainImage"]);
    folder.nirsim("run es.frag").expect(2, &["es.frag:2:15"]);
    assert!(
        !folder
            .nirsim("run guarded.frag")
            .expect(2, &["guarded.frag:5:1"])
            .errors
            .contains("gl_Color")
    );
    for arguments in [
        "run loop.comp --step-budget 99",
        "run loop.comp --groups 99999999",
        "run examples/mosaic.frag --size 99999x99999",
    ] {
        let ran = folder.nirsim(arguments);
        assert!(!ran.expect(2, &[]).errors.contains("-->"), "{}", ran.errors);
    }
}

#[test]
fn includes_and_defines_are_resolved() {
    let folder = Folder::new();
    folder
        .write("src/a.frag", "#version 330\n#extension GL_GOOGLE_include_directive : require\n#include \"b.glsl\"\n#include \"../src/b.glsl\"\n#ifdef NEVER\n#include \"absent\"\n#endif\nout vec4 o; void main() { o = vec4(RED, green(), ON, 1); }")
        .write("src/b.glsl", "#pragma once\n#include <deep/c.h>")
        .write("lib/deep/c.h", "float green() { return float(__LINE__); }");
    assert_eq!(
        pixel(&folder, "src/a.frag -I lib -DRED=0.2 -D ON"),
        [51, 255, 255]
    );
    folder
        .nirsim("compile src -Ilib -DRED=0. -DON")
        .expect(0, &["1 pass, 0 fail, 1 skip"]);
}

#[test]
fn a_shadertoy_shader_has_its_uniforms_and_reduces_to_a_whole_test() {
    let folder = Folder::new();
    let toy = "void mainImage(out vec4 c, in vec2 p) {\n c.rgb = vec3(p / iResolution.xy, step(0.5, iTime) * texture(iChannel1, p).b * iChannelResolution[1].z); }";
    let [red, green, blue] = pixel(folder.write("toy.glsl", toy), "toy.glsl --size 2x2");
    assert!((red, green) == (64, 191) && blue > 128);
    folder.write(
        "own.frag",
        format!("#version 330\nuniform float iTime;\n{toy}"),
    );
    assert_eq!(
        pixel(&folder, "own.frag --size 2x2 --uniform iTime=0"),
        [64, 191, 0]
    );
    folder.write(
        "hash.h",
        "float hash(vec2 p) { return fract(sin(dot(p, vec2(12.9898, 78.233))) * 43758.5453); }",
    );
    folder.write(
        "noise.glsl",
        "#include \"hash.h\"\nvoid mainImage(out vec4 c, vec2 p) { c = vec4(hash(p * iTime)); }",
    );
    folder
        .nirsim("reduce noise.glsl --size 8x8 --uniform iTime=0..100 -o small.shader_test")
        .expect(0, &[]);
    folder
        .shell("rm hash.h; nirsim run small.shader_test")
        .expect(0, &["pass"]);
}

#[test]
fn a_vertex_and_a_fragment_shader_make_one_program() {
    let folder = Folder::new();
    let vertex = "#version 330\nin vec2 aUV; in vec3 aNormal, aPos; in ivec4 bones; in mat4 model; uniform mat4 mvp; out vec3 n;
        void main() { n = vec3(aUV, aNormal.z + bones.x); gl_Position = mvp * model * vec4(aPos, 1); }";
    let fragment =
        "#version 330\nin vec3 n; out vec4 o; void main() { o = vec4(step(0.5, n), 1); }";
    folder
        .write("all/a.vert", vertex)
        .write("all/a.frag", fragment)
        .write("all/b.fs", fragment)
        .write("all/c.vs", vertex);
    assert_eq!(
        pixel(&folder, "all/b.fs all/c.vs --uniform mvp=1"),
        [0, 255, 255]
    );
    assert_eq!(
        pixel(&folder, "all/a.vert all/a.frag --seed 0 --size 2x2"),
        [0, 255, 255]
    );
    folder.write("old.vert", "void main() { gl_FrontColor = gl_Color * gl_Normal.z + gl_MultiTexCoord1; gl_Position = ftransform(); }");
    assert_eq!(
        pixel(
            folder.write("old.frag", "void main() { gl_FragColor = gl_Color; }"),
            "old.vert old.frag"
        )[1..],
        [255, 255]
    );
    let records = folder.records("run all --uniform mvp=1");
    let summary = |own: &Value| json!([own["vertex_file"], own["file"], own["result"]]);
    assert_eq!(
        Value::from_iter(records.iter().map(summary)),
        json!([
            ["all/a.vert", "all/a.frag", "pass"],
            [null, "all/b.fs", "pass"],
            [null, "all/c.vs", "pass"]
        ])
    );
    folder
        .nirsim("run all --uniform mpv=1")
        .expect(2, &["uses a uniform `mpv`"]);
    let digest =
        |seed| folder.record(&format!("run alone.vert --digest --seed {seed}"))["digest"].clone();
    for version in ["330", "300 es"] {
        folder.write(
            "alone.vert",
            vertex
                .replace("330", version)
                .replace("bones.x", "float(bones.x)"),
        );
        assert_ne!(digest(1), digest(2));
    }
}

#[test]
fn a_picture_comes_out_as_it_went_in() {
    let folder = Folder::new();
    folder.write(
        "up.frag",
        "varying vec2 uv; void main() { gl_FragColor = vec4(uv, 0.25, 1); }",
    );
    folder.write("copy.frag", "uniform sampler2D other, s; varying vec2 uv; void main() { gl_FragColor = texture2D(s, uv) + 0.0001 * texture2D(other, uv); }");
    folder
        .shell("nirsim run up.frag --size 8x4 --png a.png && nirsim run copy.frag --size 8x4 --texture s=a.png --png b.png && cmp a.png b.png")
        .expect(0, &[]);
    folder
        .nirsim("run copy.frag --texture s=up.frag")
        .expect(2, &["not a PNG"]);
    folder
        .nirsim("run copy.frag --texture t=a.png")
        .expect(2, &["no uniform `t`"]);
}

#[test]
fn inputs_of_every_shape_are_fed() {
    let folder = Folder::new();
    for shader in [
        "#version 330\nstruct T { vec2 a[2]; }; struct S { T t; float f; }; in S s; centroid in float c; out vec4 o; void main() { o = vec4(s.t.a[1], s.f, c); }",
        "#version 330\nin B { float unused; vec2 z; flat int a; } b[2]; out vec4 o; void main() { o = vec4(b[1].z, b[0].a, 1); }",
        "#version 100\nprecision mediump float; invariant varying vec2 a; void main() { gl_FragColor = a.xyxy; }",
        "#version 310 es\n#extension GL_EXT_shader_io_blocks : require\nprecision highp float; in B { vec2 a; }; out vec4 o; void main() { o = a.xyxy; }",
    ] {
        assert_eq!(
            pixel(folder.write("bare.frag", shader), "bare.frag --size 2x2")[..2],
            [64, 191]
        );
    }
}

#[test]
fn a_module_runs_with_constants_of_the_declared_types() {
    let text = "OpCapability Shader\nOpMemoryModel Logical GLSL450\nOpEntryPoint Fragment %main \"main\" %in %out
        OpExecutionMode %main OriginLowerLeft\nOpDecorate %in Location 2\nOpDecorate %out Location 0\nOpDecorate %k SpecId 0
        OpDecorate %n SpecId 1\nOpDecorate %block Block\nOpMemberDecorate %block 0 Offset 0\nOpDecorate %u Binding 3
        %void = OpTypeVoid\n%fn = OpTypeFunction %void\n%f = OpTypeFloat 32\n%i = OpTypeInt 32 1\n%v = OpTypeVector %f 4
        %block = OpTypeStruct %f\n%pb = OpTypePointer Uniform %block\n%pf = OpTypePointer Uniform %f\n%u = OpVariable %pb Uniform
        %pi = OpTypePointer Input %f\n%po = OpTypePointer Output %v\n%in = OpVariable %pi Input\n%out = OpVariable %po Output
        %k = OpSpecConstant %f 0\n%n = OpSpecConstant %i 0\n%main = OpFunction %void None %fn\n%l = OpLabel\n%x = OpLoad %f %in
        %p = OpAccessChain %pf %u %n\n%y = OpLoad %f %p\n%c = OpCompositeConstruct %v %k %x %y %k\nOpStore %out %c\nOpReturn\nOpFunctionEnd";
    let folder = Folder::new();
    folder.write(
        "m.spv",
        driver::assemble_spirv(&driver::Source::new("m", text)).unwrap(),
    );
    assert_eq!(
        pixel(&folder, "m.spv --size 2x2 --specialize 0=1"),
        [255, 64, 0]
    );
    assert!(pixel(&folder, "m.spv --seed 0")[2] > 40);
    folder
        .nirsim("compile m.spv --specialize 1=0.5")
        .expect(2, &["32-bit integer"]);
    folder
        .nirsim("compile m.spv --specialize 1=4294967296")
        .expect(2, &["32-bit integer"]);
}

#[test]
fn lines_are_quoted_from_the_file_that_they_are_in() {
    let folder = Folder::new();
    let flags = "--uniform x=4097 --uniform y=16785408";
    folder.write("f.h", "\nfloat f(float x, float y) { return x * x - y; }");
    folder.write(
        "a.comp",
        compute("float x, y", "r[0] = f(x, y);").replace("void", "#include \"f.h\"\nvoid"),
    );
    folder
        .nirsim(&format!("explain a.comp {flags} --html a.html"))
        .expect(
            0,
            &["--> f.h:2\n       2 | float f(", "6 | r[0] = f(x, y);"],
        );
    assert!(folder.read("a.html").contains("href=\"#file-1-line-2\""));
    let test = "[require]\n[compute shader spirv]\nOpEntryPoint GLCompute %main \"main\"\nOpExecutionMode %main LocalSize 1 1 1
        %file = OpString \"real.comp\"\nOpSource GLSL 450 %file \"first\nthe second line\"
        OpDecorate %B BufferBlock\nOpMemberDecorate %B 0 Offset 0\n%void = OpTypeVoid\n%fn = OpTypeFunction %void
        %f = OpTypeFloat 32\n%u = OpTypeInt 32 0\n%zero = OpConstant %u 0\n%B = OpTypeStruct %f\n%pB = OpTypePointer Uniform %B
        %pf = OpTypePointer Uniform %f\n%b = OpVariable %pB Uniform\n%main = OpFunction %void None %fn\n%l = OpLabel\nOpLine %file 2 1
        %p = OpAccessChain %pf %b %zero\n%x = OpLoad %f %p\n%y = OpFMul %f %x %x\nOpStore %p %y\nOpReturn\nOpFunctionEnd
[test]\nssbo 0 16\nssbo 0 subdata float 0 0.1\ncompute 1 1 1\n";
    let ran = folder
        .write("s.shader_test", test)
        .nirsim("explain s.shader_test --word 0");
    assert!(
        !ran.expect(0, &["--> real.comp:2", "2 | the second line"])
            .out
            .contains("[compute")
    );
}
