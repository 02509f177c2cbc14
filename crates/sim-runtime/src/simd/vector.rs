//! Eight words in one register, for fixed-function code that a compiler would not vectorize.
//!
//! Each operation is defined by a formula for one lane, and has the AVX2 instructions beside it.
#![allow(unsafe_code)]

#[cfg(target_arch = "x86_64")]
use std::arch::x86_64::*;
use std::array::from_fn;
use std::ops::{Add, BitAnd, BitOr, BitXor, Not, Shl, Shr, Sub};

use crate::{LANES, Row};

/// The vectors of a [`Row`].
pub const VECTORS: usize = LANES / 8;

/// Runs an expression with an [`Isa`] for the preferred instructions. It is compiled for each.
#[macro_export]
macro_rules! with_isa {
    (|$isa:ident| $body:expr) => {
        match $crate::Isa::avx2($crate::Simd::preferred()) {
            Some($isa) => $isa.run(
                #[inline(always)]
                || $body,
            ),
            None => {
                let $isa = $crate::Isa::BASELINE;
                $isa.run(
                    #[inline(always)]
                    || $body,
                )
            }
        }
    };
}

/// Makes [`Vector`]s. An `Isa<true>` exists only on a host that has AVX2.
#[derive(Clone, Copy, Debug)]
pub struct Isa<const AVX2: bool>(());

impl Isa<false> {
    /// For any host.
    pub const BASELINE: Self = Self(());
}

impl Isa<true> {
    /// `None` unless `simd` includes AVX2.
    #[inline]
    pub fn avx2(simd: super::Simd) -> Option<Self> {
        simd.has_avx2().then_some(Self(()))
    }
}

/// Eight 32-bit words. Operators take them as integers that wrap, and methods with an `f` as floats.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C, align(32))]
pub struct Vector<const AVX2: bool>([u32; 8]);

/// Returns the value of some AVX2 instructions, if the host has them. The names before them are
/// taken as registers of the types that those need.
macro_rules! if_avx2 {
    ($($name:ident),* => $instructions:expr) => {
        #[cfg(target_arch = "x86_64")]
        #[allow(unnecessary_transmutes, clippy::useless_transmute)]
        #[allow(clippy::missing_transmute_annotations)]
        if AVX2 {
            // SAFETY: only an `Isa<true>` makes such a vector, and any bits suit these types.
            return unsafe {
                $(let $name = std::mem::transmute($name);)*
                std::mem::transmute($instructions)
            };
        }
    };
}

impl<const AVX2: bool> Isa<AVX2> {
    /// Runs `work`, compiled for these instructions, as [`Simd::run`](super::Simd::run) does.
    #[inline(always)]
    pub fn run<R>(self, work: impl FnOnce() -> R) -> R {
        #[cfg(target_arch = "x86_64")]
        if AVX2 {
            // SAFETY: `self` shows that the host has the instructions.
            return unsafe { super::with_avx2(work) };
        }
        super::with_baseline(work)
    }

    /// These words.
    #[inline(always)]
    pub fn words(self, words: [u32; 8]) -> Vector<AVX2> {
        Vector(words)
    }

    /// One of the vectors of a row.
    #[inline(always)]
    pub fn load(self, row: &Row, index: usize) -> Vector<AVX2> {
        Vector(row.0.as_chunks().0[index])
    }

    /// The bits of these floats.
    #[inline(always)]
    pub fn floats(self, floats: [f32; 8]) -> Vector<AVX2> {
        Vector(zerocopy::transmute!(floats))
    }

    /// One word in every lane.
    #[inline(always)]
    pub fn splat(self, word: u32) -> Vector<AVX2> {
        if_avx2!(=> _mm256_set1_epi32(word as i32));
        Vector([word; 8])
    }

    /// One float in every lane.
    #[inline(always)]
    pub fn fsplat(self, float: f32) -> Vector<AVX2> {
        self.splat(float.to_bits())
    }

    /// All ones in each lane whose bit is set.
    #[inline(always)]
    pub fn mask(self, bits: u8) -> Vector<AVX2> {
        let own = self.words([1, 2, 4, 8, 16, 32, 64, 128]);
        (self.splat(bits.into()) & own).equal(own)
    }

