//! What `nirsim exec` gives its child. A shell is the child, and an empty file the library.

#![cfg(target_os = "linux")]

use std::fs;
use std::io::{BufRead, BufReader, Read};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Output, Stdio};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use tempfile::TempDir;

const LIBRARY: Option<&str> = Some("bin/libnirsim");

/// A folder with `bin/nirsim`, and perhaps a library that holds its own path.
fn install(library: Option<&str>) -> TempDir {
    let mut builder = tempfile::Builder::new();
    let root = builder
        .prefix("caf\u{e9} \"1\" '$2 ")
        .tempdir_in(env!("CARGO_TARGET_TMPDIR"))
        .unwrap();
    for folder in ["bin", "lib"] {
        fs::create_dir(root.path().join(folder)).unwrap();
    }
    fs::hard_link(env!("CARGO_BIN_EXE_nirsim"), root.path().join("bin/nirsim")).unwrap();
    if let Some(library) = library {
        fs::write(root.path().join(library), library).unwrap();
    }
    root
}

fn command(root: &TempDir, flags: &[&str], script: &str) -> Command {
    let mut command = Command::new(root.path().join("bin/nirsim"));
    command
        .arg("exec")
        .args(flags)
        .args(["--", "sh", "-c", script])
        .current_dir(root.path())
        .env("TMPDIR", root.path())
        .env("NIRSIM_DEBUG", "print");
    command
}

fn exec(root: &TempDir, flags: &[&str], script: &str) -> Output {
    command(root, flags, script).output().unwrap()
}

fn text(bytes: &[u8]) -> &str {
    str::from_utf8(bytes).unwrap()
}

#[test]
fn egl_and_glx_get_the_library_beside_the_program_or_in_lib() {
    for place in ["bin/libnirsim", "lib/libEGL_nirsim.so"] {
        let root = install(Some(place));
        let output = exec(&root, &[], "cat \"$__EGL_VENDOR_LIBRARY_FILENAMES\"");
        let manifest: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
        let library = manifest["ICD"]["library_path"].as_str().unwrap();
        assert_eq!(fs::read_to_string(library).unwrap(), place);
        let script = "cat \"${LD_LIBRARY_PATH%%:*}/libGLX_$__GLX_VENDOR_LIBRARY_NAME.so.0\"";
        assert_eq!(text(&exec(&root, &[], script).stdout), place);
    }
}

#[test]
fn a_missing_library_says_how_to_get_it() {
    let output = exec(&install(None), &[], "echo ran");
    assert_eq!((output.status.code(), text(&output.stdout)), (Some(2), ""));
    assert!(text(&output.stderr).contains("Install nirsim again"));
}

#[test]
fn the_status_and_the_signal_are_the_childs() {
    let root = install(LIBRARY);
    assert_eq!(exec(&root, &[], "exit 7").status.code(), Some(7));
    assert_eq!(exec(&root, &[], "kill -TERM $$").status.signal(), Some(15));
}

#[test]
fn flags_join_the_environment() {
    let flags =
        "--gpu mobile --validate --ffma none --engine portable -j3 --skip-pass opt_cse,opt_if";
    let script =
        "echo $NIRSIM_GPU $NIRSIM_DEBUG $NIRSIM_FFMA $NIRSIM_ENGINE $NIRSIM_JOBS $NIRSIM_SKIP";
    let output = exec(&install(LIBRARY), &Vec::from_iter(flags.split(' ')), script);
    assert_eq!(
        text(&output.stdout),
        "mobile print,validate none portable 3 opt_cse,opt_if\n"
    );
}

#[test]
fn paths_hold_in_another_folder() {
    let root = install(LIBRARY);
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
    let output = exec(&install(LIBRARY), &["--gpu", "voodoo"], "echo ran");
    assert_eq!((output.status.code(), text(&output.stdout)), (Some(2), ""));
    assert!(text(&output.stderr).contains("`voodoo` is no built-in GPU"));
}

