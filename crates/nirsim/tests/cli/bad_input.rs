//! Malformed input gets a located error and the status 2, and untidy input the clean result.

use pretty_assertions::assert_eq;

use crate::support::{Folder, GREEN, compute};

#[test]
fn errors_have_their_place() {
    let folder = Folder::new();
    let profile = folder.nirsim("gpus mobile").out;
    folder
        .write(
            "s.frag",
            "#version 330\nout vec4 o;\nvoid main() { o = nope; }\n",
        )
        .write("s.shader_test", GREEN.replace("vec4(0,", "vec4(,"))
        .write("c.shader_test", GREEN.replace("draw rect", "draw rekt"))
        .write(
            "i.nir",
            "nir 1 fragment\nfunction @main() {\n  %0 = frobnicate\n}\n",
        )
        .write("p.json", profile.replacen("\"ffma\"", "\"fma\"", 1))
        .write(
            "lines",
            "{\"file\": \"a\", \"result\": \"skip\"}\nnonsense\n",
        );
    for command in ["run", "compile", "explain", "diff", "reduce"] {
        folder
            .nirsim(&format!("{command} s.frag"))
            .expect(2, &["s.frag:3:19", "o = nope;"]);
        folder
            .nirsim(&format!("{command} s.shader_test"))
            .expect(2, &["s.shader_test:5:"]);

        folder
            .nirsim(&format!("{command} s.frag --gpu p.json"))
            .expect(2, &["p.json:6:", "fma"]);
        folder
            .nirsim(&format!("{command} absent.frag"))
            .expect(2, &["cannot read absent.frag"]);
        assert_eq!(
            folder.record(&format!("{command} s.frag"))["result"],
            "error"
        );
    }
    folder
        .nirsim("run c.shader_test")
        .expect(2, &["c.shader_test:7:"]);
    folder.nirsim("opt i.nir").expect(2, &["i.nir:3:"]);
    folder.nirsim("report lines lines").expect(2, &["line 2"]);
    folder
        .write("odd", r#"{"file": "a", "result": "Pass"}"#)
        .write(
            "cr.shader_test",
            format!("# Old.\n{GREEN}").replace('\n', "\r"),
        );
    folder
        .nirsim("report odd odd")
        .expect(2, &["`Pass`", "line 1"]);
    folder.nirsim("run cr.shader_test").expect(2, &["CR alone"]);
}

#[test]
fn wrong_usage_is_named() {
    let folder = Folder::new();
    folder.write("empty/readme", "");
    for (arguments, words) in [
        ("run examples --gpu voodoo", "no built-in GPU"),
        ("run examples --ffma 8", "no ffma size"),
        ("run examples --skip-pass nope", "no pass is called"),
        ("run examples --png all.png", "one test"),
        ("run empty", "holds no .shader_test"),
        ("compile empty/readme", "should end in"),
        ("opt - --passes nope", "no such pass"),
        ("diff examples/mosaic.frag --gpu mobile", "twice"),
        (
            "explain examples/mosaic.frag --size 4x4 --pixel 9,9",
            "pixel 9,9",
        ),
        (
            "explain examples/mix_alone.shader_test --uniform x=1",
            "bare",
        ),
    ] {
        folder.nirsim(arguments).expect(2, &[words]);
    }
}

#[test]
fn a_file_of_any_kind_that_is_no_shader_is_an_error() {
    let folder = Folder::new();
    for extension in ["shader_test", "frag", "comp", "spv", "nir", "nirb"] {
        for (index, bytes) in [&b""[..], b"\xff\xfe#\0v\0", b"\x03\x02\x23\x07\0\0"]
            .into_iter()
            .enumerate()
        {
            folder.write(&format!("junk/{index}.{extension}"), bytes);
        }
    }
    folder
        .nirsim("compile junk")
        .expect(2, &["18 files: 0 pass, 0 fail, 0 skip, 18 error"]);
}

#[test]
fn files_as_people_save_them_give_the_clean_result() {
    let folder = Folder::new();
    for (name, flags) in [
        ("mosaic.frag", "--size 32x32 --uniform scroll=3,7"),
        ("mix_alone.shader_test", ""),
    ] {
        let clean = folder
            .read(&format!("examples/{name}"))
            .replace("main()", "main() // MARK");
        let saved = format!(
            "\u{feff}{}",
            clean.trim_end().replace('\n', "\r\n").replace("    ", "\t")
        );
        let (before, after) = saved.split_once("MARK").unwrap();
        let result = |content: &[u8]| {
            let mut record = folder
                .write(&format!("mon été/{name}"), content)
                .record(&format!("diff 'mon été/{name}' {flags}"));
            record["causes"]
                .as_array_mut()
                .unwrap()
                .iter_mut()
                .for_each(|cause| cause["column"] = 0.into());
            record.to_string().replace("\\t", "    ")
        };
        assert_eq!(
            result(&[before.as_bytes(), b"caf\xe9 \x00\x80", after.as_bytes()].concat()),
            result(clean.as_bytes())
        );
    }
}

#[test]
fn an_endless_loop_is_named_by_every_command() {
    let folder = Folder::new();
    folder.write(
        "loop.comp",
        compute("float x", "r[0] = 1.0;\nwhile (x < 1.0) r[0] += x;"),
    );
    for command in ["run", "run --check-floats", "explain", "diff"] {
        folder
            .nirsim(&format!("{command} loop.comp --step-budget 1000"))
            .expect(2, &["loop at line 6", "1000"]);
    }
}
