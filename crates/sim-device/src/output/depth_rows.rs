//! The depth test of a wide primitive that no shader sees, as in a shadow map. It goes along whole
//! rows, which memory serves faster than blocks, and gives the same bits.

use sim_runtime::{Isa, with_isa};

use super::depth::{Depth, DepthStage, STEPS, Storage};
use super::strips::Comparer;
use crate::raster::coverage::span;
use crate::raster::primitive::Primitive;
use crate::texels::{Plane, Rect};

/// The width from which rows pay.
const WIDE: i32 = 48;

impl DepthStage {
    /// Tests a primitive within a band of a plane with one sample for each pixel, and counts the
    /// pixels that pass. `None` if it is left to the blocks.
    #[inline(always)]
    pub fn test_rows(&self, plane: &mut Plane, primitive: &Primitive, band: Rect) -> Option<u64> {
        let is_wide = primitive.bounds.high[0] - primitive.bounds.low[0] >= WIDE;
        let suits = is_wide && self.stencil.is_none() && plane.format.bytes == 4;
        let depth = self.depth.as_ref().filter(|own| suits && own.test.writes)?;
        Some(with_isa!(|isa| match depth.storage {
            Storage::Short(largest) =>
                depth.rows(isa, Storage::Short(largest), plane, (primitive, band)),
            Storage::Float => depth.rows(isa, Storage::Float, plane, (primitive, band)),
            storage => depth.rows(isa, storage, plane, (primitive, band)),
        }))
    }
}

impl Depth {
    #[inline(always)]
    fn rows<const AVX2: bool>(
        &self,
        isa: Isa<AVX2>,
        storage: Storage,
        plane: &mut Plane,
        (primitive, band): (&Primitive, Rect),
    ) -> u64 {
        let (bounds, gradient, corner) = (
            primitive.bounds.intersect(band),
            primitive.depth,
            primitive.bounds.low,
        );
        let (comparer, dx) = (
            Comparer::new(isa, self.test.function),
            isa.fsplat(gradient.dx),
        );
        let bias = isa.fsplat(primitive.bias);
        let (low, high) = (isa.fsplat(self.range[0]), isa.fsplat(self.range[1]));
        let (mask, shift, mut passed) =
            (isa.splat(self.field.mask), isa.splat(self.field.shift), 0);
        for y in bounds.rows() {
            let columns = span(primitive, bounds, y);
            let row = &mut plane.bytes[(y - band.low[1]) as usize * plane.stride..];
            let start = isa.fsplat(((y - corner[1]) as f32).mul_add(gradient.dy, gradient.origin));
            let mut x = isa
                .floats(STEPS)
                .fadd(isa.fsplat((columns.start - corner[0]) as f32));
            let mut test = std::convert::identity(
                #[inline(always)]
                |texels: &mut [u8; 32]| {
                    let old = isa.words(zerocopy::transmute!(*texels));
                    let new = storage.encode(
                        isa,
                        x.fma(dx, start).fadd(bias).fmax(low).fmin(high),
                        shift,
                    );
                    let passes = comparer.passes(new, old & mask);
                    *texels = zerocopy::transmute!((old ^ (old ^ new) & mask & passes).to_array());
                    x = x.fadd(isa.fsplat(8.0));
                    passes.signs()
                },
            );
            let (whole, rest) =
                row[4 * columns.start as usize..4 * columns.end as usize].as_chunks_mut();
            for texels in whole {
                passed += u64::from(test(texels).count_ones());
            }
            if !rest.is_empty() {
                let mut padded = [0; 32];
                padded[..rest.len()].copy_from_slice(rest);
                passed += u64::from((test(&mut padded) << (8 - rest.len() / 4)).count_ones());
                rest.copy_from_slice(&padded[..rest.len()]);
            }
        }
        passed
    }
}
