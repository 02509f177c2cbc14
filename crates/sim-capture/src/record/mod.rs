//! Records what happens on a device.

mod clock;
mod log;
mod mapped;

use std::collections::{BTreeMap, HashSet};
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use sim_device::{BufferId, Command, Device, Listener, Mapping, Resource, Result, Span};

use crate::Frames;
use crate::entry::{Entry, digest};
use clock::Clock;
use log::Log;
use mapped::Mapped;

/// Where a [`Recorder`] writes.
pub trait Destination: Send + Sync {
    /// Makes an empty file. It is called in each process that has something to record, once
    /// and then again after each pause.
    fn open(&self) -> io::Result<File>;

    /// Hears why recording has stopped. The program goes on.
    fn fail(&self, cause: &io::Error);
}

/// The capture of the process with a number, counted from 1: `app.capture`, `app.2.capture` and so on.
pub fn process_path(first: &Path, number: u32) -> PathBuf {
    match number {
        1 => first.to_owned(),
        _ => (first.with_extension(number.to_string()))
            .with_added_extension(first.extension().unwrap_or_default()),
    }
}

/// Stores some frames of a device's work as a capture.
///
/// The file is brought up to date at each read-back and swap. So if the process dies, only
/// commands are lost that had reached no output.
pub struct Recorder {
    destination: Box<dyn Destination>,
    frames: Frames,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    clock: Clock,
    is_paused: bool,
    /// With the process that it belongs to, since a child of `fork` must not write to its file.
    log: Option<(Log, u32)>,
    mapped: BTreeMap<BufferId, Mapped>,
    /// The buffers that the GPU has written.
    computed: HashSet<BufferId>,
    /// Why work was first refused. It counts for later frames too, which lack its results.
    refusal: Option<String>,
}

