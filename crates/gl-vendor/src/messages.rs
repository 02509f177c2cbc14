//! What goes to standard error.

use std::collections::BTreeSet;
use std::io::Write;
use std::sync::Mutex;

use gl_stack::{Error, gl};
use log::LevelFilter;

use crate::boundary::lock;

/// How many different errors of a process are logged as warnings. The rest have level `debug`.
const WARNINGS: usize = 50;
/// How many reports of dropped work are remembered, so that each frame does not repeat them.
const REMEMBERED: usize = 1000;

/// How the names of the calls that write pixels or run shaders begin.
const WORK: [&str; 13] = [
    "glBeginTransform",
    "glBitmap",
    "glBlit",
    "glClear",
    "glCopyPixels",
    "glDispatchCompute",
    "glDrawArrays",
    "glDrawElements",
    "glDrawPixels",
    "glDrawRange",
    "glDrawTransform",
    "glMultiDraw",
    "glRect",
];

/// `RUST_LOG` adds to the default levels, as it may have been set for the client alone.
pub fn start_logging() {
    let mut logger = env_logger::Builder::new();
    logger
        .filter_level(LevelFilter::Warn)
        .filter_module("driver", LevelFilter::Info);
    // It fails only if an earlier `eglInitialize` has installed it.
    _ = logger.parse_default_env().try_init();
}

/// Prints a line whatever `RUST_LOG` says.
pub fn print_always(text: &str) {
    _ = writeln!(std::io::stderr(), "[ERROR nirsim] {text}");
}

/// Whether a call's failure leaves results missing that the client will count on.
pub fn drops_work(call: &str, error: &Error) -> bool {
    matches!(
        call,
        "glBegin" | "glEnd" | "glCreateShader" | "glCreateShaderProgramv"
    ) || WORK.iter().any(|start| call.starts_with(start))
        || error.code == gl::OUT_OF_MEMORY
        || error.message.ends_with("not implemented")
}

pub fn print_error(call: &str, error: &Error) {
    static DROPPED: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
    static WARNED: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
    let text = format!("{call}: {error}");
    let is_dropped = drops_work(call, error);
    let mut seen = lock(if is_dropped { &DROPPED } else { &WARNED });
    if seen.contains(&text) || (!is_dropped && seen.len() == WARNINGS) {
        return log::debug!(target: "nirsim", "{text}");
    } else if is_dropped {
        print_always(&text);
        if seen.len() == REMEMBERED {
            seen.clear();
        }
    } else {
        log::warn!(target: "nirsim", "{text}");
        if seen.len() + 1 == WARNINGS {
            log::warn!(target: "nirsim", "further errors are shown only if they drop work; RUST_LOG=nirsim=debug shows all");
        }
    }
    seen.insert(text);
}
