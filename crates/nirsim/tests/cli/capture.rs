//! The commands on stored captures. `tests/clients` has the tests that record.

use std::fs;

use pretty_assertions::assert_eq;
use serde_json::{Value, json};

use crate::support::{Folder, repository};

const EXAMPLE: &str = "examples/three_passes.capture";

/// It has most kinds of command, and its results are exact on any GPU with IEEE roots.
fn version_1() -> Vec<u8> {
    fs::read(repository().join("tests/formats/version_1.capture")).unwrap()
}

fn pick(record: &Value, keys: &[&str]) -> Value {
    keys.iter().map(|&key| record[key].clone()).collect()
}

#[test]
fn version_1_replays_to_the_bits_of_its_live_run() {
    let folder = Folder::new();
    // A capture is known by its first bytes too.
    folder.write("report.bin", version_1());
    for engine in ["jit", "reference"] {
        let ran = folder.nirsim(&format!("run report.bin --engine {engine}"));
        assert_eq!((ran.status, &*ran.out), (0, "pass report.bin\n"));
    }
}

#[test]
fn a_hazard_is_traced_to_its_frame_draw_and_line() {
    let record = Folder::new().record(&format!("diff {EXAMPLE}"));
    let [hazard] = &record["hazards"].as_array().unwrap()[..] else {
        panic!("{record}");
    };
    assert_eq!(
        pick(hazard, &["frame", "draw", "program", "line", "route"]),
        json!([2, 0, "glow", 7, ["texture 2", "texture 3", "texture 4"]])
    );
    assert_eq!(hazard["tried"]["outcome"], "removes");
}

#[test]
fn only_the_chosen_frames_count() {
    let folder = Folder::new();
    let ran = folder.nirsim(&format!("diff {EXAMPLE} --frames 1"));
    ran.expect(0, &["portable", "1 output in 1 frame"]);
    let ran = folder.nirsim(&format!("diff {EXAMPLE} --frames 3..9"));
    ran.expect(2, &["has the frames 0..2"]);
}

#[test]
fn named_gpus_are_traced_to_the_draw_at_which_they_part() {
    let flags = "--frames 0 --gpu ffma-all --gpu swiftshader --tolerance 0";
    let record = Folder::new().record(&format!("diff {EXAMPLE} {flags}"));
    assert_eq!(
        pick(&record["hazards"][0], &["frame", "program", "line"]),
        // Its `pow` differs too, by less than the first pass's 8 bits hold.
        json!([0, "tint", 5])
    );
}

#[test]
fn a_pixel_has_its_draws_and_the_values_of_their_lines() {
    let folder = Folder::new();
    let history = |flags: &str| {
        let record = folder.record(&format!("explain {EXAMPLE} --pixel 33,0 {flags}"));
        record["history"].as_array().unwrap().clone()
    };
    let last = history("");
    let keys = ["command", "frame", "draw", "program"];
    assert_eq!(
        Vec::from_iter(last.iter().map(|own| pick(own, &keys))),
        [
            json!(["clear", 2, null, null]),
            json!(["draw", 2, 2, "tint"])
        ]
    );
    let values = |flags: &str| history(flags)[1]["fragments"][0]["values"].clone();
    let number = |own: &Value| own["value"].as_str().unwrap().parse::<f32>().unwrap();
    // The height there is 50 / 255, and the sea rises from 0.1 to 0.25.
    let (early, late) = (values("--draw 0 --frames 1"), values("--draw 0"));
    assert_eq!(pick(&late[0], &["line", "name"]), json!([6, "height"]));
    assert!((number(&early[0]) - 0.0961).abs() < 1e-4, "{early}");
    assert!((number(&late[0]) + 0.0539).abs() < 1e-4, "{late}");
    let sum = values("--draw 1");
    assert!(sum.as_array().unwrap().iter().any(|own| own["count"] == 3));
    (folder.nirsim(&format!("explain {EXAMPLE} --pixel 99,0"))).expect(2, &["is it inside"]);
}

#[test]
fn a_reduced_capture_keeps_the_hazard_and_the_texels() {
    let folder = Folder::new();
    (folder.nirsim(&format!("reduce {EXAMPLE} -o small.shader_test"))).expect(0, &["pow-negative"]);
    let text = folder.read("small.shader_test");
    assert!(text.lines().count() < 30 && text.contains("pow("), "{text}");
    (folder.nirsim("diff small.shader_test")).expect(1, &["pow-negative"]);
}

#[test]
fn a_changed_byte_anywhere_is_a_clear_error() {
    let (folder, bytes) = (Folder::new(), version_1());
    let places = (8..40).chain((40..bytes.len()).step_by(97));
    for index in places.clone() {
        let mut damaged = bytes.clone();
        damaged[index] ^= 0x10;
        folder.write(&format!("bad/{index:06}.capture"), damaged);
    }
    let records = folder.records("run bad");
    assert_eq!(records.len(), places.count());
    for record in records {
        let message = record["message"].as_str().unwrap();
        assert!(message.contains("the capture is damaged"), "{record}");
    }
    folder
        .write("empty.capture", "")
        .write("text.capture", "hello");
    (folder.nirsim("diff empty.capture")).expect(2, &["the capture is empty"]);
    (folder.nirsim("diff text.capture")).expect(2, &["it is not a capture"]);
}

#[test]
fn a_later_version_is_refused_by_name() {
    let mut bytes = version_1();
    bytes[8] = 2;
    let sum = crc32fast::hash(&bytes[..24]);
    bytes[24..28].copy_from_slice(&sum.to_le_bytes());
    let folder = Folder::new();
    (folder.write("new.capture", bytes).nirsim("run new.capture")).expect(2, &["format version 2"]);
}

#[test]
fn a_file_that_is_cut_short_opens_and_gets_no_all_clear() {
    let folder = Folder::new();
    let bytes = fs::read(folder.path(EXAMPLE)).unwrap();
    folder.write("cut.capture", &bytes[..bytes.len() - 5]);
    (folder.nirsim("run cut.capture")).expect(0, &["ends early, in frame 1"]);
    (folder.nirsim("diff cut.capture")).expect(3, &["cut short"]);
}

#[test]
fn no_output_replaces_a_capture_and_no_capture_anything_else() {
    let folder = Folder::new();
    (folder.nirsim(&format!("diff --html {EXAMPLE} examples/ring.frag")))
        .expect(2, &["it is a capture"]);
    folder.write("app.py", "print(1)");
    (folder.nirsim("diff --capture app.py -- true")).expect(2, &["would be lost"]);
    assert_eq!(folder.read("app.py"), "print(1)");
}
