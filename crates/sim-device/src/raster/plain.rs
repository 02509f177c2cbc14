//! The varyings that need nothing but the formula of [`super::interpolate`].

use sim_runtime::{Row, VECTORS, Wave, with_isa};

use super::patch::Patch;
use crate::geometry::Vertices;

/// The first of three floats, and how much greater the others are.
#[inline(always)]
pub(super) fn differences([a, b, c]: [u32; 3]) -> [f32; 3] {
    let first = f32::from_bits(a);
    [first, f32::from_bits(b) - first, f32::from_bits(c) - first]
}

/// One output word of a primitive's vertices, and whether it is the same at all.
#[inline(always)]
pub(super) fn at_corners(corners: [&[u32]; 3], source: u16) -> ([u32; 3], bool) {
    let source = usize::from(source);
    let bits @ [a, b, c] = [corners[0][source], corners[1][source], corners[2][source]];
    (bits, (a ^ b) | (a ^ c) == 0)
}

/// So many words are done together, with half a wave's weights in registers.
const WORDS: usize = 32;
const HALF: usize = VECTORS / 2;

/// Fills some input words, each from an output word, in the waves that are blocks.
pub(super) fn blend_blocks(
    words: &[(u16, u16)],
    (patches, weights): (&[Patch], &[[Row; 2]]),
    vertices: &Vertices,
    waves: &mut [Wave],
) {
    with_isa!(|isa| {
        let (mut end, mut blended) = (0, [[0; 4]; WORDS]);
        // Blocks of one primitive share the work on its vertices.
        for group in patches.chunk_by(Patch::shares_primitive) {
            let own = end..end + group.len();
            end = own.end;
            if !group[0].is_block {
                continue;
            }
            let corners = vertices.corners(group[0].quads[0].primitive.source);
            let (waves, weights) = (&mut waves[own.clone()], &weights[own]);
            for some in words.chunks(WORDS) {
                let mut count = 0;
                for &(word, source) in some {
                    match at_corners(corners, source) {
                        ([bits, ..], true) => {
                            for wave in &mut *waves {
                                wave.inputs[usize::from(word)].0.fill(bits);
                            }
                        }
                        (bits, false) => {
                            let [first, to_second, to_third] = differences(bits).map(f32::to_bits);
                            blended[count] = [word.into(), first, to_second, to_third];
                            count += 1;
                        }
                    }
                }
                for (wave, [s, t]) in waves.iter_mut().zip(weights) {
                    let inputs = &mut wave.inputs[..];
                    for start in [0, HALF] {
                        let mut pairs = [[isa.splat(0); 2]; HALF];
                        for (index, pair) in pairs.iter_mut().enumerate() {
                            *pair = [isa.load(s, start + index), isa.load(t, start + index)];
                        }
                        for &[word, first, to_second, to_third] in &blended[..count] {
                            let (first, row) = (isa.splat(first), &mut inputs[word as usize]);
                            let (to_second, to_third) = (isa.splat(to_second), isa.splat(to_third));
                            for (index, [s, t]) in pairs.iter().enumerate() {
                                s.fma(to_second, t.fma(to_third, first))
                                    .store(row, start + index);
                            }
                        }
                    }
                }
            }
        }
    })
}
