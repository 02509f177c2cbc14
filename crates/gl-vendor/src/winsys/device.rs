//! The one device that all of a process's displays and contexts draw on.

use std::sync::{Arc, OnceLock};

use driver::{Compiler, Options};
use sim_device::{Device, Listener};

use crate::save::Saver;
use crate::{capture, messages};

static DEVICE: OnceLock<Device> = OnceLock::new();

/// The first call that succeeds sets it up from the environment. A bad variable is reported on
/// standard error.
pub fn device() -> Option<&'static Device> {
    if let Some(device) = DEVICE.get() {
        return Some(device);
    }
    messages::start_logging();
    let options = Options::from_env(|path| std::fs::read(path))
        .inspect_err(|cause| messages::print_always(&cause.to_string()))
        .ok()?;
    let recorder = capture::recorder().inspect_err(|cause| messages::print_always(cause));
    let (recorder, mut listeners) = (recorder.ok()?, Vec::<Arc<dyn Listener>>::new());
    listeners.extend(Saver::from_env().map(|saver| Arc::new(saver) as _));
    let recorders = recorder
        .into_iter()
        .chain(crate::capture_control::recorder());
    listeners.extend(recorders.map(|recorder| recorder as _));
    Some(DEVICE.get_or_init(|| Device::with_listeners(Compiler::new(options), listeners)))
}

pub fn has_device() -> bool {
    DEVICE.get().is_some()
}
