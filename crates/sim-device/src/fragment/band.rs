//! Rasterises the primitives that touch one band, tests them early, and packs them into waves.

use sim_runtime::{Fault, Isa, with_isa};

use smallvec::SmallVec;

use super::pipeline::{FragmentPipeline, FragmentShader, Testing};
use crate::geometry::Vertices;
use crate::output::Site;
use crate::raster::coverage::try_each_block;
use crate::raster::footprint::{Footprint, live_quads, touches_every_quad};
use crate::raster::primitive::*;
use crate::raster::tiles::{Covered, Samples, Tiles};
use crate::raster::{Binned, Patch, Place};
use crate::texels::{Plane, Rect};
use crate::threads::{BAND_ROWS, MAX_WAVES, Worker};

/// The rows that one thread draws at a time.
pub(super) struct Band<'a, 'p> {
    pub pipeline: &'a FragmentPipeline,
    pub shader: FragmentShader<'a>,
    pub vertices: &'a Vertices,
    pub place: Place,
    /// [`BAND_ROWS`], or half of them.
    pub rows: i32,
    pub planes: &'a mut [Plane<'p>],
    pub worker: &'a mut Worker,
    /// The samples that have passed all tests.
    pub passed: u64,
}

/// The patches that wait for the shader.
struct Waiting<'a> {
    /// A block adds at most two. Those past `count` are kept, so that few are ever made.
    patches: SmallVec<[Patch<'a>; MAX_WAVES + 1]>,
    count: usize,
    /// It collects the quads of blocks that are partly covered, and comes after the others.
    open: Patch<'a>,
}

impl<'a> Waiting<'a> {
    #[inline(always)]
    fn next_patch(&mut self) -> &mut Patch<'a> {
        if self.count == self.patches.len() {
            self.grow();
        }
        self.count += 1;
        &mut self.patches[self.count - 1]
    }

    #[inline(never)]
    fn grow(&mut self) {
        self.patches.push(self.open);
    }

    #[inline(always)]
    fn close(&mut self) {
        match self.patches.get_mut(self.count) {
            Some(patch) => *patch = self.open,
            None => self.grow(),
        }
        self.count += 1;
        (self.open.count, self.open.covered) = (0, Covered::NONE);
        self.open.rasterized = Samples::NONE;
    }

    #[inline(always)]
    fn add_block(&mut self, first: Quad<'a>, covered: Covered, rasterized: Samples) {
        // It may overtake quads of its own primitive, but not those of an earlier one.
        if self.open.count > 0 && !self.open.quads[0].has_primitive_of(first) {
            self.close();
        }
        let patch = self.next_patch();
        (patch.quads[0], patch.is_block) = (first, true);
        (patch.covered, patch.rasterized) = (covered, rasterized);
    }

    #[inline(always)]
    fn add<const SAMPLES: usize>(
        &mut self,
        first: Quad<'a>,
        tiles: Tiles<SAMPLES>,
        rasterized: Samples,
    ) {
        if tiles.is_full() {
            return self.add_block(first, Covered::all::<SAMPLES>(), rasterized);
        }
        let covered = tiles.covered();
        if touches_every_quad(covered.lanes) {
            return self.add_block(first, covered, rasterized);
        }
        for index in live_quads(covered.lanes) {
            let open = &mut self.open;
            open.quads[open.count] = Footprint::Block(first).quad(index);
            open.covered
                .add_quad::<SAMPLES>(open.count, &covered, index);
            if SAMPLES > 1 {
                open.rasterized.add_quad(open.count, rasterized.quad(index));
            }
            open.count += 1;
            if open.count == QUADS {
                self.close();
            }
        }
    }

    fn take_all(&mut self) -> &mut [Patch<'a>] {
        if self.open.count > 0 {
            self.close();
        }
        self.take()
    }

    fn take(&mut self) -> &mut [Patch<'a>] {
        &mut self.patches[..std::mem::take(&mut self.count)]
    }
}

