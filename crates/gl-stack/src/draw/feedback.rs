//! Where a draw records the outputs of its vertices.

use sim_device::{Feedback, Topology};

use super::resources::Kept;
use crate::error::{ensure, error};
use crate::{Context, Result};

impl Context {
    /// `None` unless transform feedback is active and not paused.
    pub(super) fn feedback_state(
        &self,
        topology: Topology,
        kept: &mut Kept,
    ) -> Result<Option<Feedback>> {
        let feedback = self.feedback.bound.lock();
        let Some(recording) = feedback.recording.as_ref().filter(|own| !own.paused) else {
            return Ok(None);
        };
        ensure!(
            self.topology(recording.mode)?.corners() == topology.corners(),
            INVALID_OPERATION,
            "transform feedback was begun for another kind of primitive"
        );
        let deleted = || error!(INVALID_OPERATION, "a transform feedback buffer was deleted");
        let buffers = recording.capture.used_buffers().map(|(buffer, words)| {
            let range = feedback.buffers[buffer].as_ref().ok_or_else(deleted)?;
            Ok((kept.range(range)?, words.to_vec()))
        });
        Ok(Some(Feedback {
            buffers: buffers.collect::<Result<_>>()?,
            vertices_written: recording.vertices_written,
        }))
    }
}
