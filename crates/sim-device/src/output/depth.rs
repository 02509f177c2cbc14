//! The depth test, and its order with the stencil test.

use sim_runtime::{Comparison, Encoding, Format, Isa, Row, Vector, with_isa};

use super::strips::{Comparer, Field, Strip};
use crate::raster::Place;
use crate::raster::footprint::{Footprint, live_quads};
use crate::raster::primitive::Quad;
use crate::raster::tiles::{Covered, Pattern, Tiles, lane_at};
use crate::texels::Plane;
use crate::texels::codec::ROUNDER;
use crate::{DepthStencil, DepthTest, RasterState, StencilTest};

pub(super) struct Depth {
    pub test: DepthTest,
    pub field: Field,
    /// What depths are clamped to.
    pub range: [f32; 2],
    pub storage: Storage,
}

/// How depths are stored. Fixed point comes with the number that stands for 1.
#[derive(Clone, Copy)]
pub(super) enum Storage {
    Float,
    /// Of at most 24 bits.
    Short(f32),
    Long(f64),
}

impl Storage {
    /// The stored bits of clamped depths, in their place in a word.
    #[inline(always)]
    pub fn encode<const AVX2: bool>(
        self,
        isa: Isa<AVX2>,
        depth: Vector<AVX2>,
        shift: Vector<AVX2>,
    ) -> Vector<AVX2> {
        match self {
            Self::Float => depth,
            Self::Short(largest) => to_short_unorm(isa, depth, largest) << shift,
            Self::Long(largest) => depth.to_unorm(largest) << shift,
        }
    }
}

/// [`Vector::to_unorm`] without doubles.
#[inline(always)]
fn to_short_unorm<const AVX2: bool>(
    isa: Isa<AVX2>,
    fraction: Vector<AVX2>,
    largest: f32,
) -> Vector<AVX2> {
    // A product of 2^23 or more is rounded to an integer by itself.
    let limit = isa.fsplat(if largest > ROUNDER { 0.5 } else { 1.0 });
    let rounder = fraction.fat_most(limit) & isa.fsplat(ROUNDER);
    let sum = fraction.fma(isa.fsplat(largest), rounder);
    sum.fadd(rounder ^ isa.fsplat(-0.0)).round()
}

/// The depth and stencil tests of a draw.
pub(crate) struct DepthStage {
    pub(super) depth: Option<Depth>,
    /// For front and back faces.
    pub(super) stencil: Option<([StencilTest; 2], Field)>,
}

/// A block or a quad that is tested.
#[derive(Clone, Copy)]
pub(crate) struct Site<'a> {
    pub first: Quad<'a>,
    pub place: &'a Place,
    pub pattern: &'a Pattern,
    /// The depths that the shader has written, from the first lane on.
    pub written: Option<&'a [u32]>,
}

impl Depth {
    /// The samples that pass. With `writes`, their depths are stored.
    #[inline(always)]
    fn test<const AVX2: bool, const SAMPLES: usize>(
        &self,
        isa: Isa<AVX2>,
        (plane, site): (&mut Plane, &Site),
        tiles: Tiles<SAMPLES>,
        writes: bool,
    ) -> Tiles<SAMPLES> {
        if self.test.function == Comparison::Always && !writes {
            return tiles;
        }
        isa.run(
            #[inline(always)]
            move || {
                let (comparer, target) = (Comparer::new(isa, self.test.function), (plane, site));
                match (site.written, self.storage, comparer.is_ordered) {
                    // The usual tests get loops of their own, without branches.
                    (None, Storage::Short(largest), true) => {
                        let rule = (None, Storage::Short(largest), comparer);
                        match writes {
                            true => self.test_by(isa, target, tiles, rule, true),
                            false => self.test_by(isa, target, tiles, rule, false),
                        }
                    }
                    (written, storage, _) => {
                        self.test_by(isa, target, tiles, (written, storage, comparer), writes)
                    }
                }
            },
        )
    }

