//! A shader as one side of a comparison, with what its language leaves open.

use nir_core::{InstData, Position, Shader};

/// The language whose rules say what is undefined.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    /// Every operation has a result, and only `undef` is undefined.
    Ir,
    /// An operation outside its domain, an index out of range and the like are undefined too.
    Spirv,
    /// Likewise, and the front end has folded constants that another may fold more precisely.
    Glsl,
}

bitflags::bitflags! {
    /// What the source says about an instruction, and the IR has no field for. Remarks are kept in the
    /// top bits of a position's file number, because every pass hands positions on.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Remarks: u16 {
        /// It may be computed at 16 bits.
        const RELAXED = 1 << 15;
        /// It is part of the expansion of a built-in function.
        const BUILT_IN = 1 << 14;
        /// It gives the result of an inverse trigonometric function, or a derivative that may be
        /// coarse or fine.
        const APPROXIMATE = 1 << 13;
    }
}

impl Remarks {
    /// Those of an instruction.
    pub fn of(data: &InstData) -> Self {
        Self::from_bits_truncate(data.position.file)
    }

    /// A position with these remarks added.
    pub fn add_to(self, position: Position) -> Position {
        let file = position.file | self.bits();
        Position { file, ..position }
    }

    /// A position without its remarks.
    pub fn strip(position: Position) -> Position {
        let file = position.file & !Self::all().bits();
        Position { file, ..position }
    }
}

/// A valid, linked shader and its language.
#[derive(Clone, Copy, Debug)]
pub struct Version<'a> {
    /// The shader.
    pub shader: &'a Shader,
    /// What it was written in.
    pub dialect: Dialect,
}

impl<'a> Version<'a> {
    /// A shader that means just what the IR says.
    pub fn ir(shader: &'a Shader) -> Self {
        let dialect = Dialect::Ir;
        Self { shader, dialect }
    }
}
