//! The text form. `docs/ir.md` describes it.

mod mnemonic;
mod parse_code;
mod parse_declarations;
mod print;
mod scanner;

pub(crate) use mnemonic::parse_op;
pub(crate) use parse_code::MAX_DEPTH;
pub(crate) use parse_declarations::type_from_text;
pub use print::{Line, Subject, listing};

/// The version that the first line names.
const VERSION: u32 = 1;
/// The letters of a swizzle or write mask.
const COMPONENTS: [char; 4] = ['x', 'y', 'z', 'w'];
