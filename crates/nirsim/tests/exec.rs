//! What `nirsim exec` gives its child. A shell is the child, and an empty file the library.

#![cfg(target_os = "linux")]

use std::fs;
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Output};

use tempfile::TempDir;

/// A folder with `bin/nirsim`, and perhaps the library in one of its folders.
fn install(library_folder: Option<&str>) -> TempDir {
    let mut builder = tempfile::Builder::new();
    let root = builder
        .prefix("caf\u{e9} \"1\" ")
        .tempdir_in(env!("CARGO_TARGET_TMPDIR"))
        .unwrap();
    for folder in ["bin", "lib"] {
        fs::create_dir(root.path().join(folder)).unwrap();
    }
    fs::hard_link(env!("CARGO_BIN_EXE_nirsim"), root.path().join("bin/nirsim")).unwrap();
    if let Some(folder) = library_folder {
        fs::write(root.path().join(folder).join("libEGL_nirsim.so"), folder).unwrap();
    }
    root
}

fn exec(root: &TempDir, flags: &[&str], script: &str) -> Output {
    Command::new(root.path().join("bin/nirsim"))
        .arg("exec")
        .args(flags)
        .args(["--", "sh", "-c", script])
        .current_dir(root.path())
        .env("TMPDIR", root.path())
        .env("NIRSIM_DEBUG", "print")
        .output()
        .unwrap()
}

fn text(bytes: &[u8]) -> &str {
    str::from_utf8(bytes).unwrap()
}

#[test]
fn the_manifest_names_the_library_beside_the_program_or_in_lib() {
    for folder in ["bin", "lib"] {
        let root = install(Some(folder));
        let output = exec(&root, &[], "cat \"$__EGL_VENDOR_LIBRARY_FILENAMES\"");
        let manifest: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
        let library = manifest["ICD"]["library_path"].as_str().unwrap();
        assert_eq!(fs::read_to_string(library).unwrap(), folder);
    }
}

#[test]
fn a_missing_library_says_how_to_get_it() {
    let output = exec(&install(None), &[], "echo ran");
    assert_eq!((output.status.code(), text(&output.stdout)), (Some(2), ""));
    assert!(text(&output.stderr).contains("cargo build --release --package gl-vendor"));
}

#[test]
fn the_status_and_the_signal_are_the_childs() {
    let root = install(Some("bin"));
    assert_eq!(exec(&root, &[], "exit 7").status.code(), Some(7));
    assert_eq!(exec(&root, &[], "kill -TERM $$").status.signal(), Some(15));
}

#[test]
fn flags_join_the_environment() {
    let flags =
        "--gpu mobile --validate --ffma none --engine portable -j3 --skip-pass opt_cse,opt_if";
    let script =
        "echo $NIRSIM_GPU $NIRSIM_DEBUG $NIRSIM_FFMA $NIRSIM_ENGINE $NIRSIM_JOBS $NIRSIM_SKIP";
    let output = exec(
        &install(Some("bin")),
        &Vec::from_iter(flags.split(' ')),
        script,
    );
    assert_eq!(
        text(&output.stdout),
        "mobile print,validate none portable 3 opt_cse,opt_if\n"
    );
}

#[test]
fn paths_hold_in_another_folder() {
    let root = install(Some("bin"));
    fs::write(
        root.path().join("own.json"),
        driver::Profile::default().to_json(),
    )
    .unwrap();
    let script = "cd / && test -f \"$NIRSIM_GPU\" && test -d \"$NIRSIM_SAVE_PROGRAMS\"";
    let output = exec(
        &root,
        &["--gpu", "own.json", "--save-programs", "saved"],
        script,
    );
    assert!(output.status.success(), "{}", text(&output.stderr));
}

#[test]
fn a_bad_flag_stops_the_child_from_starting() {
    let output = exec(&install(Some("bin")), &["--gpu", "voodoo"], "echo ran");
    assert_eq!((output.status.code(), text(&output.stdout)), (Some(2), ""));
    assert!(text(&output.stderr).contains("`voodoo` is no built-in GPU"));
}
