//! Why a module is refused.

use nir_core::Diagnostic;

use crate::read::Instruction;

pub(crate) type Result<T> = std::result::Result<T, Error>;

#[derive(Debug)]
pub(crate) struct Error {
    message: String,
    /// The number and the name of the instruction that is to blame.
    culprit: Option<(usize, &'static str)>,
}

impl Error {
    pub fn new(message: String) -> Self {
        Self {
            message,
            culprit: None,
        }
    }
}

impl Instruction {
    /// Blames this instruction for an error that names none yet.
    pub fn blame<T>(&self, result: Result<T>) -> Result<T> {
        result.map_err(|error| Error {
            culprit: error.culprit.or(Some((self.number, self.name()))),
            ..error
        })
    }
}

impl From<Error> for Diagnostic {
    fn from(Error { message, culprit }: Error) -> Self {
        Self::error(match culprit {
            Some((number, name)) => format!("SPIR-V instruction {number} (Op{name}): {message}"),
            None => format!("SPIR-V: {message}"),
        })
    }
}

macro_rules! bail {
    ($($message:tt)*) => {
        return Err($crate::error::Error::new(format!($($message)*)))
    };
}

macro_rules! ensure {
    ($condition:expr, $($message:tt)*) => {
        if !$condition {
            $crate::error::bail!($($message)*);
        }
    };
}

pub(crate) use {bail, ensure};
