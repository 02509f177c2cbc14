//! Takes primitives through the fragment shader to their pixels.
//!
//! The framebuffer is cut into bands of rows, which threads own one at a time. Within a band,
//! primitives are drawn in order. A well covered 8x8 block is a wave, and the 2x2 quads of the
//! others are packed into waves whatever primitive they come from. No result depends on the threads
//! or the vector width.

mod band;
mod pipeline;

use sim_runtime::Fault;

use crate::geometry::Vertices;
use crate::raster::Primitive;
use crate::texels::Plane;
use crate::threads::Workers;
use band::{BAND_ROWS, Band};
pub(crate) use pipeline::FragmentPipeline;

/// About what the fixed-function stages spend on a pixel, in the cycles of a shader's statistics.
const FIXED_CYCLES: u64 = 24;

impl FragmentPipeline<'_> {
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
                (0..self.samples)
                    .filter(|sample| self.sample_mask >> sample & 1 != 0)
                    .try_fold(0, draw_sample)
            },
        )
    }
}
