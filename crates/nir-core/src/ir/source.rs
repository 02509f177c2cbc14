//! Swizzled views of values.

use crate::{Function, Value};

/// Some components of a value, in some order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Swizzled {
    /// The value that is read.
    pub value: Value,
    /// The entries from `count` on are zero, so that equal views compare equal.
    swizzle: [u8; 4],
    count: u8,
}

impl Swizzled {
    /// Reads one to four components of a value.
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
    pub fn count(self) -> u8 {
        self.count
    }

    /// Swizzles this view once more.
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
    fn into_source(self, _: &Function) -> Swizzled {
        self
    }
}

impl IntoSource for Value {
    fn into_source(self, function: &Function) -> Swizzled {
        let count = function[self].shape.components.min(4);
        Swizzled::new(self, &[0, 1, 2, 3][..count.into()])
    }
}
