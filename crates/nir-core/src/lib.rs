//! An SSA intermediate representation for shaders, with structured control flow.
//!
//! A [`Shader`] holds variables and [`Function`]s. A function is a tree of [`Block`]s, `if`s and
//! loops; it is read directly, and changed through an [`Editor`]. [`AluOp`] is the opcode table.

mod alu;
mod analysis;
mod binary;
mod diagnostic;
mod edit;
mod float_mode;
pub mod interpolant;
mod ir;
mod keyword;
pub mod limits;
mod target;
mod text;

pub use alu::{AluOp, Class, Evaluation, float, math};
pub use analysis::{Dominance, Graph};
pub use binary::BINARY_MAGIC;
pub use diagnostic::*;
#[doc(hidden)]
pub use edit::raw;
pub use edit::{Copier, Cursor, Editor, Fragment};
#[doc(hidden)]
pub use float_mode::FloatMode;
pub use ir::*;
pub use target::*;
pub use text::{Line, Subject, listing};
