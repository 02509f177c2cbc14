//! From shaded vertices to pixels.
//!
//! [`setup`] clips each primitive and turns it into [`Primitive`]s: bounds, up to three edges, and
//! planes. The framebuffer is cut into bands of rows, which threads own one at a time. Within a
//! band, primitives are drawn in order: [`coverage`] finds their 8x8 blocks. A well covered one is a
//! wave, and the 2x2 quads of the others are packed into waves whatever primitive they come from.
//! [`interpolate`] fills the waves; the shader runs; and [`depth`] and [`color`] write the results to
//! their [`footprint`]s. No result depends on the threads or the vector width.

mod band;
mod blend;
mod clip;
mod color;
mod coverage;
mod depth;
mod footprint;
mod interpolate;
mod off_centre;
mod planes;
mod primitive;
mod rounding;
mod setup;

use driver::CompiledStage;
use sim_runtime::{Bindings, Fault};

pub(crate) use color::{ColorStage, channel_sources};
pub(crate) use depth::DepthStage;
pub(crate) use interpolate::Interpolator;
pub(crate) use primitive::{Assembled, Primitive, Vertices, sample_position};
pub(crate) use setup::Setup;

use crate::pixels::Plane;
use crate::threads::Workers;
use band::Band;

/// The rows of a band: a multiple of the 8 that [`coverage`] takes at a time.
const BAND_ROWS: usize = 16;
/// About what the fixed-function stages spend on a pixel, in the cycles of a shader's statistics.
const FIXED_CYCLES: u64 = 24;

/// All that happens to a fragment in one draw.
pub(crate) struct FragmentPipeline<'a> {
    pub shader: &'a CompiledStage,
    pub layout: &'a nir_link::WaveLayout,
    pub bindings: &'a Bindings<'a>,
    pub interpolator: Interpolator,
    /// The output words of `gl_FragDepth` and `gl_SampleMask`.
    pub depth_output: Option<u16>,
    pub mask_output: Option<u16>,
    /// The test, its reference, and the output word of alpha.
    pub alpha_test: Option<(sim_runtime::Comparison, f32, (usize, bool))>,
    pub depth: Option<DepthStage>,
    pub colors: Vec<ColorStage>,
    pub samples: u32,
    /// Samples have positions of their own, and are not all at the centre.
    pub multisample: bool,
    /// A bit for each sample that the sample mask and the coverage value let through.
    pub sample_mask: u32,
    /// The output word of alpha and whether it has 16 bits, if alpha becomes coverage.
    pub coverage_alpha: Option<(usize, bool)>,
}

impl FragmentPipeline<'_> {
    /// Whether depth and stencil are tested before the shader runs: if it says so, or cannot tell.
    fn tests_early(&self) -> bool {
        let decides = self.depth_output.or(self.mask_output).is_some()
            || self.alpha_test.is_some()
            || self.coverage_alpha.is_some();
        self.shader.info().early_fragment_tests
            || !(decides || self.shader.discards() || self.shader.writes_memory())
    }

    /// Draws primitives, and counts the samples that pass. There is a plane for each colour stage,
    /// and then one for the depth stage.
    pub fn draw(
        &self,
        primitives: &[Primitive],
        vertices: &Vertices,
        planes: &mut [Plane],
        workers: &mut Workers,
    ) -> Result<u64, Fault> {
        let mut bins: Vec<Vec<u32>> = Vec::new();
        let mut pixels = 0;
        for (index, primitive) in (0..).zip(primitives) {
            let bounds = primitive.bounds;
            let (first, last) = (
                bounds.low[1] as usize / BAND_ROWS,
                (bounds.high[1] - 1) as usize / BAND_ROWS,
            );
            bins.resize_with(bins.len().max(last + 1), Vec::new);
            bins[first..=last]
                .iter_mut()
                .for_each(|bin| bin.push(index));
            pixels += bounds.area();
        }
        let mut bands: Vec<_> = (planes.iter_mut())
            .map(|plane| {
                let Plane {
                    format,
                    samples,
                    stride,
                    ..
                } = *plane;
                plane
                    .bytes
                    .chunks_mut((stride * BAND_ROWS).max(1))
                    .map(move |bytes| Plane {
                        bytes,
                        format,
                        samples,
                        stride,
                    })
            })
            .collect();
        let parts = (0..).step_by(BAND_ROWS).zip(&bins).map(|(bottom, bin)| {
            let planes: smallvec::SmallVec<[Plane; 3]> =
                bands.iter_mut().flat_map(Iterator::next).collect();
            (bottom, bin, planes)
        });
        let work = pixels.saturating_mul(self.shader.stats().cycles + FIXED_CYCLES);
        workers.run(
            work,
            parts.filter(|part| !part.1.is_empty()),
            |worker, (bottom, bin, mut planes)| {
                let draw_sample = |sum, sample| {
                    Ok(sum
                        + Band::new(
                            self,
                            primitives,
                            vertices,
                            bottom,
                            sample,
                            &mut planes,
                            worker,
                        )
                        .draw(bin)?)
                };
                (0..self.samples.max(1))
                    .filter(|sample| self.sample_mask >> sample & 1 != 0)
                    .try_fold(0, draw_sample)
            },
        )
    }
}
