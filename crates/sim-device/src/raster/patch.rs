//! The fragments of one wave.

use super::footprint::Footprint;
use super::primitive::{Primitive, QUADS, Quad};
use super::tiles::{Covered, Samples};

/// A block of one primitive, or up to sixteen quads of any.
#[derive(Clone, Copy)]
pub(crate) struct Patch<'a> {
    /// Of a block, only the first is given.
    pub quads: [Quad<'a>; QUADS],
    pub count: usize,
    pub is_block: bool,
    /// The samples that have passed the tests so far.
    pub covered: Covered,
    /// Those that the primitives cover, if pixels have four.
    pub rasterized: Samples,
}

impl<'a> Patch<'a> {
    /// It has no quads. Any primitive will do.
    #[inline(always)]
    pub fn empty(primitive: &'a Primitive) -> Self {
        Self {
            quads: [Quad {
                x: 0,
                y: 0,
                sample: None,
                primitive,
            }; QUADS],
            count: 0,
            is_block: false,
            covered: Covered::NONE,
            rasterized: Samples::NONE,
        }
    }

    #[inline(always)]
    pub fn footprint(&self) -> Footprint<'_> {
        match self.is_block {
            true => Footprint::Block(self.quads[0]),
            false => Footprint::Quads(&self.quads[..self.count]),
        }
    }
}
