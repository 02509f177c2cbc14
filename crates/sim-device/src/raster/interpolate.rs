//! Fills the inputs of a wave of fragments.

use driver::CompiledStage;
use nir_core::{Interpolation, interpolant};
use nir_link::{FragmentInterface, Sampling, SystemValue, Varying};
use sim_runtime::{LANES, Simd, Wave, with_isa};
use wide::f32x4;

use super::footprint::Footprint;
use super::input::{Input, Place};
use super::off_centre::OffCentre;
use super::patch::Patch;
use super::planes::Planes;
use super::primitive::*;
use super::run::{Run, lanes, store};
use super::tiles::LANE_DISTANCES;
use super::varyings::{BlockSteps, Varyings};
use crate::RasterState;
use crate::geometry::Vertices;

pub(crate) struct Interpolator {
    varyings: Varyings,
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
    /// Some input is neither among `varyings`, nor the x or y of `gl_FragCoord`.
    has_other_values: bool,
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
        Self {
            has_other_values: !(others.is_empty() && system.is_empty())
                || position[2..] != [None; 2]
                || mask_input.flatten().is_some(),
            sample_mask,
            planes: planes.filter(|_| !per_sample && !inputs.is_empty()),
            varyings: Varyings::new(inputs),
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

    /// Fills a wave for each patch.
    pub fn fill(
        &self,
        (patches, place): (&[Patch], &Place),
        vertices: &Vertices,
        waves: &mut [Wave],
        steps: &mut BlockSteps,
    ) {
        let blocks = patches.iter().filter(|patch| patch.is_block).count();
        if blocks > 0 && !self.varyings.all.is_empty() {
            with_isa!(|isa| for (wave, patch) in waves.iter_mut().zip(patches) {
                if patch.is_block {
                    let run = Run::of_block(patch.quads[0], place);
                    (self.varyings).fill_block(isa, (&run, vertices), wave, steps);
                }
            });
        }
        if blocks > 0 && self.position[..2] != [None; 2] {
            self.place_blocks(patches, place, waves);
        }
        if self.has_other_values || blocks < patches.len() {
            Simd::preferred().run(
                #[inline(always)]
                || {
                    for (wave, patch) in waves.iter_mut().zip(patches) {
                        if self.has_other_values || !patch.is_block {
                            self.fill_patch(patch, vertices, place, wave);
                        }
                    }
                },
            );
        }
        if let Some(planes) = &self.planes {
            for (wave, patch) in waves.iter_mut().zip(patches) {
                planes.fill(&self.varyings.all, patch.footprint(), vertices, place, wave);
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
        if !self.varyings.all.is_empty() {
            self.varyings.fill_run(&run, vertices, wave);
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
}
