//! Scales, flips or resolves an area of one image into another.

use std::ops::Range;

use sim_runtime::{Channel, Encoding, Filter, Format};
use wide::f32x4;
use zerocopy::IntoBytes;

use super::image::merge;
use super::resolve::Resolver;
use crate::error::ensure;
use crate::texels::codec::{Converter, channel_bits, with_texel_size};
use crate::texels::{Plane, with_planes};
use crate::threads::{HOST_CYCLE, Workers};
use crate::{Aspect, Blit, BlitEnd, Device, Result, memory};

impl Blit {
    /// Along an axis: where the centre of a written pixel lies among the read ones, if inside them.
    #[inline(always)]
    fn positions(&self, axis: usize) -> impl Fn(i32) -> Option<f64> {
        let [(from, from_end), (to, to_end)] = [self.from.corners, self.to.corners]
            .map(|at| (f64::from(at[axis]), f64::from(at[axis + 2])));
        let (read, written) = (from_end - from, to_end - to);
        let is_shift = read == written && read != 0.0;
        let [low, high] = [self.from.area.low, self.from.area.high].map(|at| f64::from(at[axis]));
        move |pixel| {
            let mut distance = f64::from(pixel) + 0.5 - to;
            if !is_shift {
                distance = distance * read / written;
            }
            let position = from + distance;
            (low..high).contains(&position).then_some(position - low)
        }
    }

    /// The pixel that is read nearest to a written one, if that is written.
    pub fn source_of(&self, pixel: [i32; 2]) -> Option<[i32; 2]> {
        let Self { from, to, .. } = self;
        let is_written =
            to.area.columns().contains(&pixel[0]) && to.area.rows().contains(&pixel[1]);
        let at = |axis| Some(from.area.low[axis] + self.positions(axis)(pixel[axis])? as i32);
        Some([at(0)?, at(1)?]).filter(|_| is_written)
    }
}

/// The two pixels that are read for a written one, along an axis.
#[derive(Clone, Copy)]
struct Tap {
    /// Counted in the area that is read.
    pixels: [u32; 2],
    /// That of the second.
    weight: f32,
}

impl Blit {
    /// The written pixels along an axis whose source is in the area that is read, and their taps.
    fn taps(&self, axis: usize) -> (Range<usize>, Vec<Tap>) {
        let (from, to) = (self.from.area, self.to.area);
        let last = (from.high[axis] - from.low[axis] - 1) as u32;
        let (position_of, mut pixels) = (self.positions(axis), to.low[axis]..to.high[axis]);
        // Positions only rise or only fall, so those inside follow each other.
        let is_inside = |&pixel: &i32| position_of(pixel).is_some();
        let Some(first) = pixels.find(is_inside) else {
            return (0..0, Vec::new());
        };
        let pixels = first..pixels.rfind(is_inside).unwrap_or(first) + 1;
        let positions = pixels.clone().map(|own| position_of(own).unwrap_or(0.0));
        let pixel_at = |position: f64| (position as u32).min(last);
        let taps = match self.aspect {
            Aspect::Color(Filter::Linear) => Vec::from_iter(positions.map(|position| Tap {
                pixels: [pixel_at(position - 0.5), pixel_at(position + 0.5)],
                weight: (position + 0.5).fract() as f32,
            })),
            _ => Vec::from_iter(positions.map(|position| Tap {
                pixels: [pixel_at(position); 2],
                weight: 0.0,
            })),
        };
        (pixels.start as usize..pixels.end as usize, taps)
    }

    /// The format in which an end's texels are taken. Depth and stencil are plain bits.
    fn format(&self, end: &BlitEnd) -> Format {
        let Channel { offset, bits, .. } = match self.aspect {
            Aspect::Color(_) => return end.format,
            Aspect::Depth => end.format.channels[0],
            Aspect::Stencil => end.format.channels[1],
        };
        let fields = [(offset, bits), (0, 0), (0, 0), (0, 0)];
        Format::packed(Encoding::Uint, end.format.bytes, fields)
    }
}

