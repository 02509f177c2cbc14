//! What the rarer state of desktop OpenGL does to a wave, before its shader and after it.

use nir_core::{Base, BuiltIn, Scalar};
use nir_link::FragmentInterface;
use sim_runtime::{LANES, Wave, clamp};

use crate::FragmentState;
use crate::output::channel_sources;
use crate::raster::primitive::{Primitive, Quad};
use crate::raster::tiles::{Covered, Samples, Tiles};
use crate::raster::{Patch, Place};
use crate::texels::HALF;

/// The samples of a block that the polygon stipple leaves out.
#[inline(never)]
pub(super) fn holes<const SAMPLES: usize>(
    pattern: &[u32; 32],
    first: Quad,
    place: &Place,
) -> Tiles<SAMPLES> {
    let bottom = place.bottom as usize + usize::from(first.y);
    let rows =
        std::array::from_fn(|row| pattern[(bottom + row) % 32].rotate_right(first.x.into()) as u8);
    let lanes = Tiles([u64::from_le_bytes(rows)]).covered().lanes;
    Tiles::of(Covered {
        lanes,
        samples: Samples::of_lanes(lanes),
    })
}

/// An output word, and whether it holds a 16-bit float.
type Channel = (usize, bool);

#[derive(Default, PartialEq)]
pub(super) struct Effects {
    /// The first input word of each set of texture coordinates that runs across points.
    sprites: Vec<usize>,
    clamped: Vec<Channel>,
    /// The alphas that coverage scales.
    alphas: Vec<Channel>,
    smooth_points: bool,
    /// How far from the middle of a smooth line its coverage ends.
    line_reach: Option<f32>,
}

/// Gives `visit` each lane with its primitive, and its distance from the low corner of that one's bounds.
fn each_lane(patch: &Patch, place: &Place, mut visit: impl FnMut(usize, &Primitive, [f32; 2])) {
    let footprint = patch.footprint();
    for lane in 0..4 * footprint.len() {
        let quad = footprint.quad(lane / 4);
        let corner = place.distance(quad);
        visit(
            lane,
            quad.primitive,
            [0, 1].map(|axis| corner[axis] + quad.shift()[axis] + (lane >> axis & 1) as f32),
        );
    }
}

fn change(wave: &mut Wave, (word, is_half): Channel, new: impl Fn(usize, f32) -> f32) {
    for (lane, bits) in wave.outputs[word].0.iter_mut().enumerate() {
        *bits = match is_half {
            true => HALF
                .encode(new(lane, f32::from_bits(HALF.decode((*bits & 0xffff).into()))).to_bits())
                as u32,
            false => new(lane, f32::from_bits(*bits)).to_bits(),
        };
    }
}

impl Effects {
    /// `None` if there are none.
    pub fn new(state: &FragmentState, interface: &FragmentInterface) -> Option<Self> {
        let (raster, mut effects) = (&state.raster, Self::default());
        let given = &raster.effects;
        let sets = interface
            .inputs
            .iter()
            .filter(|port| given.sprite_coordinates != 0 && port.name == BuiltIn::TexCoord.name());
        for port in sets {
            let replaced = (0..port.ty.scalar_count().min(32) as usize / 4)
                .filter(|set| given.sprite_coordinates >> set & 1 != 0);
            effects
                .sprites
                .extend(replaced.map(|set| usize::from(port.word) + 4 * set));
        }
        let floats = || {
            interface
                .colors
                .iter()
                .filter(|own| own.vector.0.base == Base::Float)
        };
        for output in floats().filter(|_| state.output.clamps_colors) {
            let words = (usize::from(output.word)..).take(output.ty.scalar_count() as usize);
            effects
                .clamped
                .extend(words.map(|word| (word, output.vector.0 == Scalar::F16)));
        }
        if given.smooth_points || given.smooth_lines {
            let outputs: Vec<_> = floats().cloned().collect();
            let buffers = 0..nir_core::limits::gl::MAX_DRAW_BUFFERS;
            effects
                .alphas
                .extend(buffers.filter_map(|buffer| channel_sources(&outputs, buffer, 0)[3]));
            effects.alphas.dedup();
            effects.smooth_points = given.smooth_points;
            effects.line_reach = given.smooth_lines.then(|| raster.smooth_line_width() / 2.0);
        }
        (effects != Self::default()).then_some(effects)
    }

    /// Whether some fragments may turn out to cover nothing.
    pub fn smooths(&self) -> bool {
        self.smooth_points || self.line_reach.is_some()
    }

    #[inline(never)]
    pub fn before_shader(&self, patch: &Patch, place: &Place, wave: &mut Wave) {
        for &first in &self.sprites {
            each_lane(patch, place, |lane, primitive, [x, y]| {
                if primitive.source.count == 1 {
                    let [s, t] = primitive.weights.map(|own| own.at(x, y));
                    for (row, value) in wave.inputs[first..].iter_mut().zip([s, t, 0.0, 1.0]) {
                        row.0[lane] = value.to_bits();
                    }
                }
            });
        }
    }

    /// The share of a pixel that a primitive covers. Setup has put what that takes into its weights.
    fn coverage(&self, primitive: &Primitive, [x, y]: [f32; 2]) -> f32 {
        let [s, t] = primitive.weights.map(|own| own.at(x, y) - 0.5);
        let depth = match (primitive.source.count, self.line_reach) {
            (1, _) if self.smooth_points => {
                (0.5 - (s * s + t * t).sqrt()) / primitive.weights[0].dx
            }
            (2, Some(reach)) => reach - primitive.weights[1].at(x, y).abs(),
            _ => 1.0,
        };
        clamp(depth, 0.0)
    }

    #[inline(never)]
    pub fn after_shader(&self, patch: &Patch, place: &Place, wave: &mut Wave) {
        for &channel in &self.clamped {
            change(wave, channel, |_, value| clamp(value, 0.0));
        }
        if self.smooths() {
            let mut shares = [1.0; LANES];
            each_lane(patch, place, |lane, primitive, at| {
                shares[lane] = self.coverage(primitive, at);
                wave.helpers |= u64::from(shares[lane] == 0.0) << lane;
            });
            for &channel in &self.alphas {
                change(wave, channel, |lane, alpha| alpha * shares[lane]);
            }
        }
    }
}
