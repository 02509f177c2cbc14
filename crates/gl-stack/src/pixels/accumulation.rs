//! The accumulation buffer of a window or pbuffer. It lies on the host, and takes no memory until it is used.

use std::array::from_fn;
use std::sync::Mutex;

use sim_device::{Aspect, Blit, BlitEnd, Command, ImageShape, Rect, Transfer, memory};
use sim_runtime::Filter;

use crate::error::{ensure, error, one_of};
use crate::gl::*;
use crate::objects::{Complete, DRAW_BUFFERS, Target, lock};
use crate::{Context, Object, Result};

/// What is reported for each channel. The values are floats.
pub const ACCUMULATION_BITS: u32 = 16;

/// A colour for each pixel, row by row, or none yet.
pub(crate) type Accumulation = Mutex<Vec<[f32; 4]>>;

impl Context {
    /// That of the draw framebuffer, if it has one.
    pub(crate) fn accumulation(&self) -> Option<&Accumulation> {
        let is_default = self.framebuffers.draw.name() == 0;
        self.framebuffers
            .accumulation
            .as_deref()
            .filter(|_| is_default)
    }

    /// Visits the values in the scissor box, with their number in it.
    fn each_accumulated(
        &self,
        size: [u32; 2],
        mut visit: impl FnMut(usize, &mut [f32; 4]),
    ) -> Result {
        let Some(mut values) = self.accumulation().map(lock) else {
            return Ok(());
        };
        let (area, count) = (
            self.state.writable(size),
            Rect::of_size(size).area() as usize,
        );
        if values.len() != count {
            *values = memory::with_capacity(count)?;
            values.resize(count, [0.0; 4]);
        }
        let pixels = area.rows().flat_map(|y| {
            area.columns()
                .map(move |x| y as usize * size[0] as usize + x as usize)
        });
        pixels
            .enumerate()
            .for_each(|(number, at)| visit(number, &mut values[at]));
        Ok(())
    }

    /// `glClearAccum`.
    pub fn clear_accumulation(&mut self, color: [f32; 4]) -> Result {
        self.check_legacy()?;
        self.legacy.attributes.clear_accumulation = color.map(|c| c.clamp(-1.0, 1.0));
        Ok(())
    }

    pub(super) fn clear_accumulation_buffer(&self, size: [u32; 2]) -> Result {
        self.each_accumulated(size, |_, value| {
            *value = self.legacy.attributes.clear_accumulation
        })
    }

    /// Writes the accumulated colours, times a factor, to the channels of a draw buffer that its mask allows.
    fn return_accumulated(&self, framebuffer: &Complete, index: usize, factor: f32) -> Result {
        let Some(target) = framebuffer.draw_target(index) else {
            return Ok(());
        };
        let (area, mask) = (
            self.state.writable(framebuffer.size),
            self.state.blend[index].write_mask,
        );
        // The blits take the colours from and to all of a pixel's samples.
        let shape = ImageShape {
            samples: 1,
            ..target.image.shape()
        };
        let plain = Target::of_image(
            self.device().create_image(shape, "a temporary image")?,
            target.format,
        );
        let end = |own: &Target| BlitEnd {
            attachment: own.first_layer(),
            corners: [area.low[0], area.low[1], area.high[0], area.high[1]],
            area,
            format: shape.format.linear(),
        };
        let blit = |from, to| {
            let (from, to, aspect) = (end(from), end(to), Aspect::Color(Filter::Nearest));
            self.submit(Command::Blit(Blit { from, to, aspect }))
        };
        let transfer = Transfer::raw(plain.image.id(), shape, plain.first_layer().region(area));
        blit(target, &plain)?;
        let mut texels = self.read_wide(&transfer, RGBA)?;
        self.each_accumulated(framebuffer.size, |number, value| {
            let old = texels[number];
            texels[number] = from_fn(|c| {
                if mask[c] {
                    (value[c] * factor).to_bits()
                } else {
                    old[c]
                }
            });
        })?;
        self.write_wide(&transfer, RGBA, &texels)?;
        blit(&plain, target)
    }

    /// `glAccum`.
    pub fn accumulate(&mut self, operation: u32, number: f32) -> Result {
        self.check_legacy()?;
        one_of("an operation", operation, &[ACCUM, LOAD, RETURN, MULT, ADD])?;
        self.accumulation()
            .ok_or_else(|| error!(INVALID_OPERATION, "there is no accumulation buffer"))?;
        let draw = self.complete(Object::Bound(DRAW_FRAMEBUFFER))?;
        ensure!(
            self.framebuffers.read.name() == 0
                && self.complete(Object::Bound(READ_FRAMEBUFFER))?.size == draw.size,
            INVALID_OPERATION,
            "the read framebuffer is another one"
        );
        let area = self.state.writable(draw.size);
        match operation {
            _ if self.ignores_clears() || area.is_empty() => Ok(()),
            RETURN => (0..DRAW_BUFFERS)
                .try_for_each(|index| self.return_accumulated(&draw, index, number)),
            MULT => self.each_accumulated(draw.size, |_, value| *value = value.map(|c| c * number)),
            ADD => self.each_accumulated(draw.size, |_, value| *value = value.map(|c| c + number)),
            _ => {
                let (_, texels) = self.read_area(area, RGBA)?;
                self.each_accumulated(draw.size, |at, value| {
                    let kept = if operation == LOAD { [0.0; 4] } else { *value };
                    *value = from_fn(|c| kept[c] + number * f32::from_bits(texels[at][c]));
                })
            }
        }
    }
}