impl<'a> Band<'a, '_> {
    /// Draws the primitives in order, and counts the samples that pass.
    pub fn draw(mut self, primitives: Binned<'a>) -> Result<u64, Fault> {
        self.worker.steps.forget();
        match self.pipeline.samples {
            1 => with_isa!(|isa| self.walk::<_, 1>(isa, primitives)),
            _ => with_isa!(|isa| self.walk::<_, 4>(isa, primitives)),
        }?;
        Ok(self.passed)
    }

    #[inline(always)]
    fn walk<const AVX2: bool, const SAMPLES: usize>(
        &mut self,
        isa: Isa<AVX2>,
        primitives: Binned<'a>,
    ) -> Result<(), Fault> {
        let (pipeline, bottom) = (self.pipeline, self.place.bottom);
        let mut primitives = primitives.in_band(bottom as usize / BAND_ROWS);
        let mut next = primitives.next();
        let Some(first) = next else {
            return Ok(());
        };
        let mut waiting = Waiting {
            patches: SmallVec::new(),
            count: 0,
            open: Patch::empty(first),
        };
        let area = Rect::from_box([0, bottom, i32::MAX, self.rows]);
        // The pixels that the waiting patches may write, if the shader reads them.
        let mut pending = Rect::default();
        let is_half = self.rows < BAND_ROWS as i32;
        let has_early_tests = pipeline.has_early_tests();
        let only_tests = SAMPLES == 1
            && !pipeline.runs_shader
            && pipeline.polygon_holes.is_none()
            && pipeline.sample_mask & 1 != 0;
        while let Some(primitive) = next {
            next = primitives.next();
            if is_half
                && (primitive.bounds.low[1] >= area.high[1] || primitive.bounds.high[1] <= bottom)
            {
                continue;
            }
            if only_tests
                && let Some((stage, plane)) = pipeline.depth.as_ref().zip(self.planes.last_mut())
                && let Some(passed) = stage.test_rows(plane, primitive, area)
            {
                self.passed += passed;
                continue;
            }
            if !pipeline.fetches.is_empty() {
                if !pending.intersect(primitive.bounds).is_empty() {
                    self.shade(waiting.take_all())?;
                    pending = Rect::default();
                }
                pending = pending.union(primitive.bounds);
            }
            try_each_block(
                isa,
                primitive,
                (area, &pipeline.pattern),
                #[inline(always)]
                |[x, y], rasterized: Tiles<SAMPLES>| {
                    let (x, y) = (x as u16, (y - bottom) as u16);
                    let first = Quad {
                        x,
                        y,
                        sample: None,
                        primitive,
                    };
                    let tiles = match has_early_tests {
                        true => self.test_early(isa, first, rasterized),
                        false => rasterized,
                    };
                    if pipeline.testing == Testing::Early {
                        self.passed += tiles.count();
                    }
                    if !pipeline.runs_shader || tiles.is_empty() {
                        return Ok(());
                    }
                    let rasterized = if SAMPLES > 1 {
                        rasterized.covered().samples
                    } else {
                        Samples::NONE
                    };
                    let per_sample = SAMPLES > 1 && pipeline.shades_each_sample();
                    for sample in 0..if per_sample { 4 } else { 1 } {
                        let sample = per_sample.then_some(sample);
                        let own = sample.map_or(tiles, |sample| tiles.of_samples(1 << sample));
                        waiting.add::<SAMPLES>(Quad { sample, ..first }, own, rasterized);
                        if waiting.count >= pipeline.waves {
                            self.shade(waiting.take())?;
                        }
                    }
                    Ok(())
                },
            )?;
        }
        match (waiting.count, waiting.open.count) {
            (0, 1..) => self.shade(std::slice::from_mut(&mut waiting.open)),
            _ => self.shade(waiting.take_all()),
        }
    }

    /// The samples of a block that go on to the shader.
    #[inline(always)]
    fn test_early<const AVX2: bool, const SAMPLES: usize>(
        &mut self,
        isa: Isa<AVX2>,
        first: Quad,
        mut tiles: Tiles<SAMPLES>,
    ) -> Tiles<SAMPLES> {
        let (pipeline, testing) = (self.pipeline, self.pipeline.testing);
        tiles = tiles.of_samples(pipeline.sample_mask as u8);
        if let (Some(pattern), 3) = (&pipeline.polygon_holes, first.primitive.source.count) {
            tiles = tiles.without(super::effects::holes(pattern, first, &self.place));
        }
        if let Some(stage) = pipeline.depth.as_ref().filter(|_| testing != Testing::Late) {
            let site = Site {
                first,
                place: &self.place,
                pattern: &pipeline.pattern,
                written: None,
            };
            tiles = stage.test(isa, (self.planes, &site), tiles, testing == Testing::Early);
        }
        tiles
    }
}
