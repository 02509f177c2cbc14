//! Counts the primitives of each stream, and writes their vertices to the transform feedback buffers.

use std::sync::Arc;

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

    /// Records the primitives that fit whole in every buffer of their stream.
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
        let written = &mut self.vertices_written[stream];
        for primitive in primitives {
            let mut corners = primitive.vertices;
            let corners = &mut corners[..primitive.count.into()];
            if written.saturating_add(corners.len()) > room {
                counters.primitives_dropped[stream] += 1;
                continue;
            }
            // Drawn as a list, a recorded triangle keeps its winding and its provoking vertex.
            let provokes = |corners: &[u32]| {
                corners[if self.first_provokes { 0 } else { 2 }] == primitive.provoking
            };
            while corners.len() == 3 && corners.contains(&primitive.provoking) && !provokes(corners)
            {
                corners.rotate_left(1);
            }
            for vertex in corners.iter().map(|&vertex| vertices.get(vertex)) {
                for Target {
                    memory,
                    span,
                    words,
                    ..
                } in targets()
                {
                    let target = memory.range(span.offset, span.size);
                    for (at, &word) in (*written * words.len()..).zip(*words) {
                        let Some(word) = word else { continue };
                        let value = vertex.get(usize::from(word)).copied().unwrap_or(0);
                        target.store(4 * at as u32, 32, value.into());
                    }
                }
                *written += 1;
            }
            counters.primitives_written[stream] += 1;
        }
    }
}
