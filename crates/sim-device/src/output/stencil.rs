//! The stencil test and its operations.

use sim_runtime::{Comparison, Isa};

use super::strips::{Comparer, Field};
use crate::raster::primitive::Quad;
use crate::raster::tiles::Tiles;
use crate::texels::Plane;
use crate::{StencilOp, StencilTest};

impl StencilTest {
    /// The samples that pass.
    #[inline(always)]
    pub(super) fn test<const AVX2: bool, const SAMPLES: usize>(
        self,
        isa: Isa<AVX2>,
        field: Field,
        block: (&mut Plane, &Quad),
        tiles: Tiles<SAMPLES>,
    ) -> Tiles<SAMPLES> {
        if self.function == Comparison::Always {
            return tiles;
        }
        isa.run(
            #[inline(always)]
            move || {
                let mask = isa.splat(u32::from(self.value_mask) << field.shift);
                let reference = isa.splat(u32::from(self.reference) << field.shift) & mask;
                let comparer = Comparer::new(isa, self.function);
                field.visit(
                    isa,
                    block,
                    tiles,
                    #[inline(always)]
                    |strip, old| {
                        (
                            None,
                            comparer.passes(reference, old & mask).signs() & strip.live,
                        )
                    },
                )
            },
        )
    }

    /// Changes the values of some samples.
    #[inline(always)]
    pub(super) fn apply<const AVX2: bool, const SAMPLES: usize>(
        self,
        isa: Isa<AVX2>,
        (field, operation): (Field, StencilOp),
        block: (&mut Plane, &Quad),
        tiles: Tiles<SAMPLES>,
    ) {
        // Each is `(old & kept) + added`, with some bits then flipped. One value may be a limit.
        let (kept, added, flipped, limit) = match operation {
            StencilOp::Keep => return,
            _ if tiles.is_empty() || self.write_mask == 0 => return,
            StencilOp::Zero => (0, 0, 0, None),
            StencilOp::Replace => (0, self.reference, 0, None),
            StencilOp::Increment => (255, 1, 0, Some(255)),
            StencilOp::Decrement => (255, 255, 0, Some(0)),
            StencilOp::Invert => (255, 0, 255, None),
            StencilOp::IncrementWrap => (255, 1, 0, None),
            StencilOp::DecrementWrap => (255, 255, 0, None),
        };
        isa.run(
            #[inline(always)]
            move || {
                let placed = |value: u8| u32::from(value) << field.shift;
                let (kept, added) = (isa.splat(placed(kept)), isa.splat(placed(added)));
                let (flipped, written) = (
                    isa.splat(placed(flipped)),
                    isa.splat(placed(self.write_mask)),
                );
                let limit = isa.splat(limit.map_or(u32::MAX, placed));
                field.visit(
                    isa,
                    block,
                    tiles,
                    #[inline(always)]
                    |strip, old| {
                        let (own, live) = (old & kept, isa.mask(strip.live));
                        let change = ((own + added) ^ flipped ^ old) & written;
                        (Some(old ^ change & live & !own.equal(limit)), 0)
                    },
                );
            },
        )
    }
}
