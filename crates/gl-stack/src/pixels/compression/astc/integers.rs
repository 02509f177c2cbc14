//! ASTC's sequences of integers, whose ranges are 1, 3 or 5 times a power of two.

/// Some bits of a word, from `start` on.
pub(super) fn field(word: u128, start: u32, count: u32) -> u32 {
    word.unbounded_shr(start) as u32 & ((1 << count) - 1)
}

/// The number of values in each range, in rising order.
pub(super) const LEVELS: [u32; 21] = [
    2, 3, 4, 5, 6, 8, 10, 12, 16, 20, 24, 32, 40, 48, 64, 80, 96, 128, 160, 192, 256,
];

/// An integer is a digit of a base, which is 1 if there is none, above some bits.
#[derive(Clone, Copy)]
pub(super) struct Range {
    base: u32,
    bits: u32,
}

/// Five digits of base 3 from their eight bits.
fn trits(packed: u32) -> [u32; 5] {
    let part = |word: u32, start, count| field(word.into(), start, count);
    let (low, fourth, fifth) = match (part(packed, 2, 3), part(packed, 5, 2)) {
        (7, _) => (part(packed, 5, 3) << 2 | packed & 3, 2, 2),
        (_, 3) => (packed & 31, packed >> 7, 2),
        (_, fourth) => (packed & 31, fourth, packed >> 7),
    };
    let [first, second, third] = match (low & 3, part(low, 2, 2)) {
        (3, middle) => [middle.min(2), low >> 4, 2],
        (first, 3) => [first, 2, 2],
        (first, second) => [first, second, low >> 4],
    };
    [first, second, third, fourth, fifth]
}

/// Three digits of base 5 from their seven bits.
fn quints(packed: u32) -> [u32; 5] {
    let (middle, top) = (packed >> 3 & 3, packed >> 5);
    let (low, third) = match (packed >> 1 & 3, top) {
        (3, 0) => return [4, 4, if packed & 1 == 1 { 4 } else { middle }, 0, 0],
        (3, _) => (middle << 3 | (!top & 3) << 1 | packed & 1, 4),
        _ => (packed & 31, top),
    };
    match low & 7 {
        5 => [low >> 3, 4, third, 0, 0],
        first => [first, low >> 3, third, 0, 0],
    }
}

impl Range {
    pub fn of(levels: u32) -> Self {
        let bits = levels.trailing_zeros();
        Self {
            base: levels >> bits,
            bits,
        }
    }

    /// The bits that so many integers take.
    pub fn length(self, count: u32) -> u32 {
        count * self.bits
            + match self.base {
                3 => (8 * count).div_ceil(5),
                5 => (7 * count).div_ceil(3),
                _ => 0,
            }
    }

    /// Reads an integer for each of `values` from the low bits of `stream`, and stretches it to a
    /// `width` of 8 bits for an endpoint, or 6 for a weight.
    pub fn read(self, stream: u128, width: u32, values: &mut [u32]) {
        // The last group may be cut short, and then lacks bits of its digits, which are 0.
        let mut stream = stream & !(u128::MAX << self.length(values.len() as u32));
        let mut take = |count: u32| {
            let bits = field(stream, 0, count);
            stream >>= count;
            bits
        };
        let shares: &[u32] = match self.base {
            3 => &[2, 2, 1, 2, 1],
            5 => &[3, 2, 2],
            _ => &[0],
        };
        for group in values.chunks_mut(shares.len()) {
            let (mut packed, mut place) = (0, 0);
            for (value, &share) in group.iter_mut().zip(shares) {
                *value = take(self.bits);
                packed |= take(share) << place;
                place += share;
            }
            let digits = if self.base == 5 {
                quints(packed)
            } else {
                trits(packed)
            };
            for (value, digit) in group.iter_mut().zip(digits) {
                *value = self.stretch(digit, *value, width);
            }
        }
    }

    fn stretch(self, digit: u32, bits: u32, width: u32) -> u32 {
        let upper = bits >> 1;
        // What a digit is worth, and how the upper bits are spread.
        let (step, spread) = match (width, self.base, self.bits) {
            (_, 1, count) => {
                let copies = (1..=width.div_ceil(count)).fold(0, |all, _| all << count | bits);
                return copies >> (width.next_multiple_of(count) - width);
            }
            (_, 3, 0) => return [0, 32, 63][digit as usize],
            (_, _, 0) => return [0, 16, 32, 47, 63][digit as usize],
            (6, 3, 1) => (50, 0),
            (6, 3, 2) => (23, upper * 0b100_0101),
            (6, 3, _) => (11, upper * 0b10_0001),
            (6, _, 1) => (28, 0),
            (6, ..) => (13, upper * 0b100_0010),
            (_, 3, 1) => (204, 0),
            (_, 3, 2) => (93, upper * 0b1_0001_0110),
            (_, 3, 3) => (44, upper * 0b1000_0101),
            (_, 3, 4) => (22, upper * 0b100_0001),
            (_, 3, 5) => (11, upper << 5 | upper >> 2),
            (_, 3, _) => (5, upper << 4 | upper >> 4),
            (.., 1) => (113, 0),
            (.., 2) => (54, upper * 0b1_0000_1100),
            (.., 3) => (26, upper << 7 | upper << 1 | upper >> 1),
            (.., 4) => (13, upper << 6 | upper >> 1),
            _ => (6, upper << 5 | upper >> 3),
        };
        // The lowest bit mirrors the value.
        let value = (digit * step + spread) >> 2;
        if bits & 1 == 1 {
            (1 << width) - 1 - value
        } else {
            value
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn every_group_of_digits_has_a_code() {
        let (threes, fives): (BTreeSet<_>, BTreeSet<_>) = (
            (0..256).map(trits).collect(),
            (0..128).map(quints).collect(),
        );
        assert_eq!((threes.len(), threes.last()), (243, Some(&[2; 5])));
        assert_eq!((fives.len(), fives.last()), (125, Some(&[4, 4, 4, 0, 0])));
    }

    #[test]
    fn each_range_is_stretched_evenly() {
        for (width, ranges) in [(6, &LEVELS[..12]), (8, &LEVELS[4..])] {
            for &levels in ranges {
                let range = Range::of(levels);
                let stretch = |own: u32| {
                    range.stretch(own >> range.bits, own & ((1 << range.bits) - 1), width)
                };
                let values: BTreeSet<_> = (0..levels).map(stretch).collect();
                assert_eq!(values.len() as u32, levels);
                for (index, value) in (0..).zip(values) {
                    let even = f64::from(index * ((1 << width) - 1)) / f64::from(levels - 1);
                    assert!((f64::from(value) - even).abs() < 1.6, "{value} of {levels}");
                }
            }
        }
    }
}