/// The area that is read.
struct Source<'a> {
    /// From its first pixel on.
    bytes: &'a [u8],
    stride: usize,
    /// The bytes of each row.
    length: usize,
}

impl<'a> Source<'a> {
    fn new(plane: &'a Plane, end: &BlitEnd) -> Self {
        let pixel = plane.samples * usize::from(plane.format.bytes);
        let [x, y] = end.area.low.map(|at| at as usize);
        Self {
            bytes: &plane.bytes[y * plane.stride + x * pixel..],
            stride: plane.stride,
            length: end.area.columns().len() * pixel,
        }
    }

    fn row(&self, y: u32) -> &'a [u8] {
        &self.bytes[y as usize * self.stride..][..self.length]
    }
}

/// The steps from rows of the source to a row of the target.
struct Steps {
    resolver: Option<Resolver>,
    /// From what is read or resolved to floats, if pixels are blended.
    widener: Option<Converter>,
    /// For each written sample, the texels of a row that it is made of.
    columns: Vec<Tap>,
    /// They follow each other.
    is_straight: bool,
    /// The size of the texels that are picked.
    bytes: u8,
    converter: Converter,
    /// The bits of a row that are written, unless all are.
    masks: Option<Vec<u8>>,
}

/// Rows that a thread works in.
#[derive(Default)]
struct Scratch {
    resolved: Vec<u8>,
    /// With the number of the row that each holds.
    wide: [(Option<u32>, Vec<[f32; 4]>); 2],
    picked: Vec<u8>,
    converted: Vec<u8>,
}

fn pick<const BYTES: usize>(row: &[u8], columns: &[Tap], picked: &mut [u8]) {
    let texels = row.as_chunks::<BYTES>().0;
    for (texel, tap) in picked.as_chunks_mut().0.iter_mut().zip(columns) {
        *texel = texels[tap.pixels[0] as usize];
    }
}

impl Steps {
    fn new(blit: &Blit, [columns, rows]: [&[Tap]; 2], [read, written]: [u32; 2]) -> Self {
        let (mut format, to) = (blit.format(&blit.from), blit.format(&blit.to));
        let blends = format.base() == nir_core::Base::Float
            && columns.iter().chain(rows).any(|tap| tap.weight > 0.0);
        let resolver = (read > written).then(|| Resolver::new(format, !blends && format == to));
        format = resolver.as_ref().map_or(format, Resolver::format);
        let widener = blends.then(|| {
            Converter::new(
                std::mem::replace(&mut format, Format::RGBA32F),
                Format::RGBA32F,
            )
        });
        let kept = read.min(written);
        let of_sample = |tap: Tap, sample: u32| Tap {
            pixels: tap.pixels.map(|pixel| pixel * kept + sample % kept),
            ..tap
        };
        let columns = match written {
            1 => columns.to_vec(),
            _ => (columns.iter())
                .flat_map(|&tap| (0..written).map(move |sample| of_sample(tap, sample)))
                .collect(),
        };
        let [bits, all] = [to, blit.to.format].map(|own| channel_bits(&own, [true; 4]));
        Self {
            resolver,
            widener,
            is_straight: (columns.windows(2)).all(|own| own[0].pixels[0] + 1 == own[1].pixels[0]),
            bytes: format.bytes,
            converter: Converter::new(format, to),
            masks: (bits != all)
                .then(|| bits.to_le_bytes()[..to.bytes.into()].repeat(columns.len())),
            columns,
        }
    }

    fn resolved<'a>(&self, row: &'a [u8], room: &'a mut Vec<u8>) -> &'a [u8] {
        (self.resolver.as_ref()).map_or(row, |resolver| resolver.resolve(row, room))
    }

