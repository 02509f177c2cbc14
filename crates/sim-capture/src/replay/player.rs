//! Carries out the entries of a capture on a new device.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use driver::Compiler;
use sim_device::texels::codec;
use sim_device::{Command, Device, ImageId, ProgramId, Queue, Resource, Transfer, memory};
use sim_runtime::{Channel, Fault};

use super::meaning::Meanings;
use super::{Replay, Step};
use crate::entry::{Entry, digest};
use crate::placements::Placements;
use crate::{Layout, Outcome, Output, Role, Status};

/// Keeps a resource alive.
#[expect(dead_code, reason = "a handle is only dropped")]
enum Handle {
    Buffer(sim_device::Buffer),
    Image(sim_device::Image),
    /// With the index of the compiler that made it.
    Program(sim_device::Program, usize),
}

/// Where results go.
pub(super) type Sink<'a> = &'a mut dyn FnMut(Output);

pub(super) struct Player<'a> {
    replay: &'a Replay,
    queue: Queue,
    compilers: [&'a Compiler; 2],
    handles: HashMap<Resource, Handle>,
    /// A program is linked at its first draw, so its name waits here.
    program_names: HashMap<ProgramId, String>,
    /// By recipe and compiler.
    linked: HashMap<(usize, usize), Arc<driver::Program>>,
    meanings: Meanings,
    depth_images: HashSet<ImageId>,
    /// Why the last command failed. It counts unless the command failed in the live run too.
    pub error: Option<Outcome>,
    /// What the last command gave to the host or the window, and how it is called.
    last_read: Option<(u64, String)>,
    /// The first result whose bits are not those of the live run.
    pub mismatch: Option<String>,
}

