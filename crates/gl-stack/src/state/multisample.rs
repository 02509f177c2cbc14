//! The state that says which samples of a pixel are shaded and written.

use super::RenderState;
use crate::error::{below, one_of};
use crate::gl::*;
use crate::limits::MAX_SAMPLES;
use crate::{Context, Object, Result};
use sim_device::texels::codec::clamp;

impl RenderState {
    /// Whether sample shading asks for more than one evaluation in a multisample pixel.
    pub fn shades_each_sample(&self) -> bool {
        self.is_on(SAMPLE_SHADING) && self.min_sample_shading * MAX_SAMPLES as f32 > 1.0
    }

    /// A bit for each sample that the coverage value and the sample mask let through.
    pub fn covered_samples(&self) -> u32 {
        let (value, inverted) = self.sample_coverage;
        let share = (1 << (value * MAX_SAMPLES as f32).round() as u32) - 1;
        let if_on = |capability, bits| if self.is_on(capability) { bits } else { !0 };
        if_on(SAMPLE_COVERAGE, if inverted { !share } else { share })
            & if_on(SAMPLE_MASK, self.sample_mask)
    }
}

impl Context {
    /// `glSampleCoverage`.
    pub fn sample_coverage(&mut self, value: f32, inverted: bool) {
        self.state.sample_coverage = (clamp(value, 0.0), inverted);
    }

    /// `glSampleMaski`.
    pub fn sample_mask(&mut self, word: u32, mask: u32) -> Result {
        below("word", word, 1).map(|_| self.state.sample_mask = mask)
    }

    /// `glMinSampleShading`.
    pub fn min_sample_shading(&mut self, share: f32) {
        self.state.min_sample_shading = clamp(share, 0.0);
    }

    /// `glGetMultisamplefv`.
    pub fn sample_position(&self, name: u32, sample: u32) -> Result<[f32; 2]> {
        one_of("a multisample parameter", name, &[SAMPLE_POSITION])?;
        let samples = self.framebuffer_parameter(Object::Bound(DRAW_FRAMEBUFFER), SAMPLES)?;
        below("sample", sample, samples).map(sim_device::sample_position)
    }
}
