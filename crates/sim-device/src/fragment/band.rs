//! Draws the primitives that touch one band, for one sample of each pixel.

use sim_runtime::{Fault, LANES, Row, Simd, Wave};
use wide::{f32x4, u32x4};

use super::pipeline::FragmentPipeline;
use crate::geometry::Vertices;
use crate::output::{ColorScratch, DepthStage};
use crate::raster::Place;
use crate::raster::coverage::{LANE_DISTANCES, try_each_block};
use crate::raster::footprint::{Footprint, live_quads, quad_bits, touches_every_quad};
use crate::raster::primitive::*;
use crate::texels::{HALF, Plane, Rect};
use crate::threads::Worker;

/// The rows of a band: a multiple of the 8 that coverage takes at a time.
pub(super) const BAND_ROWS: usize = 16;

/// The waves that go to the shader in one call. Their rows should stay in the first-level cache.
const WAVES: usize = 8;

/// From so many covered pixels on, testing the depths of a whole block is faster than by quads.
const PIXELS_FOR_ROWS: u32 = 12;

/// The fragments of a wave that waits for the shader.
#[derive(Clone, Copy, Default)]
struct Patch {
    /// Of a block, only the first is given.
    quads: [Quad; QUADS],
    count: usize,
    is_block: bool,
    mask: u64,
}

impl Patch {
    #[inline(always)]
    fn footprint(&self) -> Footprint<'_> {
        match self.is_block {
            true => Footprint::Block(self.quads[0]),
            false => Footprint::Quads(&self.quads[..self.count]),
        }
    }
}

pub(super) struct Band<'a, 'p> {
    pipeline: &'a FragmentPipeline<'a>,
    primitives: &'a [Primitive],
    vertices: &'a Vertices,
    place: Place,
    planes: &'a mut [Plane<'p>],
    worker: &'a mut Worker,
    tests_early: bool,
    /// The first `waiting` go to the shader next. A block adds at most two.
    patches: [Patch; WAVES + 1],
    waiting: usize,
    /// It collects the quads of blocks that are partly covered, and comes after all that wait.
    open: Patch,
    scratch: ColorScratch,

    passed: u64,
}

