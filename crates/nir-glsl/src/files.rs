//! The files that one unit is read from, and what `#line` says about them.

use std::fmt::Debug;

use nir_core::{Diagnostic, Position, Severity, Source};

use crate::error::Error;

/// Finds the files that `#include` names.
pub trait Includer: Debug + Send + Sync {
    /// The file `name`, as the file `from` includes it, or why there is none. One file must always
    /// come with the same [`Source::name`].
    fn find(&self, from: &str, name: &str) -> Result<Source, String>;
}

/// A `#line` directive.
#[derive(Debug)]
pub(crate) struct Renumbering {
    pub at: Position,
    /// The number that it gives a line, less the line's number in the file.
    pub shift: i64,
    /// What the file is called from here on.
    pub name: Option<String>,
}

#[derive(Debug)]
pub(crate) struct Files {
    /// The unit's own source, and then each included file. [`Position::file`] is an index here.
    pub sources: Vec<Source>,
    pub renumberings: Vec<Renumbering>,
}

impl Files {
    pub fn new(source: &Source) -> Self {
        Self {
            sources: vec![source.clone()],
            renumberings: Vec::new(),
        }
    }

    /// Quotes the line of an error, under the number and the name that `#line` has given it.
    pub fn locate(&self, Error { at, message }: Error, severity: Severity) -> Diagnostic {
        let mut located = match self.sources.get(usize::from(at.file)) {
            Some(source) if at.line > 0 => source.error_at_line(at.line, at.column.into(), message),
            _ => Diagnostic::error(message),
        };
        located.severity = severity;
        let mut earlier = (self.renumberings.iter().rev())
            .filter(|own| own.at.file == at.file && own.at.line < at.line);
        if let (Some(location), Some(last)) = (&mut located.location, earlier.clone().next()) {
            location.line = u32::try_from(i64::from(at.line) + last.shift).unwrap_or(0);
            if let Some(name) = earlier.find_map(|own| own.name.clone()) {
                location.file = name;
            }
        }
        located
    }
}
