//! Arithmetic: the opcode table, and what each operation computes.

pub mod float;
pub mod math;
mod signature;
mod table;

pub use signature::{Class, Evaluation};
pub use table::AluOp;
