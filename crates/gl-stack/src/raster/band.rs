//! Draws the primitives that touch one band, for one sample of each pixel.

use sim_runtime::{Fault, Simd, Wave};

use super::color::ColorScratch;
use super::coverage::{Blocks, LANE_POSITIONS};
use super::interpolate::Place;
use super::primitive::*;
use super::{BAND_ROWS, FragmentPipeline};
use crate::pixels::{Plane, Rect};
use crate::threads::Worker;

/// The waves that go to the shader in one call. Their rows should stay in the first-level cache.
const WAVES: usize = 8;
/// The first lane of every quad.
const FIRST_LANES: u64 = u64::MAX / 15;

pub(super) struct Band<'a, 'p> {
    pipeline: &'a FragmentPipeline<'a>,
    primitives: &'a [Primitive],
    vertices: &'a Vertices,
    place: Place,
    planes: &'a mut [Plane<'p>],
    worker: &'a mut Worker,
    tests_early: bool,
    /// The quads that wait for the shader, with room for one block more, and each wave's coverage.
    quads: [Quad; (WAVES + 1) * QUADS],
    masks: [u64; WAVES + 1],
    count: usize,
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
            },
            planes,
            worker,
            tests_early: pipeline.tests_early(),
            quads: [Quad::default(); _],
            masks: [0; _],
            count: 0,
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
                    for (corner, mask) in Blocks::new(
                        &self.primitives[index as usize],
                        area,
                        self.place.sample_offset,
                    ) {
                        self.add_block(index, corner, mask);
                        if self.count >= WAVES * QUADS {
                            self.shade(WAVES * QUADS)?;
                        }
                    }
                }
                self.shade(self.count)?;
                Ok(self.passed)
            },
        )
    }

    #[inline(always)]
    fn add_block(&mut self, primitive: u32, [x, y]: [i32; 2], mut mask: u64) {
        let y = y - self.place.bottom;
        let quad = |lane: usize| Quad {
            x: (x + LANE_POSITIONS[0][lane]) as u16,
            y: (y + LANE_POSITIONS[1][lane]) as u16,
            primitive,
        };
        let first_lanes = |mask: u64| {
            sim_runtime::lanes((mask | mask >> 1 | mask >> 2 | mask >> 3) & FIRST_LANES)
        };
        if self.tests_early && self.pipeline.depth.is_some() {
            for lane in first_lanes(mask) {
                let covered = (mask >> lane & 15) as u8;
                mask ^= u64::from(covered ^ self.test_quad(quad(lane), covered, None)) << lane;
            }
        }
        if self.tests_early {
            self.passed += u64::from(mask.count_ones());
        }
        if mask == u64::MAX {
            for (index, slot) in self.quads[self.count..][..QUADS].iter_mut().enumerate() {
                *slot = quad(4 * index);
            }
            let (wave, taken) = (self.count / QUADS, u64::MAX << (4 * (self.count % QUADS)));
            self.masks[wave] |= taken;
            self.masks[wave + 1] = !taken;
            self.count += QUADS;
            return;
        }
        for lane in first_lanes(mask) {
            self.quads[self.count] = quad(lane);
            self.masks[self.count / QUADS] |= (mask >> lane & 15) << (4 * (self.count % QUADS));
            self.count += 1;
        }
    }

    /// Runs the stencil and depth tests, with the shader's depths or else the primitive's.
    #[inline(always)]
    fn test_quad(&mut self, quad: Quad, mask: u8, depths: Option<[f32; 4]>) -> u8 {
        let (Some(stage), Some(plane)) = (&self.pipeline.depth, self.planes.last_mut()) else {
            return mask;
        };
        let (primitive, place) = (&self.primitives[quad.primitive as usize], &self.place);
        let [left, bottom] = [
            i32::from(quad.x) - primitive.bounds.low[0],
            i32::from(quad.y) + place.bottom - primitive.bounds.low[1],
        ];
        let [x, y] = [
            (left, place.sample_offset[0]),
            (bottom, place.sample_offset[1]),
        ]
        .map(|(at, offset)| at as f32 + offset as f32 / PIXEL as f32);
        let own = [(x, y), (x + 1.0, y), (x, y + 1.0), (x + 1.0, y + 1.0)];
        let depths = depths.unwrap_or(std::array::from_fn(|lane| {
            primitive.depth.at(own[lane].0, own[lane].1)
        }));
        stage.test(
            plane,
            quad,
            place.sample as usize,
            depths,
            mask,
            primitive.front,
        )
    }

    /// Shades and writes the first `count` waiting quads, and moves the rest to the front.
    fn shade(&mut self, count: usize) -> Result<(), Fault> {
        let (pipeline, used) = (self.pipeline, count.div_ceil(QUADS));
        if count == 0 {
            return Ok(());
        }
        self.worker.prepare(used, pipeline.layout);
        let mut waves = std::mem::take(&mut self.worker.waves);
        Simd::preferred().run(
            #[inline(always)]
            || {
                for ((wave, quads), &mask) in waves
                    .iter_mut()
                    .zip(self.quads[..count].chunks(QUADS))
                    .zip(&self.masks)
                {
                    wave.active = if pipeline.shader.takes_derivatives() {
                        u64::MAX >> (64 - 4 * quads.len())
                    } else {
                        mask
                    };
                    wave.helpers = wave.active & !mask;
                    pipeline.interpolator.fill(
                        quads,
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
                    self.finish(wave, index * QUADS..count.min((index + 1) * QUADS));
                }
            },
        );
        self.worker.waves = waves;
        self.quads.copy_within(count..self.count, 0);
        self.masks = std::array::from_fn(|wave| if wave == 0 { self.masks[WAVES] } else { 0 });
        self.count -= count;
        Ok(())
    }

    /// Does all that follows the shader, for a wave of these quads.
    #[inline(always)]
    fn finish(&mut self, wave: &Wave, quads: std::ops::Range<usize>) {
        let (pipeline, mut mask) = (self.pipeline, wave.active & !wave.helpers);
        let mut keep = |word: u16, passes: &dyn Fn(u32) -> bool| {
            let values = &wave.outputs[usize::from(word)].0;
            sim_runtime::lanes(mask)
                .filter(|&lane| !passes(values[lane]))
                .for_each(|lane| mask ^= 1 << lane);
        };
        if let Some(word) = pipeline.mask_output {
            keep(word, &|bits| bits >> self.place.sample & 1 != 0);
        }
        if let Some((function, reference, word)) = pipeline.alpha_test {
            keep(word, &|bits| {
                function.passes(f32::from_bits(bits).clamp(0.0, 1.0), reference)
            });
        }
        if !self.tests_early {
            for (index, lane) in quads
                .clone()
                .zip((0..).step_by(4))
                .filter(|_| pipeline.depth.is_some())
            {
                let written = |word: u16| {
                    std::array::from_fn(|at| {
                        f32::from_bits(wave.outputs[usize::from(word)].0[lane + at])
                    })
                };
                let live = (mask >> lane & 15) as u8;
                mask ^= u64::from(
                    live ^ self.test_quad(
                        self.quads[index],
                        live,
                        pipeline.depth_output.map(written),
                    ),
                ) << lane;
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
                &self.quads[quads.clone()],
                self.place.sample as usize,
                wave,
                mask,
                &mut self.scratch,
            );
        }
    }
}
