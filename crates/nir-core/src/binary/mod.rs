//! The binary form: a magic number, a version, and a [`Module`] in the postcard encoding.
//!
//! Operations are numbers into the module's own table of mnemonics, and declarations are in the
//! text form, so neither depends on the order of any Rust enum.

mod read;
mod write;

use serde::{Deserialize, Serialize};

/// What a shader's binary form begins with.
pub const BINARY_MAGIC: [u8; 4] = *b"\x7fNIR";

const VERSION: u8 = 1;

#[derive(Serialize, Deserialize)]
struct Module {
    stage: String,
    /// JSON.
    info: String,
    variables: Vec<Declaration>,
    mnemonics: Vec<String>,
    functions: Vec<Body>,
}

#[derive(Serialize, Deserialize)]
struct Declaration {
    name: String,
    mode: String,
    ty: String,
    /// JSON.
    qualifiers: String,
}

#[derive(Serialize, Deserialize)]
struct Body {
    name: String,
    parameters: Vec<u32>,
    code: Vec<Item>,
}

/// A shape in a byte: 8 times the base-2 logarithm of the bits, plus the components.
type PackedShape = u8;

/// The distance back to a value's instruction, and a swizzle: base-4 digits under a leading 1, or
/// 0 for the whole value.
type Operand = (u32, u16);

/// Instructions and blocks are numbered in the order in which they appear.
#[derive(Serialize, Deserialize)]
enum Item {
    /// The source position from here on: the change of line, and the column.
    Position(i64, u16),
    /// The source file from here on.
    File(u16),
    /// The freedoms from here on.
    Freedoms(u8),
    Instruction(u32, PackedShape, Vec<Operand>),
    Constant(PackedShape, Vec<u64>),
    Deref(u32),
    Call(u32, Vec<Operand>),
    /// Each source's block and instruction.
    Phi(PackedShape, Vec<(u32, u32)>),
    If(u32),
    Else,
    Loop,
    End,
}
