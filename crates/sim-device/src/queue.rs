//! Executes commands.

use std::sync::Mutex;

use crate::device::lock;
use crate::draw::Scratch;
use crate::threads::Workers;
use crate::{Command, Counters, Device, Result, compute, draw, transfer};

/// Executes commands on a device, with threads and memory of its own. Each is complete when its
/// call returns. The caller must have IEEE arithmetic; see [`nir_core::FloatMode`].
pub struct Queue {
    device: Device,
    memory: Mutex<(Workers, Scratch)>,
}

impl Queue {
    /// A queue of a device, which may have others.
    pub fn new(device: Device) -> Self {
        let workers = Workers::new(device.compiler().options().jobs);
        Self {
            memory: Mutex::new((workers, Scratch::default())),
            device,
        }
    }

    /// Its device.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// Executes a command that exchanges no bytes with the host.
    #[inline]
    pub fn submit(&self, command: &Command) -> Result<Counters> {
        self.run(command, &[], &mut [])
    }

    /// Executes a command, which may take bytes from the host.
    pub fn write(&self, command: &Command, given: &[u8]) -> Result {
        self.run(command, given, &mut []).map(drop)
    }

    /// Executes a command that gives bytes to the host.
    pub fn read(&self, command: &Command, read: &mut [u8]) -> Result {
        self.run(command, &[], read).map(drop)
    }

    fn run(&self, command: &Command, given: &[u8], read: &mut [u8]) -> Result<Counters> {
        let (device, (workers, scratch)) = (&self.device, &mut *lock(&self.memory));
        let (listeners, _turn) = device.listeners();
        for listener in listeners {
            listener.before(device, command, given);
        }
        let mut counters = Counters::default();
        let start = log::log_enabled!(log::Level::Trace).then(std::time::Instant::now);
        let result = match command {
            Command::Draw(draw) => draw::execute(device, draw, workers, scratch, &mut counters),
            Command::Dispatch(dispatch) => compute::execute(device, dispatch, workers),
            &Command::WriteBuffer(to) => transfer::write_buffer(device, to, given),
            &Command::ReadBuffer(from) => transfer::read_buffer(device, from, read),
            Command::FillBuffer { to, pattern } => transfer::fill_buffer(device, *to, pattern),
            &Command::CopyBuffer { from, to } => transfer::copy_buffer(device, from, to),
            Command::WriteImage(own) => transfer::write_image(device, own, given, workers),
            Command::ReadImage(own) => transfer::read_image(device, own, read, workers),
            Command::Clear(clear) => transfer::clear(device, clear, workers),
            Command::CopyImage(copy) => transfer::copy_image(device, copy, workers),
            Command::Blit(blit) => transfer::blit(device, blit, workers),
            &Command::Shrink { from, to } => transfer::shrink(device, from, to),
            Command::Rename(resource, name) => {
                device.rename(*resource, name);
                Ok(())
            }
            // The device shares the host's memory and has no window, so only listeners care.
            Command::Map(_)
            | Command::Unmap(_)
            | Command::Finish
            | Command::Present(_)
            | Command::BeginFrame(_) => Ok(()),
        };
        if let Some(time) = start.map(|start| start.elapsed().as_nanos()) {
            let resources = command
                .accesses()
                .into_iter()
                .map(|own| device.name(own.resource));
            let mut names: Vec<_> = resources.collect();
            names.dedup();
            log::trace!("a command took {time} ns, with {}", names.join(", "));
        }
        for listener in listeners {
            listener.after(device, command, result.clone().map(|()| &*read));
        }
        result.map(|()| counters)
    }
}
