//! Shades the waves of a band, and does all that follows the shader.

use sim_runtime::{Fault, LANES, Row, Simd, Wave, clamp};

use super::band::Band;
use super::pipeline::Testing;
use crate::raster::Patch;
use crate::raster::tiles::{Covered, Samples};
use crate::texels::codec::{lanes_where, widen_halves};
use crate::threads::{Worker, prepare};

/// The clamped alpha of each lane, from its output word and whether that has 16 bits.
#[inline(always)]
fn alphas(wave: &Wave, (word, is_half): (usize, bool)) -> [f32; LANES] {
    let mut row: Row = wave.outputs[word];
    if is_half {
        widen_halves(&mut row);
    }
    let mut alphas: [f32; LANES] = zerocopy::transmute!(row.0);
    for alpha in &mut alphas {
        *alpha = clamp(*alpha, 0.0);
    }
    alphas
}

impl Band<'_, '_> {
    #[inline(never)]
    pub(super) fn shade(&mut self, patches: &mut [Patch]) -> Result<(), Fault> {
        if patches.is_empty() {
            return Ok(());
        }
        let pipeline = self.pipeline;
        let shader = self.shader;
        let mut all_waves = std::mem::take(&mut self.worker.waves);
        let waves = prepare(&mut all_waves, patches.len(), &shader.interface.layout);
        for (wave, patch) in waves.iter_mut().zip(&*patches) {
            wave.active = match pipeline.takes_derivatives {
                true => u64::MAX >> (LANES - 4 * patch.footprint().len()),
                false => patch.covered.lanes,
            };
            wave.helpers = wave.active & !patch.covered.lanes;
        }
        let steps = &mut self.worker.steps;
        (pipeline.interpolator).fill((patches, &self.place), self.vertices, waves, steps);
        if !pipeline.fetches.is_empty() || pipeline.effects.is_some() {
            for (wave, patch) in waves.iter_mut().zip(&*patches) {
                for (fetch, plane) in &pipeline.fetches {
                    fetch.fill(&mut self.planes[*plane], patch, wave);
                }
                if let Some(effects) = &pipeline.effects {
                    effects.before_shader(patch, &self.place, wave);
                }
            }
        }
        (shader.code).run_waves(waves, shader.bindings, &mut self.worker.workspace)?;
        if let Some(effects) = &pipeline.effects {
            for (wave, patch) in waves.iter_mut().zip(&*patches) {
                effects.after_shader(patch, &self.place, wave);
            }
        }
        if pipeline.testing != Testing::Early || shader.code.info().early_fragment_tests {
            Simd::preferred().run(
                #[inline(always)]
                || {
                    for (wave, patch) in waves.iter().zip(&mut *patches) {
                        patch.covered = self.test_late(wave, patch);
                    }
                },
            );
        }
        for (stage, plane) in pipeline.colors.iter().zip(&mut *self.planes) {
            let Worker { colors, texels, .. } = &mut *self.worker;
            stage.write(plane, (waves, patches), (colors, &mut texels.0));
        }
        self.worker.waves = all_waves;
        Ok(())
    }

    /// The samples that are left by `discard`, `gl_SampleMask` and the tests of alpha.
    #[inline(always)]
    fn survivors(&self, wave: &Wave, mut covered: Covered) -> Covered {
        let pipeline = self.pipeline;
        covered.keep_lanes(!wave.helpers);
        if let Some(word) = pipeline.mask_output {
            let masks = &wave.outputs[usize::from(word)].0;
            covered.keep_samples(Samples::from_fn(|lane| masks[lane]));
        }
        if let Some(source) = pipeline.coverage_alpha {
            let (alphas, count) = (alphas(wave, source), pipeline.samples as f32);
            let bit = |lane: usize, sample: u8| {
                u32::from(alphas[lane] * count >= f32::from(sample) + 0.5) << sample
            };
            let bits = |lane| bit(lane, 0) | bit(lane, 1) | bit(lane, 2) | bit(lane, 3);
            covered.keep_samples(Samples::from_fn(bits));
        }
        if let Some((function, reference, source)) = pipeline.alpha_test {
            let alphas = alphas(wave, source);
            let [less, equal, greater] = [-1, 0, 1].map(|order| function.passes(order, 0));
            covered.keep_lanes(lanes_where(|lane| {
                let alpha = alphas[lane];
                (less & (alpha < reference))
                    | (equal & (alpha == reference))
                    | (greater & (alpha > reference))
            }));
        }
        covered
    }

    #[inline(always)]
    fn test_late(&mut self, wave: &Wave, patch: &Patch) -> Covered {
        let (pipeline, footprint) = (self.pipeline, patch.footprint());
        let mut covered = self.survivors(wave, patch.covered);
        if pipeline.testing != Testing::Early {
            if let Some(stage) = &pipeline.depth {
                let written = (pipeline.depth_output).map(|word| &wave.outputs[usize::from(word)]);
                let site = (footprint, &self.place, &pipeline.pattern);
                covered = stage.test_wave(self.planes, site, written, covered);
            }
            self.passed += covered.count();
        }
        covered
    }
}
