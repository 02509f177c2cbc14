//! The layout qualifiers `xfb_buffer`, `xfb_offset` and `xfb_stride` (GLSL 4.50, section 4.4.2.1).

use nir_core::limits::gl;
use nir_core::{Position, Qualifiers, Type};

use super::Checker;

use crate::error::{Result, ensure};
use crate::types;

/// What the members of an output block take from it.
#[derive(Default)]
pub(super) struct BlockFeedback {
    buffer: Option<u32>,
    /// If the block has an offset, all its members are captured.
    next_offset: Option<u32>,
    /// The block's own offset, which must suit each member's alignment.
    start: u32,
}

impl Checker<'_> {
    /// The buffer that a declaration means. Records the stride that it gives that buffer.
    pub(super) fn feedback_buffer(&mut self, facts: &Qualifiers, at: Position) -> Result<u32> {
        let buffer = facts.xfb_buffer.unwrap_or(self.default_feedback_buffer);
        let limit = gl::MAX_TRANSFORM_FEEDBACK_BUFFERS;
        ensure!(buffer < limit, at, "`xfb_buffer` must be below {limit}");
        if let Some(stride) = facts.xfb_stride {
            let limit = 4 * gl::MAX_TRANSFORM_FEEDBACK_INTERLEAVED_COMPONENTS;
            ensure!(
                stride.is_multiple_of(4) && stride <= limit,
                at,
                "`xfb_stride` must be a multiple of 4, and at most {limit}"
            );
            let earlier = *self.tree.settings.xfb_strides[buffer as usize].get_or_insert(stride);
            ensure!(
                earlier == stride,
                at,
                "the `xfb_stride` of buffer {buffer} was declared as {earlier} before"
            );
        }
        Ok(buffer)
    }

    pub(super) fn block_feedback(
        &mut self,
        facts: &Qualifiers,
        at: Position,
    ) -> Result<BlockFeedback> {
        Ok(BlockFeedback {
            buffer: Some(self.feedback_buffer(facts, at)?),
            next_offset: facts.xfb_offset,
            start: facts.xfb_offset.unwrap_or(0),
        })
    }

    /// Gives an output that is captured its buffer and offset. Other outputs get neither.
    pub(super) fn place_for_feedback(
        &mut self,
        facts: &mut Qualifiers,
        ty: &Type,
        block: &mut BlockFeedback,
        at: Position,
    ) -> Result<()> {
        ensure!(
            facts
                .xfb_buffer
                .zip(block.buffer)
                .is_none_or(|(own, outer)| own == outer),
            at,
            "a member must have the `xfb_buffer` of its block"
        );
        facts.xfb_buffer = facts.xfb_buffer.or(block.buffer);
        let buffer = self.feedback_buffer(facts, at)?;
        (facts.xfb_buffer, facts.xfb_stride) = (None, None);
        if facts.xfb_offset.or(block.next_offset).is_none() {
            return Ok(());
        }
        let alignment = ty.feedback_alignment();
        let next = block
            .next_offset
            .and_then(|next| next.checked_next_multiple_of(alignment));
        let offset = facts.xfb_offset.or(next).unwrap_or(u32::MAX);
        ensure!(
            (offset | block.start).is_multiple_of(alignment),
            at,
            "`xfb_offset` must be a multiple of {alignment}"
        );
        ensure!(
            !types::is_unsized(ty),
            at,
            "an array that is captured needs a size"
        );

        block.next_offset = block
            .next_offset
            .map(|_| offset.saturating_add(ty.feedback_size()));
        (facts.xfb_buffer, facts.xfb_offset) = (Some(buffer), Some(offset));
        Ok(())
    }
}
