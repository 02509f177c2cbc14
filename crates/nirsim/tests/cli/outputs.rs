//! Output flags never destroy data.

use crate::support::{Folder, GREEN};

const SHADER: &str = "#version 330\n#include \"part.txt\"\nuniform sampler2D s; out vec4 o;\nvoid main() { o = texture(s, PLACE); }\n";

fn folder() -> Folder {
    let folder = Folder::new();
    folder
        .write("a.shader_test", GREEN)
        .write("b.shader_test", GREEN)
        .write("unnamed", GREEN)
        .write("s.frag", SHADER)
        .write("part.txt", "#define PLACE vec2(0.5)\n")
        .write("locked.xml", "kept")
        .shell(
            "nirsim gpus mobile > gpu.json && nirsim run a.shader_test --png t.png && chmod a-w locked.xml \
             && nirsim compile s.frag --emit nir -o s.nir && ln s.frag hard && ln -s s.frag soft",
        )
        .expect(0, &[]);
    folder
}

#[test]
fn an_output_that_would_lose_data_is_refused_before_any_work() {
    let folder = folder();
    let state = || folder.shell("ls; cksum *").out;
    let before = state();
    for (arguments, words) in [
        ("run --junit *.shader_test", "it is a test"),
        ("run a.shader_test --junit unnamed", "it is a test"),
        ("run . --shard 2/2 --junit a.shader_test", "is the input"),
        ("run s.frag --png hard", "is the input s.frag"),
        ("run s.frag --png soft", "is the input s.frag"),
        ("run s.frag --png examples/../part.txt", "is the input"),
        (
            "run s.frag --texture s=t.png --png t.png",
            "is the input t.png",
        ),
        ("run s.frag --gpu gpu.json --junit gpu.json", "is the input"),
        ("run s.frag --junit locked.xml", "read-only"),
        ("run s.frag --junit new --png ./new", "two flags"),
        ("run s.frag --junit absent/new.xml", "folder does not exist"),
        ("compile -o s.frag a.shader_test", "it is a shader"),
        ("compile -o s.nir s.frag", "IR"),
        ("compile s.frag --emit nir -o part.txt", "is the input"),
        ("opt s.nir -o s.nir", "is the input"),
        ("opt - -o s.nir < s.nir", "is the input"),
        ("explain s.frag --html s.frag", "is the input"),
        ("diff --html a.shader_test b.shader_test", "it is a test"),
        ("reduce -o *.shader_test", "it is a test"),
    ] {
        let ran = folder.nirsim(arguments);
        assert_eq!(ran.expect(2, &["cannot write", words]).out, "");
    }
    assert_eq!(state(), before);
}

#[test]
fn an_earlier_output_is_replaced() {
    let folder = folder();
    for arguments in [
        "run s.frag --junit r.xml --png r.png",
        "compile s.frag --emit nir -o s.nir",
        "explain s.frag --size 4x4 --html r.html",
        "reduce examples/mix_with_neighbour.shader_test -o small.shader_test",
        "run s.frag --junit /dev/null --png /dev/null",
    ] {
        folder
            .shell(&format!("nirsim {arguments} && nirsim {arguments}"))
            .expect(0, &[]);
    }
}
