//! What a pass is given beside the shader, and what it says about the floats that it changes.

use std::sync::Arc;

use nir_core::{Position, Target};

use crate::rules::RuleFile;

/// A rewrite that may change the bits of a float. A pass that leaves no note must keep all bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Note {
    /// Where in the source the operation stands.
    pub position: Position,
    /// The form or rule that was chosen.
    pub choice: &'static str,
    /// Why.
    pub reason: &'static str,
}

/// The surroundings of a running pass.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Context {
    /// The GPU that the code is for.
    pub target: Target,
    /// The output words that the next stage never reads.
    #[doc(hidden)]
    pub unread_outputs: Vec<u16>,
    /// The rewrites that [`Context::permit`] has let through.
    pub notes: Vec<Note>,
    /// Rewrites of operations from this position on are held back. Running a pass again with a
    /// rising bound shows which of its rewrites moves a result.
    #[doc(hidden)]
    pub bound: Option<Position>,
    /// The user's own rules.
    #[doc(hidden)]
    pub rules: Vec<Arc<RuleFile>>,
    /// The name of each of those, once for each time that it has fired.
    #[doc(hidden)]
    pub fired_rules: Vec<&'static str>,
}

impl Context {
    /// A context with no notes and no bound.
    pub fn new(target: Target) -> Self {
        Self {
            target,
            unread_outputs: Vec::new(),
            notes: Vec::new(),
            bound: None,
            rules: Vec::new(),
            fired_rules: Vec::new(),
        }
    }

    /// Asks whether a rewrite that may change a float's bits is to be made, and notes it if so.
    #[must_use]
    pub fn permit(
        &mut self,
        position: Position,
        choice: &'static str,
        reason: &'static str,
    ) -> bool {
        let is_permitted = self.bound.is_none_or(|bound| position < bound);
        if is_permitted {
            self.notes.push(Note {
                position,
                choice,
                reason,
            });
        }
        is_permitted
    }
}
