//! Takes primitives through the fragment shader to their pixels.
//!
//! The framebuffer is cut into bands of rows, which threads own one at a time. Within a band,
//! primitives are drawn in order. A well covered 8x8 block is a wave, and the 2x2 quads of the
//! others are packed into waves whatever primitive they come from. No result depends on the threads
//! or the vector width.

mod band;
mod effects;
mod pipeline;
mod shade;

use sim_runtime::Fault;
use smallvec::SmallVec;

use crate::geometry::Vertices;
use crate::raster::{BAND_ROWS, Binned, Place};
use crate::texels::Plane;
use crate::threads::{HOST_CYCLE, Workers};
use band::Band;
pub(crate) use pipeline::FragmentPipeline;

/// About what the fixed-function stages spend on a sample, and on a primitive.
const SAMPLE_WORK: u64 = 3 * HOST_CYCLE;
const PRIMITIVE_WORK: u64 = 150 * HOST_CYCLE;

impl FragmentPipeline<'_> {
    /// Draws primitives, and counts the samples that pass. There is a plane for each attachment.
    pub fn draw(
        &self,
        primitives: Binned,
        vertices: &Vertices,
        planes: &mut [Plane],
        workers: &mut Workers,
    ) -> Result<u64, Fault> {
        let numbers = primitives.bands();
        let mut bands: SmallVec<[_; 3]> = (planes.iter_mut())
            .map(|plane| plane.bands(BAND_ROWS, numbers.start))
            .collect();
        let parts = numbers.map(|number| {
            let planes: SmallVec<[Plane; 3]> = bands.iter_mut().flat_map(Iterator::next).collect();
            ((number * BAND_ROWS) as i32, planes)
        });
        let per_pixel = self.shader.stats().cycles + SAMPLE_WORK * u64::from(self.samples);
        let work = (primitives.pixels().saturating_mul(per_pixel))
            .saturating_add(primitives.count() * PRIMITIVE_WORK);
        workers.run(work, parts, |worker, (bottom, mut planes)| {
            let band = Band {
                pipeline: self,
                vertices,
                place: Place { bottom },
                planes: &mut planes,
                worker,
                passed: 0,
            };
            band.draw(primitives)
        })
    }
}
