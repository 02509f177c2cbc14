//! What the validator reports.

use std::fmt;

use nir_core::{Construct, FunctionId, Inst, Position, Shader, Subject, User, listing};

/// How many lines are shown on each side of the one at fault.
const CONTEXT: usize = 5;

pub(crate) type Checked<T = ()> = Result<T, Flaw>;

/// A broken rule inside one function.
pub(crate) struct Flaw {
    pub message: String,
    pub culprit: Option<User>,
}

/// What a [`Flaw`] can be blamed on.
pub(crate) trait Culprit {
    fn user(self) -> Option<User>;
}

impl Culprit for Inst {
    fn user(self) -> Option<User> {
        Some(User::Inst(self))
    }
}

impl Culprit for Construct {
    fn user(self) -> Option<User> {
        Some(User::If(self))
    }
}

impl Culprit for User {
    fn user(self) -> Option<User> {
        Some(self)
    }
}

/// The function as a whole.
impl Culprit for () {
    fn user(self) -> Option<User> {
        None
    }
}

/// Returns a [`Flaw`].
macro_rules! reject {
    ($culprit:expr, $($message:tt)*) => {
        return Err(crate::violation::Flaw {
            message: format!($($message)*),
            culprit: crate::violation::Culprit::user($culprit),
        })
    };
}

/// Returns a [`Flaw`] unless a condition holds.
macro_rules! require {
    ($condition:expr, $culprit:expr, $($message:tt)*) => {
        if !$condition {
            crate::violation::reject!($culprit, $($message)*);
        }
    };
}

pub(crate) use {reject, require};

/// A rule that a shader breaks.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Violation {
    /// The rule, and how it is broken.
    pub message: String,
    /// The instruction or construct at fault, as text.
    pub culprit: String,
    /// Where in the source that came from.
    pub position: Position,
    /// The IR around it, with its line marked. It is empty if the lists that printing follows
    /// are what is broken.
    pub excerpt: String,
}

impl Violation {
    pub(crate) fn unprintable(shader: &Shader, id: FunctionId, flaw: Flaw) -> Self {
        let function = &shader.functions()[id];
        let (what, position) = match flaw.culprit {
            Some(User::Inst(inst)) => (
                format!("{} in ", function[inst].op),
                function[inst].position,
            ),
            Some(User::If(construct)) => {
                ("an if or loop in ".to_owned(), function[construct].position)
            }
            None => Default::default(),
        };
        Self {
            message: flaw.message,
            culprit: format!("{what}function @{}", function.name),
            position,
            excerpt: String::new(),
        }
    }

    pub(crate) fn new(shader: &Shader, id: FunctionId, flaw: Flaw) -> Self {
        let subject = match flaw.culprit {
            Some(User::Inst(inst)) => Subject::Inst(id, inst),
            Some(User::If(construct)) => Subject::Construct(id, construct),
            None => Subject::Function(id),
        };
        let mut violation = Self::unprintable(shader, id, flaw);
        let lines = listing(shader, true);
        if let Some(at) = lines.iter().position(|line| line.subject == Some(subject)) {
            violation.culprit = lines[at].text.trim().to_owned();
            let shown = lines
                .iter()
                .enumerate()
                .take(at + CONTEXT + 1)
                .skip(at.saturating_sub(CONTEXT));
            let mark = |index| if index == at { "=>" } else { "  " };
            let marked: Vec<String> = shown
                .map(|(index, line)| format!("{} {}", mark(index), line.text))
                .collect();
            violation.excerpt = marked.join("\n");
        }
        violation
    }
}

impl fmt::Display for Violation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}\n  at `{}`", self.message, self.culprit)?;
        if !self.excerpt.is_empty() {
            write!(f, "\n\n{}", self.excerpt)?;
        }
        Ok(())
    }
}

impl std::error::Error for Violation {}
