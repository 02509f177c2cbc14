//! Prepares the stages that follow the rasteriser for one draw.

use driver::CompiledStage;
use nir_core::Base;
use nir_link::{FragmentInterface, VertexInterface};
use sim_runtime::{Bindings, Comparison};

use super::effects::Effects;
use crate::error::ensure;
use crate::output::{ColorFetch, ColorStage, DepthStage, channel_sources};
use crate::raster::tiles::Pattern;
use crate::raster::{Interpolator, Planes};
use crate::threads::MAX_WAVES;
use crate::{Attachment, Device, FragmentState, Rect, Result, limits};

/// When depth and stencil are tested.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Testing {
    /// Before the shader: it says so, or cannot tell.
    Early,
    /// After it, but samples that are sure to fail are not shaded.
    Twice,
    Late,
}

/// A fragment shader with the resources of one draw.
#[derive(Clone, Copy)]
pub(crate) struct FragmentShader<'a> {
    pub code: &'a CompiledStage,
    pub interface: &'a FragmentInterface,
    pub bindings: &'a Bindings<'a>,
}

/// All that happens to a fragment before its shader and after it.
pub(crate) struct FragmentPipeline {
    pub interpolator: Interpolator,
    /// The output words of `gl_FragDepth` and `gl_SampleMask`.
    pub depth_output: Option<u16>,
    pub mask_output: Option<u16>,
    /// The test, its reference, and the output word of alpha.
    pub alpha_test: Option<(sim_runtime::Comparison, f32, (usize, bool))>,
    pub depth: Option<DepthStage>,
    pub colors: Vec<ColorStage>,
    /// Each with the index of its attachment.
    pub fetches: Vec<(ColorFetch, usize)>,
    pub(super) effects: Option<Effects>,
    pub polygon_holes: Option<Box<[u32; 32]>>,
    /// Those of the colour stages, those that are only fetched, and then that of the depth stage.
    pub attachments: Vec<Attachment>,
    pub testing: Testing,
    /// It is not run where it can have no effect.
    pub runs_shader: bool,
    pub takes_derivatives: bool,
    /// How many waves go to the shader in one call.
    pub waves: usize,
    pub samples: u32,
    pub pattern: Pattern,
    /// Samples have positions of their own, and are not all at the centre.
    pub multisample: bool,
    /// A bit for each sample that the sample mask and the coverage value let through.
    pub sample_mask: u32,
    /// The output word of alpha and whether it has 16 bits, if alpha becomes coverage.
    pub coverage_alpha: Option<(usize, bool)>,
}

/// Their rows should stay in the first-level cache, unless the shader takes far longer than a miss.
fn waves_in_a_call(shader: &CompiledStage, layout: &nir_link::WaveLayout) -> usize {
    const CACHED_ROWS: usize = 144;
    // One more holds the texels.
    let rows = usize::from(layout.input_words + layout.output_words) + 1;
    match shader.stats().cycles > 8 * rows as u64 {
        true => MAX_WAVES,
        false => (CACHED_ROWS / rows).clamp(3, MAX_WAVES),
    }
}

fn check_attachments(device: &Device, state: &FragmentState) -> Result {
    let (size, samples) = (state.raster.size, state.raster.samples);
    let is_possible =
        size.iter().all(|&own| own <= limits::MAX_FRAMEBUFFER_SIZE) && matches!(samples, 1 | 4);
    ensure!(
        is_possible,
        Invalid,
        "no framebuffer has {size:?} pixels of {samples} samples"
    );
    for attachment in state.output.attachments() {
        let shape = device.shape(attachment.image)?;
        ensure!(
            shape.samples == samples && shape.contains(attachment.region(Rect::of_size(size))),
            Invalid,
            "{shape:?} does not cover {size:?} pixels of {samples} samples"
        );
    }
    Ok(())
}