impl<'a, 'p> Band<'a, 'p> {
    pub fn new(
        pipeline: &'a FragmentPipeline<'a>,
        primitives: &'a [Primitive],
        vertices: &'a Vertices,
        bottom: i32,
        sample: u32,
        planes: &'a mut [Plane<'p>],
        worker: &'a mut Worker,
    ) -> Self {
        let sample_offset = if pipeline.multisample {
            SAMPLE_OFFSETS[sample as usize]
        } else {
            [0; 2]
        };
        Self {
            pipeline,
            primitives,
            vertices,
            place: Place {
                bottom,
                sample,
                sample_offset,
                shift: sample_offset.map(|offset| offset as f32 / PIXEL as f32),
            },
            planes,
            worker,
            tests_early: pipeline.tests_early(),
            patches: [Patch::default(); _],
            waiting: 0,
            open: Patch::default(),
            scratch: ColorScratch::default(),

            passed: 0,
        }
    }

    /// Draws primitives in order, and counts the samples that pass.
    pub fn draw(&mut self, bin: &[u32]) -> Result<u64, Fault> {
        let area = Rect::from_box([0, self.place.bottom, i32::MAX, BAND_ROWS as i32]);
        Simd::preferred().run(
            #[inline(always)]
            || {
                for &index in bin {
                    let (primitive, offset) =
                        (&self.primitives[index as usize], self.place.sample_offset);
                    try_each_block(
                        primitive,
                        area,
                        offset,
                        #[inline(always)]
                        |corner, mask| {
                            self.add_block(index, corner, mask);
                            if self.waiting >= WAVES {
                                self.shade()
                            } else {
                                Ok(())
                            }
                        },
                    )?;
                }
                if self.open.count > 0 {
                    self.close();
                }
                self.shade()?;
                Ok(self.passed)
            },
        )
    }

    #[inline(always)]
    fn close(&mut self) {
        self.patches[self.waiting] = self.open;
        self.waiting += 1;
        (self.open.count, self.open.mask) = (0, 0);
    }

    #[inline(always)]
    fn add_block(&mut self, primitive: u32, [x, y]: [i32; 2], mut mask: u64) {
        let first = Quad {
            x: x as u16,
            y: (y - self.place.bottom) as u16,
            primitive,
        };
        let block = Footprint::Block(first);
        if self.tests_early {
            if let Some(stage) = &self.pipeline.depth {
                mask = self.test_block(stage, first, mask);
            }
            self.passed += u64::from(mask.count_ones());
        }
        if touches_every_quad(mask) {
            // It may overtake quads of its own primitive, but not those of an earlier one.
            if self.open.count > 0 && self.open.quads[0].primitive != primitive {
                self.close();
            }
            let patch = &mut self.patches[self.waiting];
            (patch.quads[0], patch.is_block, patch.mask) = (first, true, mask);
            self.waiting += 1;
            return;
        }
        for index in live_quads(mask) {
            let open = &mut self.open;
            open.quads[open.count] = block.quad(index);
            open.mask |= u64::from(quad_bits(mask, index)) << (4 * open.count);
            open.count += 1;
            if open.count == QUADS {
                self.close();
            }
        }
    }

    /// Like [`Self::test`], but of a block that is partly covered it finds only the depths that it needs.
    #[inline(always)]
    fn test_block(&mut self, stage: &DepthStage, first: Quad, mask: u64) -> u64 {
        let Some(plane) = self.planes.last_mut().filter(|plane| stage.is_plain(plane)) else {
            return self.test(stage, Footprint::Block(first), None, mask);
        };
        let primitive = &self.primitives[first.primitive as usize];
        let (corner, shift) = (self.place.distance(first, primitive), self.place.shift);
        let (gradient, encoder) = (primitive.depth, stage.encoder);
        let [left, bottom] = [corner[0] + shift[0], corner[1] + shift[1]];
        let depth = move |x: f32, y: f32| gradient.at(x + left, y + bottom);
        if mask.count_ones() >= PIXELS_FOR_ROWS
            && let Some(passed) = stage.test_rows(plane, first, depth, mask)
        {
            return passed;
        }
        let depths = std::convert::identity(
            #[inline(always)]
            move |index: usize| {
                let along = |axis: usize, start: f32| {
                    let distances = LANE_DISTANCES[axis].as_chunks().0[index % QUADS];
                    (f32x4::from_array(distances) + start).to_array()
                };
                let (x, y) = (along(0, left), along(1, bottom));
                u32x4::from_array(encoder.encode(|lane| gradient.at(x[lane], y[lane])))
            },
        );
        stage.test_plain(
            plane,
            Footprint::Block(first),
            self.place.sample as usize,
            depths,
            mask,
        )
    }

    /// Runs the stencil and depth tests, with the shader's depths or else the primitives'.
    #[inline(always)]
    fn test(
        &mut self,
        stage: &DepthStage,
        footprint: Footprint,
        written: Option<&[u32; LANES]>,
        mask: u64,
    ) -> u64 {
        let Some(plane) = self.planes.last_mut() else {
            return mask;
        };
        let primitive = |quad: Quad| &self.primitives[quad.primitive as usize];
        let shift = self.place.shift;
        // For the lanes from a quad on, in the order of a block.
        let depths_from = |quad: Quad| {
            let (gradient, corner) = (
                primitive(quad).depth,
                self.place.distance(quad, primitive(quad)),
            );
            let at = move |axis: usize, lane: usize| {
                LANE_DISTANCES[axis][lane] + (corner[axis] + shift[axis])
            };
            move |lane: usize| gradient.at(at(0, lane), at(1, lane))
        };
        let sample = self.place.sample as usize;
        let depths = match (written, footprint) {
            (Some(words), _) => stage.encoder.encode(|lane| f32::from_bits(words[lane])),
            (None, Footprint::Block(first)) => stage.encoder.encode(depths_from(first)),
            (None, Footprint::Quads(quads)) => {
                let mut depths = [[0.0; 4]; QUADS];
                for (depths, &quad) in depths.iter_mut().zip(quads) {
                    *depths = std::array::from_fn(depths_from(quad));
                }
                stage.encoder.encode(|lane| depths.as_flattened()[lane])
            }
        };
        let backs = match footprint {
            Footprint::Block(first) => u16::from(!primitive(first).front).wrapping_neg(),
            Footprint::Quads(quads) => (quads.iter().rev()).fold(0, |backs, &quad| {
                backs << 1 | u16::from(!primitive(quad).front)
            }),
        };
        stage.test(plane, footprint, sample, (&Row(depths), backs), mask)
    }

    /// Shades and writes the patches that wait.
    #[inline(never)]
    fn shade(&mut self) -> Result<(), Fault> {
        let (pipeline, used) = (self.pipeline, std::mem::take(&mut self.waiting));
        if used == 0 {
            return Ok(());
        }
        self.worker.prepare(used, pipeline.layout);
        let mut waves = std::mem::take(&mut self.worker.waves);
        Simd::preferred().run(
            #[inline(always)]
            || {
                for (wave, patch) in waves.iter_mut().zip(&self.patches[..used]) {
                    let footprint = patch.footprint();
                    wave.active = if pipeline.shader.takes_derivatives() {
                        u64::MAX >> (LANES - 4 * footprint.len())
                    } else {
                        patch.mask
                    };
                    wave.helpers = wave.active & !patch.mask;
                    pipeline.interpolator.fill(
                        footprint,
                        self.primitives,
                        self.vertices,
                        &self.place,
                        wave,
                    );
                }
            },
        );
        pipeline.shader.executable().run(
            &mut waves[..used],
            pipeline.bindings,
            &mut self.worker.workspace,
        )?;
        Simd::preferred().run(
            #[inline(always)]
            || {
                for (index, wave) in waves[..used].iter().enumerate() {
                    self.finish(wave, index);
                }
            },
        );
        self.worker.waves = waves;
        Ok(())
    }

    /// Does all that follows the shader, for the wave of one patch.
    #[inline(always)]
    fn finish(&mut self, wave: &Wave, index: usize) {
        let (pipeline, mut mask) = (self.pipeline, wave.active & !wave.helpers);
        let mut keep = |word: usize, passes: &dyn Fn(u32) -> bool| {
            let values = &wave.outputs[word].0;
            sim_runtime::lanes(mask)
                .filter(|&lane| !passes(values[lane]))
                .for_each(|lane| mask ^= 1 << lane);
        };
        let alpha = |bits: u32, is_half: bool| {
            f32::from_bits(if is_half {
                HALF.decode(bits.into())
            } else {
                bits
            })
            .clamp(0.0, 1.0)
        };
        if let Some(word) = pipeline.mask_output {
            keep(word.into(), &|bits| bits >> self.place.sample & 1 != 0);
        }
        if let Some((word, is_half)) = pipeline.coverage_alpha {
            let threshold = (self.place.sample as f32 + 0.5) / pipeline.samples as f32;
            keep(word, &|bits| alpha(bits, is_half) >= threshold);
        }
        if let Some((function, reference, (word, is_half))) = pipeline.alpha_test {
            keep(word, &|bits| {
                function.passes(alpha(bits, is_half), reference)
            });
        }
        if !self.tests_early {
            if let Some(stage) = &pipeline.depth {
                let written = pipeline
                    .depth_output
                    .map(|word| &wave.outputs[usize::from(word)].0);
                let patch = self.patches[index];
                mask = self.test(stage, patch.footprint(), written, mask);
            }
            self.passed += u64::from(mask.count_ones());
        }
        for (stage, plane) in pipeline
            .colors
            .iter()
            .zip(&mut *self.planes)
            .filter(|_| mask != 0)
        {
            stage.write(
                plane,
                self.patches[index].footprint(),
                self.place.sample as usize,
                wave,
                mask,
                &mut self.scratch,
            );
        }
    }
}
