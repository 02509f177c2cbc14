//! One lane's filtered lookup.
//!
//! Texels are weighed as 32-bit floats. Those of a `Unorm` channel are its integers, so a blend of
//! four bytes is exact, and is rounded only when it is normalized.

use nir_core::methods::{LevelOfDetail, Normalization};
use nir_core::{Dimension, TextureKind};

use super::cube::Face;
use super::level::{
    Levels, clamp, level_of_detail, linear_logarithm, rounded_logarithm, stepped_logarithm,
};
use crate::format::one;
use crate::{Channel, Comparison, Encoding, Filter, ImageView, Texel, TextureUnit, Wrap};

/// A lookup in a complete texture, with a cube's direction already projected on its face.
#[derive(Clone, Copy)]
pub(super) struct Lookup<'a> {
    pub unit: &'a TextureUnit<'a>,
    pub kind: TextureKind,
    unorm: Normalization,
    direction: [f32; 3],
    pub position: [f32; 3],
    face: Option<Face>,
    layer: f32,
    reference: f32,
    pub offset: [i32; 3],
}

/// The two texels on one axis, before wrapping: the first's index, and the second's weight in 256ths.
type Span = (i32, i32);

/// The numbers that a filter weighs. A texture of integers is never blended, and these are its bits.
pub(super) type Colour = [f32; 4];

impl<'a> Lookup<'a> {
    pub fn new(
        unit: &'a TextureUnit<'a>,
        (kind, unorm): (TextureKind, Normalization),
        coordinates: [f32; 4],
        reference: f32,
        offset: [i32; 3],
    ) -> Self {
        let direction = [coordinates[0], coordinates[1], coordinates[2]];
        let face = (kind.dimension == Dimension::Cube).then(|| Face::of(direction));
        let fixed_point = unit.levels[0].format.channels[0].encoding == Encoding::Unorm;
        Self {
            unit,
            kind,
            unorm,
            direction,
            position: face.map_or(direction, |face| face.project(direction)),
            face,
            layer: coordinates[usize::from(kind.axes())],
            reference: if fixed_point {
                clamp(reference, 0.0, 1.0)
            } else {
                reference
            },
            offset: offset.map(clamp_offset),
        }
    }

    pub fn axes(&self) -> usize {
        usize::from(self.kind.axes()) - usize::from(self.face.is_some())
    }

    /// How many texels the coordinates move along x and along y: squared, for most methods.
    pub fn steps(&self, method: LevelOfDetail, gradients: [[f32; 3]; 2]) -> [f32; 2] {
        gradients.map(|gradient| {
            let gradient = (self.face).map_or(gradient, |face| {
                face.project_gradient(self.direction, gradient)
            });
            let steps = (0..self.axes()).map(|axis| match self.kind.dimension {
                Dimension::Rect => gradient[axis],
                _ => gradient[axis] * self.unit.levels[0].size[axis] as f32,
            });
            steps.fold(0.0, |length: f32, step| match method {
                LevelOfDetail::LongestAxis => length.max(step.abs()),
                _ => length + step * step,
            })
        })
    }

    /// The level of detail for the coordinates' derivatives in x and y.
    pub fn level_of_detail(&self, method: LevelOfDetail, gradients: [[f32; 3]; 2]) -> f32 {
        let [x, y] = self.steps(method, gradients);
        match method {
            LevelOfDetail::Standard => level_of_detail(x, y),
            LevelOfDetail::LinearInSquare => linear_logarithm(x.max(y)) * 0.5,
            LevelOfDetail::LinearInFourthPower => rounded_logarithm(x.max(y) * x.max(y)) * 0.25,
            LevelOfDetail::LongestAxis => stepped_logarithm(x.max(y)),
        }
    }

    /// The filtered texel, before the swizzle.
    pub fn sample(&self, Levels { filter, position }: Levels) -> Texel {
        let (level, weight) = (position as usize / 256, position as i32 % 256);
        let colour = |step: i32| self.filter(&self.unit.levels[level + step as usize], filter);
        if weight == 0
            || !self.unit.levels[0].format.has_unorm_bytes()
            || self.comparison().is_some()
        {
            return self.round(mix(weight, colour));
        }
        // Bytes are finite, and a plain sum keeps a flat colour of them.
        let (first, second, share) = (colour(0), colour(1), weight as f32 / 256.0);
        self.round(std::array::from_fn(|index| {
            second[index].mul_add(share, first[index] * (1.0 - share))
        }))
    }

