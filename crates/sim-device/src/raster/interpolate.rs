//! Fills the inputs of a wave of fragments.
//!
//! A value is `first + s * (second - first) + t * (third - first)`, with the weights `s` and `t` of
//! the second and third vertex. One that is the same at all vertices is copied, bit for bit.

use driver::CompiledStage;
use nir_core::{Interpolation, interpolant};
use nir_link::{FragmentInterface, Sampling, SystemValue, Varying};
use sim_runtime::{LANES, Row, Simd, Wave, with_isa};
use wide::f32x4;

use super::footprint::Footprint;
use super::input::{Input, Place};
use super::off_centre::OffCentre;
use super::patch::Patch;
use super::planes::Planes;
use super::primitive::*;
use super::run::{Run, weigh_blocks};
use super::tiles::LANE_DISTANCES;
use crate::RasterState;
use crate::geometry::Vertices;
use crate::texels::HALF;
use crate::texels::codec::narrow_halves;

pub(crate) struct Interpolator {
    inputs: Vec<Input>,
    /// Those of them that need nothing but the formula: their words, and the output words that feed them.
    plain: Vec<(u16, u16)>,
    others: Vec<Input>,
    /// The bits of the samples that may be covered.
    sample_mask: u8,
    off_centre: OffCentre,
    /// The GPU's own planes, for varyings that are taken at pixel centres.
    planes: Option<Planes>,
    /// The word of each component of `gl_FragCoord` that the shader reads.
    position: [Option<usize>; 4],
    /// Each component of another system value that it reads, and its word.
    system: Vec<(SystemValue, u16, usize)>,
    /// `gl_FragCoord.x` is x plus the first; its y is y times the second, plus the third.
    window: [f32; 3],
    /// The shader asks about its sample, so it is interpolated there and not at the centre.
    pub per_sample: bool,
    /// The word of `gl_SampleMaskIn`, if each lane may have several samples.
    mask_input: Option<usize>,
    /// Some input is neither among `inputs`, nor the x or y of `gl_FragCoord`.
    has_other_values: bool,
}

#[inline(always)]
fn lanes<const N: usize>(row: &mut Row, start: usize) -> &mut [u32] {
    &mut row.0[start..start + N]
}

/// Computes a vector's values before it stores any, or the compiler would fear that they overlap.
#[inline(always)]
fn store<const N: usize>(target: &mut [u32], value: impl Fn(usize) -> f32) {
    let (target, step) = (&mut target[..N], N.min(16));
    for part in 0..N / step {
        let mut words = [0; 16];
        for (lane, word) in words[..step].iter_mut().enumerate() {
            *word = value(part * step + lane).to_bits();
        }
        target[part * step..][..step].copy_from_slice(&words[..step]);
    }
}