    #[inline(always)]
    fn test_by<const AVX2: bool, const SAMPLES: usize>(
        &self,
        isa: Isa<AVX2>,
        (plane, site): (&mut Plane, &Site),
        tiles: Tiles<SAMPLES>,
        (written, storage, comparer): (Option<&[u32]>, Storage, Comparer<AVX2>),
        writes: bool,
    ) -> Tiles<SAMPLES> {
        let (gradient, corner) = (site.first.primitive.depth, site.place.distance(site.first));
        let [x, y] = site.pattern.distances;
        let x = isa.floats(x).fadd(isa.fsplat(corner[0]));
        let y = isa.floats(y).fadd(isa.fsplat(corner[1]));
        let (dx, dy) = (isa.fsplat(gradient.dx), isa.fsplat(gradient.dy));
        let (origin, bias) = (
            isa.fsplat(gradient.origin),
            isa.fsplat(site.first.primitive.bias),
        );
        let (low, high) = (isa.fsplat(self.range[0]), isa.fsplat(self.range[1]));
        let (mask, shift) = (isa.splat(self.field.mask), isa.splat(self.field.shift));
        self.field.visit(
            isa,
            (plane, &site.first),
            tiles,
            #[inline(always)]
            move |Strip { at, live }, old| {
                let depth = match written {
                    Some(words) => written_depths::<AVX2, SAMPLES>(isa, words, at),
                    None => {
                        let x = if SAMPLES > 1 {
                            x.fadd(isa.fsplat(STEPS[at[0] % 8]))
                        } else {
                            x
                        };
                        x.fma(dx, y.fadd(isa.fsplat(STEPS[at[1] % 8])).fma(dy, origin))
                            .fadd(bias)
                    }
                };
                // The bits of floats that are not negative have the same order as the floats.
                let depth = depth.fmax(low).fmin(high);
                let new = storage.encode(isa, depth, shift);
                let passes = comparer.passes(new, old & mask) & isa.mask(live);
                let changed = old ^ (old ^ new) & mask & passes;
                (writes.then_some(changed), passes.signs())
            },
        )
    }
}

/// The distances within a block. Loading one is faster than converting it.
pub(super) static STEPS: [f32; 8] = [0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0];

/// Those of the strip whose first pixel is `at`.
#[inline(always)]
fn written_depths<const AVX2: bool, const SAMPLES: usize>(
    isa: Isa<AVX2>,
    words: &[u32],
    at: [usize; 2],
) -> Vector<AVX2> {
    let (pairs, first) = (words.as_chunks::<2>().0, lane_at(at) / 2);
    let pair = |x: usize| *pairs.get(first + lane_at([x, 0]) / 2).unwrap_or(&[0; 2]);
    match (SAMPLES, pair(0)) {
        (1, own) => isa.words(zerocopy::transmute!([own, pair(2), pair(4), pair(6)])),
        (_, [left, right]) => isa.splat(left).exchange_halves(isa.splat(right))[0],
    }
}

impl DepthStage {
    /// `format` is that of the attachment.
    pub fn new(state: &DepthStencil, format: Format, raster: &RasterState) -> Self {
        let [near, far] = raster.depth_range.map(|depth| depth as f32);
        let [depth, stencil, ..] = format.channels;
        let field = Field::of(depth);
        Self {
            depth: state.depth.map(|test| Depth {
                test,
                field,
                range: match raster.clamps_depth {
                    true => [near.min(far), near.max(far)],
                    false => [0.0, 1.0],
                },
                storage: match (depth.encoding, field.mask >> field.shift) {
                    (Encoding::Float, _) => Storage::Float,
                    (_, largest @ ..=0xff_ffff) => Storage::Short(largest as f32),
                    (_, largest) => Storage::Long(largest.into()),
                },
            }),
            stencil: state.stencil.map(|faces| (faces, Field::of(stencil))),
        }
    }

