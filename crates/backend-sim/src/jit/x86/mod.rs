//! From vector code to x86-64, with AVX2 or AVX-512, in one pass that also assigns registers.

mod assembler;
mod control;
mod emit;
mod gather;
pub mod opcodes;
mod registers;

pub use emit::{HostCode, emit};
pub use opcodes::Opcode;
