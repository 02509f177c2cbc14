//! Clearing a framebuffer's attachments.

use sim_device::texels::codec;
use sim_device::{Clear, Command};
use sim_runtime::{Format, Texel};

use crate::error::{below, ensure};
use crate::gl::*;
use crate::objects::{Complete, DRAW_BUFFERS, Target};
use crate::{Api, Context, Object, Result, limits};

/// What `glClearBuffer*` writes, and where.
#[derive(Clone, Copy, Debug)]
pub enum ClearValue {
    /// To the draw buffer with this number: the bits of four floats or integers, as it needs.
    Color(u32, [u32; 4]),
    /// To the depth buffer, the stencil buffer or both.
    DepthStencil(Option<f32>, Option<i32>),
}

impl Context {
    /// The format that colours are written in.
    pub(crate) fn written_format(&self, target: &Target) -> Format {
        match self.state.is_on(FRAMEBUFFER_SRGB) {
            true => target.format.texels,
            false => target.format.texels.linear(),
        }
    }

    /// Sets the bits of `mask` in each texel that may be written.
    fn fill(&self, framebuffer: &Complete, target: &Target, value: u128, mask: u128) -> Result {
        self.submit(Command::Clear(Clear {
            image: target.image.id(),
            region: target.all_layers(self.state.writable(framebuffer.size)),
            value: value.to_le_bytes(),
            mask: mask.to_le_bytes(),
        }))
    }

    pub(super) fn ignores_clears(&self) -> bool {
        self.state.is_on(RASTERIZER_DISCARD)
            || self.queries.discards()
            || self.legacy.render_mode.intercepts()
    }

    fn clear_color_buffer(&self, framebuffer: &Complete, index: usize, color: Texel) -> Result {
        if let Some(target) = framebuffer.draw_target(index) {
            let format = self.written_format(target);
            let mask = codec::channel_bits(&format, self.state.blend[index].write_mask);
            self.fill(framebuffer, target, format.pack(color), mask)?;
        }
        Ok(())
    }

    fn clear_depth_stencil(
        &self,
        framebuffer: &Complete,
        depth: Option<f32>,
        stencil: Option<i32>,
    ) -> Result {
        let depth = depth
            .filter(|_| self.state.depth_mask)
            .zip(framebuffer.depth());
        let depth = depth.map(|(depth, target)| {
            let channel = target.format.texels.channels[0];
            (
                target,
                channel.encode(codec::clamp(depth, 0.0).to_bits()),
                channel.mask(),
            )
        });
        let stencil = stencil.zip(framebuffer.stencil()).map(|(stencil, target)| {
            let bits = |value: u32| target.format.texels.channels[1].encode(value & 0xff);
            (
                target,
                bits(stencil as u32),
                bits(self.state.stencil[0].write_mask),
            )
        });
        let fills = match (depth, stencil) {
            (Some(depth), Some(stencil)) if !framebuffer.has_separate_stencil() => [
                Some((depth.0, depth.1 | stencil.1, depth.2 | stencil.2)),
                None,
            ],
            _ => [depth, stencil],
        };
        let mut fills = fills.into_iter().flatten().filter(|fill| fill.2 != 0);
        fills.try_for_each(|(target, value, mask)| self.fill(framebuffer, target, value, mask))
    }

    /// `glClear`.
    pub fn clear(&mut self, buffers: u32) -> Result {
        let known = COLOR_BUFFER_BIT | DEPTH_BUFFER_BIT | STENCIL_BUFFER_BIT;
        let known = known
            | if self.api == Api::Compatibility {
                ACCUM_BUFFER_BIT
            } else {
                0
            };
        ensure!(
            buffers & !known == 0,
            INVALID_VALUE,
            "{buffers:#x} has unknown buffers"
        );
        let (framebuffer, state) = (self.complete(Object::Bound(DRAW_FRAMEBUFFER))?, &self.state);
        let asked = |bit| buffers & bit != 0 && !self.ignores_clears();
        for index in (0..DRAW_BUFFERS).filter(|_| asked(COLOR_BUFFER_BIT)) {
            self.clear_color_buffer(&framebuffer, index, state.clear_color.map(f32::to_bits))?;
        }
        if asked(ACCUM_BUFFER_BIT) {
            self.clear_accumulation_buffer(framebuffer.size)?;
        }
        let depth = asked(DEPTH_BUFFER_BIT).then_some(state.clear_depth as f32);
        self.clear_depth_stencil(
            &framebuffer,
            depth,
            asked(STENCIL_BUFFER_BIT).then_some(state.clear_stencil),
        )
    }

    /// `glClearBuffer*`.
    pub fn clear_buffer(&mut self, framebuffer: Object, value: ClearValue) -> Result {
        let framebuffer = self.complete(framebuffer)?;
        match value {
            _ if self.ignores_clears() => Ok(()),
            ClearValue::Color(index, color) => self.clear_color_buffer(
                &framebuffer,
                below("draw buffer", index, limits::MAX_DRAW_BUFFERS)?,
                color,
            ),
            ClearValue::DepthStencil(depth, stencil) => {
                self.clear_depth_stencil(&framebuffer, depth, stencil)
            }
        }
    }
}
