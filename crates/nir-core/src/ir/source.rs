//! Swizzled views of values.

use std::hash::{Hash, Hasher};

use crate::{Function, Value};

/// Some components of a value, in some order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Swizzled {
    /// The value that is read.
    pub value: Value,
    /// The entries from `count` on are zero, so that equal views compare equal.
    swizzle: [u8; 4],
    count: u8,
}

impl Hash for Swizzled {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        let swizzle = u32::from_le_bytes(self.swizzle);
        state.write_u64(u64::from(self.value.as_u32()) << 32 | u64::from(swizzle));
    }
}

impl Swizzled {
    /// From a swizzle that is padded with bytes whose top bit is set.
    #[inline]
    pub(crate) fn from_padded(value: Value, swizzle: [u8; 4]) -> Self {
        let word = u64::from(u32::from_le_bytes(swizzle));
        let count = (word & 0x8080_8080 | 1 << 39).trailing_zeros() / 8;
        let swizzle = ((word & ((1 << (8 * count)) - 1)) as u32).to_le_bytes();
        Self {
            value,
            swizzle,
            count: count as u8,
        }
    }

    /// Reads one to four components of a value.
    #[inline]
    pub fn new(value: Value, components: &[u8]) -> Self {
        let swizzle = std::array::from_fn(|index| components.get(index).copied().unwrap_or(0));
        Self {
            value,
            swizzle,
            count: components.len() as u8,
        }
    }

    /// The value's components that it reads, in order.
    #[inline]
    pub fn components(&self) -> &[u8] {
        &self.swizzle[..self.count.into()]
    }

    /// How many components it has.
    #[inline]
    pub fn count(self) -> u8 {
        self.count
    }

    /// Swizzles this view once more.
    #[inline]
    pub fn select(self, components: &[u8]) -> Self {
        let swizzle = std::array::from_fn(|index| {
            components
                .get(index)
                .map_or(0, |&c| self.swizzle[usize::from(c)])
        });
        Self {
            value: self.value,
            swizzle,
            count: components.len() as u8,
        }
    }

    /// One of its components.
    #[inline]
    pub fn component(self, index: u8) -> Self {
        self.select(&[index])
    }

    /// A single component repeated `count` times; anything longer as it is.
    pub fn broadcast(self, count: u8) -> Self {
        if self.count == 1 {
            self.select(&[0; 4][..count.into()])
        } else {
            self
        }
    }

    /// Whether it is all of its value, in order.
    pub fn is_whole(self, function: &Function) -> bool {
        self == self.value.into_source(function)
    }
}

impl Value {
    /// A view of one component.
    #[inline]
    pub fn component(self, index: u8) -> Swizzled {
        Swizzled::new(self, &[index])
    }
}

/// What can be an ALU operand: a whole [`Value`], or a [`Swizzled`] view of one.
pub trait IntoSource: Copy {
    /// The view that it stands for.
    fn into_source(self, function: &Function) -> Swizzled;
}

impl IntoSource for Swizzled {
    #[inline]
    fn into_source(self, _: &Function) -> Swizzled {
        self
    }
}

impl IntoSource for Value {
    #[inline]
    fn into_source(self, function: &Function) -> Swizzled {
        let padding = u64::MAX << (8 * function[self].shape.components.min(4));
        Swizzled::from_padded(self, (0x0302_0100 | padding as u32).to_le_bytes())
    }
}