impl<'a> Player<'a> {
    pub fn new(replay: &'a Replay, device: Device, compilers: [&'a Compiler; 2]) -> Self {
        Self {
            replay,
            queue: Queue::new(device),
            compilers,
            handles: HashMap::new(),
            program_names: HashMap::new(),
            linked: HashMap::new(),
            meanings: Meanings::default(),
            depth_images: HashSet::new(),
            error: None,
            last_read: None,
            mismatch: None,
        }
    }

    fn link(&self, recipe: usize, side: usize, name: &str) -> Result<driver::Program, Outcome> {
        let (recipe, compiler) = (&self.replay.capture.recipes[recipe], self.compilers[side]);
        let objects = recipe.shaders.iter().map(|&index| {
            let shader = &self.replay.shaders[index];
            let first_line = if self.replay.has_own_lines {
                1
            } else {
                shader.first_line
            };
            shader.source.compile(compiler, (&shader.name, first_line))
        });
        let objects = objects.collect::<Result<Vec<_>, _>>()?;
        let code = compiler.link(&Vec::from_iter(&objects), &recipe.source.link_options())?;
        match Placements::of(code.interface()) == recipe.placements {
            true => Ok(code),
            false => Err(Outcome::new(
                Status::Error,
                format_args!("the interface of {name} is not the one that was captured"),
            )),
        }
    }

    /// Puts a program on the device as one of the compilers makes it.
    fn install(&mut self, id: ProgramId, side: usize) -> Result<(), Outcome> {
        let (resource, capture) = (Resource::Program(id), &self.replay.capture);
        let is_there =
            matches!(self.handles.get(&resource), Some(Handle::Program(_, own)) if *own == side);
        let known = capture.programs.get(&id).zip(self.program_names.get(&id));
        let Some((&recipe, name)) = known.filter(|_| !is_there) else {
            return Ok(());
        };
        let code = match self.linked.get(&(recipe, side)) {
            Some(code) => code.clone(),
            None => Arc::new(self.link(recipe, side, name)?),
        };
        self.linked.insert((recipe, side), code.clone());
        self.handles.remove(&resource);
        let source = Some(Arc::new(self.replay.source(recipe)));
        let program = self.queue.device().restore_program(id, code, source, name);
        self.handles
            .insert(resource, Handle::Program(program, side));
        Ok(())
    }

    /// Makes the device ready for a command.
    pub fn prepare(&mut self, command: &Command, side: usize) -> Result<&Device, Outcome> {
        (command.programs().iter()).try_for_each(|bound| self.install(bound.program, side))?;
        Ok(self.queue.device())
    }

    fn role(&self, transfer: &Transfer) -> Role {
        match self.depth_images.contains(&transfer.image) {
            true => Role::Depth,
            false => Role::Color,
        }
    }

    /// Runs a command whose result leaves the device.
    fn read(
        &mut self,
        command: &Command,
        step: Step,
        sink: &mut Option<Sink>,
    ) -> sim_device::Result {
        let device = self.queue.device();
        let (size, resource) = match *command {
            Command::ReadBuffer(span) => (span.size, Resource::Buffer(span.buffer)),
            Command::ReadImage(own) => (own.extent().end, Resource::Image(own.image)),
            Command::Present(image) => (0, Resource::Image(image)),
            _ => unreachable!("no other command is an output"),
        };
        let (name, mut bytes) = (device.name(resource), memory::zeroed(size)?);
        self.queue.read(command, &mut bytes)?;
        if let Command::Present(image) = *command {
            bytes = device.image(image)?.buffer().to_vec();
        }
        self.last_read = Some((
            digest(&bytes),
            format!("{name} in frame {}", step.moment.frame),
        ));
        let Some(sink) = sink else { return Ok(()) };
        let outputs = match command {
            Command::ReadImage(own) => {
                let layout = Layout::of_region(own.rows.format, own.region, self.role(own));
                vec![Output::new(name, layout, bytes)]
            }
            &Command::Present(image) => {
                // Nobody sees a window's alpha.
                let shape = device.shape(image)?;
                let stored = shape.format.linear();
                let (format, mut seen) = (stored.with_channel(3, Channel::ABSENT), bytes.clone());
                codec::convert(stored, &bytes, format, &mut seen);
                vec![Output::new(
                    name,
                    Layout::of_region(format, shape.whole(), Role::Window),
                    seen,
                )]
            }
            &Command::ReadBuffer(span) => self.meanings.outputs(&name, span, &bytes),
            _ => Vec::new(),
        };
        let read = (self
            .replay
            .reads
            .binary_search_by_key(&step.entry, |read| read.entry)
            .ok())
        .map(|index| &self.replay.reads[index]);
        for output in outputs
            .into_iter()
            .filter(|own| read.is_some() && !own.bytes.is_empty())
        {
            sink(Output {
                read: read.copied(),
                ..output
            });
        }
        Ok(())
    }

    fn run(&mut self, command: &Command, given: &[u8], step: Step, sink: &mut Option<Sink>) {
        match command {
            Command::Rename(Resource::Program(id), name) => {
                self.program_names.insert(*id, name.clone());
            }
            Command::Draw(draw) => {
                let tests = draw
                    .fragments
                    .as_ref()
                    .and_then(|own| own.output.depth_stencil);
                self.depth_images
                    .extend(tests.map(|own| own.attachment.image));
            }
            _ => {}
        }
        let result = match command.is_output() {
            true => self.read(command, step, sink),
            false => self.queue.write(command, given),
        };
        let mut meanings = std::mem::take(&mut self.meanings);
        meanings.note(self.queue.device(), command, |own| self.role(own));
        self.meanings = meanings;
        self.error = result.err().map(|mut error| {
            if let sim_device::Error::Fault(Fault::StepBudget { position, .. }) = &mut error {
                let own = self
                    .replay
                    .shaders
                    .iter()
                    .find_map(|own| own.own_line(position.line));
                position.line = own.unwrap_or(position.line);
            }
            let mut outcome = Outcome::from(error);
            outcome.message = format!("{}: {}", step.moment, outcome.message);
            outcome
        });
    }

    /// Carries out an entry. A draw takes its programs from the compiler with the index `side`.
    pub fn play(
        &mut self,
        entry: Entry,
        step: Step,
        side: usize,
        sink: &mut Option<Sink>,
    ) -> Result<(), Outcome> {
        let (error, last_read) = (self.error.take(), self.last_read.take());
        if let Some(error) = error.filter(|_| !matches!(entry, Entry::Failed(_))) {
            return Err(error);
        }
        let device = self.queue.device();
        match entry {
            // The device has the empty buffer already.
            Entry::Buffer { id, .. } if id == Default::default() => {}
            Entry::Buffer { id, name, size } => {
                let buffer = device.restore_buffer(id, size, &name)?;
                self.handles
                    .insert(Resource::Buffer(id), Handle::Buffer(buffer));
            }
            Entry::Image { id, name, shape } => {
                let image = device.restore_image(id, shape, &name)?;
                self.handles
                    .insert(Resource::Image(id), Handle::Image(image));
            }
            Entry::Program { id, name, .. } => _ = self.program_names.insert(id, name),
            Entry::Destroy(resource) => {
                self.handles.remove(&resource);
                match resource {
                    Resource::Buffer(id) => self.meanings.forget(id),
                    Resource::Image(id) => _ = self.depth_images.remove(&id),
                    Resource::Program(id) => _ = self.program_names.remove(&id),
                }
            }
            Entry::Run { command, given, .. } => {
                self.prepare(&command, side)?;
                self.run(
                    &command,
                    &given.load(&self.replay.capture.reader)?,
                    step,
                    sink,
                );
            }
            Entry::Digest(live) => {
                let other = last_read.filter(|(own, _)| *own != live);
                self.mismatch = self.mismatch.take().or(other.map(|(_, name)| name));
            }
            Entry::Setup { .. } | Entry::Failed(_) | Entry::Refused(_) => {}
        }
        Ok(())
    }
}
