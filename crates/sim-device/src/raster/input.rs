//! What is interpolated, and where.

use nir_core::Interpolation;

use super::primitive::Quad;
use crate::texels::codec;

#[derive(Clone, Copy)]
pub(super) struct Input {
    pub word: usize,
    /// The output word that feeds it on front faces and on back faces.
    pub sources: [Option<u16>; 2],
    pub interpolation: Interpolation,
    pub clamped: bool,
    pub is_half: bool,
}

impl Input {
    #[inline(always)]
    pub fn at(&self, vertex: &[u32], source: u16) -> u32 {
        let bits = vertex[usize::from(source)];
        if self.clamped {
            codec::clamp(f32::from_bits(bits), 0.0).to_bits()
        } else {
            bits
        }
    }
}

/// Where the fragments of a wave are.
pub(crate) struct Place {
    /// The first row of their band.
    pub bottom: i32,
}

impl Place {
    /// The distance of a quad from the low corner of its primitive's bounds.
    #[inline(always)]
    pub fn distance(&self, quad: Quad) -> [f32; 2] {
        let low = quad.primitive.bounds.low;
        [
            (i32::from(quad.x) - low[0]) as f32,
            (i32::from(quad.y) + self.bottom - low[1]) as f32,
        ]
    }
}
