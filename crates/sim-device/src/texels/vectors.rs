//! Moves eight texels that follow each other in memory to a vector for each of their words, and back.

use sim_runtime::{Isa, Vector};

/// Each 32-bit word of eight texels.
pub(crate) type Words<const AVX2: bool> = [Vector<AVX2>; 4];

#[inline(always)]
fn part<const N: usize>(bytes: &[u8], index: usize) -> [u8; N] {
    bytes.as_chunks().0[index]
}

#[inline(always)]
pub(crate) fn vector<const AVX2: bool>(isa: Isa<AVX2>, bytes: &[u8], index: usize) -> Vector<AVX2> {
    isa.words(zerocopy::transmute!(part::<32>(bytes, index)))
}

#[inline(always)]
fn put<const AVX2: bool>(bytes: &mut [u8], index: usize, vector: Vector<AVX2>) {
    bytes.as_chunks_mut::<32>().0[index] = zerocopy::transmute!(vector.to_array());
}

/// Whether [`load`] and [`store`] take texels of this size.
#[inline(always)]
pub(crate) fn has_vectors(size: usize) -> bool {
    size.is_power_of_two()
}

/// `size` is that of a texel, and should be a constant.
#[inline(always)]
pub(crate) fn load<const AVX2: bool>(isa: Isa<AVX2>, size: usize, bytes: &[u8]) -> Words<AVX2> {
    let mut words = [isa.splat(0); 4];
    match size {
        1 => words[0] = isa.widen_bytes(part(bytes, 0)),
        2 => words[0] = isa.widen_halves(zerocopy::transmute!(part::<16>(bytes, 0))),
        4 => words[0] = vector(isa, bytes, 0),
        8 => [words[0], words[1]] = vector(isa, bytes, 0).unzip(vector(isa, bytes, 1)),
        _ => {
            let [a, b] = vector(isa, bytes, 0).exchange_halves(vector(isa, bytes, 2));
            let [c, d] = vector(isa, bytes, 1).exchange_halves(vector(isa, bytes, 3));
            words = Vector::transpose_quads([a, b, c, d]);
        }
    }
    words
}

/// Four words of eight texels, as four vectors of two texels each.
#[inline(always)]
pub(crate) fn pairs<const AVX2: bool>(words: Words<AVX2>) -> Words<AVX2> {
    let [a, b, c, d] = Vector::transpose_quads(words);
    let ([first, third], [second, fourth]) = (a.exchange_halves(b), c.exchange_halves(d));
    [first, second, third, fourth]
}

#[inline(always)]
pub(crate) fn store<const AVX2: bool>(words: Words<AVX2>, size: usize, bytes: &mut [u8]) {
    match size {
        1 => bytes.as_chunks_mut().0[0] = words[0].low_bytes(),
        2 => bytes.as_chunks_mut::<16>().0[0] = zerocopy::transmute!(words[0].low_halves()),
        4 => put(bytes, 0, words[0]),
        8 => {
            let [low, high] = words[0].zip(words[1]);
            put(bytes, 0, low);
            put(bytes, 1, high);
        }
        _ => {
            for (index, pair) in pairs(words).iter().enumerate() {
                put(bytes, index, *pair);
            }
        }
    }
}

/// Evaluates an expression in a branch for each of some sizes, in which the size is a constant.
/// Any other size takes the last.
macro_rules! with_size {
    ($size:ident in $($known:literal),* ; $last:literal => $body:expr) => {
        match $size {
            $($known => {
                let $size: usize = $known;
                $body
            })*
            _ => {
                let $size: usize = $last;
                $body
            }
        }
    };
}
pub(crate) use with_size;
