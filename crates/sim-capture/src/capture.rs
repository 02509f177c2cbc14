//! A capture file, with an index of what it holds.

use std::collections::HashMap;
use std::fs::File;

use driver::{Options, Profile, Source};
use sim_device::{Command, ImageId, ImageShape, ProgramId, ProgramSource, Resource};

use crate::entry::{self, Entry, StoredProgram};
use crate::file::{Error, Kind, Reader, damaged};
use crate::listing::Listing;
use crate::placements::Placements;
use crate::{Frames, Moment, Shader};

/// A command whose result leaves the device: a read-back, or a swap.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Read {
    /// Its place among the entries of the capture.
    pub entry: usize,
    /// Its frame.
    pub frame: u32,
    /// The size of its result.
    pub bytes: usize,
}

/// A chunk of entries.
pub(crate) struct Section {
    pub offset: u64,
    pub entries: std::ops::Range<usize>,
    /// At its start.
    pub moment: Moment,
}

/// How a distinct program is linked. Its shaders are indices into the listing.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Recipe {
    pub shaders: Vec<usize>,
    /// Without its shaders.
    pub source: ProgramSource,
    pub placements: Placements,
}

/// A recorded run of a program. Its commands stay in the file.
pub struct Capture {
    pub(crate) reader: Reader,
    pub(crate) sections: Vec<Section>,
    pub(crate) shaders: Vec<Shader>,
    pub(crate) recipes: Vec<Recipe>,
    /// The index of each program's recipe.
    pub(crate) programs: HashMap<ProgramId, usize>,
    pub(crate) reads: Vec<Read>,
    profile: Profile,
    skipped_passes: Vec<String>,
    frames: Frames,
    draws: usize,
    /// The first command that was stopped in the live run.
    failure: Option<(Moment, String)>,
    /// Why the GL first refused work.
    refusal: Option<String>,
}

/// What is needed only while a capture is indexed.
#[derive(Default)]
struct Indexer {
    listing: Listing,
    recipes: HashMap<Recipe, usize>,
    shapes: HashMap<ImageId, ImageShape>,
    moment: Moment,
    /// That of the last command.
    last: Moment,
    first_frame: Option<u32>,
    entries: usize,
}

impl Capture {
    /// Reads a file through, and checks each of its chunks.
    pub fn open(file: File) -> Result<Self, Error> {
        let mut capture = Self {
            reader: Reader::new(file)?,
            sections: Vec::new(),
            shaders: Vec::new(),
            recipes: Vec::new(),
            programs: HashMap::new(),
            reads: Vec::new(),
            profile: Profile::default(),
            skipped_passes: Vec::new(),
            frames: Frames::ALL,
            draws: 0,
            failure: None,
            refusal: None,
        };
        let (mut indexer, mut offset) = (Indexer::default(), Reader::FIRST_CHUNK);
        while let Some(chunk) = capture.reader.chunk(offset)? {
            if chunk.kind == Kind::Entries {
                let (first, moment) = (indexer.entries, indexer.moment);
                for entry in entry::decode(offset, &chunk.unpack()?)? {
                    capture.index(entry, offset, &mut indexer)?;
                    indexer.entries += 1;
                }
                capture.sections.push(Section {
                    offset,
                    entries: first..indexer.entries,
                    moment,
                });
            }
            offset = chunk.end;
        }
        capture.shaders = indexer.listing.shaders;
        capture.frames = Frames {
            first: indexer.first_frame.unwrap_or(0),
            last: indexer.moment.frame,
        };
        Ok(capture)
    }

    fn index(&mut self, entry: Entry, offset: u64, indexer: &mut Indexer) -> Result<(), Error> {
        match entry {
            Entry::Setup {
                profile,
                skipped_passes,
            } => {
                let profile = Profile::parse(&Source::new("the profile", profile));
                self.profile = profile.map_err(|cause| damaged(offset, cause.message))?;
                self.skipped_passes = skipped_passes;
            }
            Entry::Program { id, name, program } => {
                let stored = rmp_serde::from_read(&*program.load(&self.reader)?);
                let stored: StoredProgram = stored.map_err(|cause| damaged(offset, cause))?;
                let mut source = stored.source.into_owned();
                let shaders = source.shaders.drain(..);
                let recipe = Recipe {
                    shaders: shaders
                        .map(|own| indexer.listing.add(&own, &name))
                        .collect(),
                    source,
                    placements: stored.placements,
                };
                let index = indexer.recipes.entry(recipe).or_insert_with_key(|recipe| {
                    self.recipes.push(recipe.clone());
                    self.recipes.len() - 1
                });
                self.programs.insert(id, *index);
            }
            Entry::Image { id, shape, .. } => _ = indexer.shapes.insert(id, shape),
            Entry::Destroy(Resource::Image(id)) => _ = indexer.shapes.remove(&id),
            Entry::Run { command, .. } => self.index_command(&command, indexer),
            Entry::Failed(message) => _ = self.failure.get_or_insert((indexer.last, message)),
            Entry::Refused(reason) => _ = self.refusal.get_or_insert(reason),
            Entry::Buffer { .. } | Entry::Destroy(_) | Entry::Digest(_) => {}
        }
        Ok(())
    }

    fn index_command(&mut self, command: &Command, indexer: &mut Indexer) {
        indexer.last = indexer.moment;
        indexer.moment.pass(command);
        self.draws += usize::from(command.runs_shaders());
        if let Command::BeginFrame(frame) = *command {
            indexer.first_frame.get_or_insert(frame);
        }
        let bytes = match command {
            _ if !command.is_output() => return,
            Command::ReadBuffer(span) => span.size,
            Command::ReadImage(transfer) => transfer.extent().len(),
            Command::Present(image) => (indexer.shapes.get(image)).map_or(0, |shape| {
                shape.whole().count().saturating_mul(shape.texel_bytes())
            }),
            _ => 0,
        };
        self.reads.push(Read {
            entry: indexer.entries,
            frame: indexer.moment.frame,
            bytes,
        });
    }

    pub(crate) fn entries(&self, section: &Section) -> Result<Vec<Entry<'static>>, Error> {
        entry::decode(section.offset, &self.reader.contents(section.offset)?)
    }

    /// The first and the last frame that it has.
    pub fn frames(&self) -> Frames {
        self.frames
    }

    /// How many draws and dispatches it has.
    pub fn draw_count(&self) -> usize {
        self.draws
    }

    /// The GPU that the program ran on.
    pub fn profile(&self) -> &Profile {
        &self.profile
    }

    /// Sets the options that decide the bits of results to those of the live run.
    pub fn restore(&self, options: &mut Options) {
        options.profile = self.profile.clone();
        for name in &self.skipped_passes {
            // A pass that this release lacks does not run either.
            _ = options.skip_pass(name);
        }
    }

    /// What it lacks of the program's run.
    pub fn omissions(&self) -> Vec<String> {
        let last = self.frames.last;
        let ends = [
            (
                self.reader.header.has_stopped,
                "as the file could not be written",
            ),
            (self.reader.is_cut(), "as the file has been cut short"),
        ];
        let ends = (ends.into_iter().filter(|end| end.0))
            .map(|(_, cause)| format!("the capture ends early, in frame {last}, {cause}"));
        let failure = (self.failure.iter())
            .map(|(moment, message)| format!("{moment} failed in the live run: {message}"));
        let refusal = (self.refusal.iter())
            .map(|reason| format!("some of the program's work was refused: {reason}"));
        ends.chain(failure).chain(refusal).collect()
    }
}
