//! Why a command was not carried out.

use sim_runtime::{Fault, OutOfMemory};

/// Why a command was refused or stopped.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// A shader was stopped.
    #[error(transparent)]
    Fault(#[from] Fault),
    /// The host has no room.
    #[error(transparent)]
    OutOfMemory(#[from] OutOfMemory),
    /// The work is past one of the [limits](crate::limits).
    #[error("{0}")]
    Limit(String),
    /// The command does not fit the resources that it names.
    #[error("{0}")]
    Invalid(String),
}

/// The result of a command.
pub type Result<T = ()> = std::result::Result<T, Error>;

/// Returns an [`Error`] of a kind, with a formatted message, unless a condition holds.
macro_rules! ensure {
    ($condition:expr, $kind:ident, $($message:tt)*) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::Error::$kind(format!($($message)*)));
        }
    };
}

pub(crate) use ensure;
