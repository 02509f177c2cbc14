//! `nirsim calibrate`, and the profiles of real GPUs in the other commands.

use calibrate::{Recording, Simulated};
use driver::Profile;
use pretty_assertions::assert_eq;
use serde_json::{Value, json};

use crate::support::{Folder, GPUS, causes, compute, repository};

/// A recording of a built-in GPU, for the probes with these names.
fn recording(gpu: &str, names: &[&str]) -> String {
    let mut probes = calibrate::probes();
    probes.retain(|probe| names.contains(&probe.name.as_str()));
    let mut device = Simulated(Profile::builtin(gpu).unwrap());
    Recording::of(&mut device, probes, &mut |_, _| {}).to_json()
}

#[test]
fn fitted_profiles_show_two_gpus_apart_and_name_the_line() {
    let folder = Folder::new();
    for (name, gpu) in [("mine", "llvmpipe"), ("theirs", "swiftshader")] {
        // The name of the device is no help to the fit.
        let text = recording(gpu, &["sin", "cos"]).replace(gpu, "a \\u001b[2J phone");
        folder.write("r.json", format!("\u{feff}{text}\r\n"));
        let ran = folder.nirsim(&format!(
            "calibrate --recording r.json --output {name}.json"
        ));
        ran.expect(
            0,
            &["Fitting", "100%  sin", "identical on nirsim (a [2J phone)"],
        );
    }
    let theirs = folder.record("gpus theirs.json");
    assert_eq!(
        [
            &theirs["name"],
            &theirs["functions"]["sin"],
            &theirs["sources"]["functions.sin"]
        ],
        ["theirs", "swiftshader", "recorded"]
    );
    assert_eq!(theirs["sources"]["functions.exp2"], "assumed");

    let body = "float wave = a * 3.0;\nfloat hash = sin(wave);\nr[0] = fract(hash * 43758.5);";
    folder.write("s.comp", compute("float a", body));
    let record = folder.record("diff s.comp --uniform a=1.3 --gpu mine.json --gpu theirs.json");
    assert_eq!(causes(&record)[0], ("functions.sin", 6));
    assert_eq!(record["causes"][0]["origin"], "recorded");
    folder
        .nirsim("diff s.comp --uniform a=1.3 --gpu theirs.json --gpu nvidia")
        .expect(
            1,
            &[
                "trait: recorded",
                "trait: assumed",
                "theirs: traits: 2 recorded",
            ],
        );
}

#[test]
fn a_damaged_or_foreign_recording_is_refused_and_nothing_is_written() {
    let (folder, whole) = (Folder::new(), recording("mobile", &["division"]));
    let changed = |change: fn(&mut Value)| {
        let mut recording = serde_json::from_str(&whole).unwrap();
        change(&mut recording);
        recording.to_string()
    };
    folder
        .nirsim("calibrate --page page.html")
        .expect(0, &["--recording"]);
    let foreign = "not a recording";
    for (text, message) in [
        (String::new(), foreign),
        (folder.read("page.html"), foreign),
        (folder.nirsim("gpus llvmpipe").out, foreign),
        (
            std::fs::read_to_string(repository().join("floats/nvidia-h100.json")).unwrap(),
            foreign,
        ),
        (whole[..whole.len() / 2].to_owned(), "damaged: EOF"),
        (
            whole.replacen("a / b", "b / a", 1),
            "`division` does not match its checksum",
        ),
        (
            changed(|own| own["entries"][0]["pixels"] = "AAAA".into()),
            "does not match",
        ),
        (
            changed(|own| own["entries"][0]["pixels"] = "?".into()),
            "Base64",
        ),
        (
            changed(|own| own["entries"][0]["probe"]["vertices"] = 60_000.into()),
            "past the limits",
        ),
        (
            changed(|own| own["entries"] = json!([])),
            "none of the probes",
        ),
        (changed(|own| own["version"] = 2.into()), "format version 2"),
    ] {
        folder.write("r.json", text).write("gpu.json", "earlier");
        folder
            .nirsim("calibrate --recording r.json --output gpu.json")
            .expect(2, &[message]);
        assert_eq!(folder.read("gpu.json"), "earlier");
    }
    folder.write("r.json", &whole);
    folder
        .nirsim("calibrate --recording r.json --output r.json")
        .expect(2, &["it is the input"]);
}

#[test]
fn a_stored_recording_and_profile_still_open() {
    let (folder, stored) = (Folder::new(), repository().join("tests/formats"));
    for name in ["recording_1.json", "profile_2.json"] {
        std::fs::copy(stored.join(name), folder.path(name)).unwrap();
    }
    let report = folder.record("calibrate --recording recording_1.json");
    assert_eq!(
        report["fields"][0],
        json!({"field": "functions.sin", "value": "swiftshader", "finding": "fitted"})
    );
    assert_eq!(
        report["compared"]["identical"],
        report["compared"]["results"]
    );
    let profile: Value = serde_json::from_str(&folder.read("profile_2.json")).unwrap();
    assert_eq!(folder.record("gpus profile_2.json"), profile);
}