impl Interpolator {
    pub fn new(
        shader: &CompiledStage,
        interface: &FragmentInterface,
        varyings: &[Varying],
        state: &RasterState,
        (planes, sample_mask): (Option<Planes>, u8),
    ) -> Self {
        let layout = &interface.layout;
        let (two_sided, multisample) = (state.two_sided_colors, state.multisample);
        let by_shade_model = if state.flat_colors {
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
            clamped: varying.is_color && state.clamps_colors,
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
        let mut system: Vec<_> = layout.system_values.iter().flat_map(components).collect();
        let mut position = [None; 4];
        for (_, component, word) in system.extract_if(.., |entry| entry.0 == SystemValue::FragCoord)
        {
            position[usize::from(component)] = Some(word);
        }
        let is_mask = |entry: &mut (_, _, _)| entry.0 == SystemValue::SampleMaskIn;
        let mask_input = (multisample && state.samples > 1)
            .then(|| system.extract_if(.., is_mask).last().map(|entry| entry.2));
        let per_sample = state.shades_each_sample
            || (multisample && !interface.fetched.is_empty())
            || layout.system_values.iter().any(asks_sample)
            || varyings
                .iter()
                .any(|varying| varying.sampling == Sampling::Sample);
        let (mut inputs, mut others) = (Vec::new(), Vec::new());
        for varying in varyings
            .iter()
            .filter(|varying| shader.reads_input(varying.input))
        {
            match varying.sampling {
                Sampling::Interpolant(element) => others.push((input(varying), element)),
                Sampling::Centroid if multisample && !per_sample => {
                    others.push((input(varying), interpolant::CENTROID))
                }
                Sampling::Centre | Sampling::Centroid | Sampling::Sample => {
                    inputs.push(input(varying))
                }
            }
        }
        let as_plain = |input: &Input| match input.sources {
            [Some(front), Some(back)] if front == back && !input.clamped && !input.is_half => {
                (input.interpolation == Interpolation::Smooth).then_some((input.word as u16, front))
            }
            _ => None,
        };
        Self {
            has_other_values: !(others.is_empty() && system.is_empty())
                || position[2..] != [None; 2]
                || mask_input.flatten().is_some(),
            plain: inputs.iter().filter_map(as_plain).collect(),
            others: (inputs.iter().filter(|own| as_plain(own).is_none()).copied()).collect(),
            sample_mask,
            planes: planes.filter(|_| !per_sample && !inputs.is_empty()),
            inputs,
            off_centre: OffCentre {
                inputs: others,
                multisample,
            },
            position,
            system,
            window: match shader.info().origin_upper_left && !state.first_row_is_top {
                true => [centre, -1.0, state.size[1] as f32 - 1.0 + centre],
                false => [centre, 1.0, centre],
            },
            per_sample,
            mask_input: mask_input.flatten(),
        }
    }

    /// Fills a wave for each patch. `weights` is room to work in.
    pub fn fill(
        &self,
        (patches, place): (&[Patch], &Place),
        vertices: &Vertices,
        waves: &mut [Wave],
        weights: &mut [[Row; 2]],
    ) {
        let has_varyings = !self.inputs.is_empty();
        if has_varyings && patches.iter().any(|patch| patch.is_block) {
            weigh_blocks(patches, place, weights);
        }
        if self.position[..2] != [None; 2] && patches.iter().any(|patch| patch.is_block) {
            self.place_blocks(patches, place, waves);
        }
        Simd::preferred().run(
            #[inline(always)]
            || {
                for (wave, patch) in waves.iter_mut().zip(patches) {
                    if self.has_other_values || !patch.is_block {
                        self.fill_patch(patch, vertices, place, wave);
                    }
                }
                // Blocks of one primitive share the work on its vertices.
                let share = |a: &Patch, b: &Patch| {
                    a.is_block && b.is_block && a.quads[0].has_primitive_of(b.quads[0])
                };
                let mut end = 0;
                for group in patches.chunk_by(share).take_while(|_| has_varyings) {
                    let own = end..end + group.len();
                    end = own.end;
                    if group[0].is_block {
                        let weights: &[[[f32; LANES]; 2]] =
                            zerocopy::transmute_ref!(&weights[own.clone()]);
                        let run = |index: usize| Run::of_block(group[index].quads[0], place);
                        self.fill_varyings((run, weights), vertices, &mut waves[own]);
                    }
                }
            },
        );
        if let Some(planes) = &self.planes {
            for (wave, patch) in waves.iter_mut().zip(patches) {
                planes.fill(&self.inputs, patch.footprint(), vertices, place, wave);
            }
        }
    }

    /// Fills the x and y of `gl_FragCoord` in the waves that are blocks. These sums are exact.
    fn place_blocks(&self, patches: &[Patch], place: &Place, waves: &mut [Wave]) {
        let [centre, y_sign, y_origin] = self.window;
        with_isa!(|isa| for (wave, patch) in
            waves.iter_mut().zip(patches).filter(|own| own.1.is_block)
        {
            let (first, [x, y]) = (patch.quads[0], patch.quads[0].shift());
            let bottom = (i32::from(first.y) + place.bottom) as f32 + y;
            let axes = [
                (f32::from(first.x) + x + centre, 1.0),
                (bottom * y_sign + y_origin, y_sign),
            ];
            for (axis, (start, sign)) in axes.into_iter().enumerate() {
                let Some(word) = self.position[axis] else {
                    continue;
                };
                let (row, start, sign) =
                    (&mut wave.inputs[word], isa.fsplat(start), isa.fsplat(sign));
                for (index, &distances) in LANE_DISTANCES[axis].as_chunks().0.iter().enumerate() {
                    isa.floats(distances).fma(sign, start).store(row, index);
                }
            }
        })
    }

    /// Of a block, it leaves out the varyings that are taken where the shader runs.
    #[inline(always)]
    fn fill_patch(&self, patch: &Patch, vertices: &Vertices, place: &Place, wave: &mut Wave) {
        if !self.off_centre.inputs.is_empty() {
            self.off_centre.fill(patch, vertices, place, wave);
        }
        if let Some(word) = self.mask_input {
            let footprint = patch.footprint();
            let quads = wave.inputs[word].0.as_chunks_mut::<4>().0;
            for (index, words) in quads.iter_mut().enumerate().take(footprint.len()) {
                let own = footprint
                    .quad(index)
                    .sample
                    .map_or(15, |sample| 1 << sample);
                let (samples, mask) = (
                    u32::from(patch.rasterized.quad(index)),
                    u32::from(own & self.sample_mask),
                );
                *words = [
                    samples & mask,
                    samples >> 4 & mask,
                    samples >> 8 & mask,
                    samples >> 12 & mask,
                ];
            }
        }
        self.fill_runs(patch.footprint(), vertices, place, wave);
    }

    /// Takes a run from one primitive at a time.
    #[inline(always)]
    fn fill_runs(&self, footprint: Footprint, vertices: &Vertices, place: &Place, wave: &mut Wave) {
        let quads = match footprint {
            Footprint::Quads(quads) => quads,
            Footprint::Block(first) => return self.fill_values(&Run::of_block(first, place), wave),
        };
        let mut start = 0;
        while let Some(first) = quads.get(start) {
            let rest = &quads[start..];
            // A run may go past the primitive's last quad, since later runs write those lanes again.
            let own = rest
                .iter()
                .take(8)
                .take_while(|quad| quad.has_primitive_of(*first) && quad.sample == first.sample)
                .count();
            let room = QUADS - start;
            start += if own > 4 && room >= 8 {
                self.fill_quads::<32>((rest, start), vertices, place, wave);
                own
            } else if own > 2 && room >= 4 {
                self.fill_quads::<16>((rest, start), vertices, place, wave);
                own.min(4)
            } else if room >= 2 {
                self.fill_quads::<8>((rest, start), vertices, place, wave);
                own.min(2)
            } else {
                self.fill_quads::<4>((rest, start), vertices, place, wave);
                1
            };
        }
    }

    /// Fills `N` lanes for the first quads, the first of which has this number in its wave.
    #[inline(always)]
    fn fill_quads<const N: usize>(
        &self,
        (quads, number): (&[Quad], usize),
        vertices: &Vertices,
        place: &Place,
        wave: &mut Wave,
    ) {
        let (first @ Quad { primitive, .. }, [x, y]) = (quads[0], quads[0].shift());
        let (across, up) = (
            f32x4::from_array([x, x + 1.0, x, x + 1.0]),
            f32x4::from_array([y, y, y + 1.0, y + 1.0]),
        );
        let (mut x, mut y) = ([0.0; N], [0.0; N]);
        for index in 0..N / 4 {
            let [left, bottom] = place.distance(Quad {
                primitive,
                ..quads[index.min(quads.len() - 1)]
            });
            x.as_chunks_mut().0[index] = (across + left).to_array();
            y.as_chunks_mut().0[index] = (up + bottom).to_array();
        }
        let run = Run {
            first,
            start: 4 * number,
            x: &x,
            y: &y,
            // Adding this changes no float, so it compiles to nothing.
            corner: [-0.0; 2],
        };
        self.fill_values(&run, wave);
        if !self.inputs.is_empty() {
            self.fill_varyings(
                (|_| run, &[run.weights()]),
                vertices,
                std::slice::from_mut(wave),
            );
        }
    }

    /// Fills the system values, but for the x and y of a block.
    #[inline(always)]
    fn fill_values<const N: usize>(&self, run: &Run<N>, wave: &mut Wave) {
        let &Run {
            first: Quad { primitive, .. },
            start,
            corner,
            ..
        } = run;
        let (x, y) = (
            |lane: usize| run.x[lane] + corner[0],
            |lane: usize| run.y[lane] + corner[1],
        );
        let low = primitive.bounds.low;
        let [centre, y_sign, y_origin] = self.window;
        // These sums are exact, in any order.
        if let Some(word) = self.position[0].filter(|_| N < LANES) {
            let left = corner[0] + (low[0] as f32 + centre);
            store::<N>(lanes::<N>(&mut wave.inputs[word], start), |lane| {
                run.x[lane] + left
            });
        }
        if let Some(word) = self.position[1].filter(|_| N < LANES) {
            let bottom = (corner[1] + low[1] as f32) * y_sign + y_origin;
            store::<N>(lanes::<N>(&mut wave.inputs[word], start), |lane| {
                run.y[lane].mul_add(y_sign, bottom)
            });
        }
        if let Some(word) = self.position[2] {
            store::<N>(lanes::<N>(&mut wave.inputs[word], start), |lane| {
                primitive.depth.at(x(lane), y(lane)) + primitive.bias
            });
        }
        if let Some(word) = self.position[3] {
            store::<N>(lanes::<N>(&mut wave.inputs[word], start), |lane| {
                primitive.reciprocal.at(x(lane), y(lane))
            });
        }
        for &(value, component, word) in &self.system {
            let (target, axis) = (
                lanes::<N>(&mut wave.inputs[word], start),
                usize::from(component),
            );
            match value {
                SystemValue::PointCoord => {
                    store::<N>(target, |lane| primitive.weights[axis].at(x(lane), y(lane)))
                }
                SystemValue::FrontFacing => target.fill(primitive.front.into()),
                SystemValue::PrimitiveId => target.fill(primitive.source.id),
                SystemValue::SampleId => target.fill(run.first.sample.unwrap_or(0).into()),
                SystemValue::SamplePosition => {
                    target.fill((0.5 + run.first.shift()[axis]).to_bits())
                }
                SystemValue::SampleMaskIn => target.fill(1),
                SystemValue::HelperInvocation => {
                    target
                        .iter_mut()
                        .zip(start..)
                        .for_each(|(word, lane)| *word = (wave.helpers >> lane & 1) as u32);
                }
                _ => target.fill(0),
            }
        }
    }

    /// Fills the same lanes of some waves of one primitive, given the run and the weights of each.
    #[inline(always)]
    fn fill_varyings<'a, const N: usize>(
        &self,
        (run, weights): (impl Fn(usize) -> Run<'a, N>, &[[[f32; N]; 2]]),
        vertices: &Vertices,
        waves: &mut [Wave],
    ) {
        let Run {
            first: Quad { primitive, .. },
            start,
            ..
        } = run(0);
        let [a, b, c] = primitive.source.vertices;
        let corners = [vertices.get(a), vertices.get(b), vertices.get(c)];
        let repeat = std::convert::identity(
            #[inline(always)]
            |waves: &mut [Wave], word: usize, bits: u32| {
                for wave in waves {
                    lanes::<N>(&mut wave.inputs[word], start).fill(bits);
                }
            },
        );
        let blend = std::convert::identity(
            #[inline(always)]
            |waves: &mut [Wave], word: usize, [first, to_second, to_third]: [f32; 3]| {
                for (wave, [s, t]) in waves.iter_mut().zip(weights) {
                    store::<N>(lanes::<N>(&mut wave.inputs[word], start), |lane| {
                        s[lane].mul_add(to_second, t[lane].mul_add(to_third, first))
                    });
                }
            },
        );
        for &(word, source) in &self.plain {
            let source = usize::from(source);
            let bits @ [a, b, c] = [corners[0][source], corners[1][source], corners[2][source]];
            match (a ^ b) | (a ^ c) {
                0 => repeat(waves, word.into(), a),
                _ => blend(waves, word.into(), differences(bits)),
            }
        }
        for input in &self.others {
            let Some(source) = input.sources[usize::from(!primitive.front)] else {
                repeat(waves, input.word, 0);
                continue;
            };
            let mut bits = match input.interpolation {
                Interpolation::Flat => {
                    [input.at(vertices.get(primitive.source.provoking), source); 3]
                }
                _ => [
                    input.at(corners[0], source),
                    input.at(corners[1], source),
                    input.at(corners[2], source),
                ],
            };
            if bits[0] == bits[1] && bits[0] == bits[2] {
                repeat(waves, input.word, bits[0]);
                continue;
            } else if input.is_half {
                bits = bits.map(|half| HALF.decode(half.into()));
            }
            let terms @ [first, to_second, to_third] = differences(bits);
            match primitive.perspective {
                // In the window, a vertex's weight is its weight over w, times its own w.
                Some(w) if input.interpolation == Interpolation::NoPerspective => {
                    for (index, wave) in waves.iter_mut().enumerate() {
                        let run = run(index);
                        store::<N>(lanes::<N>(&mut wave.inputs[input.word], start), |lane| {
                            let weight =
                                |vertex: usize| run.at(primitive.weights[vertex], lane) * w[vertex];
                            weight(0).mul_add(to_second, weight(1).mul_add(to_third, first))
                        })
                    }
                }
                _ => blend(waves, input.word, terms),
            }
            if input.is_half {
                for wave in &mut *waves {
                    narrow_halves(lanes::<N>(&mut wave.inputs[input.word], start));
                }
            }
        }
    }
}

/// The first of three floats, and how much greater the others are.
#[inline(always)]
fn differences([a, b, c]: [u32; 3]) -> [f32; 3] {
    let first = f32::from_bits(a);
    [first, f32::from_bits(b) - first, f32::from_bits(c) - first]
}
