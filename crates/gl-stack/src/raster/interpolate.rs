//! Fills the inputs of a wave of fragments.
//!
//! A value is `first + s * (second - first) + t * (third - first)`, with the weights `s` and `t` of
//! the second and third vertex. One that is the same at all vertices is copied, bit for bit.

use driver::CompiledStage;
use nir_core::Interpolation;
use nir_link::{SystemValue, Varying, WaveLayout};
use sim_runtime::{LANES, Row, Wave};
use wide::f32x4;

use super::coverage::LANE_DISTANCES;
use super::footprint::Footprint;
use super::primitive::*;
use crate::gl::{FLAT, SAMPLE_SHADING, VERTEX_PROGRAM_TWO_SIDE};
use crate::pixels::{HALF, codec};
use crate::state::RenderState;

struct Input {
    word: usize,
    /// The output word that feeds it on front faces and on back faces.
    sources: [Option<u16>; 2],
    interpolation: Interpolation,
    clamped: bool,
    is_half: bool,
}

impl Input {
    #[inline(always)]
    fn at(&self, vertex: &[u32], source: u16) -> u32 {
        let bits = vertex[usize::from(source)];
        if self.clamped {
            codec::clamp(f32::from_bits(bits), 0.0).to_bits()
        } else {
            bits
        }
    }
}

pub(crate) struct Interpolator {
    inputs: Vec<Input>,
    /// Each component of a system value that the shader reads, and its word.
    system: Vec<(SystemValue, u16, usize)>,
    /// `gl_FragCoord.x` is x plus the first; its y is y times the second, plus the third.
    window: [f32; 3],
    /// The shader asks about its sample, so it is interpolated there and not at the centre.
    per_sample: bool,
}

/// Where the fragments of a wave are.
pub(super) struct Place {
    /// The first row of their band.
    pub bottom: i32,
    pub sample: u32,
    pub sample_offset: [i32; 2],
}

impl Place {
    /// The distance of a quad from the low corner of its primitive's bounds.
    #[inline(always)]
    pub fn distance(&self, quad: Quad, primitive: &Primitive) -> [f32; 2] {
        let low = primitive.bounds.low;
        [
            (i32::from(quad.x) - low[0]) as f32,
            (i32::from(quad.y) + self.bottom - low[1]) as f32,
        ]
    }

    /// That of the sample from its pixel's centre.
    #[inline(always)]
    pub fn shift(&self) -> [f32; 2] {
        let [x, y] = self.sample_offset;
        [x as f32 / PIXEL as f32, y as f32 / PIXEL as f32]
    }
}

/// `N` lanes of one primitive.
struct Run<'a, const N: usize> {
    primitive: &'a Primitive,
    /// The first lane.
    start: usize,
    /// Each lane's distance from the low corner of the bounds.
    x: &'a [f32; N],
    y: &'a [f32; N],
}

#[inline(always)]
fn lanes<const N: usize>(row: &mut Row, start: usize) -> &mut [u32] {
    &mut row.0[start..start + N]
}

#[inline(always)]
fn store<const N: usize>(target: &mut [u32], value: impl Fn(usize) -> f32) {
    for (lane, word) in target[..N].iter_mut().enumerate() {
        *word = value(lane).to_bits();
    }
}

impl Interpolator {
    pub fn new(
        shader: &CompiledStage,
        layout: &WaveLayout,
        varyings: &[Varying],
        state: &RenderState,
        height: u32,
    ) -> Self {
        let two_sided = state.is_on(VERTEX_PROGRAM_TWO_SIDE);
        let by_shade_model = if state.shade_model == FLAT {
            Interpolation::Flat
        } else {
            Interpolation::Smooth
        };
        let input = |varying: &Varying| Input {
            word: varying.input.into(),
            sources: [
                varying.output,
                if two_sided {
                    varying.back_output.or(varying.output)
                } else {
                    varying.output
                },
            ],
            interpolation: varying.interpolation.unwrap_or(by_shade_model),
            clamped: varying.is_color && state.clamp_vertex_color,
            is_half: varying.is_half,
        };
        let components = |&(value, word): &(SystemValue, u16)| {
            let count = match value {
                SystemValue::FragCoord => 4,
                SystemValue::PointCoord | SystemValue::SamplePosition => 2,
                _ => 1,
            };
            let read = (0..count).filter(move |component| shader.reads_input(word + component));
            read.map(move |component| (value, component, usize::from(word + component)))
        };
        let centre = if shader.info().pixel_center_integer {
            0.0
        } else {
            0.5
        };
        let asks_sample = |entry: &(SystemValue, u16)| {
            matches!(entry.0, SystemValue::SampleId | SystemValue::SamplePosition)
        };
        Self {
            inputs: varyings
                .iter()
                .filter(|varying| shader.reads_input(varying.input))
                .map(input)
                .collect(),
            system: layout.system_values.iter().flat_map(components).collect(),
            window: match shader.info().origin_upper_left {
                true => [centre, -1.0, height as f32 - 1.0 + centre],
                false => [centre, 1.0, centre],
            },
            per_sample: state.is_on(SAMPLE_SHADING) || layout.system_values.iter().any(asks_sample),
        }
    }

