//! `nirsim_capture_to`, with which a test runner captures each test in a file of its own.

use std::ffi::OsStr;
use std::fs::File;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock};

use sim_capture::{Destination, Frames, Recorder};

use crate::boundary::{guard, lock};
use crate::capture::Target;
use crate::memory::In;
use crate::winsys;

static RECORDER: OnceLock<Arc<Recorder>> = OnceLock::new();
static PATH: Mutex<PathBuf> = Mutex::new(PathBuf::new());

/// The file that was asked for last.
struct Requested;

impl Destination for Requested {
    fn open(&self) -> io::Result<File> {
        Target(lock(&PATH).clone()).open()
    }

    fn fail(&self, cause: &io::Error) {
        Target(lock(&PATH).clone()).fail(cause);
    }
}

/// The recorder for the device to be made with, if the process has asked for one.
pub fn recorder() -> Option<Arc<Recorder>> {
    RECORDER.get().cloned()
}

fn capture_to(path: In<u8>) -> Option<()> {
    if RECORDER.get().is_none() && winsys::has_device() {
        return None;
    }
    let recorder =
        RECORDER.get_or_init(|| Arc::new(Recorder::new(Box::new(Requested), Frames::ALL)));
    recorder.pause();
    // The runner may go on to set `NIRSIM_CAPTURE`, which is then for its children alone.
    winsys::device()?;
    if let Ok(bytes) = path.string_bytes(-1) {
        *lock(&PATH) = std::path::absolute(OsStr::from_bytes(&bytes)).ok()?;
        recorder.resume();
    }
    Some(())
}

/// Completes the capture that the last call began, and begins another unless `path` is null. The
/// first call must come before EGL or GLX is initialized. It gives 1, or 0 if it fails.
#[allow(unsafe_code)]
#[unsafe(no_mangle)]
extern "C" fn nirsim_capture_to(path: In<u8>) -> i32 {
    guard(|| capture_to(path)).flatten().is_some().into()
}