    /// Fills `picked` through the linear filter.
    fn blend(&self, widener: &Converter, source: &Source, tap: Tap, scratch: &mut Scratch) {
        // Two rows that follow each other have different places.
        for y in tap.pixels {
            let (known, wide) = &mut scratch.wide[y as usize % 2];
            if known.replace(y) != Some(y) {
                let row = self.resolved(source.row(y), &mut scratch.resolved);
                wide.resize(widener.count(row), [0.0; 4]);
                widener.convert(row, wide.as_mut_bytes());
            }
        }
        let [lower, upper] = tap.pixels.map(|y| &scratch.wide[y as usize % 2].1[..]);
        let mix = |a: f32x4, b: f32x4, weight: f32| a * (1.0 - weight) + b * weight;
        for (texel, column) in scratch
            .picked
            .as_chunks_mut::<16>()
            .0
            .iter_mut()
            .zip(&self.columns)
        {
            let across = |row: &[[f32; 4]]| {
                let at = |side: usize| f32x4::from_array(row[column.pixels[side] as usize]);
                mix(at(0), at(1), column.weight)
            };
            *texel = zerocopy::transmute!(mix(across(lower), across(upper), tap.weight).to_array());
        }
    }

    fn write_row(&self, source: &Source, tap: Tap, target: &mut [u8], scratch: &mut Scratch) {
        let length = self.columns.len() * usize::from(self.bytes);
        scratch.picked.resize(length, 0);
        let texels = if let Some(widener) = &self.widener {
            self.blend(widener, source, tap, scratch);
            &scratch.picked
        } else {
            let row = self.resolved(source.row(tap.pixels[0]), &mut scratch.resolved);
            if self.is_straight {
                &row[self.columns[0].pixels[0] as usize * usize::from(self.bytes)..][..length]
            } else {
                with_texel_size!(self.bytes, pick(row, &self.columns, &mut scratch.picked));
                &scratch.picked
            }
        };
        let Some(masks) = &self.masks else {
            return self.converter.convert(texels, target);
        };
        scratch.converted.resize(target.len(), 0);
        self.converter.convert(texels, &mut scratch.converted);
        merge(target, &scratch.converted, masks);
    }
}

pub(crate) fn blit(device: &Device, blit: &Blit, workers: &mut Workers) -> Result {
    let (Blit { from, to, .. }, mut samples) = (blit, [1; 2]);
    for (end, samples) in [from, to].into_iter().zip(&mut samples) {
        let shape = device.shape(end.attachment.image)?;
        let fits = shape.contains(end.attachment.region(end.area));
        ensure!(
            fits && shape.format.bytes == end.format.bytes,
            Invalid,
            "{end:?} does not fit {shape:?}"
        );
        *samples = shape.samples;
    }
    if from.area.is_empty() || to.area.is_empty() {
        return Ok(());
    }
    let [(columns, column_taps), (rows, row_taps)] = [0, 1].map(|axis| blit.taps(axis));
    if columns.is_empty() {
        return Ok(());
    }
    let steps = Steps::new(blit, [&column_taps, &row_taps], samples);
    let mut write = |source: &Source, target: &mut Plane| {
        let pixel = target.samples * usize::from(target.format.bytes);
        let pairs = target
            .bytes
            .chunks_mut(target.stride)
            .skip(rows.start)
            .zip(&row_taps);
        let work = to.area.area() * u64::from(samples[0].max(samples[1])) * 2 * HOST_CYCLE;
        workers.for_each_row((work, rows.start), pairs, |part| {
            let mut scratch = Scratch::default();
            for (row, &tap) in part {
                let own = &mut row[columns.start * pixel..columns.end * pixel];
                steps.write_row(source, tap, own, &mut scratch);
            }
        });
    };
    if from.attachment.image != to.attachment.image {
        return with_planes(device, &[from.attachment, to.attachment], |planes| {
            let (source, target) = planes.split_at_mut(1);
            write(&Source::new(&source[0], from), &mut target[0]);
        });
    }
    // The areas may overlap, so the source is copied first.
    let (bytes, length) = with_planes(device, &[from.attachment], |planes| -> Result<_> {
        let (source, height) = (Source::new(&planes[0], from), from.area.rows().len());
        let mut copy = memory::with_capacity(source.length * height)?;
        (0..height as u32).for_each(|y| copy.extend_from_slice(source.row(y)));
        Ok((copy, source.length))
    })??;
    let source = Source {
        bytes: &bytes,
        stride: length,
        length,
    };
    with_planes(device, &[to.attachment], |planes| {
        write(&source, &mut planes[0])
    })
}
