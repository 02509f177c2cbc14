//! The one device that all of a process's displays and contexts draw on.

use std::sync::{Arc, OnceLock};

use driver::{Compiler, Options};
use sim_capture::Recorder;
use sim_device::{Device, Listener};

use crate::save::Saver;
use crate::{capture, messages};

/// With the recorder that listens to it, if the process is being captured.
static DEVICE: OnceLock<(Device, Option<Arc<Recorder>>)> = OnceLock::new();

/// The first call that succeeds sets it up from the environment. A bad variable is reported on
/// standard error.
pub fn device() -> Option<&'static Device> {
    if let Some((device, _)) = DEVICE.get() {
        return Some(device);
    }
    messages::start_logging();
    let options = Options::from_env(|path| std::fs::read(path))
        .inspect_err(|cause| messages::print_always(&cause.to_string()))
        .ok()?;
    let recorder = capture::recorder().inspect_err(|cause| messages::print_always(cause));
    let (recorder, mut listeners) = (recorder.ok()?, Vec::<Arc<dyn Listener>>::new());
    listeners.extend(Saver::from_env().map(|saver| Arc::new(saver) as _));
    listeners.extend(recorder.clone().map(|recorder| recorder as _));
    let set_up = || {
        (
            Device::with_listeners(Compiler::new(options), listeners),
            recorder,
        )
    };
    Some(&DEVICE.get_or_init(set_up).0)
}