impl Recorder {
    /// A recorder for a device to be made with.
    pub fn new(destination: Box<dyn Destination>, frames: Frames) -> Self {
        Self {
            destination,
            frames,
            state: Mutex::default(),
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Completes the file, and records nothing until [`Self::resume`].
    pub fn pause(&self) {
        let mut state = self.state();
        state.flush(&*self.destination);
        (state.log, state.is_paused) = (None, true);
    }

    /// The next command begins a new file, whose frames count from 0.
    pub fn resume(&self) {
        let mut state = self.state();
        (state.clock, state.is_paused, state.refusal) = (Clock::default(), false, None);
    }

    /// Counts a command, and records it if its frame is wanted.
    fn record(&self, state: &mut State, device: &Device, command: &Command, given: &[u8]) {
        let (begins, frame) = (state.clock.tick(command), state.clock.frame);
        if state.is_paused || !self.frames.contains(frame) {
            state.flush(&*self.destination);
            state.log = None;
            return;
        }
        let process = std::process::id();
        match &mut state.log {
            Some((log, owner)) if *owner == process && log.has_failed => return,
            Some((log, owner)) if *owner == process && begins => {
                log.run(device, &Command::BeginFrame(frame), &[]);
            }
            Some((_, owner)) if *owner == process => {}
            _ => {
                state.log = Some((Log::new(device, frame), process));
                state.record_refusal();
            }
        }
        if !state.mapped.is_empty() {
            let is_mapped = |span: Span| state.mapped.contains_key(&span.buffer);
            let mut spans = command.accesses().into_iter().filter_map(|own| own.span);
            if spans.any(is_mapped) {
                for span in mapped::touched(device, command) {
                    state.record_host_writes(device, span);
                }
            }
        }
        let (log, _) = state.log.as_mut().expect("it has been made");
        log.run(device, command, given);
        if log.is_due() {
            log.flush(&*self.destination);
        }
    }

    /// Records the result of an output.
    fn record_result(&self, state: &mut State, bytes: &[u8]) {
        if let Some(log) = state.log() {
            log.add(&Entry::Digest(digest(bytes)));
            log.flush(&*self.destination);
        }
    }

    /// The host may read mapped bytes at any time, so what the GPU has put there is an output.
    fn record_host_reads(&self, state: &mut State, device: &Device, buffer: Option<BufferId>) {
        let all = state.mapped.iter_mut();
        let chosen = all.filter(|(id, _)| buffer.is_none_or(|own| own == **id));
        let spans: Vec<Span> = chosen
            .filter(|(_, own)| own.mapping.reads)
            .filter_map(|(_, own)| std::mem::take(&mut own.has_news).then_some(own.mapping.span))
            .collect();
        for span in spans {
            self.record(state, device, &Command::ReadBuffer(span), &[]);
            if state.log().is_some() {
                self.record_result(state, &device.peek(span).unwrap_or_default());
            }
        }
    }

    fn map(&self, state: &mut State, device: &Device, mapping: Mapping) {
        let buffer = mapping.span.buffer;
        let is_replayed = (state.log()).is_some_and(|log| log.has(Resource::Buffer(buffer)));
        let mut mapped = Mapped::new(device, mapping, is_replayed);
        mapped.has_news = state.computed.contains(&buffer);
        state.mapped.insert(buffer, mapped);
        self.record_host_reads(state, device, Some(buffer));
    }
}

impl State {
    /// The log, while this process is recording.
    fn log(&mut self) -> Option<&mut Log> {
        let (log, owner) = self.log.as_mut()?;
        (!log.has_failed && *owner == std::process::id()).then_some(log)
    }

    fn flush(&mut self, destination: &dyn Destination) {
        self.log()
            .into_iter()
            .for_each(|log| log.flush(destination));
    }

    fn record_refusal(&mut self) {
        if let Some((reason, log)) = self.refusal.clone().zip(self.log()) {
            log.add(&Entry::Refused(reason));
        }
    }

    fn record_host_writes(&mut self, device: &Device, span: Span) {
        let (is_recording, is_computed) =
            (self.log().is_some(), self.computed.contains(&span.buffer));
        let mapped = self.mapped.get_mut(&span.buffer).filter(|_| is_recording);
        let changes = mapped.map(|own| own.changes(device, span, is_computed));
        for (span, bytes) in changes.unwrap_or_default() {
            if let Some(log) = self.log() {
                log.run(device, &Command::WriteBuffer(span), &bytes);
            }
        }
    }
}

impl Listener for Recorder {
    fn before(&self, device: &Device, command: &Command, given: &[u8]) {
        let state = &mut *self.state();
        match *command {
            Command::Map(mapping) => self.map(state, device, mapping),
            Command::Unmap(buffer) => {
                self.record_host_reads(state, device, Some(buffer));
                if let Some(span) = state.mapped.get(&buffer).map(|own| own.mapping.span) {
                    state.record_host_writes(device, span);
                }
                state.mapped.remove(&buffer);
            }
            Command::Finish => {
                self.record_host_reads(state, device, None);
                state.flush(&*self.destination);
            }
            // A resource that is declared later has its name then.
            Command::Rename(resource, _) if !state.log().is_some_and(|log| log.has(resource)) => {}
            Command::Present(_) => {
                self.record_host_reads(state, device, None);
                self.record(state, device, command, given);
            }
            _ => self.record(state, device, command, given),
        }
    }

    fn after(&self, device: &Device, command: &Command, read: Result<&[u8]>) {
        let state = &mut *self.state();
        let is_from_host = matches!(
            command,
            Command::WriteBuffer(_) | Command::FillBuffer { .. }
        );
        let written = command.accesses().into_iter().filter(|own| own.writes);
        for span in written.filter_map(|own| own.span) {
            state
                .computed
                .extend((!is_from_host).then_some(span.buffer));
            if let Some(mapped) = state.mapped.get_mut(&span.buffer) {
                mapped.refresh(device, span);
                mapped.has_news |= !is_from_host;
            }
        }
        let Some(log) = state.log() else { return };
        match (read, command) {
            (Err(cause), _) => {
                log.add(&Entry::Failed(cause.to_string()));
                log.flush(&*self.destination);
            }
            (_, &Command::Present(image)) => {
                let bytes = device.image(image).map(|image| image.buffer().to_vec());
                self.record_result(state, &bytes.unwrap_or_default());
            }
            (Ok(bytes), _) if command.is_output() => {
                self.record_result(state, &log::stored(command, bytes).1);
            }
            _ => {}
        }
    }

    fn refused(&self, reason: &str) {
        let mut state = self.state();
        if state.refusal.is_none() {
            state.refusal = Some(reason.to_owned());
            state.record_refusal();
            state.flush(&*self.destination);
        }
    }

    fn destroyed(&self, _: &Device, resource: Resource) {
        let mut state = self.state();
        if let Resource::Buffer(buffer) = resource {
            state.mapped.remove(&buffer);
            state.computed.remove(&buffer);
        }
        state
            .log()
            .into_iter()
            .for_each(|log| log.destroy(resource));
    }
}
