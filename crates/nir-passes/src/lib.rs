//! The passes. Each is one idea in one file; [`PASSES`] lists them by name.

mod analysis;
mod context;
mod flatten;
mod flow;
mod lower;
mod memory;
mod opt;
mod registry;
mod ssa;
mod variables;

pub use context::{Context, Note};
#[doc(hidden)]
pub use flatten::flatten;
pub use lower::flrp::lower_flrp;
#[doc(hidden)]
pub use opt::known_varyings;
pub use registry::*;

/// The rule engine, for the rule checker and for files of a user's own rules.
#[doc(hidden)]
pub mod rules {
    pub use crate::analysis::knowledge::Facts;
    pub use crate::opt::algebraic::*;
}
