//! The operands on which a rule is tried.

use nir_core::float;
use nir_float_check::edge_values;
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};

/// The rows that are computed at once.
const BATCH: u64 = 1 << 14;

/// Edge values of a size. Without `integers`, just those of floats.
pub fn interesting(bits: u8, integers: bool) -> Vec<u64> {
    let mut values = Vec::new();
    if bits >= 16 {
        // Half a unit in the last place of 1, and factors whose product lies on such a midpoint.
        let mantissa = float::mantissa_bits(bits) as i32;
        let midpoints =
            [-mantissa - 1, -(mantissa + 1) / 2, -(mantissa + 2) / 2].map(float::power_of_two);
        values.extend(edge_values(bits));
        values.extend(
            [
                midpoints[0],
                -midpoints[0],
                1.0 + midpoints[1],
                1.0 + midpoints[2],
            ]
            .map(|value| float::encode(value, bits)),
        );
    }
    if integers {
        let sign = float::sign_bit(bits);
        values.extend(
            [
                0,
                1,
                2,
                3,
                4,
                7,
                8,
                15,
                16,
                24,
                31,
                32,
                33,
                255,
                65535,
                (1 << 24) - 1,
                (1 << 24) + 1,
                sign - 1,
                sign,
                sign + 1,
                !1,
                !0,
            ]
            .map(|value| value & float::mask(bits)),
        );
    }
    values
}

/// Whether every combination can be tried: one 16-bit operand or three of 8, and any truths.
pub fn can_exhaust(sizes: &[u8]) -> bool {
    let wide: Vec<u8> = sizes.iter().copied().filter(|&bits| bits > 1).collect();
    let bits: u32 = sizes.iter().map(|&bits| u32::from(bits)).sum();
    bits <= 27 && (wide == [16] || (wide.len() <= 3 && wide.iter().all(|&bits| bits == 8)))
}

/// Batches of one column for each operand, which together hold every combination.
pub fn all(sizes: &[u8]) -> impl Iterator<Item = Vec<Vec<u64>>> {
    let count = 1u64 << sizes.iter().sum::<u8>();
    (0..count).step_by(BATCH as usize).map(move |start| {
        let mut shift = 0;
        let column = |&bits: &u8| {
            let (own, mask) = (shift, float::mask(bits));
            shift += bits;
            (start..count.min(start + BATCH))
                .map(|row| row >> own & mask)
                .collect()
        };
        sizes.iter().map(column).collect()
    })
}

/// About `count` rows of crossed edge values, all of them if there are no more, and a quarter as
/// many seeded ones.
pub fn some(sizes: &[u8], integers: bool, count: usize) -> Vec<Vec<u64>> {
    let mut random = SmallRng::seed_from_u64(2);
    let edges: Vec<Vec<u64>> = sizes
        .iter()
        .map(|&bits| {
            if bits == 1 {
                vec![0, 1]
            } else {
                interesting(bits, integers || bits == 8)
            }
        })
        .collect();
    let crossings = edges.iter().map(Vec::len).fold(1, usize::saturating_mul);
    let mut columns = vec![Vec::new(); sizes.len()];
    for row in 0..crossings.min(count) {
        let mut rest = if crossings <= count {
            row
        } else {
            random.random_range(0..crossings)
        };
        for (column, values) in columns.iter_mut().zip(&edges) {
            column.push(values[rest % values.len()]);
            rest /= values.len();
        }
    }
    for _ in 0..count / 4 {
        for ((column, &bits), values) in columns.iter_mut().zip(sizes).zip(&edges) {
            column.push(match random.random_range(0..4) {
                0 => *values.choose(&mut random).expect("there are some"),
                1 | 2 if bits >= 16 => float::encode(random.random_range(-2.0..4.0), bits),
                _ => {
                    (random.random::<u64>() & float::mask(bits))
                        >> (random.random_range(0..bits) * random.random_range(0..2))
                }
            });
        }
    }
    columns
}
