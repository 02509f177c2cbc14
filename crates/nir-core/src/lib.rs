//! An SSA intermediate representation for shaders, with structured control flow.

mod diagnostic;
mod ir;
mod keyword;
pub mod limits;
mod target;

pub use diagnostic::*;
pub use ir::*;
pub use target::*;
