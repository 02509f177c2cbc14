//! Runs the geometry shader, and makes primitives of the vertices that it emits.

use nir_core::{BuiltIn, emit_flags};
use sim_runtime::{LANES, Wave};

use super::assemble::{primitive, primitive_count};
use super::shaded::{Assembled, Groups, STREAMS, Vertices};
use super::stage::{Invocation, PrimitiveStage};
use crate::threads::Workers;
use crate::{Result, Topology};

/// A batch has room for about this many emitted words.
const BATCH_WORDS: usize = 1 << 20;

/// Vertices, and the primitives that they make in each stream.
#[derive(Default)]
pub(super) struct Emitted {
    pub vertices: Vertices,
    pub streams: [Vec<Assembled>; STREAMS],
}

pub(super) struct GeometryStage<'a> {
    stage: PrimitiveStage<'a>,
    /// For each word of a vertex, its output word in the first vertex and the distance to the next.
    rows: Vec<(u16, u16)>,
    stride: usize,
    topology: Topology,
    first_provokes: bool,
    /// The word of a vertex that holds `gl_PrimitiveID`.
    id: Option<usize>,
}

impl<'a> GeometryStage<'a> {
    pub fn new(stage: PrimitiveStage<'a>, first_provokes: bool) -> Self {
        let (interface, rows) = (stage.interface, stage.interface.output_rows());
        Self {
            stride: rows.len().max(1).next_multiple_of(4),
            rows,
            topology: match interface.corners() {
                Some(1) => Topology::Points,
                Some(2) => Topology::LineStrip,
                _ => Topology::TriangleStrip,
            },
            first_provokes,
            id: interface
                .built_in(BuiltIn::PrimitiveId)
                .map(|port| port.word.into()),
            stage,
        }
    }

    /// How often the shader runs for each primitive.
    pub fn invocations(&self) -> u32 {
        self.stage.interface.primitives.invocations.unwrap_or(1)
    }

    /// Adds the primitives of a strip, which is all the vertices from `first` on.
    fn end_strip(&self, first: usize, stream: usize, emitted: &mut Emitted) {
        let length = emitted.vertices.words.len() / self.stride - first;
        for number in 0..primitive_count(self.topology, length) {
            let (places, provoking, edges) = primitive(self.topology, number, length);
            let provoking = (first + provoking[usize::from(!self.first_provokes)]) as u32;
            emitted.streams[stream].push(Assembled {
                vertices: places.map(|place| (first + place) as u32),
                count: self.topology.corners(),
                edges,
                provoking,
                id: self
                    .id
                    .map_or(0, |word| emitted.vertices.get(provoking)[word]),
            });
        }
    }

    fn collect(&self, wave: &Wave, lane: usize, emitted: &mut Emitted) {
        let interface = self.stage.interface;
        let flags = &wave.outputs[interface.emit_flags.unwrap_or(0).into()..]
            [..interface.output_vertices.into()];
        let (mut first, mut stream) = (emitted.vertices.words.len() / self.stride, 0);
        let flags = flags
            .iter()
            .map(|row| row.0[lane])
            .take_while(|flags| flags & emit_flags::EMITTED != 0);
        for (vertex, flags) in (0..).zip(flags) {
            let (own, start) = (
                (flags >> emit_flags::STREAM_SHIFT) as usize % STREAMS,
                emitted.vertices.words.len(),
            );
            if flags & emit_flags::STARTS_STRIP != 0 || own != stream {
                self.end_strip(first, stream, emitted);
                (first, stream) = (start / self.stride, own);
            }
            let word = |&(row, stride): &(u16, u16)| {
                wave.outputs[usize::from(row + vertex * stride)].0[lane]
            };
            emitted.vertices.words.extend(self.rows.iter().map(word));
            emitted.vertices.words.resize(start + self.stride, 0);
        }
        self.end_strip(first, stream, emitted);
    }

    fn empty(&self) -> Emitted {
        Emitted {
            vertices: Vertices {
                words: Vec::new(),
                stride: self.stride,
                ..Vertices::default()
            },
            ..Emitted::default()
        }
    }

    /// Shades primitives, and hands what they emit to `flush` in order, a batch at a time.
    pub fn run(
        &self,
        input: (&Groups, &Vertices),
        workers: &mut Workers,
        flush: &mut dyn FnMut(&Emitted, &mut Workers) -> Result,
    ) -> Result {
        let of_primitive = |primitive| {
            (0..self.invocations()).map(move |number| Invocation {
                primitive,
                own: [number, 0, 0],
            })
        };
        let invocations: Vec<Invocation> = (0..input.0.ids.len() as u32)
            .flat_map(of_primitive)
            .collect();
        let most = usize::from(self.stage.interface.output_vertices) * self.stride;
        for batch in invocations.chunks((BATCH_WORDS / most).max(1).next_multiple_of(4 * LANES)) {
            let mut parts: Vec<Emitted> = batch
                .chunks(self.stage.part_size())
                .map(|_| self.empty())
                .collect();
            let collect = |waves: &[Wave], invocations: &[Invocation], part: &mut Emitted| {
                (0..invocations.len())
                    .for_each(|index| self.collect(&waves[index / LANES], index % LANES, part));
            };
            self.stage
                .run(batch, input, (parts.iter_mut(), collect), workers)?;
            let all = parts.into_iter().reduce(Emitted::followed_by);
            flush(&all.unwrap_or_else(|| self.empty()), workers)?;
        }
        Ok(())
    }
}

impl Emitted {
    fn followed_by(mut self, more: Self) -> Self {
        let first = (self.vertices.words.len() / self.vertices.stride) as u32;
        self.vertices.words.extend(more.vertices.words);
        for (own, more) in self.streams.iter_mut().zip(more.streams) {
            own.extend(
                more.into_iter()
                    .map(|primitive| primitive.renumbered(|vertex| first + vertex)),
            );
        }
        self
    }
}