    /// The four texels of the base level that a linear filter would read, in `textureGather`'s order.
    pub fn gather(&self) -> [Texel; 4] {
        let image = &self.unit.levels[0];
        let [(i, _), (j, _), _] = self.spans(image, Filter::Linear);
        [[i, j + 1, 0], [i + 1, j + 1, 0], [i + 1, j, 0], [i, j, 0]]
            .map(|at| self.round(self.texel(image, at, Filter::Linear)))
    }

    fn normalize(&self, number: f32, index: usize) -> f32 {
        let reciprocal = self.unit.levels[0].format.channels[index].reciprocal();
        reciprocal.map_or(number, |[high, low]| match self.unorm {
            Normalization::Divide => number.mul_add(high, number * low),
            Normalization::Reciprocal => number * high,
        })
    }

    pub fn comparison(&self) -> Option<Comparison> {
        self.unit.sampler.compare.filter(|_| self.kind.shadow)
    }

    pub fn round(&self, colour: Colour) -> Texel {
        std::array::from_fn(|index| match index {
            0 if self.comparison().is_some() => colour[0].to_bits(),
            _ => self.normalize(colour[index], index).to_bits(),
        })
    }

    fn filter(&self, image: &ImageView, filter: Filter) -> Colour {
        let [(i, across), (j, up), (k, deep)] = self.spans(image, filter);
        mix(deep, |z| {
            mix(up, |y| {
                mix(across, |x| self.texel(image, [i + x, j + y, k + z], filter))
            })
        })
    }

    pub fn wrap(&self, axis: usize) -> Wrap {
        match self.face {
            Some(_) if self.unit.sampler.seamless => Wrap::ClampToEdge,
            _ => self.unit.sampler.wrap[axis],
        }
    }

    fn spans(&self, image: &ImageView, filter: Filter) -> [Span; 3] {
        let mut spans = [(0, 0); 3];
        for (axis, span) in spans.iter_mut().enumerate().take(self.axes()) {
            let (size, wrap) = (image.size[axis] as f32, self.wrap(axis));
            let texels = match self.kind.dimension {
                Dimension::Rect => self.position[axis],
                _ => reduce(self.position[axis], wrap) * size,
            };
            let (index, weight) = split(confine(texels, size, wrap), filter);
            *span = (index as i32 + self.offset[axis], weight as i32);
        }
        spans
    }

    /// The texel at indices that are not yet wrapped.
    pub fn texel(&self, image: &ImageView, mut at: [i32; 3], filter: Filter) -> Colour {
        if let Some(face) = self.face
            && self.unit.sampler.seamless
            && filter == Filter::Linear
        {
            return self.seamless_texel(image, face, [at[0], at[1]]);
        }
        for (axis, index) in at.iter_mut().enumerate().take(self.axes()) {
            *index = wrap_index(*index, image.size[axis] as i32, self.wrap(axis), filter);
        }
        self.read(image, self.face, at)
    }

    fn seamless_texel(&self, image: &ImageView, face: Face, [i, j]: [i32; 2]) -> Colour {
        let size = image.size[0] as i32;
        let (inner_i, inner_j) = (i.clamp(0, size - 1), j.clamp(0, size - 1));
        let read = |(face, [i, j]): (Face, [i32; 2])| self.read(image, Some(face), [i, j, 0]);
        let across =
            |i: i32, j: i32| read(face.across_edge([i, j].map(|n| n.clamp(-1, size)), size));
        match (i == inner_i, j == inner_j) {
            (true, true) => read((face, [i, j])),
            // Three faces meet at a corner, so the fourth texel is their mean.
            (false, false) => {
                let (a, b, c) = (
                    read((face, [inner_i, inner_j])),
                    across(i, inner_j),
                    across(inner_i, j),
                );
                std::array::from_fn(|index| (a[index] + b[index] + c[index]) / 3.0)
            }
            _ => across(i, j),
        }
    }

