//! Runs a capture, or a part of one.

mod flow;
mod meaning;
mod player;
mod slice;

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use driver::outline::Declared;
use driver::{Compiler, Stage};
use sim_device::{Code, Command, Device, ProgramSource};

use crate::entry::Entry;
use crate::{
    Capture, Error, Frames, Moment, Outcome, Output, Read, Report, RunOptions, Shader, Status,
    Workload,
};
pub use flow::Launch;
use player::Player;
use slice::Slice;

/// The place of an entry.
#[derive(Clone, Copy)]
struct Step {
    entry: usize,
    moment: Moment,
}

/// The commands of a capture that are to run, and the reads among them whose results count.
/// Cloning is cheap.
#[derive(Clone)]
pub struct Replay {
    capture: Arc<Capture>,
    shaders: Arc<Vec<Shader>>,
    slice: Arc<Slice>,
    reads: Arc<[Read]>,
    /// Positions count in each shader's own text, and not in the listing.
    has_own_lines: bool,
}

impl From<Error> for Outcome {
    fn from(error: Error) -> Self {
        Self::new(Status::Error, error)
    }
}

impl Replay {
    /// Every command up to the end of some frames. The reads of those frames count.
    pub fn new(capture: Arc<Capture>, frames: Frames) -> Self {
        let reads: Arc<[Read]> = (capture.reads.iter().copied())
            .filter(|read| frames.contains(read.frame))
            .collect();
        let end = match frames.last >= capture.frames().last {
            true => capture.sections.last().map_or(0, |last| last.entries.end),
            // The read's digest follows it.
            false => reads.last().map_or(0, |last| last.entry + 2),
        };
        Self {
            shaders: Arc::new(capture.shaders.clone()),
            slice: Arc::new(Slice::before(end)),
            reads,
            has_own_lines: false,
            capture,
        }
    }

    /// The capture that it runs.
    pub fn capture(&self) -> &Capture {
        &self.capture
    }

    /// The reads whose results count, in order.
    pub fn reads(&self) -> &[Read] {
        &self.reads
    }

    /// Each distinct shader of the capture. The positions of instructions count through all of
    /// them, and [`Shader::own_line`] translates.
    pub fn shaders(&self) -> &[Shader] {
        &self.shaders
    }

    /// Just these reads, given in order, and the commands that can change their results.
    pub fn reaching(&self, reads: &[Read]) -> Result<Self, Error> {
        Ok(Self {
            slice: Arc::new(Slice::reaching(&self.capture, reads)?),
            reads: reads.into(),
            ..self.clone()
        })
    }

    /// The same commands, with no results to keep.
    pub fn without_outputs(&self) -> Self {
        Self {
            reads: Arc::default(),
            ..self.clone()
        }
    }

    /// The same, with positions that count in each shader's own text, as messages need them.
    pub fn with_own_lines(&self) -> Self {
        Self {
            has_own_lines: true,
            ..self.clone()
        }
    }

    /// The same, with other GLSL for one of the shaders. Its interface must stay as it is.
    pub fn with_text(&self, shader: usize, new: String) -> Self {
        let mut changed = self.clone();
        if let Code::Glsl { text, .. } | Code::VulkanGlsl { text, .. } =
            &mut Arc::make_mut(&mut changed.shaders)[shader].source.code
        {
            *text = new;
        }
        changed
    }

    fn source(&self, recipe: usize) -> ProgramSource {
        let recipe = &self.capture.recipes[recipe];
        let shaders = recipe
            .shaders
            .iter()
            .map(|&own| self.shaders[own].source.clone());
        ProgramSource {
            shaders: shaders.collect(),
            ..recipe.source.clone()
        }
    }

