//! `glBlitFramebuffer`.

use nir_core::Base;
use sim_runtime::Texel;
use zerocopy::IntoBytes;

use super::Rect;
use super::codec::{convert, widened};
use crate::error::{ensure, one_of};
use crate::gl::*;
use crate::objects::{DRAW_BUFFERS, Target};
use crate::{Context, Object, Result, memory};

/// How a blit maps the pixels that it writes to those that it reads.
struct Mapping {
    /// Two corners of each: x0, y0, x1, y1.
    from: [i32; 4],
    to: [i32; 4],
    read: Rect,
    written: Rect,
    /// The values that are read for each pixel: one for each sample if both ends have samples.
    samples: usize,
}

impl Mapping {
    fn between([x0, y0, x1, y1]: [i32; 4]) -> Rect {
        Rect {
            low: [x0.min(x1), y0.min(y1)],
            high: [x0.max(x1), y0.max(y1)],
        }
    }

    /// Where the centre of a written pixel lies among the read ones, if inside them.
    fn position(&self, axis: usize, pixel: i32) -> Option<f64> {
        let [(from, from_end), (to, to_end)] =
            [self.from, self.to].map(|at| (f64::from(at[axis]), f64::from(at[axis + 2])));
        let position = from + (f64::from(pixel) + 0.5 - to) * (from_end - from) / (to_end - to);
        let (low, high) = (
            f64::from(self.read.low[axis]),
            f64::from(self.read.high[axis]),
        );
        (low..high).contains(&position).then_some(position - low)
    }

    /// Replaces the bits of `mask` in every sample of the written pixels. `texel` gives the bits
    /// for a position and a sample.
    fn write(
        &self,
        target: &Target,
        mask: u128,
        texel: impl Fn([f64; 2], usize) -> u128,
    ) -> Result {
        let columns: Vec<_> = self
            .written
            .columns()
            .map(|x| self.position(0, x))
            .collect();
        target.with_plane(|plane| {
            let (size, samples) = (usize::from(plane.format.bytes), plane.samples);
            for (row, y) in self
                .written
                .rows()
                .filter_map(|row| Some((row, self.position(1, row)?)))
            {
                for (pixel, x) in plane
                    .span(self.written.columns(), row)
                    .chunks_mut(size * samples)
                    .zip(&columns)
                {
                    let Some(x) = *x else { continue };
                    for (sample, part) in
                        pixel.chunks_mut(size * samples / self.samples).enumerate()
                    {
                        let new = texel([x, y], sample)
                            .to_le_bytes()
                            .into_iter()
                            .zip(mask.to_le_bytes())
                            .take(size);
                        part.iter_mut()
                            .zip(new.cycle())
                            .for_each(|(old, (new, mask))| *old = *old & !mask | new & mask);
                    }
                }
            }
        })
    }

    /// Room for the values that are read.
    fn room<T>(&self) -> Result<Vec<T>> {
        memory::with_capacity(self.read.area() as usize * self.samples)
    }

    /// Where among those the value for a position and a sample is.
    fn index(&self, [x, y]: [f64; 2], sample: usize) -> usize {
        let (width, height) = (self.read.columns().len(), self.read.rows().len());
        ((y as usize).min(height - 1) * width + (x as usize).min(width - 1)) * self.samples + sample
    }
}

fn mix(a: Texel, b: Texel, weight: f32) -> Texel {
    std::array::from_fn(|c| {
        (f32::from_bits(a[c]) * (1.0 - weight) + f32::from_bits(b[c]) * weight).to_bits()
    })
}

/// One colour for a pixel's samples: their mean, or of integers the first.
fn resolve(samples: &[Texel], base: Base) -> Texel {
    if base != Base::Float || samples.len() == 1 {
        return samples[0];
    }
    let sum = |channel: usize| {
        samples
            .iter()
            .map(|texel| f32::from_bits(texel[channel]))
            .sum::<f32>()
    };
    std::array::from_fn(|channel| (sum(channel) / samples.len() as f32).to_bits())
}