    /// The texel at wrapped indices, or the border, after the shadow comparison.
    fn read(&self, image: &ImageView, face: Option<Face>, at: [i32; 3]) -> Colour {
        let mut at = at.map(|index| index as u32);
        let faces = if face.is_some() { 6 } else { 1 };
        if self.kind.array && self.axes() < 3 {
            let last = (image.size[self.axes()] / faces).saturating_sub(1);
            at[self.axes()] = clamp(self.layer, 0.0, last as f32).round_ties_even() as u32 * faces;
        }
        at[2] = at[2].wrapping_add(face.map_or(0, |face| face.0));
        let mut colour = match image.bits(at, 0) {
            Some(bits) => std::array::from_fn(|index| match image.format.channels[index] {
                Channel { bits: 0, .. } => f32::from_bits(if index == 3 {
                    one(image.format.base())
                } else {
                    0
                }),
                channel @ Channel {
                    encoding: Encoding::Unorm,
                    ..
                } => channel.unsigned(bits) as f32,
                channel => f32::from_bits(channel.decode(bits)),
            }),
            None => self.unit.weighed_border(),
        };
        if let Some(comparison) = self.comparison() {
            colour[0] =
                u8::from(comparison.passes(self.reference, self.normalize(colour[0], 0))).into();
        }
        colour
    }
}

/// Weighs `colour(0)` and `colour(1)`. A colour of no weight is not read, so its NaN stays out.
#[inline]
fn mix(weight: i32, colour: impl Fn(i32) -> Colour) -> Colour {
    let first = colour(0);
    if weight == 0 {
        return first;
    }
    let (second, share) = (colour(1), weight as f32 / 256.0);
    std::array::from_fn(|index| match (first[index], second[index]) {
        (first, second) if first == second => first,
        (first, second) => second.mul_add(share, first * (1.0 - share)),
    })
}

/// How far outside a texture a position is told apart: more than any offset.
const MARGIN: f32 = 128.0;

#[inline(always)]
pub(super) fn clamp_offset(offset: i32) -> i32 {
    offset.clamp(-64, 63)
}

/// Takes whole periods off a normalized coordinate.
#[inline(always)]
pub(super) fn reduce(coordinate: f32, wrap: Wrap) -> f32 {
    match wrap {
        Wrap::Repeat => coordinate - coordinate.floor(),
        Wrap::MirroredRepeat => coordinate - 2.0 * (coordinate * 0.5).floor(),
        _ => coordinate,
    }
}

/// Brings a position in texels into the range of small integers. NaN becomes the lowest position.
#[inline(always)]
pub(super) fn confine(texels: f32, size: f32, wrap: Wrap) -> f32 {
    match wrap {
        Wrap::Repeat | Wrap::Clamp => clamp(texels, 0.0, size),
        Wrap::MirroredRepeat => clamp(texels, 0.0, size + size),
        _ => clamp(texels, -size - MARGIN, size + MARGIN),
    }
}

/// A position's first texel and the next one's weight, as whole numbers.
#[inline(always)]
pub(super) fn split(texels: f32, filter: Filter) -> (f32, f32) {
    match filter {
        Filter::Nearest => (texels.floor(), 0.0),
        Filter::Linear => {
            let steps = (texels * 256.0).round_ties_even() - 128.0;
            let index = (steps * (1.0 / 256.0)).floor();
            (index, steps - index * 256.0)
        }
    }
}

/// The texel that an index names. A result outside `0..size` is the border.
fn wrap_index(index: i32, size: i32, wrap: Wrap, filter: Filter) -> i32 {
    let mirror = |n: i32| if n < 0 { !n } else { n };
    match (wrap, filter) {
        (Wrap::Repeat, _) => index.rem_euclid(size),
        (Wrap::MirroredRepeat, _) => size - 1 - mirror(index.rem_euclid(2 * size) - size),
        (Wrap::ClampToEdge, _) | (Wrap::Clamp, Filter::Nearest) => index.clamp(0, size - 1),
        (Wrap::ClampToBorder, _) | (Wrap::Clamp, Filter::Linear) => index,
        (Wrap::MirrorClampToEdge, _) => mirror(index).min(size - 1),
    }
}
