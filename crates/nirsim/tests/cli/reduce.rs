//! `nirsim reduce`.

use std::fmt::Write;

use crate::support::{Folder, GREEN, causes};

/// About 500 lines, all of which feed the colour. Only the `mix` in the middle can round.
fn long_shader() -> String {
    let mut text =
        "#version 330\nuniform float far, near, t;\nuniform int n;\nout vec4 color;\n".to_owned();
    for index in 0..20 {
        _ = write!(
            text,
            "float f{index}(float p, float q)\n{{\n    if (p > q + {index}.0)\n        return max(p, q);\n    return abs(p);\n}}\n"
        );
    }
    text += "void main()\n{\n    float v0 = floor(gl_FragCoord.x);\n";
    for index in 1..=220 {
        let last = index - 1;
        _ = match index % 6 {
            _ if index == 110 => {
                writeln!(text, "    float v{index} = v{last} + mix(far, near, t);")
            }
            0 => writeln!(
                text,
                "    float v{index} = f{}(v{last}, 3.0); // a call",
                index % 20
            ),
            1 => writeln!(
                text,
                "    float v{index} = v{last};\n    for (int i = 0; i < n; i++) {{\n        v{index} += 1.0;\n    }}"
            ),
            2 => writeln!(
                text,
                "    float v{index} = max(v{last}, floor(gl_FragCoord.y));"
            ),
            3 => writeln!(
                text,
                "    float v{index} = v{last};\n    if (n > {index})\n        v{index} = 0.0;"
            ),
            _ => writeln!(text, "    float v{index} = v{last} + {index}.0;"),
        };
    }
    text + "    color = vec4(v220, 0.0, 0.0, 1.0);\n}\n"
}

#[test]
fn a_difference_in_500_lines_comes_down_to_under_20() {
    let folder = Folder::new();
    assert!(long_shader().lines().count() >= 500);
    folder.write("long.frag", long_shader());
    let uniforms = "--uniform far=1e38 --uniform near=1 --uniform t=1 --uniform n=2";
    folder
        .nirsim(&format!(
            "reduce long.frag --gpu ffma-all --gpu ffma32 {uniforms} -o small.shader_test"
        ))
        .expect(0, &["lower_flrp"]);
    let small = folder.read("small.shader_test");
    assert!(small.lines().count() < 20, "{small}");
    let command = small
        .lines()
        .next()
        .unwrap()
        .strip_prefix("# nirsim ")
        .unwrap();
    assert_eq!(
        causes(&folder.record(&format!("{command} small.shader_test")))[0].0,
        "lower_flrp"
    );
}

#[test]
fn a_probe_that_only_the_optimizer_breaks_stays_broken() {
    let folder = Folder::new();
    let test = "[require]\nGLSL >= 4.30\n[compute shader]\nlayout(local_size_x = 1) in;\nbuffer B { float r, other; };\n\
        uniform float x, y;\nvoid main() {\nother = sin(y);\nr = x * x - y;\n}\n[test]\nssbo 0 8\nuniform float x 4097\n\
        uniform float y 16785408\ncompute 1 1 1\nprobe ssbo float 0 0 == 0\n";
    let small = folder
        .write("t.shader_test", test)
        .nirsim("reduce t.shader_test --gpu ffma-all")
        .out;
    assert!(!small.contains("sin"), "{small}");
    folder
        .write("small.shader_test", small)
        .nirsim("run small.shader_test")
        .expect(1, &[]);
    folder
        .nirsim("run small.shader_test --skip-pass all")
        .expect(0, &[]);
}

#[test]
fn a_test_with_nothing_wrong_is_refused() {
    Folder::new()
        .write("green.shader_test", GREEN)
        .nirsim("reduce green.shader_test")
        .expect(2, &["nothing to reduce"]);
}

#[test]
fn an_interrupt_leaves_the_smallest_test_so_far() {
    let folder = Folder::new();
    folder.write("long.frag", long_shader());
    let reduce = "nirsim reduce long.frag --gpu ffma-all --gpu ffma32 --size 4x4 --uniform far=1e38 --uniform near=1 --uniform t=1 --uniform n=2";
    let line = format!(
        "{reduce} -o small.shader_test 2> log & \
         while kill -0 $! && ! grep -q 'symptom found' log; do sleep 0.01; done; kill -TERM $!; wait $!"
    );
    folder
        .shell(&format!("export RUST_LOG=nirsim=debug; {line}"))
        .expect(130, &["interrupted"]);
    folder.nirsim("run small.shader_test").expect(0, &["pass"]);
    folder
        .nirsim(&format!("{} --time-limit 0", &reduce["nirsim ".len()..]))
        .expect(3, &["the time was up"]);
}
