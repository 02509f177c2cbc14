//! What the generated code needs to know about a run's bindings.

use std::sync::atomic::AtomicU32;

use nir_core::Space;

use crate::units::Resources;

/// A word that is the same throughout a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Supply {
    /// Of read-only memory, by slot and index.
    Word(Space, u32, u32),
    /// The length in words of the memory in a slot, as far as an offset can reach.
    Length(Space, u32),
}

impl Supply {
    #[inline]
    pub fn word(self, resources: &Resources) -> u32 {
        match self {
            Self::Word(space, slot, index) => resources.memory(space, slot).word(index as usize),
            Self::Length(space, slot) => resources
                .memory(space, slot)
                .words()
                .len()
                .min((1 << 30) + 1) as u32,
        }
    }
}

/// Memory that the code indexes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Region {
    /// By slot.
    Buffer(Space, u32),
}

impl Region {
    /// Its words, of which there is at least one.
    pub fn words<'a>(self, resources: &Resources<'a>) -> &'a [AtomicU32] {
        static STAND_IN: [AtomicU32; 1] = [AtomicU32::new(0)];
        let Self::Buffer(space, slot) = self;
        match resources.memory(space, slot).words() {
            [] => &STAND_IN,
            words => words,
        }
    }
}
