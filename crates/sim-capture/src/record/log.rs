//! Writes entries, and declares each resource before its first use.

use std::borrow::Cow;
use std::collections::HashSet;
use std::fs::File;

use sim_device::{Command, Device, Resource, Result, Rows, Span, Transfer};

use super::Destination;
use crate::entry::{self, Data, Entry, StoredProgram};
use crate::file::{Kind, Writer};
use crate::placements::Placements;

/// So many bytes wait at most before they are written.
const MAX_WAITING_BYTES: usize = 256 << 10;

pub(super) struct Log {
    /// It is opened at the first flush.
    file: Option<File>,
    writer: Writer,
    entries: Vec<u8>,
    declared: HashSet<Resource>,
    /// A program has been declared since the last flush.
    has_new_program: bool,
    pub has_failed: bool,
}

/// The same transfer with no gaps between its rows, and the host's bytes for that. The gaps are
/// the program's own memory, which a capture has no business with.
fn tighten<'a>(transfer: &Transfer, bytes: &'a [u8]) -> (Transfer, Cow<'a, [u8]>) {
    let (old, height) = (transfer.rows, transfer.region.size[1] as usize);
    let rows = Rows {
        start: 0,
        row_stride: old.length,
        layer_stride: old.length * height,
        ..old
    };
    let tight = Transfer { rows, ..*transfer };
    let bytes = match bytes.get(transfer.extent()) {
        Some(all) if all.len() == tight.extent().len() => all.into(),
        Some(_) => {
            let rows = transfer.region.rows().map(|(y, z)| &bytes[old.at(y, z)]);
            rows.collect::<Vec<_>>().concat().into()
        }
        None => Cow::default(),
    };
    (tight, bytes)
}

/// A command as it is stored, and the bytes that it exchanges with the host.
pub(super) fn stored<'a>(
    command: &'a Command,
    bytes: &'a [u8],
) -> (Cow<'a, Command>, Cow<'a, [u8]>) {
    let (make, transfer): (fn(_) -> _, _) = match command {
        Command::WriteImage(own) if own.buffer.is_none() => (Command::WriteImage, own),
        Command::ReadImage(own) if own.buffer.is_none() => (Command::ReadImage, own),
        _ => return (Cow::Borrowed(command), bytes.into()),
    };
    let (tight, bytes) = tighten(transfer, bytes);
    (Cow::Owned(make(tight)), bytes)
}

impl Log {
    pub fn new(device: &Device, frame: u32) -> Self {
        let mut log = Self {
            file: None,
            writer: Writer::new(),
            entries: Vec::new(),
            declared: HashSet::new(),
            has_new_program: false,
            has_failed: false,
        };
        let options = device.compiler().options();
        log.add(&Entry::Setup {
            profile: options.profile.to_json(),
            skipped_passes: options.skip.iter().map(|own| own.name.to_owned()).collect(),
        });
        log.run(device, &Command::BeginFrame(frame), &[]);
        log
    }

    pub fn add(&mut self, entry: &Entry) {
        entry::encode(entry, &mut self.entries);
    }

    pub fn has(&self, resource: Resource) -> bool {
        self.declared.contains(&resource)
    }

    /// Adds a command that is about to run.
    pub fn run(&mut self, device: &Device, command: &Command, given: &[u8]) {
        let replaces = command.replaces(device);
        for access in command.accesses() {
            if self.declared.insert(access.resource) {
                let keeps_contents = replaces != Some(access.resource);
                // The command itself then fails for the missing resource, and that is recorded.
                _ = self.declare(device, access.resource, keeps_contents);
            }
        }
        let (command, given) = stored(command, given);
        let given = Data::store(&given, &mut self.writer);
        self.add(&Entry::Run {
            command,
            given,
            replaces,
        });
    }

    fn declare(&mut self, device: &Device, resource: Resource, keeps_contents: bool) -> Result {
        let name = device.name(resource);
        let (write, contents) = match resource {
            Resource::Buffer(id) => {
                let memory = device.buffer(id)?;
                let (buffer, offset, size) = (id, 0, memory.len());
                self.add(&Entry::Buffer { id, name, size });
                let write = Command::WriteBuffer(Span {
                    buffer,
                    offset,
                    size,
                });
                (write, keeps_contents.then(|| memory.to_vec()))
            }
            Resource::Image(id) => {
                let (shape, image) = (device.shape(id)?, device.image(id)?);
                self.add(&Entry::Image { id, name, shape });
                let write = Command::WriteImage(Transfer::raw(id, shape, shape.whole()));
                (write, keeps_contents.then(|| image.buffer().to_vec()))
            }
            Resource::Program(id) => {
                let (source, mut bytes) = (device.source(id).unwrap_or_default(), Vec::new());
                let program = StoredProgram {
                    source: Cow::Borrowed(&source),
                    placements: Placements::of(device.program(id)?.interface()),
                };
                entry::encode(&program, &mut bytes);
                let program = Data::store(&bytes, &mut self.writer);
                self.add(&Entry::Program { id, name, program });
                self.has_new_program = true;
                return Ok(());
            }
        };
        if let Some(bytes) = contents.filter(|bytes| bytes.iter().any(|&byte| byte != 0)) {
            self.run(device, &write, &bytes);
        }
        Ok(())
    }

    pub fn destroy(&mut self, resource: Resource) {
        if self.declared.remove(&resource) {
            self.add(&Entry::Destroy(resource));
        }
    }

    /// Whether it is time for a flush. A shader that has never run is the likeliest to crash.
    pub fn is_due(&self) -> bool {
        self.has_new_program || self.entries.len() + self.writer.pending_bytes() > MAX_WAITING_BYTES
    }

    /// Puts all that has been added in the file. A process that has run no shader gets no file.
    pub fn flush(&mut self, destination: &dyn Destination) {
        let has_news = self.has_new_program || (self.file.is_some() && !self.entries.is_empty());
        if !has_news && !self.is_due() {
            return;
        }
        self.writer.add(Kind::Entries, &self.entries);
        self.entries.clear();
        self.has_new_program = false;
        let file = self.file.take().map_or_else(|| destination.open(), Ok);
        if let Err(cause) = file.and_then(|file| self.writer.flush(self.file.insert(file))) {
            destination.fail(&cause);
            self.has_failed = true;
        }
    }
}