#[test]
fn the_installed_library_is_a_shared_object_with_libglvnds_entry_points() {
    let library = env!("CARGO_BIN_EXE_libnirsim");
    let mut symbols = Command::new("nm");
    symbols.args(["--dynamic", "--defined-only", library]);
    let symbols = symbols.output().unwrap().stdout;
    assert!(text(&symbols).contains(" T __egl_Main"));
    assert!(!text(&symbols).contains("_ZN"), "Rust's symbols are hidden");
    let loaded = Command::new("true").env("LD_PRELOAD", library).output();
    assert_eq!(text(&loaded.unwrap().stderr), "");
}

#[test]
fn a_program_that_makes_no_context_is_reported() {
    let root = install(LIBRARY);
    let output = exec(&root, &[], "true");
    assert!(output.status.success());
    assert!(text(&output.stderr).starts_with("warning: sh made no OpenGL context on nirsim"));
    let nested = "bin/nirsim exec -- sh -c 'printf . >> \"$NIRSIM_CONTEXT_LOG\"'";
    assert_eq!(text(&exec(&root, &[], nested).stderr), "");
}

#[test]
fn a_signal_to_nirsim_reaches_the_child() {
    let root = install(LIBRARY);
    let script = "trap 'echo caught; exit 9' TERM; echo ready; for i in $(seq 600); do sleep 0.05; done; echo missed";
    for (signal, code, said) in [
        (Signal::SIGTERM, Some(9), "caught\n"),
        (Signal::SIGKILL, None, ""),
    ] {
        let mut command = command(&root, &[], script);
        command.stdout(Stdio::piped()).stderr(Stdio::null());
        let mut nirsim = command.spawn().unwrap();
        let mut output = BufReader::new(nirsim.stdout.take().unwrap());
        output.read_line(&mut String::new()).unwrap();
        kill(Pid::from_raw(nirsim.id() as i32), signal).unwrap();
        let mut rest = String::new();
        output.read_to_string(&mut rest).unwrap();
        assert_eq!((nirsim.wait().unwrap().code(), &*rest), (code, said));
    }
}

#[test]
fn a_crash_of_the_child_is_passed_on() {
    let output = exec(&install(LIBRARY), &[], "ulimit -c 0; kill -SEGV $$");
    assert_eq!(output.status.signal(), Some(11));
}

#[test]
fn a_shell_can_evaluate_the_environment() {
    let script = "own=$__EGL_VENDOR_LIBRARY_FILENAMES; unset __EGL_VENDOR_LIBRARY_FILENAMES; \
        eval \"$(bin/nirsim env --gpu mobile)\"; \
        test \"$own\" = \"$__EGL_VENDOR_LIBRARY_FILENAMES\" && printenv NIRSIM_GPU";
    assert_eq!(
        text(&exec(&install(LIBRARY), &[], script).stdout),
        "mobile\n"
    );
}

#[test]
fn a_wayland_desktop_gets_x11_windows_unless_the_user_chose_otherwise() {
    let root = install(LIBRARY);
    let script = "echo $XDG_SESSION_TYPE $SDL_VIDEODRIVER $QT_QPA_PLATFORM";
    let mut command = command(&root, &[], script);
    command.envs([
        ("WAYLAND_DISPLAY", "unused"),
        ("DISPLAY", "unused"),
        ("SDL_VIDEODRIVER", "wayland"),
        ("QT_QPA_PLATFORM", "offscreen"),
    ]);
    let output = command.output().unwrap();
    assert_eq!(text(&output.stdout), "x11 x11 offscreen\n");
}

#[test]
fn a_library_folder_that_others_can_write_to_is_refused() {
    let root = install(LIBRARY);
    let folder = exec(&root, &[], "printf %s \"${LD_LIBRARY_PATH%%:*}\"").stdout;
    fs::set_permissions(text(&folder), fs::Permissions::from_mode(0o777)).unwrap();
    let output = exec(&root, &[], "echo ran");
    assert_eq!((output.status.code(), text(&output.stdout)), (Some(2), ""));
    assert!(text(&output.stderr).contains("only you can write to"));
}
