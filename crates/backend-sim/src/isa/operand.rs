//! What instructions read and write.

use cranelift_entity::entity_impl;
use nir_core::float;

/// A value that has no place yet. A phi or an IR register is written more than once.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Virtual(u32);
entity_impl!(Virtual, "v");

/// Where an operand is.
///
/// Registers and slots have 32 bits. A narrower value is extended with zeros, except that true is
/// all ones. A 64-bit value takes an even place and the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Place {
    Virtual(Virtual),
    Register(u32),
    Flag(u32),
    Slot(u32),
    /// The low and the high word.
    Immediate([u32; 2]),
}

/// A place, the size of what it holds, and the modifiers of a float source.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Operand {
    pub place: Place,
    pub bits: u8,
    /// Clears the sign bit.
    pub absolute: bool,
    /// Flips the sign bit after that.
    pub negate: bool,
}

impl Operand {
    pub fn new(place: Place, bits: u8) -> Self {
        Self {
            place,
            bits,
            absolute: false,
            negate: false,
        }
    }

    pub fn immediate(value: u64, bits: u8) -> Self {
        let low = if bits == 1 {
            (value as u32).wrapping_neg()
        } else {
            value as u32
        };
        Self::new(Place::Immediate([low, (value >> 32) as u32]), bits)
    }

    /// The same operand in another place.
    pub fn at(self, place: Place) -> Self {
        Self { place, ..self }
    }

    /// The same place and size, with no modifiers.
    pub fn plain(self) -> Self {
        Self::new(self.place, self.bits)
    }

    pub fn as_virtual(self) -> Option<Virtual> {
        match self.place {
            Place::Virtual(value) => Some(value),
            _ => None,
        }
    }

    #[inline]
    pub fn word_count(self) -> usize {
        1 + usize::from(self.bits == 64)
    }

    /// The place of its low or its high word.
    #[inline]
    pub fn word(self, index: usize) -> Place {
        match self.place {
            Place::Register(number) => Place::Register(number + index as u32),
            Place::Slot(number) => Place::Slot(number + index as u32),
            Place::Immediate(words) => Place::Immediate([words[index], 0]),
            place => place,
        }
    }

    /// What its modifiers do to a word: the bits to clear, and then the bits to flip.
    #[inline]
    pub fn modifier_masks(self, index: usize) -> (u32, u32) {
        let sign = (float::sign_bit(self.bits) >> (32 * index)) as u32;
        (
            if self.absolute { sign } else { 0 },
            if self.negate { sign } else { 0 },
        )
    }
}
