//! Random choices.

use nir_core::float;
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};

pub(crate) struct Dice(SmallRng);

impl Dice {
    pub fn new(seed: u64) -> Self {
        Self(SmallRng::seed_from_u64(seed))
    }

    pub fn below(&mut self, limit: usize) -> usize {
        self.0.random_range(0..limit)
    }

    pub fn one_in(&mut self, count: usize) -> bool {
        self.below(count) == 0
    }

    pub fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())].clone()
    }

    /// One of the items, if there is any.
    pub fn among<T>(&mut self, items: impl Iterator<Item = T>) -> Option<T> {
        let mut items: Vec<T> = items.collect();
        (!items.is_empty()).then(|| items.swap_remove(self.below(items.len())))
    }

    /// The bits of an integer, often one that rewrite rules look for.
    pub fn integer(&mut self, bits: u8) -> u64 {
        let power = 1_u64 << self.below(bits.into());
        let (small, any) = (self.below(5) as u64, self.0.random());
        self.pick(&[
            0,
            1,
            u64::MAX,
            small,
            small,
            small.wrapping_neg(),
            power,
            power - 1,
            float::sign_bit(bits),
            any & 63,
            any,
            any,
        ]) & float::mask(bits)
    }

    /// The bits of a float, likewise.
    pub fn float(&mut self, bits: u8) -> u64 {
        let (eighths, any) = (self.below(64) as f64 / 8.0, self.0.random_range(0.0..4.0));
        let magnitude = match self.below(12) {
            0 => self.0.random::<u64>() & float::mask(bits),
            1 => self.pick(&[
                1,
                float::exponent_mask(bits),
                float::exponent_mask(bits) - 1,
                1 << float::mantissa_bits(bits),
            ]),
            _ => float::encode(
                self.pick(&[0.0, 1.0, 1.0, 2.0, 0.5, eighths, eighths, any, any]),
                bits,
            ),
        };
        magnitude
            | if self.one_in(3) {
                float::sign_bit(bits)
            } else {
                0
            }
    }

    /// A word that is of interest as an integer or as a float.
    pub fn word(&mut self) -> u32 {
        (if self.one_in(2) {
            self.integer(32)
        } else {
            self.float(32)
        }) as u32
    }
}
