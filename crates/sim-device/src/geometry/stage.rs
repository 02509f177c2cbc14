//! Runs a stage whose lanes each see a whole primitive.

use driver::CompiledStage;
use nir_core::{BuiltIn, Stage};
use nir_link::{SystemValue, VertexInterface};
use sim_runtime::{Bindings, Fault, LANES, Wave};

use super::shaded::{Groups, Vertices};
use super::vertex::transpose;
use crate::Patches;
use crate::threads::{Workers, prepare};

/// About what filling one input word or storing one output word costs, in a shader's cycles.
const CYCLES_FOR_A_WORD: u64 = 16;
/// About how many input and output words the waves of one call have, so that they stay in the cache.
const WORDS_IN_A_PART: usize = 256;

/// One lane's work.
#[derive(Clone, Copy)]
pub(super) struct Invocation {
    /// An index into the [`Groups`].
    pub primitive: u32,
    /// Its `gl_TessCoord`, or its `gl_InvocationID` and zeros.
    pub own: [u32; 3],
}

/// What an input word holds.
#[derive(Clone, Copy)]
enum Source {
    Constant(u32),
    Vertex {
        corner: usize,
        word: usize,
    },
    PrimitiveId,
    /// A part of [`Invocation::own`].
    Own(usize),
}

pub(super) struct PrimitiveStage<'a> {
    shader: &'a CompiledStage,
    pub interface: &'a VertexInterface,
    bindings: &'a Bindings<'a>,
    /// The input words that the shader reads.
    inputs: Vec<(usize, Source)>,
}

impl<'a> PrimitiveStage<'a> {
    /// The stage follows `before`, and its primitives have `size` vertices.
    pub fn new(
        (shader, interface): (&'a CompiledStage, &'a VertexInterface),
        bindings: &'a Bindings<'a>,
        (before, size): (&VertexInterface, u16),
        patches: &Patches,
    ) -> Self {
        let mut sources = vec![Source::Constant(0); interface.layout.input_words.into()];
        for feed in nir_link::feed(before, interface) {
            let Some((first, stride)) = feed.output else {
                continue;
            };
            for vertex in 0..feed.vertices.min(size) {
                // All that a control shader writes for a patch is kept as one vertex.
                let (corner, word) = match before.stage {
                    Stage::TessControl => (0, first + vertex * stride),
                    _ => (vertex, first),
                };
                sources[usize::from(feed.input.0 + vertex * feed.input.1)] = Source::Vertex {
                    corner: corner.into(),
                    word: word.into(),
                };
            }
        }
        for port in interface
            .inputs
            .iter()
            .filter(|_| before.stage != Stage::TessControl)
        {
            let defaults = match BuiltIn::named(&port.name) {
                Some(BuiltIn::TessLevelOuter) => &patches.outer_levels[..],
                Some(BuiltIn::TessLevelInner) => &patches.inner_levels[..],
                _ => continue,
            };
            for ((word, _), level) in port.rows().zip(defaults) {
                sources[usize::from(word)] = Source::Constant(level.to_bits());
            }
        }
        for &(value, word) in &interface.layout.system_values {
            let own: &[Source] = match value {
                SystemValue::PrimitiveId => &[Source::PrimitiveId],
                SystemValue::PatchVerticesIn => &[Source::Constant(size.into())],
                SystemValue::TessCoord => &[0, 1, 2].map(Source::Own),
                _ => &[Source::Own(0)],
            };
            sources[word.into()..][..own.len()].copy_from_slice(own);
        }
        let inputs = sources
            .into_iter()
            .enumerate()
            .filter(|&(word, _)| shader.reads_input(word as u16));
        Self {
            shader,
            interface,
            bindings,
            inputs: inputs.collect(),
        }
    }

    fn fill(
        &self,
        invocations: &[Invocation],
        (groups, vertices): (&Groups, &Vertices),
        wave: &mut Wave,
    ) {
        (wave.active, wave.helpers) = (u64::MAX >> (LANES - invocations.len()), 0);
        for &(word, source) in &self.inputs {
            let lanes = wave.inputs[word].0.iter_mut().zip(invocations);
            match source {
                Source::Constant(bits) => lanes.for_each(|(lane, _)| *lane = bits),
                Source::Own(part) => lanes.for_each(|(lane, from)| *lane = from.own[part]),
                Source::PrimitiveId => {
                    lanes.for_each(|(lane, from)| *lane = groups.ids[from.primitive as usize])
                }
                Source::Vertex { corner, word } => lanes.for_each(|(lane, from)| {
                    *lane = vertices
                        .get(groups.corners[from.primitive as usize * groups.size + corner])[word];
                }),
            }
        }
    }

    /// The invocations that go to the shader in one call.
    pub fn part_size(&self) -> usize {
        let layout = &self.interface.layout;
        let words = usize::from(layout.input_words) + usize::from(layout.output_words);
        (WORDS_IN_A_PART / words.max(1)).clamp(1, 8) * LANES
    }

    /// Runs the shader, and lets `collect` put each part's waves into that part's `results`.
    pub fn run<T: Send>(
        &self,
        invocations: &[Invocation],
        input: (&Groups, &Vertices),
        (results, collect): (
            impl Iterator<Item = T> + Send,
            impl Fn(&[Wave], &[Invocation], T) + Sync,
        ),
        workers: &mut Workers,
    ) -> Result<(), Fault> {
        let layout = &self.interface.layout;
        let words = self.inputs.len() as u64 + u64::from(layout.output_words);
        let work =
            invocations.len() as u64 * (self.shader.stats().cycles + CYCLES_FOR_A_WORD * words);
        let parts = invocations.chunks(self.part_size()).zip(results);
        workers.run((work, 0), parts, |worker, (invocations, result)| {
            let count = invocations.len().div_ceil(LANES);
            let waves = prepare(&mut worker.waves, count, layout);
            for (wave, invocations) in waves.iter_mut().zip(invocations.chunks(LANES)) {
                self.fill(invocations, input, wave);
            }
            self.shader
                .run_waves(waves, self.bindings, &mut worker.workspace)?;
            collect(waves, invocations, result);
            Ok(0)
        })?;
        Ok(())
    }

    /// Runs the shader, and makes one vertex of all the output words of each invocation.
    pub fn shade(
        &self,
        invocations: &[Invocation],
        input: (&Groups, &Vertices),
        workers: &mut Workers,
    ) -> Result<Vertices, Fault> {
        let stride = usize::from(self.interface.layout.output_words)
            .max(1)
            .next_multiple_of(4);
        let mut words = vec![0; invocations.len().next_multiple_of(8) * stride];
        let collect = |waves: &[Wave], _: &[Invocation], words: &mut [u32]| {
            for (wave, words) in waves.iter().zip(words.chunks_mut(LANES * stride)) {
                transpose(&wave.outputs, words, stride);
            }
        };
        self.run(
            invocations,
            input,
            (words.chunks_mut(self.part_size() * stride), collect),
            workers,
        )?;
        Ok(Vertices {
            words,
            stride,
            ..Vertices::default()
        })
    }
}
