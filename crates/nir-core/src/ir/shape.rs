//! The types of SSA values.

use std::fmt;

/// A value's bit size and component count. Values are untyped: operations say how to read them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Shape {
    /// 1, 8, 16, 32 or 64.
    pub bits: u8,
    /// 1 to 4.
    pub components: u8,
}

impl Shape {
    /// The shape of an instruction that gives no value.
    pub const NONE: Self = Self::new(0, 0);
    /// One boolean.
    pub const BOOL: Self = Self::new(1, 1);
    /// One 32-bit word. Derefs have this shape too.
    pub const WORD: Self = Self::new(32, 1);

    /// A shape.
    pub const fn new(bits: u8, components: u8) -> Self {
        Self { bits, components }
    }

    /// One component of this shape.
    pub fn scalar(self) -> Self {
        Self::new(self.bits, 1)
    }

    /// One bit for each component.
    pub fn component_mask(self) -> u8 {
        (1 << self.components) - 1
    }

    /// Whether a value may have this shape.
    pub fn is_valid(self) -> bool {
        matches!((self.bits, self.components), (1 | 8 | 16 | 32 | 64, 1..=4))
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.components {
            0 => write!(f, "no value"),
            1 => write!(f, "{}", self.bits),
            count => write!(f, "{}x{count}", self.bits),
        }
    }
}