    /// Visits the entries of the slice, and what is noted after each of its commands.
    fn for_each_entry<E: From<Error>>(
        &self,
        mut visit: impl FnMut(Step, Entry<'static>) -> Result<(), E>,
    ) -> Result<(), E> {
        let follows = |entry: usize| self.slice.contains(entry.wrapping_sub(1));
        for section in &self.capture.sections {
            let mut entries = section.entries.clone();
            if !follows(entries.start) && !entries.any(|entry| self.slice.contains(entry)) {
                continue;
            }
            let mut moment = section.moment;
            for (index, entry) in section.entries.clone().zip(self.capture.entries(section)?) {
                let step = Step {
                    entry: index,
                    moment,
                };
                let is_wanted = match &entry {
                    Entry::Digest(_) | Entry::Failed(_) => follows(index),
                    _ => self.slice.contains(index),
                };
                if let Entry::Run { command, .. } = &entry {
                    moment.pass(command);
                }
                if is_wanted {
                    visit(step, entry)?;
                }
            }
        }
        Ok(())
    }

    /// Runs it, and hands each result to a sink as it comes. A draw for whose entry `takes_second`
    /// holds runs what the second compiler makes. It gives the name of the first result whose bits
    /// are not those of the live run.
    pub fn stream(
        &self,
        (compilers, takes_second): ([&Compiler; 2], &dyn Fn(usize) -> bool),
        options: &RunOptions,
        mut sink: Option<&mut dyn FnMut(Output)>,
    ) -> Result<Option<String>, Outcome> {
        let _mode = nir_core::FloatMode::standard();
        let mut player = Player::new(self, options.device(compilers[0]), compilers);
        self.for_each_entry(|step, entry| {
            player.play(entry, step, takes_second(step.entry).into(), &mut sink)
        })?;
        player.error.take().map_or(Ok(player.mismatch.take()), Err)
    }

    /// Runs the commands before one of its launches, and lends the device and the launch to `look`.
    pub fn stop_at<R>(
        &self,
        launch: &Launch,
        compiler: &Compiler,
        look: impl FnOnce(&Device, &Command) -> R,
    ) -> Result<R, Outcome> {
        let (mut player, mut found) = (
            Player::new(self, Device::new(compiler.clone()), [compiler; 2]),
            None,
        );
        self.for_each_entry(|step, entry| {
            match entry {
                Entry::Run { command, .. } if step.entry == launch.entry => found = Some(command),
                _ if step.entry < launch.entry => player.play(entry, step, 0, &mut None)?,
                _ => {}
            }
            Ok::<_, Outcome>(())
        })?;
        let command = found.expect("the launch is one of this replay's");
        Ok(look(player.prepare(&command, 0)?, &command))
    }

    /// Like [`Workload::run`], and gives what [`Self::stream`] does too.
    pub fn check(&self, compiler: &Compiler, options: &RunOptions) -> (Report, Option<String>) {
        let (mut report, mut digest) = (Report::default(), DefaultHasher::new());
        let mut keep = |output: Output| {
            if options.digest {
                output.hash(&mut digest);
            }
            if options.picture && output.role() != Some(crate::Role::Depth) {
                report.picture = output.picture().or(report.picture.take());
            }
            if options.buffers && output.size().is_none() {
                report.buffers.retain(|(name, _)| *name != output.name);
                report
                    .buffers
                    .push((output.name.clone(), output.bytes.clone()));
            }
            report.outputs.extend(options.outputs.then_some(output));
        };
        let keeps = options.digest || options.picture || options.buffers || options.outputs;
        let result = self.stream(
            ([compiler; 2], &|_| false),
            options,
            keeps.then_some(&mut keep),
        );
        report.digest = options.digest.then(|| digest.finish());
        let mismatch = result.map_err(|outcome| report.outcome = outcome);
        (report, mismatch.unwrap_or_default())
    }
}

impl Workload for Replay {
    fn run(&self, compiler: &Compiler, options: &RunOptions) -> Report {
        self.check(compiler, options).0
    }

    fn has_stage(&self, stage: Stage) -> bool {
        self.shaders.iter().any(|own| own.source.stage == stage)
    }

    fn omissions(&self) -> Vec<String> {
        self.capture.omissions()
    }

    fn declarations(&self) -> Vec<Declared> {
        let declared = |own: &Shader| own.source.declarations(&own.name);
        self.shaders.iter().flat_map(declared).collect()
    }

    fn as_replay(&self) -> Option<&Replay> {
        Some(self)
    }
}
