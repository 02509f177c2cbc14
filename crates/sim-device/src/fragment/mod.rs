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
use crate::raster::{Binned, Place};
use crate::texels::Plane;
use crate::threads::{BAND_ROWS, HOST_CYCLE, Workers};
use band::Band;
pub(crate) use pipeline::{FragmentPipeline, FragmentShader};

/// About what the fixed-function stages spend on a sample, and on a primitive.
const SAMPLE_WORK: u64 = 3 * HOST_CYCLE;
const PRIMITIVE_WORK: u64 = 150 * HOST_CYCLE;

impl FragmentPipeline {
    /// Draws primitives, and counts the samples that pass. There is a plane for each attachment.
    pub fn draw(
        &self,
        shader: FragmentShader,
        (primitives, vertices): (Binned, &Vertices),
        planes: &mut [Plane],
        workers: &mut Workers,
    ) -> Result<u64, Fault> {
        let numbers = primitives.bands();
        let (first, mut bands) = (numbers.start, SmallVec::<[_; 3]>::new());
        for plane in planes {
            bands.push(plane.bands(BAND_ROWS, first));
        }
        let parts = numbers.map(|number| {
            let mut planes = SmallVec::<[Plane; 3]>::new();
            for plane in bands.iter_mut().filter_map(Iterator::next) {
                planes.push(plane);
            }
            ((number * BAND_ROWS) as i32, planes)
        });
        let per_pixel = shader.code.stats().cycles + SAMPLE_WORK * u64::from(self.samples);
        let work = (primitives.pixels().saturating_mul(per_pixel))
            .saturating_add(primitives.count() * PRIMITIVE_WORK);
        workers.run((work, first), parts, |worker, (bottom, mut planes)| {
            let band = Band {
                pipeline: self,
                shader,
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
