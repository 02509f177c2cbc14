//! Counts the primitives of each stream, and writes their vertices to the transform feedback buffers.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::shaded::{Assembled, STREAMS, Vertices};
use crate::{Counters, Device, Draw, Result, Span};

struct Target<'a> {
    memory: Arc<sim_runtime::Buffer>,
    span: Span,
    words: &'a [Option<u16>],
    stream: usize,
}

#[derive(Default)]
pub(crate) struct Recorder<'a> {
    targets: Vec<Target<'a>>,
    vertices_written: [usize; STREAMS],
    first_provokes: bool,
}

impl<'a> Recorder<'a> {
    #[inline]
    pub fn new(device: &Device, draw: &'a Draw) -> Result<Self> {
        let Some(feedback) = &draw.feedback else {
            return Ok(Self::default());
        };
        let target = |(index, (span, words)): (usize, &'a (Span, Vec<Option<u16>>))| {
            let stream = feedback.streams.get(index).map_or(0, |&own| own as usize);
            Ok(Target {
                memory: device.buffer(span.buffer)?,
                span: *span,
                words,
                stream,
            })
        };
        let [second, third, fourth] = feedback.written_in_later_streams;
        Ok(Self {
            targets: feedback
                .buffers
                .iter()
                .enumerate()
                .map(target)
                .collect::<Result<_>>()?,
            vertices_written: [feedback.vertices_written, second, third, fourth],
            first_provokes: draw.first_provokes,
        })
    }

    /// Records the primitives that fit whole in every buffer of their stream. They are of one kind.
    pub fn record(
        &mut self,
        stream: usize,
        primitives: &[Assembled],
        vertices: &Vertices,
        counters: &mut Counters,
    ) {
        counters.primitives_generated[stream] += primitives.len() as u64;
        let targets = || self.targets.iter().filter(|own| own.stream == stream);
        let Some(room) = targets()
            .map(|own| own.span.size / 4 / own.words.len().max(1))
            .min()
        else {
            return;
        };
        let written = self.vertices_written[stream];
        let corners = primitives.first().map_or(1, |own| usize::from(own.count));
        let (fitting, dropped) =
            primitives.split_at(primitives.len().min(room.saturating_sub(written) / corners));
        for target in targets() {
            target.write(written, (fitting, vertices), self.first_provokes);
        }
        self.vertices_written[stream] += fitting.len() * corners;
        counters.primitives_written[stream] += fitting.len() as u64;
        counters.primitives_dropped[stream] += dropped.len() as u64;
    }
}

impl Target<'_> {
    /// Writes primitives after so many vertices.
    fn write(
        &self,
        written: usize,
        (primitives, vertices): (&[Assembled], &Vertices),
        first_provokes: bool,
    ) {
        let memory = self.memory.range(self.span.offset, self.span.size).words();
        let rest = memory.get(written.saturating_mul(self.words.len())..);
        let mut places = rest.unwrap_or_default().chunks(self.words.len().max(1));
        for primitive in primitives {
            let mut corners = primitive.vertices;
            // Drawn as a list, a recorded triangle keeps its winding and its provoking vertex.
            while primitive.count == 3
                && corners[if first_provokes { 0 } else { 2 }] != primitive.provoking
                && corners.contains(&primitive.provoking)
            {
                corners = [corners[1], corners[2], corners[0]];
            }
            for (&vertex, place) in corners[..primitive.count.into()].iter().zip(&mut places) {
                let vertex = vertices.get(vertex);
                for (target, &word) in place.iter().zip(self.words) {
                    if let Some(word) = word {
                        target.store(vertex.get(usize::from(word)).copied().unwrap_or(0), Relaxed);
                    }
                }
            }
        }
    }
}
