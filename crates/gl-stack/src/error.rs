//! GL's errors, each with a message that says what was wrong.

use crate::gl;

/// Why a call was refused, or a draw was stopped.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}: {message}", gl::name_of(*code))]
pub struct Error {
    /// What `glGetError` gives for it.
    pub code: u32,
    /// The cause.
    pub message: String,
}

/// The result of a GL call.
pub type Result<T = ()> = std::result::Result<T, Error>;

/// An [`Error`], from the name of its code and a formatted message.
macro_rules! error {
    ($code:ident, $($message:tt)*) => {
        $crate::Error { code: $crate::gl::$code, message: format!($($message)*) }
    };
}

/// Returns an error unless a condition holds.
macro_rules! ensure {
    ($condition:expr, $($error:tt)*) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::error::error!($($error)*));
        }
    };
}

pub(crate) use {ensure, error};

/// The error for an enumerant that is not one of `what`.
pub(crate) fn bad_enum(what: &str, value: u32) -> Error {
    error!(INVALID_ENUM, "{} is not {what}", gl::name_of(value))
}

/// Checks that an enumerant is among the allowed ones.
pub(crate) fn one_of(what: &str, value: u32, allowed: &[u32]) -> Result<u32> {
    allowed
        .contains(&value)
        .then_some(value)
        .ok_or_else(|| bad_enum(what, value))
}

/// Checks an index against its limit.
pub(crate) fn below(what: &str, index: u32, limit: u32) -> Result<usize> {
    ensure!(
        index < limit,
        INVALID_VALUE,
        "{what} {} is not in 0..{limit}",
        index as i32
    );
    Ok(index as usize)
}

/// Checks a size, count or offset.
pub(crate) fn not_negative(what: &str, value: impl TryInto<usize>) -> Result<usize> {
    value
        .try_into()
        .map_err(|_| error!(INVALID_VALUE, "the {what} is negative"))
}

impl From<sim_device::Error> for Error {
    fn from(cause: sim_device::Error) -> Self {
        use sim_device::Error::*;
        match cause {
            OutOfMemory(_) | Limit(_) => error!(OUT_OF_MEMORY, "{cause}"),
            Fault(_) | Invalid(_) => error!(INVALID_OPERATION, "{cause}"),
        }
    }
}

impl From<sim_runtime::OutOfMemory> for Error {
    fn from(cause: sim_runtime::OutOfMemory) -> Self {
        error!(OUT_OF_MEMORY, "{cause}")
    }
}
