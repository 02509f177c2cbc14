//! Moves the texels of a whole block between a plane and the lanes of a wave.

use sim_runtime::{Isa, Row, Rows, VECTORS};

use crate::raster::footprint::Footprint;
use crate::texels::Plane;
use crate::texels::vectors::{self, with_size};

/// For each pair of rows, the vector of a wave that has its left half. The right one is 2 further on.
const LEFT_HALVES: [usize; 4] = [0, 1, 4, 5];

/// A block that lies wholly in a plane of one sample for each pixel.
pub(super) struct Block<'a> {
    /// From its first texel on.
    bytes: &'a mut [u8],
    stride: usize,
    /// That of a texel.
    size: usize,
}

impl<'a> Block<'a> {
    /// `size` is that of a texel, and may be a constant.
    #[inline(always)]
    pub fn new(plane: &'a mut Plane, footprint: Footprint, size: usize) -> Option<Self> {
        let Footprint::Block(first) = footprint else {
            return None;
        };
        // With a stride of 32 bits, the compiler sees that no offset overflows.
        let stride = plane.stride as u32 as usize;
        let left = usize::from(first.x) * size;
        let start = usize::from(first.y) * stride + left;
        let bytes = plane.bytes.get_mut(start..start + 7 * stride + 8 * size)?;
        let fits = plane.samples == 1 && vectors::has_vectors(size) && left + 8 * size <= stride;
        fits.then_some(Self {
            bytes,
            stride,
            size,
        })
    }

    #[inline(always)]
    pub fn load<const AVX2: bool>(&self, isa: Isa<AVX2>, packed: &mut Rows) {
        let (size, stride) = (self.size, self.stride);
        with_size!(size in 4, 1, 2, 8; 16 => for (pair, &left) in LEFT_HALVES.iter().enumerate() {
            let rows = &self.bytes[2 * pair * stride..][..stride + 8 * size];
            let (lower, upper) = (vectors::load(isa, size, rows), vectors::load(isa, size, &rows[stride..]));
            for (word, row) in packed.iter_mut().enumerate().take(size.div_ceil(4)) {
                let halves = lower[word].zip_pairs(upper[word]);
                halves[0].store(row, left);
                halves[1].store(row, left + 2);
            }
        })
    }

    #[inline(always)]
    pub fn store<const AVX2: bool>(&mut self, isa: Isa<AVX2>, packed: &[&Row; 4]) {
        let (size, stride) = (self.size, self.stride);
        if size == 16 {
            return self.store_wide(isa, packed);
        }
        with_size!(size in 4, 1, 2; 8 => for (pair, &left) in LEFT_HALVES.iter().enumerate() {
            let [mut lower, mut upper] = [[isa.splat(0); 4]; 2];
            for (word, row) in packed.iter().enumerate().take(size.div_ceil(4)) {
                [lower[word], upper[word]] = isa.load(row, left).unzip_pairs(isa.load(row, left + 2));
            }
            let rows = &mut self.bytes[2 * pair * stride..][..stride + 8 * size];
            vectors::store(lower, size, rows);
            vectors::store(upper, size, &mut rows[stride..]);
        })
    }

    /// Two texels fill a vector, so each row of a quad is stored by itself.
    #[inline(always)]
    fn store_wide<const AVX2: bool>(&mut self, isa: Isa<AVX2>, &[a, b, c, d]: &[&Row; 4]) {
        let (bytes, stride) = (&mut self.bytes[..7 * self.stride + 128], self.stride);
        for pair in 0..4 {
            let (lower, upper) = bytes[2 * pair * stride..].split_at_mut(stride);
            let rows = [
                lower[..128].as_chunks_mut::<32>().0,
                upper[..128].as_chunks_mut().0,
            ];
            // As in `LEFT_HALVES`, in a form that needs no check of bounds.
            let left = pair & 1 | (pair & 2) << 1;
            for half in 0..2 {
                let at = left + 2 * half;
                let words = [
                    isa.load(a, at),
                    isa.load(b, at),
                    isa.load(c, at),
                    isa.load(d, at),
                ];
                for (index, texels) in vectors::pairs(words).iter().enumerate() {
                    rows[index % 2][2 * half + index / 2] = zerocopy::transmute!(texels.to_array());
                }
            }
        }
    }

    /// Replaces some lanes of the texels that were loaded.
    #[inline(always)]
    pub fn merge<const AVX2: bool>(
        &self,
        isa: Isa<AVX2>,
        (new, lanes): (&[&Row; 4], u64),
        old: &mut Rows,
    ) {
        for (new, old) in new.iter().zip(old).take(self.size.div_ceil(4)) {
            for index in 0..VECTORS {
                let mask = isa.mask((lanes >> (8 * index)) as u8);
                (mask.select(isa.load(new, index), isa.load(old, index))).store(old, index);
            }
        }
    }
}
