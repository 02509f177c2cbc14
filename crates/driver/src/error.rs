//! Why a shader has no code.

use nir_core::Diagnostic;
use nir_validate::Violation;

/// Only [`Error::Rejected`] is the fault of the input. The others are faults of the compiler.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The input is malformed, or past a limit.
    #[error("{}", joined(.0))]
    Rejected(Vec<Diagnostic>),
    /// A pass or a front end left IR that is not valid.
    #[error("the IR is invalid after {pass}: {violation}")]
    Invalid {
        /// Its name.
        pass: &'static str,
        /// What is wrong.
        violation: Box<Violation>,
    },
    /// Passes keep undoing each other's work.
    #[error("the optimizer cannot finish, as these passes oscillate: {}", .0.join(", "))]
    Oscillation(Vec<&'static str>),
    /// The back end refused the IR, or its checker refused the machine code.
    #[error("{0}")]
    Backend(backend_sim::Error),
}

fn joined(diagnostics: &[Diagnostic]) -> String {
    let texts: Vec<String> = diagnostics.iter().map(Diagnostic::to_string).collect();
    texts.join("\n")
}

impl From<Diagnostic> for Error {
    fn from(diagnostic: Diagnostic) -> Self {
        Self::Rejected(vec![diagnostic])
    }
}

impl From<backend_sim::Error> for Error {
    fn from(error: backend_sim::Error) -> Self {
        match error {
            backend_sim::Error::TooLarge { .. } => Diagnostic::error(error.to_string()).into(),
            _ => Self::Backend(error),
        }
    }
}
