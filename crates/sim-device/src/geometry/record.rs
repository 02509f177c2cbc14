//! Writes the vertices of primitives to the transform feedback buffers.

use std::sync::Arc;

use super::shaded::{Assembled, Vertices};
use crate::{Device, Feedback, Result};

pub(crate) struct Recorder<'a> {
    feedback: &'a Feedback,
    memories: Vec<Arc<sim_runtime::Buffer>>,
    vertices_written: usize,
}

impl<'a> Recorder<'a> {
    pub fn new(device: &Device, feedback: &'a Feedback) -> Result<Self> {
        let memories = (feedback.buffers.iter()).map(|(span, _)| device.buffer(span.buffer));
        Ok(Self {
            feedback,
            memories: memories.collect::<Result<_>>()?,
            vertices_written: feedback.vertices_written,
        })
    }

    /// Records the primitives that fit whole in every buffer, and counts them.
    pub fn record(&mut self, primitives: &[Assembled], vertices: &Vertices) -> u64 {
        let buffers = &self.feedback.buffers;
        let rooms = (buffers.iter()).map(|(span, words)| span.size / 4 / words.len().max(1));
        let (room, mut recorded) = (rooms.min().unwrap_or(0), 0);
        for primitive in primitives {
            let corners = &primitive.vertices[..primitive.count.into()];
            if self.vertices_written + corners.len() > room {
                break;
            }
            for vertex in corners.iter().map(|&vertex| vertices.get(vertex)) {
                for (memory, (span, words)) in self.memories.iter().zip(buffers) {
                    let target = memory.range(span.offset, span.size);
                    for (at, &word) in (self.vertices_written * words.len()..).zip(words) {
                        let Some(word) = word else { continue };
                        let value = vertex.get(usize::from(word)).copied().unwrap_or(0);
                        target.store(4 * at as u32, 32, value.into());
                    }
                }
                self.vertices_written += 1;
            }
            recorded += 1;
        }
        recorded
    }
}
