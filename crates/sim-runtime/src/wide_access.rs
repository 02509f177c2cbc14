//! Loads and copies of many shared words at once.
//!
//! Rust has no atomic vectors, and the compiler never joins atomic words into one. In assembly these
//! are what relaxed accesses to each byte would be, so another thread may write meanwhile.
#![allow(unsafe_code)]

use std::sync::atomic::AtomicU32;

use crate::{BufferRange, Isa, Simd};

impl<'a> BufferRange<'a> {
    /// The 16 bytes from any offset on.
    pub fn quad(self, offset: usize) -> [u32; 4] {
        let word = |index: usize| u64::from(self.word(offset / 4 + index));
        std::array::from_fn(|index| {
            ((word(index + 1) << 32 | word(index)) >> (offset % 4 * 8)) as u32
        })
    }

    /// The four doubles from any offset on, rounded to floats.
    pub fn narrowed_quad(self, offset: usize) -> [u32; 4] {
        let words = [self.quad(offset), self.quad(offset.saturating_add(16))];
        let doubles: [f64; 4] = zerocopy::transmute!(words);
        doubles.map(|double| (double as f32).to_bits())
    }

    /// A faster way to the first, or with `DOUBLES` to the second. It needs AVX2, and room for one load.
    #[inline]
    pub fn quads<const DOUBLES: bool>(self, simd: Simd) -> Option<Quads<'a, DOUBLES>> {
        Some(Quads {
            isa: Isa::avx2(simd)?,
            words: self.words(),
            last: size_of_val(self.words()).checked_sub(if DOUBLES { 32 } else { 16 })?,
            greatest: 0,
        })
    }
}

/// Loads four numbers at a time without a branch, and tells afterwards whether all lay in the range.
#[derive(Clone, Copy)]
pub struct Quads<'a, const DOUBLES: bool> {
    isa: Isa<true>,
    words: &'a [AtomicU32],
    /// The greatest offset within the range.
    last: usize,
    /// The greatest that was asked for.
    greatest: usize,
}

impl<const DOUBLES: bool> Quads<'_, DOUBLES> {
    /// The instructions that it needs.
    pub fn isa(&self) -> Isa<true> {
        self.isa
    }

    /// What the slower way gives, or anything if that reaches outside the range.
    #[inline(always)]
    pub fn at(&mut self, offset: usize) -> [u32; 4] {
        self.greatest = self.greatest.max(offset);
        let offset = offset.min(self.last);
        #[cfg(target_arch = "x86_64")]
        // SAFETY: the bytes lie within the words, and `isa` shows that the host has AVX.
        unsafe {
            let quad: std::arch::x86_64::__m128i;
            macro_rules! load {
                ($instruction:literal) => {
                    std::arch::asm!(
                        $instruction,
                        quad = out(xmm_reg) quad,
                        base = in(reg) self.words.as_ptr(),
                        offset = in(reg) offset,
                        options(pure, readonly, nostack, preserves_flags),
                    )
                };
            }
            match DOUBLES {
                true => load!("vcvtpd2ps {quad}, ymmword ptr [{base} + {offset}]"),
                false => load!("vmovups {quad}, [{base} + {offset}]"),
            }
            std::mem::transmute::<std::arch::x86_64::__m128i, [u32; 4]>(quad)
        }
        #[cfg(not(target_arch = "x86_64"))]
        match DOUBLES {
            true => BufferRange::new(self.words).narrowed_quad(offset),
            false => BufferRange::new(self.words).quad(offset),
        }
    }

    /// Whether all loads so far have given the right bytes.
    pub fn were_inside(&self) -> bool {
        self.greatest <= self.last
    }
}

/// Four bytes that a copy may read.
pub(crate) trait Word {}
impl Word for AtomicU32 {}
impl Word for [u8; 4] {}

/// Copies words if the host has a faster way than a loop, and tells whether it did.
///
/// # Safety
/// `to` must be valid for writing `count` words, and `from` for reading them.
#[inline]
#[allow(unused_variables)]
unsafe fn copy(from: *const impl Word, to: *mut impl Word, count: usize) -> bool {
    /// Starting the instruction takes as long as a loop over so many.
    #[cfg(target_arch = "x86_64")]
    const FEW: usize = 32;
    #[cfg(target_arch = "x86_64")]
    if count > FEW {
        // SAFETY: as the caller promises. The direction flag is clear in Rust code.
        unsafe {
            std::arch::asm!(
                "rep movsb",
                inout("rsi") from => _,
                inout("rdi") to => _,
                inout("rcx") 4 * count => _,
                options(nostack, preserves_flags),
            );
        }
        return true;
    }
    false
}

/// Fills as many shared words as both slices have, unless it returns `false`.
#[inline]
pub(crate) fn copy_in(from: &[impl Word], to: &[AtomicU32]) -> bool {
    // SAFETY: both have that many, and atomics may be written through a shared reference.
    unsafe {
        copy(
            from.as_ptr(),
            to.as_ptr().cast_mut(),
            from.len().min(to.len()),
        )
    }
}

/// The reverse.
#[inline]
pub(crate) fn copy_out(from: &[AtomicU32], to: &mut [[u8; 4]]) -> bool {
    // SAFETY: both have that many.
    unsafe { copy(from.as_ptr(), to.as_mut_ptr(), from.len().min(to.len())) }
}

#[cfg(test)]
mod tests {
    use crate::{Buffer, Simd};

    #[test]
    fn wide_accesses_stay_within_their_range() {
        let bytes: Vec<u8> = (1..=250).cycle().take(400).collect();
        let buffer = Buffer::from_bytes(&bytes);
        let (range, mut expected) = (buffer.range(0, 200), bytes[..200].to_vec());
        expected.resize(600, 0);
        for offset in 0..220 {
            let quad: [u8; 16] = zerocopy::transmute!(range.quad(offset));
            for mut quads in Simd::available().filter_map(|simd| range.quads::<false>(simd)) {
                let words = quads.at(offset);
                assert_eq!(
                    quads.were_inside().then_some(words),
                    (offset <= 184).then(|| range.quad(offset))
                );
            }
            for mut quads in Simd::available().filter_map(|simd| range.quads::<true>(simd)) {
                let words = quads.at(offset);
                assert_eq!(
                    quads.were_inside().then_some(words),
                    (offset <= 168).then(|| range.narrowed_quad(offset))
                );
            }
            let mut long = [9; 300];
            range.read(offset, &mut long);
            assert_eq!(
                (&quad[..], &long[..]),
                (&expected[offset..][..16], &expected[offset..][..300])
            );
        }
        range.write(3, &[0; 300]);
        assert_eq!(
            buffer.to_vec(),
            [&bytes[..3], &[0; 197], &bytes[200..]].concat()
        );
    }
}
