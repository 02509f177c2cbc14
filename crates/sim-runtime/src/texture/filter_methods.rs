//! The linear filters of software drivers.

use nir_core::Dimension;
use nir_core::methods::Filtering;

use super::filter::{Colour, Lookup, confine, reduce};
use super::level::clamp;
use crate::{Filter, ImageView, Texel, Wrap};

/// llvmpipe's step between two bytes, with the second's weight in 256ths. Other methods have none.
fn blend_bytes(method: Filtering, first: f32, second: f32, weight: f32) -> Option<f32> {
    let rise = (second - first) * weight / 256.0;
    match method {
        Filtering::Llvmpipe22 => Some(first + (rise + 0.5).floor()),
        Filtering::Llvmpipe26 => Some(first + rise.round_ties_even()),
        Filtering::Standard | Filtering::Softpipe | Filtering::SwiftShader => None,
    }
}

/// The byte that a filter makes of two rows of two, each with the same weight.
pub fn halve_bytes(method: Filtering, bytes: [[u8; 2]; 2]) -> u8 {
    let middle = |[first, second]: [f32; 2]| {
        blend_bytes(method, first, second, 128.0).unwrap_or(first + 0.5 * (second - first))
    };
    let unit = if method == Filtering::Softpipe {
        255.0
    } else {
        1.0
    };
    let rows = bytes.map(|row| middle(row.map(|byte| f32::from(byte) * (1.0 / unit))));
    (middle(rows) * unit).round_ties_even() as u8
}

/// One lookup's way of weighing texels.
#[derive(Clone, Copy)]
struct Weigher<'a> {
    lookup: &'a Lookup<'a>,
    method: Filtering,
    /// Weights are in 256ths, and each step gives a byte.
    in_bytes: bool,
}

impl Lookup<'_> {
    /// Like [`Lookup::sample`], by a method that is not the standard one.
    pub(super) fn sample_by(&self, method: Filtering, biased_lod: f32) -> Texel {
        let (sampler, last) = (&self.unit.sampler, self.unit.last_level());
        let is_simple = |axis| matches!(self.wrap(axis), Wrap::Repeat | Wrap::ClampToEdge);
        let weigher = Weigher {
            lookup: self,
            method,
            in_bytes: matches!(method, Filtering::Llvmpipe22 | Filtering::Llvmpipe26)
                && self.unit.levels[0].format.has_unorm_bytes()
                && self.comparison().is_none()
                && !(self.kind.dimension == Dimension::Cube && sampler.seamless)
                && (0..self.axes()).all(is_simple),
        };
        let levels = sampler.choose_levels(biased_lod, last);
        let level = match sampler.mip_filter {
            Some(Filter::Linear) => clamp(
                clamp(biased_lod, sampler.min_lod, sampler.max_lod),
                0.0,
                last as f32,
            ),
            _ => (levels.position / 256) as f32,
        };
        let weight = match weigher.in_bytes {
            true => (level.fract() * 256.0).floor(),
            false => level.fract(),
        };
        let colour = weigher.mix(weight, |step| {
            weigher.filter(
                &self.unit.levels[level as usize + step as usize],
                levels.filter,
            )
        });
        match weigher.normalizes_first() {
            true => colour.map(f32::to_bits),
            false => self.round(colour),
        }
    }
}

impl Weigher<'_> {
    fn normalizes_first(self) -> bool {
        !self.in_bytes && self.method != Filtering::SwiftShader
    }

    fn filter(self, image: &ImageView, filter: Filter) -> Colour {
        let [(i, across), (j, up), (k, deep)] =
            std::array::from_fn(|axis| match axis < self.lookup.axes() {
                true => self.span(image.size[axis], axis, filter),
                false => (0, 0.0),
            });
        let texel = |at| match (
            self.lookup.texel(image, at, filter),
            self.normalizes_first(),
        ) {
            (colour, true) => self.lookup.round(colour).map(f32::from_bits),
            (colour, false) => colour,
        };
        self.mix(deep, |z| {
            self.mix(up, |y| self.mix(across, |x| texel([i + x, j + y, k + z])))
        })
    }

    /// The first texel on one axis, before wrapping, and the weight of the second.
    fn span(self, size: u32, axis: usize, filter: Filter) -> (i32, f32) {
        let (position, wrap) = (self.lookup.position[axis], self.lookup.wrap(axis));
        let length = size as f32;
        let keeps_periods = wrap == Wrap::Repeat
            && position.abs() * length < 8_388_608.0
            && match self.method {
                Filtering::Softpipe => true,
                Filtering::SwiftShader => false,
                _ => size.is_power_of_two(),
            };
        let texels = match (self.lookup.kind.dimension, wrap) {
            (Dimension::Rect, _) => confine(position, length, wrap),
            _ if keeps_periods => position * length,
            (_, Wrap::MirroredRepeat) => {
                let half = position * 0.5;
                clamp(
                    2.0 * (half - half.round_ties_even()).abs(),
                    0.0,
                    1f32.next_down(),
                ) * length
            }
            _ => confine(reduce(position, wrap) * length, length, wrap),
        };
        let (index, weight) = match filter {
            Filter::Nearest => (texels.floor() as i32, 0.0),
            Filter::Linear if self.in_bytes => {
                let steps = (texels * 256.0).round_ties_even() as i64 - 128;
                ((steps >> 8) as i32, (steps & 255) as f32)
            }
            Filter::Linear => {
                let centred = texels - 0.5;
                (centred.floor() as i32, centred - centred.floor())
            }
        };
        (index + self.lookup.offset[axis], weight)
    }

    /// A colour of no weight is not read.
    fn mix(self, weight: f32, colour: impl Fn(i32) -> Colour) -> Colour {
        let first = colour(0);
        if weight == 0.0 {
            return first;
        }
        let second = colour(1);
        std::array::from_fn(|index| {
            let (first, second) = (first[index], second[index]);
            match blend_bytes(self.method, first, second, weight) {
                Some(byte) if self.in_bytes => byte,
                Some(_) => weight.mul_add(second - first, first),
                None => first + weight * (second - first),
            }
        })
    }
}
