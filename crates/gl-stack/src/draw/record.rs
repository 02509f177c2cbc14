//! Writes the vertices of primitives to the transform feedback buffers.

use crate::Result;
use crate::error::ensure;
use crate::objects::{Feedback, HeldRange, Recording};
use crate::raster::{Assembled, Vertices};

pub(super) struct Recorder<'a> {
    recording: &'a mut Recording,
    buffers: Vec<HeldRange>,
}

impl<'a> Recorder<'a> {
    /// `None` unless transform feedback is active and not paused.
    pub fn new(feedback: &'a mut Feedback, corners: u8) -> Result<Option<Self>> {
        let Some(recording) = feedback
            .recording
            .as_mut()
            .filter(|recording| !recording.paused)
        else {
            return Ok(None);
        };
        let same = super::assemble::corners(recording.mode) == Some(corners);
        ensure!(
            same,
            INVALID_OPERATION,
            "transform feedback was begun for another kind of primitive"
        );
        let used = (recording.capture.used_buffers())
            .filter_map(|(buffer, _)| feedback.buffers[buffer].as_ref());
        let buffers: Vec<_> = used.map(|range| range.hold()).collect::<Result<_>>()?;
        ensure!(
            buffers.len() == recording.capture.used_buffers().count(),
            INVALID_OPERATION,
            "a transform feedback buffer was deleted"
        );
        Ok(Some(Self { recording, buffers }))
    }

    /// Records the primitives that fit whole in every buffer, and counts them.
    pub fn record(&mut self, primitives: &[Assembled], vertices: &Vertices) -> u64 {
        let Recording {
            capture,
            vertices_written,
            ..
        } = &mut *self.recording;
        let buffers = || {
            self.buffers
                .iter()
                .zip(capture.used_buffers().map(|used| used.1))
        };
        let room = buffers()
            .map(|(buffer, words)| buffer.size / 4 / words.len())
            .min()
            .unwrap_or(0);
        let mut recorded = 0;
        for primitive in primitives {
            let corners = &primitive.vertices[..primitive.count.into()];
            if *vertices_written + corners.len() > room {
                break;
            }
            for vertex in corners.iter().map(|&vertex| vertices.get(vertex)) {
                for (buffer, words) in buffers() {
                    for (at, &word) in (*vertices_written * words.len()..).zip(words) {
                        let Some(word) = word else { continue };
                        buffer.words().store(
                            4 * at as u32,
                            32,
                            vertex.get(usize::from(word)).copied().unwrap_or(0).into(),
                        );
                    }
                }
                *vertices_written += 1;
            }
            recorded += 1;
        }
        recorded
    }
}
