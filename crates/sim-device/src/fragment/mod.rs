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
use crate::threads::{BAND_ROWS, HOST_CYCLE, Worker, Workers, is_worth_sharing};
use band::Band;
pub(crate) use pipeline::{FragmentPipeline, FragmentShader};

/// About what the fixed-function stages spend on a sample, and on a primitive.
const SAMPLE_WORK: u64 = 3 * HOST_CYCLE;
const PRIMITIVE_WORK: u64 = 150 * HOST_CYCLE;

/// So few bands are halved, or one thread would wait long for the last of another.
const FEW_BANDS: usize = 16;

impl FragmentPipeline {
    /// Draws primitives, and counts the samples that pass. There is a plane for each attachment.
    pub fn draw(
        &self,
        shader: FragmentShader,
        (primitives, vertices): (Binned, &Vertices),
        planes: &mut [Plane],
        workers: &mut Workers,
    ) -> Result<u64, Fault> {
        let per_pixel = shader.code.stats().cycles + SAMPLE_WORK * u64::from(self.samples);
        let work = (primitives.pixels().saturating_mul(per_pixel))
            .saturating_add(primitives.count() * PRIMITIVE_WORK);
        // The waves depend on the bands, so those must not depend on the number of threads.
        let bins = primitives.bands();
        let pieces = if is_worth_sharing(work) && bins.len() <= FEW_BANDS {
            2
        } else {
            1
        };
        let (rows, numbers) = (BAND_ROWS / pieces, bins.start * pieces..bins.end * pieces);
        let draw_band = |worker: &mut Worker, number: usize, planes: &mut [Plane]| {
            let band = Band {
                pipeline: self,
                shader,
                vertices,
                place: Place {
                    bottom: (number * rows) as i32,
                },
                rows: rows as i32,
                planes,
                worker,
                passed: 0,
            };
            band.draw(primitives)
        };
        // Cutting the planes up beforehand would be much of the cost of a small draw.
        if let Some(worker) = workers.alone(work, numbers.len()) {
            let mut passed = 0;
            for number in numbers {
                let mut own = SmallVec::<[Plane; 3]>::new();
                for plane in &mut *planes {
                    own.push(plane.band(rows, number));
                }
                passed += draw_band(worker, number, &mut own)?;
            }
            return Ok(passed);
        }
        let first = numbers.start;
        let mut bands: SmallVec<[_; 3]> = planes
            .iter_mut()
            .map(|own| own.bands(rows, first))
            .collect();
        let parts = numbers.map(|number| {
            let planes: SmallVec<[Plane; 3]> =
                bands.iter_mut().filter_map(Iterator::next).collect();
            (number, planes)
        });
        workers.run_in_groups(
            (work, bins.start, pieces),
            parts,
            |worker, (number, mut planes)| draw_band(worker, number, &mut planes),
        )
    }
}