impl FragmentPipeline {
    pub fn new(
        device: &Device,
        state: &FragmentState,
        (vertex, planes): (&VertexInterface, Option<Planes>),
        (shader, interface): (&CompiledStage, &FragmentInterface),
    ) -> Result<Self> {
        check_attachments(device, state)?;
        let FragmentState { raster, output, .. } = state;
        let (mut colors, mut attachments) = (Vec::new(), Vec::new());
        let methods = shader.profile().target.raster;
        for target in &output.colors {
            // Of two targets that are one layer, no API says which is written last.
            if !attachments.contains(&target.attachment)
                && let Some(stage) = ColorStage::new(&interface.colors, target, output, methods)
            {
                colors.push(stage);
                attachments.push(target.attachment);
            }
        }
        let mut fetches = Vec::new();
        for target in output
            .colors
            .iter()
            .filter(|_| !interface.fetched.is_empty())
        {
            if let Some(fetch) = ColorFetch::new(&interface.fetched, target) {
                if !attachments.contains(&target.attachment) {
                    attachments.push(target.attachment);
                }
                let index = attachments.iter().position(|&own| own == target.attachment);
                fetches.extend(index.map(|index| (fetch, index)));
            }
        }
        let depth = output.depth_stencil.map(|own| -> Result<_> {
            attachments.push(own.attachment);
            let format = device.shape(own.attachment.image)?.format;
            Ok(DepthStage::new(&own, format, raster))
        });
        let first = output.colors.iter().find(|target| target.location == 0);
        let is_integer = first.is_some_and(|target| target.format.base() != Base::Float);
        let alpha = channel_sources(&interface.colors, 0, 0)[3].filter(|_| !is_integer);
        let alpha_test = output
            .alpha_test
            .filter(|test| test.0 != Comparison::Always);
        let varyings = nir_link::connect(vertex, interface);
        let mut pipeline = Self {
            interpolator: Interpolator::new(
                shader,
                interface,
                &varyings,
                raster,
                (planes, !output.masked_samples as u8),
            ),
            depth_output: interface.depth,
            mask_output: interface.sample_mask.filter(|_| raster.multisample),
            alpha_test: (alpha_test.zip(alpha))
                .map(|((function, reference), alpha)| (function, reference.clamp(0.0, 1.0), alpha)),
            coverage_alpha: alpha.filter(|_| output.alpha_to_coverage),
            sample_mask: !output.masked_samples,
            depth: depth.transpose()?,
            colors,
            fetches,
            effects: Effects::new(state, interface),
            polygon_holes: raster.effects.polygon_holes.clone(),
            attachments,
            samples: raster.samples,
            multisample: raster.multisample,
            pattern: Pattern::new(raster.samples, raster.multisample),
            testing: Testing::Late,
            runs_shader: true,
            takes_derivatives: shader.takes_derivatives(),
            waves: waves_in_a_call(shader, &interface.layout),
        };
        pipeline.testing = pipeline.choose_testing(shader);
        pipeline.runs_shader = pipeline.testing != Testing::Early
            || !pipeline.colors.is_empty()
            || shader.writes_memory()
            || shader.options().observer.is_some();
        Ok(pipeline)
    }

    fn choose_testing(&self, shader: &CompiledStage) -> Testing {
        let is_late = self.depth_output.is_some() || shader.writes_memory();
        let drops_samples = shader.discards()
            || self.mask_output.is_some()
            || self.alpha_test.is_some()
            || self.coverage_alpha.is_some()
            || self.effects.as_ref().is_some_and(Effects::smooths);
        if shader.info().early_fragment_tests || !(is_late || drops_samples) {
            Testing::Early
        } else if !is_late
            && self
                .depth
                .as_ref()
                .is_some_and(DepthStage::failures_are_final)
        {
            Testing::Twice
        } else {
            Testing::Late
        }
    }

    /// Whether anything may remove samples before the shader.
    pub fn has_early_tests(&self) -> bool {
        (self.depth.is_some() && self.testing != Testing::Late)
            || self.polygon_holes.is_some()
            || !self.sample_mask & ((1 << self.samples) - 1) != 0
    }

    /// Whether the shader runs for each sample, and not for each pixel.
    pub fn shades_each_sample(&self) -> bool {
        self.interpolator.per_sample && self.multisample && self.samples > 1
    }
}