#[test]
fn a_machine_without_a_driver_is_pointed_to_the_page() {
    Folder::new()
        .shell("__EGL_VENDOR_LIBRARY_FILENAMES=none.json nirsim calibrate")
        .expect(2, &["cannot use the system's EGL driver", "--page"]);
}

#[test]
fn the_list_tells_what_was_compared_with_a_device() {
    let list = Folder::new().nirsim("gpus").out;
    let lines: Vec<_> = list.lines().collect();
    for pair in lines.chunks(2) {
        let is_compared = ["llvmpipe", "swiftshader", "nvidia"]
            .iter()
            .any(|name| pair[0].starts_with(name));
        assert_eq!(pair[1].contains("recorded"), is_compared, "{pair:?}");
        assert_eq!(pair[1].contains("never compared"), !is_compared, "{pair:?}");
    }
}

#[test]
fn each_kind_of_method_is_a_cause_with_its_line() {
    let folder = Folder::new();
    let library = folder
        .nirsim("gpus llvmpipe")
        .out
        .replace(r#""constants": "device""#, r#""constants": "mesa-22""#);
    folder.write("library.json", library);
    for (gpu, statement, field) in [
        ("llvmpipe", "r[0] = exp2(a);", "functions.exp2"),
        ("llvmpipe", "r[0] = atan(a);", "expansions.atan"),
        (
            "llvmpipe",
            "r[0] = float(int(a - 8.0) % 3);",
            "undefined.negative_remainder",
        ),
        (
            "library.json",
            "r[0] = a * sin(3e7);",
            "optimizer.constants",
        ),
        (
            "library.json",
            "float k = 3e7; r[0] = a * sin(k);",
            "opt_library_folding",
        ),
        ("swiftshader", "r[0] = pow(-a, 1.7);", "functions.exp2"),
        ("nvidia", "r[0] = 1.0 / (a * 1e38);", "flush_subnormals"),
    ] {
        folder.write(
            "s.comp",
            compute("float a", &format!("r[1] = a;\n{statement}")),
        );
        let flags = "s.comp --uniform a=0.9 --gpu";
        let record = folder.record(&format!("diff {flags} ffma-all --gpu {gpu}"));
        assert!(
            causes(&record).contains(&(field, 6)),
            "{statement}: {record}"
        );
        folder
            .nirsim(&format!("run {flags} {gpu} --check-floats"))
            .expect(0, &[]);
    }
}

#[test]
fn a_folded_function_has_the_bits_of_execution_on_every_built_in_gpu() {
    let calls = "sin(X) + exp2(X) + pow(X, X) + atan(X) + asin(X) + 1.0 / X";
    let body = format!(
        "precise float folded = {}, run = {};\nr[0] = folded; r[1] = run;",
        calls.replace('X', "0.7"),
        calls.replace('X', "a")
    );
    let folder = Folder::new();
    folder.write("s.comp", compute("float a", &body));
    for gpu in GPUS {
        let record = folder.record(&format!("run s.comp --uniform a=0.7 --buffers --gpu {gpu}"));
        let words = &record["buffers"]["ssbo 0"];
        assert!(
            words[0] == words[1] && words[0] != words[2],
            "{gpu}: {record}"
        );
    }
}

#[test]
fn a_difference_outside_the_shaders_names_its_fields() {
    let test = "[require]\nGLSL >= 1.10\n[vertex shader]\nvarying vec2 p;
void main() { gl_Position = vec4(gl_Vertex.xy, 0, 1.1 + 0.1 * gl_Vertex.x); p = gl_Vertex.xy * 0.37; }
[fragment shader]\nvarying vec2 p;\nvoid main() { gl_FragColor = vec4(p, 0, 1); }
[test]\ndraw rect -1 -1 2 2\n";
    Folder::new()
        .write("t.shader_test", test)
        .nirsim("diff t.shader_test --tolerance 0 --gpu ffma-none --gpu llvmpipe")
        .expect(
            1,
            &[
                "Outside the shaders, these GPUs differ in",
                "raster.interpolation",
            ],
        );
}

#[test]
fn a_filter_is_a_cause_with_its_line() {
    let shader = "#version 330\nuniform sampler2D image;\nout vec4 o;\nvoid main() {
        vec4 first = textureSize(image, 0).xyxy;
        o = first * texture(image, gl_FragCoord.xy * 0.0137);\n}";
    let folder = Folder::new();
    let record = folder
        .write("s.frag", shader)
        .record("diff s.frag --size 32x32 --gpu ffma-none --gpu llvmpipe");
    assert_eq!(causes(&record)[0], ("sampling.filter", 6));
}