    #[inline(always)]
    fn shift(&self, place: &Place) -> [f32; 2] {
        if self.per_sample {
            place.shift()
        } else {
            [0.0; 2]
        }
    }

    /// Fills the lanes of some quads, a run from one primitive at a time.
    #[inline(always)]
    pub(super) fn fill(
        &self,
        footprint: Footprint,
        primitives: &[Primitive],
        vertices: &Vertices,
        place: &Place,
        wave: &mut Wave,
    ) {
        let quads = match footprint {
            Footprint::Quads(quads) => quads,
            Footprint::Block(first) => {
                let primitive = &primitives[first.primitive as usize];
                let (corner, shift) = (place.distance(first, primitive), self.shift(place));
                let (mut x, mut y) = ([0.0; LANES], [0.0; LANES]);
                for (lane, (x, y)) in x.iter_mut().zip(&mut y).enumerate() {
                    *x = LANE_DISTANCES[0][lane] + (corner[0] + shift[0]);
                    *y = LANE_DISTANCES[1][lane] + (corner[1] + shift[1]);
                }
                let run = Run {
                    primitive,
                    start: 0,
                    x: &x,
                    y: &y,
                };
                return self.fill_run(&run, vertices, place, wave);
            }
        };
        let mut start = 0;
        while let Some(first) = quads.get(start) {
            let (primitive, rest) = (&primitives[first.primitive as usize], &quads[start..]);
            // A run may go past the primitive's last quad, since later runs write those lanes again.
            let own = rest
                .iter()
                .take(8)
                .take_while(|quad| quad.primitive == first.primitive)
                .count();
            let room = QUADS - start;
            start += if own > 4 && room >= 8 {
                self.fill_quads::<32>((rest, start), primitive, vertices, place, wave);
                own
            } else if room >= 4 {
                self.fill_quads::<16>((rest, start), primitive, vertices, place, wave);
                own.min(4)
            } else {
                self.fill_quads::<4>((rest, start), primitive, vertices, place, wave);
                1
            };
        }
    }

    /// Fills `N` lanes for the first quads, the first of which has this number in its wave.
    #[inline(always)]
    fn fill_quads<const N: usize>(
        &self,
        (quads, number): (&[Quad], usize),
        primitive: &Primitive,
        vertices: &Vertices,
        place: &Place,
        wave: &mut Wave,
    ) {
        let [x, y] = self.shift(place);
        let (across, up) = (
            f32x4::from_array([x, x + 1.0, x, x + 1.0]),
            f32x4::from_array([y, y, y + 1.0, y + 1.0]),
        );
        let (mut x, mut y) = ([0.0; N], [0.0; N]);
        for index in 0..N / 4 {
            let [left, bottom] = place.distance(quads[index.min(quads.len() - 1)], primitive);
            x.as_chunks_mut().0[index] = (across + left).to_array();
            y.as_chunks_mut().0[index] = (up + bottom).to_array();
        }
        self.fill_run(
            &Run {
                primitive,
                start: 4 * number,
                x: &x,
                y: &y,
            },
            vertices,
            place,
            wave,
        );
    }