    /// A byte in each lane.
    #[inline(always)]
    pub fn widen_bytes(self, bytes: [u8; 8]) -> Vector<AVX2> {
        if_avx2!(bytes => _mm256_cvtepu8_epi32(_mm_cvtsi64_si128(bytes)));
        Vector(bytes.map(u32::from))
    }

    /// 16 bits in each lane.
    #[inline(always)]
    pub fn widen_halves(self, halves: [u16; 8]) -> Vector<AVX2> {
        if_avx2!(halves => _mm256_cvtepu16_epi32(halves));
        Vector(halves.map(u32::from))
    }
}

/// Defines methods of two vectors, each from its instruction and its formula for one lane.
macro_rules! binary {
    ($($(#[$doc:meta])* $vis:vis fn $name:ident = $instruction:expr, $formula:expr;)*) => {$(
        $(#[$doc])*
        #[inline(always)]
        $vis fn $name(self, other: Self) -> Self {
            let (a, b) = (self, other);
            if_avx2!(a, b => $instruction(a, b));
            let formula: fn(u32, u32) -> u32 = $formula;
            Self(from_fn(|lane| formula(a.0[lane], b.0[lane])))
        }
    )*};
}

macro_rules! operators {
    ($($operator:ident $name:ident = $instruction:expr, $formula:expr;)*) => {$(
        impl<const AVX2: bool> $operator for Vector<AVX2> {
            type Output = Self;
            binary! { fn $name = $instruction, $formula; }
        }
    )*};
}

operators! {
    Add add = _mm256_add_epi32, u32::wrapping_add;
    Sub sub = _mm256_sub_epi32, u32::wrapping_sub;
    BitAnd bitand = _mm256_and_si256, u32::bitand;
    BitOr bitor = _mm256_or_si256, u32::bitor;
    BitXor bitxor = _mm256_xor_si256, u32::bitxor;
    Shl shl = _mm256_sllv_epi32, u32::unbounded_shl;
    Shr shr = _mm256_srlv_epi32, u32::unbounded_shr;
}

impl<const AVX2: bool> Not for Vector<AVX2> {
    type Output = Self;

    #[inline(always)]
    fn not(self) -> Self {
        self ^ Isa(()).splat(u32::MAX)
    }
}

/// Keeps the compiler from merging the shuffles before and after it into slower ones.
#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx")]
#[inline]
fn opaque(mut vector: __m256) -> __m256 {
    // SAFETY: there is no instruction.
    unsafe {
        std::arch::asm!("/* {} */", inout(ymm_reg) vector, options(pure, nomem, nostack, preserves_flags))
    };
    vector
}

#[inline(always)]
fn float(bits: u32) -> f32 {
    f32::from_bits(bits)
}

impl<const AVX2: bool> Vector<AVX2> {
    binary! {
        /// The low 32 bits of each product.
        pub fn multiply = _mm256_mullo_epi32, u32::wrapping_mul;
        /// Shifts right, and keeps the sign.
        pub fn shift_signed = _mm256_srav_epi32, |a, b| (a as i32).unbounded_shr(b) as u32;
        /// All ones where they are equal.
        pub fn equal = _mm256_cmpeq_epi32, |a, b| u32::from(a == b).wrapping_neg();
        /// All ones where this is the greater signed number.
        pub fn greater = _mm256_cmpgt_epi32, |a, b| u32::from(a as i32 > b as i32).wrapping_neg();
        /// The lesser unsigned number.
        pub fn min_unsigned = _mm256_min_epu32, u32::min;
        /// The lesser signed number.
        pub fn min_signed = _mm256_min_epi32, |a, b| (a as i32).min(b as i32) as u32;
        /// The greater signed number.
        pub fn max_signed = _mm256_max_epi32, |a, b| (a as i32).max(b as i32) as u32;
        /// The product.
        pub fn fmul = _mm256_mul_ps, |a, b| (float(a) * float(b)).to_bits();
        /// The quotient.
        pub fn fdiv = _mm256_div_ps, |a, b| (float(a) / float(b)).to_bits();
        /// All ones where this is less.
        pub fn fless = _mm256_cmp_ps::<_CMP_LT_OQ>, |a, b| u32::from(float(a) < float(b)).wrapping_neg();
        /// All ones where this is less or equal.
        pub fn fat_most = _mm256_cmp_ps::<_CMP_LE_OQ>, |a, b| u32::from(float(a) <= float(b)).wrapping_neg();
        /// The sum.
        pub fn fadd = _mm256_add_ps, |a, b| (float(a) + float(b)).to_bits();
        /// The lesser, or `other` if they are equal or one is NaN.
        pub fn fmin = _mm256_min_ps, |a, b| if float(a) < float(b) { a } else { b };
        /// The greater, or `other` if they are equal or one is NaN.
        pub fn fmax = _mm256_max_ps, |a, b| if float(a) > float(b) { a } else { b };
    }

    /// Floats clamped to the range from 0 to 1. NaN becomes 0.
    #[inline(always)]
    pub fn saturate(self) -> Self {
        // Floats that are not negative order as integers do, which more of the host's units compare.
        let isa = Isa::<AVX2>(());
        self.fmax(isa.splat(0)).min_signed(isa.fsplat(1.0))
    }

    /// Its words.
    #[inline(always)]
    pub fn to_array(self) -> [u32; 8] {
        self.0
    }

    /// Makes it one of the vectors of a row.
    #[inline(always)]
    pub fn store(self, row: &mut Row, index: usize) {
        row.0.as_chunks_mut().0[index] = self.0;
    }

    /// Signed integers as floats.
    #[inline(always)]
    pub fn to_float(self) -> Self {
        let own = self;
        if_avx2!(own => _mm256_cvtepi32_ps(own));
        Self(own.0.map(|word| (word as i32 as f32).to_bits()))
    }

    /// The nearest integers to floats of less than 2^31.
    #[inline(always)]
    pub fn round(self) -> Self {
        let own = self;
        if_avx2!(own => _mm256_cvtps_epi32(own));
        Self(
            own.0
                .map(|word| float(word).round_ties_even() as i32 as u32),
        )
    }

    /// The nearest 16-bit floats.
    #[inline(always)]
    pub fn to_half(self) -> Self {
        let own = self;
        if_avx2!(own => _mm256_cvtepu16_epi32(_mm256_cvtps_ph::<_MM_FROUND_TO_NEAREST_INT>(own)));
        Self(
            own.0
                .map(|word| crate::Format::R16F.channels[0].field(word)),
        )
    }

    /// The values of 16-bit floats.
    #[inline(always)]
    pub fn widen_half(self) -> Self {
        let halves = self.low_halves();
        if_avx2!(halves => _mm256_cvtph_ps(halves));
        Self(halves.map(|half| crate::Format::R16F.channels[0].value(half.into(), 0)))
    }

    /// The entry of a table for each lane, modulo its length. Gather instructions are no faster.
    #[inline(always)]
    pub fn look_up<const N: usize>(self, table: &[u32; N]) -> Self {
        let mut words = self.0;
        for word in &mut words {
            *word = table[*word as usize % N];
        }
        Self(words)
    }

    /// `self * factor + addend`, rounded once.
    #[inline(always)]
    pub fn fma(self, factor: Self, addend: Self) -> Self {
        let [a, b, c] = [self, factor, addend];
        if_avx2!(a, b, c => _mm256_fmadd_ps(a, b, c));
        Self(from_fn(|lane| {
            (float(a.0[lane]).mul_add(float(b.0[lane]), float(c.0[lane]))).to_bits()
        }))
    }

    /// Each float from 0 to 1 times `largest`, rounded once to the nearest integer.
    #[inline(always)]
    pub fn to_unorm(self, largest: f64) -> Self {
        const ROUNDER: f64 = (1u64 << 52) as f64;
        let own = self;
        if_avx2!(own => {
            let (factor, rounder) = (_mm256_set1_pd(largest), _mm256_set1_pd(ROUNDER));
            let low = _mm256_cvtps_pd(_mm256_castps256_ps128(own));
            let high = _mm256_cvtps_pd(_mm256_extractf128_ps::<1>(own));
            let low: Self = std::mem::transmute(_mm256_fmadd_pd(low, factor, rounder));
            low.unzip(std::mem::transmute(_mm256_fmadd_pd(high, factor, rounder)))[0]
        });
        let scaled = |bits| f64::from(float(bits)).mul_add(largest, ROUNDER);
        Self(own.0.map(|bits| scaled(bits).to_bits() as u32))
    }

    /// `set` in the lanes where this has its sign set, and `clear` in the others.
    #[inline(always)]
    pub fn select(self, set: Self, clear: Self) -> Self {
        let mask = self;
        if_avx2!(mask, set, clear => _mm256_blendv_ps(clear, set, mask));
        clear ^ (clear ^ set) & mask.shift_signed(Isa(()).splat(31))
    }

    /// The sign of each lane, as a bit.
    #[inline(always)]
    pub fn signs(self) -> u8 {
        let own = self;
        if_avx2!(own => _mm256_movemask_ps(own) as u8);
        (0..8).fold(0, |bits, lane| bits | ((own.0[lane] >> 31) as u8) << lane)
    }

    /// The low byte of each lane.
    #[inline(always)]
    pub fn low_bytes(self) -> [u8; 8] {
        let own = self;
        if_avx2!(own => {
            let picked = _mm256_shuffle_epi8(own, _mm256_set1_epi32(0x0c08_0400));
            let high = _mm256_extracti128_si256::<1>(picked);
            _mm_cvtsi128_si64(_mm_unpacklo_epi32(_mm256_castsi256_si128(picked), high))
        });
        own.0.map(|word| word as u8)
    }

    /// The low 16 bits of each lane.
    #[inline(always)]
    pub fn low_halves(self) -> [u16; 8] {
        let own = self & Isa(()).splat(0xffff);
        if_avx2!(own => {
            _mm_packus_epi32(_mm256_castsi256_si128(own), _mm256_extracti128_si256::<1>(own))
        });
        own.0.map(|word| word as u16)
    }

    /// The even words of this and then `next`, and the odd ones.
    #[inline(always)]
    pub fn unzip(self, next: Self) -> [Self; 2] {
        let (a, b) = (self, next);
        if_avx2!(a, b => {
            let even = _mm256_castps_pd(_mm256_shuffle_ps::<0b10_00_10_00>(a, b));
            let odd = _mm256_castps_pd(_mm256_shuffle_ps::<0b11_01_11_01>(a, b));
            const IN_ORDER: i32 = 0b11_01_10_00;
            [_mm256_permute4x64_pd::<IN_ORDER>(even), _mm256_permute4x64_pd::<IN_ORDER>(odd)]
        });
        let words = [a.0, b.0];
        [0, 1].map(|odd| Self(from_fn(|lane| words.as_flattened()[2 * lane + odd])))
    }

    /// The inverse of [`Self::unzip`].
    #[inline(always)]
    pub fn zip(self, odd: Self) -> [Self; 2] {
        let even = self;
        if_avx2!(even, odd => {
            let (low, high) = (_mm256_unpacklo_ps(even, odd), _mm256_unpackhi_ps(even, odd));
            [_mm256_permute2f128_ps::<0x20>(low, high), _mm256_permute2f128_ps::<0x31>(low, high)]
        });
        [0, 4].map(|first| Self(from_fn(|lane| [even, odd][lane % 2].0[first + lane / 2])))
    }

    /// Like [`Self::unzip`], for pairs of words. It takes four quads to their two rows.
    #[inline(always)]
    pub fn unzip_pairs(self, next: Self) -> [Self; 2] {
        let [a, b] = self.exchange_halves(next);
        if_avx2!(a, b => [_mm256_unpacklo_pd(a, b), _mm256_unpackhi_pd(a, b)]);
        [0, 2].map(|odd| {
            Self(from_fn(|lane| {
                [a, b][lane / 2 % 2].0[lane / 4 * 4 + lane % 2 + odd]
            }))
        })
    }

    /// The inverse of [`Self::unzip_pairs`].
    #[inline(always)]
    pub fn zip_pairs(self, odd: Self) -> [Self; 2] {
        let even = self;
        if_avx2!(even, odd => {
            let (low, high) = (_mm256_unpacklo_pd(even, odd), _mm256_unpackhi_pd(even, odd));
            [_mm256_permute2f128_pd::<0x20>(low, high), _mm256_permute2f128_pd::<0x31>(low, high)]
        });
        let word =
            |first, lane: usize| [even, odd][lane / 2 % 2].0[first + lane / 4 * 2 + lane % 2];
        [0, 4].map(|first| Self(from_fn(|lane| word(first, lane))))
    }

    /// The low halves of both, and their high halves.
    #[inline(always)]
    pub fn exchange_halves(self, other: Self) -> [Self; 2] {
        let (a, b) = (self, other);
        if_avx2!(a, b => {
            let (a, b) = (opaque(a), opaque(b));
            [_mm256_permute2f128_ps::<0x20>(a, b), _mm256_permute2f128_ps::<0x31>(a, b)]
        });
        [0, 4].map(|first| Self(from_fn(|lane| [a, b][lane / 4].0[first + lane % 4])))
    }

    /// Transposes the 4x4 words of the low halves, and those of the high halves.
    #[inline(always)]
    pub fn transpose_quads(rows: [Self; 4]) -> [Self; 4] {
        #[allow(unused_variables)]
        let [a, b, c, d] = rows;
        if_avx2!(a, b, c, d => {
            let (low, high) = (_mm256_unpacklo_ps(a, b), _mm256_unpackhi_ps(a, b));
            let (next_low, next_high) = (_mm256_unpacklo_ps(c, d), _mm256_unpackhi_ps(c, d));
            [
                _mm256_shuffle_ps::<0x44>(low, next_low),
                _mm256_shuffle_ps::<0xee>(low, next_low),
                _mm256_shuffle_ps::<0x44>(high, next_high),
                _mm256_shuffle_ps::<0xee>(high, next_high),
            ]
        });
        from_fn(|row| Self(from_fn(|lane| rows[lane % 4].0[lane / 4 * 4 + row])))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Simd;

    fn results<const AVX2: bool>(isa: Isa<AVX2>, words: [[u32; 8]; 3]) -> Vec<[u32; 8]> {
        let [a, b, c] = words.map(|own| isa.words(own));
        let count = b & isa.splat(63);
        let fraction = a.saturate();
        let mut all = vec![
            a + b,
            a - b,
            a & b,
            a | b,
            a ^ b,
            !a,
            a << count,
            a >> count,
        ];
        all.extend([a.multiply(b), a.shift_signed(count), a.greater(b)]);
        all.extend([(a & count).equal(count), a.select(b, c), fraction]);
        all.extend([fraction.fadd(fraction), fraction.fma(fraction, fraction)]);
        all.extend([65535.0, 16_777_215.0, 4_294_967_295.0].map(|own| fraction.to_unorm(own)));
        all.extend([isa.mask(a.signs()), isa.widen_bytes(a.low_bytes())]);
        all.push(isa.widen_halves(a.low_halves()));
        all.extend([a.zip(b), a.unzip(b), a.zip_pairs(b), a.unzip_pairs(b)].as_flattened());
        all.extend(Vector::transpose_quads([a, b, c, count]));
        all.extend([
            a.min_unsigned(b),
            a.min_signed(b),
            a.max_signed(b),
            a.fless(b),
            a.fat_most(b),
        ]);
        let number = a.shift_signed(count | isa.splat(1)).to_float();
        all.extend([
            number.fmul(fraction).round(),
            fraction.fdiv(isa.fsplat(3.0)),
        ]);
        all.extend([number.to_half(), fraction.to_half().widen_half()]);
        all.into_iter().map(Vector::to_array).collect()
    }

    #[test]
    fn the_instructions_follow_the_formulas() {
        let mut state = 1u64;
        let mut next = |_| {
            state = state.wrapping_mul(0x5851_f42d_4c95_7f2d).wrapping_add(1);
            (state >> 32) as u32
        };
        for isa in Simd::available().filter_map(Isa::avx2) {
            for _ in 0..1000 {
                let words = from_fn(|_| from_fn(&mut next));
                assert_eq!(results(isa, words), results(Isa::BASELINE, words));
            }
        }
    }
}