    /// Whether a sample that fails now has no effect, and would fail after any earlier fragment too.
    pub fn failures_are_final(&self) -> bool {
        use Comparison::{Always, NotEqual};
        let is_ordered = |own: &Depth| !matches!(own.test.function, Always | NotEqual);
        self.stencil.is_none() && self.depth.as_ref().is_some_and(is_ordered)
    }

    /// Runs both tests on some samples, and gives those that pass. `planes` ends with this stage's.
    /// Without `commits`, no depth is written.
    #[inline(always)]
    pub fn test<const AVX2: bool, const SAMPLES: usize>(
        &self,
        isa: Isa<AVX2>,
        (planes, site): (&mut [Plane], &Site),
        tiles: Tiles<SAMPLES>,
        commits: bool,
    ) -> Tiles<SAMPLES> {
        let (Some(plane), first) = (planes.last_mut(), &site.first) else {
            return tiles;
        };
        let stencil = (self.stencil.as_ref())
            .map(|(faces, field)| (faces[usize::from(!first.primitive.front)], *field));
        let unmasked = match stencil {
            Some((face, field)) => face.test(isa, field, (plane, first), tiles),
            None => tiles,
        };
        let passed = match &self.depth {
            Some(depth) if !unmasked.is_empty() => {
                depth.test(isa, (plane, site), unmasked, commits && depth.test.writes)
            }
            _ => unmasked,
        };
        if let Some((face, field)) = stencil {
            let groups = [tiles.without(unmasked), unmasked.without(passed), passed];
            for (&operation, &samples) in face.operations.iter().zip(&groups) {
                face.apply(isa, (field, operation), (plane, first), samples);
            }
        }
        passed
    }

    /// Like [`Self::test`] for a wave that has been shaded, with the depths that it has written.
    pub fn test_wave(
        &self,
        planes: &mut [Plane],
        (footprint, place, pattern): (Footprint, &Place, &Pattern),
        written: Option<&Row>,
        covered: Covered,
    ) -> Covered {
        let site = |index: usize| Site {
            first: footprint.quad(index),
            place,
            pattern,
            written: written.map(|row| &row.0[4 * index..]),
        };
        with_isa!(|isa| match planes.last().map(|plane| plane.samples) {
            Some(4) => self.test_quads::<_, 4>(isa, (planes, footprint), site, covered),
            _ => self.test_quads::<_, 1>(isa, (planes, footprint), site, covered),
        })
    }

    #[inline(always)]
    fn test_quads<'a, const AVX2: bool, const SAMPLES: usize>(
        &self,
        isa: Isa<AVX2>,
        (planes, footprint): (&mut [Plane], Footprint),
        site: impl Fn(usize) -> Site<'a>,
        covered: Covered,
    ) -> Covered {
        if let Footprint::Block(_) = footprint {
            let tiles = Tiles::<SAMPLES>::of(covered);
            return self.test(isa, (planes, &site(0)), tiles, true).covered();
        }
        // Each quad is the first of a block of its own.
        let mut passed = Covered::NONE;
        for index in live_quads(covered.lanes) {
            let mut own = Covered::NONE;
            own.add_quad::<SAMPLES>(0, &covered, index);
            let tiles = self.test(isa, (planes, &site(index)), Tiles::<SAMPLES>::of(own), true);
            passed.add_quad::<SAMPLES>(index, &tiles.covered(), 0);
        }
        passed
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn short_depths_are_rounded_once() {
        let (isa, half, one) = (Isa::BASELINE, 0.5f32.to_bits(), 1f32.to_bits());
        for first in (0..one - 7).step_by(40_009).chain([half - 4, one - 7]) {
            let fractions = isa.words(std::array::from_fn(|lane| first + lane as u32));
            for largest in [65535.0, 16_777_215.0] {
                assert_eq!(
                    to_short_unorm(isa, fractions, largest).to_array(),
                    fractions.to_unorm(largest.into()).to_array()
                );
            }
        }
    }
}
