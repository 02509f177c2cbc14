//! Why a program does not link.

use std::fmt;

use nir_core::{Diagnostic, Stage};

/// The kind of rule that a program breaks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// Its stages make no program.
    Stages,
    /// Two stages disagree on a variable or block.
    Mismatch,
    /// Two things have one location or offset.
    Overlap,
    /// Something is too large, or there are too many.
    Limit,
    /// A stage lacks a declaration, or has one that it cannot have.
    Declaration,
}

/// The first rule that a program breaks.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Error {
    /// Its kind.
    pub kind: ErrorKind,
    /// In words.
    pub message: String,
    /// The variable or block at fault, as GL names it. Its front end knows where it is declared.
    pub name: Option<String>,
    /// The stage at fault, unless it is the program as a whole.
    pub stage: Option<Stage>,
}

impl ErrorKind {
    pub(crate) fn says(self, message: impl Into<String>) -> Error {
        Error {
            kind: self,
            message: message.into(),
            name: None,
            stage: None,
        }
    }

    pub(crate) fn of(self, name: &str, message: String) -> Error {
        self.says(message).naming(name)
    }
}

impl Error {
    pub(crate) fn naming(self, name: &str) -> Self {
        let name = Some(name.to_owned());
        Self { name, ..self }
    }

    pub(crate) fn within(self, stage: Stage) -> Self {
        let stage = Some(stage);
        Self { stage, ..self }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

impl From<Error> for Diagnostic {
    fn from(error: Error) -> Self {
        Self::error(error.message)
    }
}

pub(crate) type Checked<T = ()> = Result<T, Error>;

/// Refuses a count that is past its limit.
pub(crate) fn check_limit(what: impl fmt::Display, count: u32, limit: u32) -> Checked {
    if count > limit {
        let message = format!("too many {what}: {count}, and the limit is {limit}");
        return Err(ErrorKind::Limit.says(message));
    }
    Ok(())
}
