//! Where a draw records the outputs of its vertices.

use sim_device::Feedback;

use super::resources::Kept;
use crate::error::{ensure, error};
use crate::{Context, Result};

impl Context {
    /// `None` unless transform feedback is active and not paused.
    #[inline]
    pub(super) fn feedback_state(&self, corners: u8, kept: &mut Kept) -> Result<Option<Feedback>> {
        let feedback = self.feedback.bound.lock();
        let Some(recording) = feedback.recording.as_ref().filter(|own| !own.paused) else {
            return Ok(None);
        };
        ensure!(
            self.topology(recording.mode)?.corners() == corners,
            INVALID_OPERATION,
            "transform feedback was begun for another kind of primitive"
        );
        let deleted = || error!(INVALID_OPERATION, "a transform feedback buffer was deleted");
        let used = || recording.program.capture.used_buffers();
        let [vertices_written, written_in_later_streams @ ..] = recording.vertices_written;
        let buffers = used().map(|(buffer, own)| {
            let range = feedback.buffers[buffer].as_ref().ok_or_else(deleted)?;
            Ok((kept.range(range)?, own.words.clone()))
        });
        Ok(Some(Feedback {
            buffers: buffers.collect::<Result<_>>()?,
            vertices_written,
            streams: used().map(|(_, own)| own.stream.unwrap_or(0)).collect(),
            written_in_later_streams,
        }))
    }
}
