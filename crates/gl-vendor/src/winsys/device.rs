//! The one device that all of a process's displays and contexts draw on.

use std::sync::OnceLock;

use driver::{Compiler, Options};
use gl_stack::Device;

use crate::messages;

/// The first call that succeeds sets it up from the environment. A bad variable is reported on
/// standard error.
pub fn device() -> Option<&'static Device> {
    static DEVICE: OnceLock<Device> = OnceLock::new();
    if let Some(device) = DEVICE.get() {
        return Some(device);
    }
    messages::start_logging();
    let options = Options::from_env(|path| std::fs::read(path))
        .inspect_err(|cause| messages::print_always(&cause.to_string()))
        .ok()?;
    Some(DEVICE.get_or_init(|| Device::new(Compiler::new(options))))
}
