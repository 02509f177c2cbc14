//! Scales, flips or resolves an area of one image into another.

use nir_core::Base;
use sim_runtime::{Filter, Texel};
use zerocopy::IntoBytes;

use crate::error::ensure;
use crate::texels::codec::{convert, widened};
use crate::texels::{Plane, with_planes};
use crate::{Aspect, Blit, BlitEnd, Device, Result, memory};

impl Blit {
    /// Where the centre of a written pixel lies among the read ones, if inside them.
    fn position(&self, axis: usize, pixel: i32) -> Option<f64> {
        let [(from, from_end), (to, to_end)] = [self.from.corners, self.to.corners]
            .map(|at| (f64::from(at[axis]), f64::from(at[axis + 2])));
        let position = from + (f64::from(pixel) + 0.5 - to) * (from_end - from) / (to_end - to);
        let [low, high] = [self.from.area.low, self.from.area.high].map(|at| f64::from(at[axis]));
        (low..high).contains(&position).then_some(position - low)
    }

    /// The pixel that is read nearest to a written one, if that is written.
    pub fn source_of(&self, pixel: [i32; 2]) -> Option<[i32; 2]> {
        let Self { from, to, .. } = self;
        let is_written =
            to.area.columns().contains(&pixel[0]) && to.area.rows().contains(&pixel[1]);
        let at = |axis| Some(from.area.low[axis] + self.position(axis, pixel[axis])? as i32);
        Some([at(0)?, at(1)?]).filter(|_| is_written)
    }
}

/// A blit in progress.
struct Mapping<'a> {
    device: &'a Device,
    blit: &'a Blit,
    /// The values that are read for each pixel: one for each sample if both ends have samples.
    samples: usize,
}

impl Mapping<'_> {
    fn with_plane(&self, end: &BlitEnd, work: impl FnOnce(&mut Plane)) -> Result {
        with_planes(self.device, &[end.attachment], |mut all| work(&mut all[0]))
    }

    /// Replaces the bits of `mask` in every sample of the written pixels. `texel` gives the bits
    /// for a position and a sample.
    fn write(&self, mask: u128, texel: impl Fn([f64; 2], usize) -> u128) -> Result {
        let columns: Vec<_> = self
            .blit
            .to
            .area
            .columns()
            .map(|x| self.blit.position(0, x))
            .collect();
        self.with_plane(&self.blit.to, |plane| {
            let (size, samples) = (usize::from(plane.format.bytes), plane.samples);
            for (row, y) in self
                .blit
                .to
                .area
                .rows()
                .filter_map(|row| Some((row, self.blit.position(1, row)?)))
            {
                for (pixel, x) in plane
                    .span(self.blit.to.area.columns(), row)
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
        Ok(memory::with_capacity(
            self.blit.from.area.area() as usize * self.samples,
        )?)
    }

    /// Where among those the value for a position and a sample is.
    fn index(&self, [x, y]: [f64; 2], sample: usize) -> usize {
        let (width, height) = (
            self.blit.from.area.columns().len(),
            self.blit.from.area.rows().len(),
        );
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

fn blit_color(mapping: &Mapping, filter: Filter) -> Result {
    let Blit { from, to, .. } = mapping.blit;
    let (format, area) = (from.format, from.area);
    let mut texels: Vec<Texel> = mapping.room()?;
    mapping.with_plane(from, |plane| {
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
        if filter == Filter::Nearest {
            return at(x, y);
        }
        let [across, up] = [x, y].map(|position| (position + 0.5).fract() as f32);
        let row = |y| mix(at(x - 0.5, y), at(x + 0.5, y), across);
        mix(row(y - 0.5), row(y + 0.5), up)
    };
    mapping.write(!0, |position, sample| {
        to.format.pack(color(position, sample))
    })
}

/// Copies the bits of depth or stencil. Resolving takes each pixel's first sample.
fn blit_channel(mapping: &Mapping, channel: usize) -> Result {
    let blit = mapping.blit;
    let [from, to] = [blit.from, blit.to].map(|end| end.format.channels[channel]);
    let (area, mut fields) = (blit.from.area, mapping.room()?);
    mapping.with_plane(&blit.from, |plane| {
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
    mapping.write(to.mask(), |position, sample| {
        u128::from(fields[mapping.index(position, sample)]) << to.offset
    })
}

pub(crate) fn blit(device: &Device, blit: &Blit) -> Result {
    let mut samples = u32::MAX;
    for end in [blit.from, blit.to] {
        let shape = device.shape(end.attachment.image)?;
        let fits = shape.contains(end.attachment.region(end.area));
        ensure!(
            fits && shape.format.bytes == end.format.bytes,
            Invalid,
            "{end:?} does not fit {shape:?}"
        );
        samples = samples.min(shape.samples);
    }
    let mapping = Mapping {
        device,
        blit,
        samples: samples as usize,
    };
    match blit.aspect {
        Aspect::Color(filter) => blit_color(&mapping, filter),
        Aspect::Depth => blit_channel(&mapping, 0),
        Aspect::Stencil => blit_channel(&mapping, 1),
    }
}
