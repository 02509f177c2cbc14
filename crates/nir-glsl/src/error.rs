//! A message and its position, before the source line is looked up.

use nir_core::Position;
use nir_core::limits::{MAX_NESTING, recurse};

pub(crate) type Result<T> = std::result::Result<T, Error>;

#[derive(Clone, Debug)]
pub(crate) struct Error {
    pub at: Position,
    pub message: String,
}

impl Error {
    pub fn new(at: Position, message: impl Into<String>) -> Self {
        Self {
            at,
            message: message.into(),
        }
    }

    /// An error that only follows from one that has been reported.
    pub fn consequence() -> Self {
        Self::new(Position::default(), "")
    }

    pub fn is_consequence(&self) -> bool {
        self.message.is_empty()
    }
}

/// Returns an error at a position.
macro_rules! bail {
    ($at:expr, $($message:tt)*) => {
        return Err($crate::error::Error::new($at, format!($($message)*)))
    };
}

/// Returns an error at a position unless a condition holds.
macro_rules! ensure {
    ($condition:expr, $at:expr, $($message:tt)*) => {
        if !$condition {
            $crate::error::bail!($at, $($message)*);
        }
    };
}

pub(crate) use {bail, ensure};

/// The levels that the statement around a deep expression takes, and the operand inside it.
const SLACK: usize = 8;

/// A reader of nested constructs, which refuses to go deeper than the limit.
pub(crate) trait Nesting: Sized {
    fn depth(&mut self) -> &mut usize;

    /// Fails unless there is room for this many more levels.
    fn check_depth(&mut self, more: usize, at: Position) -> Result<()> {
        ensure!(
            *self.depth() + more <= MAX_NESTING + SLACK,
            at,
            "the nesting is deeper than the limit of {MAX_NESTING}"
        );
        Ok(())
    }

    fn nested<T>(&mut self, at: Position, inner: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.check_depth(1, at)?;
        *self.depth() += 1;
        let result = recurse(|| inner(self));
        *self.depth() -= 1;
        result
    }
}
