//! The two colours of an ASTC partition, and the partition of a texel.

use std::array::from_fn;

pub(super) type Colour = [i32; 4];

/// Blue is kept with more precision if red and green are near it.
fn towards_blue([red, green, blue, alpha]: Colour) -> Colour {
    [(red + blue) >> 1, (green + blue) >> 1, blue, alpha]
}

/// From the values of a partition. `None` for the modes with high dynamic range.
pub(super) fn endpoints(mode: u32, values: &[u32]) -> Option<[Colour; 2]> {
    let value = |index: usize| values.get(index).map_or(255, |&own| own as i32);
    // Most modes have a pair of values for each channel: two ends, or a base and an offset.
    let pair = |index: usize| {
        let (first, second) = (value(2 * index), value(2 * index + 1));
        if mode.is_multiple_of(4) || 2 * index >= values.len() {
            return [first, second];
        }
        let base = first >> 1 | second & 0x80;
        [base, base + ((second << 25) >> 26)]
    };
    let ends = |pairs: [[i32; 2]; 4]| [0, 1].map(|end| pairs.map(|own| own[end]));
    let colours = match mode {
        0 | 4 | 5 => ends([pair(0), pair(0), pair(0), pair(1)]),
        1 => {
            let low = value(0) >> 2 | value(1) & 0xc0;
            [low, low + (value(1) & 0x3f)].map(|grey| [grey, grey, grey, 255])
        }
        6 | 10 => {
            let scaled = |channel: usize| [(value(channel) * value(3)) >> 8, value(channel)];
            ends([scaled(0), scaled(1), scaled(2), [value(4), value(5)]])
        }
        8 | 9 | 12 | 13 => {
            let [first, second] = ends(from_fn(pair));
            let brightness = |own: Colour| own[0] + own[1] + own[2];
            match brightness(first) <= brightness(second) {
                true => [first, second],
                false => [second, first].map(towards_blue),
            }
        }
        _ => return None,
    };
    Some(colours.map(|colour| colour.map(|own| own.clamp(0, 255))))
}

/// Each partition has a sawtooth across the block, made from a hash of the seed. The highest wins.
pub(super) fn partitioner(seed: u32, count: u32) -> impl Fn([u32; 2]) -> usize {
    let mut hash = seed + 1024 * (count - 1);
    hash = (hash ^ hash >> 15).wrapping_mul(0xeede_0891);
    hash = (hash ^ hash >> 5).wrapping_mul(0x1_0001);
    hash ^= hash >> 7;
    hash ^= hash >> 3;
    hash ^= hash << 6;
    hash ^= hash >> 17;
    let mut shifts = [5 + u32::from(count == 3), 5 - (seed >> 1 & 1)];
    shifts.rotate_left(seed as usize & 1);
    let slopes: [u32; 8] = from_fn(|index| (hash >> (4 * index) & 15).pow(2) >> shifts[index % 2]);
    move |[x, y]| {
        let height = |&own: &usize| {
            (slopes[2 * own] * x + slopes[2 * own + 1] * y + (hash >> (14 - 4 * own))) & 63
        };
        (0..count as usize).rev().max_by_key(height).unwrap_or(0)
    }
}