    #[inline(always)]
    fn fill_run<const N: usize>(
        &self,
        run: &Run<N>,
        vertices: &Vertices,
        place: &Place,
        wave: &mut Wave,
    ) {
        let &Run {
            primitive,
            start,
            x,
            y,
        } = run;
        let (low, shift) = (primitive.bounds.low, self.shift(place));
        let [centre, y_sign, y_origin] = self.window;
        for &(value, component, word) in &self.system {
            let (target, axis) = (
                lanes::<N>(&mut wave.inputs[word], start),
                usize::from(component),
            );
            match (value, component) {
                (SystemValue::FragCoord, 0) => {
                    store::<N>(target, |lane| x[lane] + (low[0] as f32 + centre))
                }
                (SystemValue::FragCoord, 1) => store::<N>(target, |lane| {
                    y[lane] * y_sign + (low[1] as f32 * y_sign + y_origin)
                }),
                (SystemValue::FragCoord, 2) => {
                    store::<N>(target, |lane| primitive.depth.at(x[lane], y[lane]))
                }
                (SystemValue::FragCoord, _) => {
                    store::<N>(target, |lane| primitive.reciprocal.at(x[lane], y[lane]))
                }
                (SystemValue::PointCoord, _) => {
                    store::<N>(target, |lane| primitive.weights[axis].at(x[lane], y[lane]))
                }
                (SystemValue::FrontFacing, _) => target.fill(primitive.front.into()),
                (SystemValue::PrimitiveId, _) => target.fill(primitive.source.id),
                (SystemValue::SampleId, _) => target.fill(place.sample),
                (SystemValue::SamplePosition, _) => target.fill((0.5 + shift[axis]).to_bits()),
                (SystemValue::SampleMaskIn, _) => target.fill(1 << place.sample),
                (SystemValue::HelperInvocation, _) => {
                    target
                        .iter_mut()
                        .zip(start..)
                        .for_each(|(word, lane)| *word = (wave.helpers >> lane & 1) as u32);
                }
                _ => target.fill(0),
            }
        }
        if !self.inputs.is_empty() {
            self.fill_varyings(run, vertices, wave);
        }
    }

    #[inline(always)]
    fn fill_varyings<const N: usize>(&self, run: &Run<N>, vertices: &Vertices, wave: &mut Wave) {
        let &Run {
            primitive,
            start,
            x,
            y,
        } = run;
        let (mut s, mut t) = ([0.0; N], [0.0; N]);
        for lane in 0..N {
            (s[lane], t[lane]) = (
                primitive.weights[0].at(x[lane], y[lane]),
                primitive.weights[1].at(x[lane], y[lane]),
            );
        }
        if primitive.perspective.is_some() {
            for lane in 0..N {
                let w = 1.0 / primitive.reciprocal.at(x[lane], y[lane]);
                (s[lane], t[lane]) = (s[lane] * w, t[lane] * w);
            }
        }
        let [a, b, c] = primitive.source.vertices;
        let corners = [
            vertices.get(a),
            vertices.get(b),
            vertices.get(c),
            vertices.get(primitive.source.provoking),
        ];
        for input in &self.inputs {
            let target = lanes::<N>(&mut wave.inputs[input.word], start);
            let Some(source) = input.sources[usize::from(!primitive.front)] else {
                target.fill(0);
                continue;
            };
            if input.interpolation == Interpolation::Flat {
                target.fill(input.at(corners[3], source));
                continue;
            }
            let mut bits = [
                input.at(corners[0], source),
                input.at(corners[1], source),
                input.at(corners[2], source),
            ];
            if bits[0] == bits[1] && bits[0] == bits[2] {
                target.fill(bits[0]);
                continue;
            } else if input.is_half {
                bits = bits.map(|half| HALF.decode(half.into()));
            }
            let first = f32::from_bits(bits[0]);
            let (to_second, to_third) = (
                f32::from_bits(bits[1]) - first,
                f32::from_bits(bits[2]) - first,
            );
            match primitive.perspective {
                // In the window, a vertex's weight is its weight over w, times its own w.
                Some(w) if input.interpolation == Interpolation::NoPerspective => {
                    store::<N>(target, |lane| {
                        let weight = |vertex: usize| {
                            primitive.weights[vertex].at(x[lane], y[lane]) * w[vertex]
                        };
                        weight(0).mul_add(to_second, weight(1).mul_add(to_third, first))
                    })
                }
                _ => store::<N>(target, |lane| {
                    s[lane].mul_add(to_second, t[lane].mul_add(to_third, first))
                }),
            }
            if input.is_half {
                target
                    .iter_mut()
                    .for_each(|word| *word = HALF.encode(*word) as u32);
            }
        }
    }
}