impl Context {
    fn blit_color(
        &self,
        source: &Target,
        targets: &[&Target],
        mapping: &Mapping,
        filter: u32,
    ) -> Result {
        let (format, area) = (self.written_format(source), mapping.read);
        let mut texels: Vec<Texel> = mapping.room()?;
        source.with_plane(|plane| {
            let mut row = vec![[0; 4]; area.columns().len() * plane.samples];
            for y in area.rows() {
                convert(
                    format,
                    plane.span(area.columns(), y),
                    widened(format),
                    row.as_mut_bytes(),
                );
                texels.extend(
                    row.chunks(plane.samples / mapping.samples)
                        .map(|samples| resolve(samples, format.base())),
                );
            }
        })?;
        let color = |[x, y]: [f64; 2], sample: usize| {
            let at = |x, y| texels[mapping.index([x, y], sample)];
            if filter == NEAREST {
                return at(x, y);
            }
            let [across, up] = [x, y].map(|position| (position + 0.5).fract() as f32);
            let row = |y| mix(at(x - 0.5, y), at(x + 0.5, y), across);
            mix(row(y - 0.5), row(y + 0.5), up)
        };
        for target in targets {
            let format = self.written_format(target);
            mapping.write(target, !0, |position, sample| {
                format.pack(color(position, sample))
            })?;
        }
        Ok(())
    }

    /// `glBlitFramebuffer`. Each end is a framebuffer and two corners.
    pub fn blit_framebuffer(
        &mut self,
        from: (Object, [i32; 4]),
        to: (Object, [i32; 4]),
        buffers: u32,
        filter: u32,
    ) -> Result {
        let known = COLOR_BUFFER_BIT | DEPTH_BUFFER_BIT | STENCIL_BUFFER_BIT;
        ensure!(
            buffers & !known == 0,
            INVALID_VALUE,
            "{buffers:#x} has unknown buffers"
        );
        one_of("a filter", filter, &[NEAREST, LINEAR])?;
        ensure!(
            filter == NEAREST || buffers & !COLOR_BUFFER_BIT == 0,
            INVALID_OPERATION,
            "only colours can be filtered"
        );
        let (read, draw) = (self.complete(from.0)?, self.complete(to.0)?);
        let color = read
            .read_target()
            .filter(|_| buffers & COLOR_BUFFER_BIT != 0);
        let targets: Vec<_> = (0..DRAW_BUFFERS)
            .filter_map(|index| draw.draw_target(index))
            .collect();
        if let Some(format) = color.map(|color| color.format) {
            let fits = targets
                .iter()
                .all(|target| target.format.texels.base() == format.texels.base());
            let filterable = filter == NEAREST || !format.is_integer();
            ensure!(
                fits && filterable,
                INVALID_OPERATION,
                "integers cannot be converted or filtered"
            );
        }
        let pairs = [
            (DEPTH_BUFFER_BIT, read.depth().zip(draw.depth())),
            (STENCIL_BUFFER_BIT, read.stencil().zip(draw.stencil())),
        ];
        let pairs = pairs.map(|(bit, pair)| pair.filter(|_| buffers & bit != 0));
        for (channel, pair) in pairs.iter().enumerate() {
            let bits = |target: &Target| target.format.texels.channels[channel].bits;
            ensure!(
                pair.is_none_or(|(a, b)| bits(a) == bits(b)),
                INVALID_OPERATION,
                "the depth or stencil formats differ"
            );
        }
        if self.queries.discards() {
            return Ok(());
        }
        let mapping = Mapping {
            from: from.1,
            to: to.1,
            samples: read.samples.min(draw.samples).max(1) as usize,
            read: Rect::of_size(read.size).intersect(Mapping::between(from.1)),
            written: self
                .state
                .writable(draw.size)
                .intersect(Mapping::between(to.1)),
        };
        if let Some(color) = color {
            self.blit_color(color, &targets, &mapping, filter)?;
        }
        for (channel, pair) in pairs.into_iter().enumerate() {
            if let Some((source, target)) = pair {
                blit_channel(source, target, channel, &mapping)?;
            }
        }
        Ok(())
    }
}

/// Copies the bits of depth or stencil. Resolving takes each pixel's first sample.
fn blit_channel(source: &Target, target: &Target, channel: usize, mapping: &Mapping) -> Result {
    let [from, to] = [source, target].map(|target| target.format.texels.channels[channel]);
    let (area, mut fields) = (mapping.read, mapping.room()?);
    source.with_plane(|plane| {
        let (size, samples) = (usize::from(plane.format.bytes), plane.samples);
        let bits = |pixel: &[u8]| {
            pixel[..size]
                .iter()
                .rfold(0u128, |bits, &byte| bits << 8 | u128::from(byte))
        };
        for y in area.rows() {
            fields.extend(
                plane
                    .span(area.columns(), y)
                    .chunks(size * samples / mapping.samples)
                    .map(|pixel| (bits(pixel) >> from.offset) as u32),
            );
        }
    })?;
    mapping.write(target, to.mask(), |position, sample| {
        u128::from(fields[mapping.index(position, sample)]) << to.offset
    })
}
