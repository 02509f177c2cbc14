//! Which result is meant, in the user's words.

use std::fmt;

use driver::{Program, names};
use nir_core::{Base, Position, Scalar, Shader, Stage, Type};
use nir_float_check::{Output, Written};
use nir_link::{Block, Member};
use serde::Serialize;
use sim_runtime::{LANES, Wave};

/// The results to look at.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Selection {
    /// Those that are furthest off.
    Worst,
    /// Those of the pixel at which `gl_FragCoord.xy` rounds down to this.
    Pixel([u32; 2]),
    /// The value at a byte offset in the storage buffer at a binding.
    Word {
        /// The buffer's binding.
        binding: u32,
        /// The offset.
        offset: u32,
    },
}

/// One result of one invocation.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Place {
    /// The stage that computes it.
    pub stage: String,
    /// Its name in the source, such as `color.x` or `results[3]`.
    pub output: String,
    /// In a fragment shader, `gl_FragCoord.xy` rounded down.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pixel: Option<[u32; 2]>,
    /// In a storage buffer, its binding and the offset in bytes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub word: Option<[u32; 2]>,
    /// The line that writes it.
    pub line: u32,
    /// The same, with its stage and its file.
    #[serde(skip)]
    pub origin: (Stage, Position),
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.output)?;
        match (self.pixel, self.word) {
            (Some([x, y]), _) => write!(f, " at pixel {x},{y}"),
            (_, Some([binding, offset])) => write!(f, " (buffer {binding}, byte {offset})"),
            _ => write!(f, " in the {} shader", self.stage),
        }
    }
}

/// Tells the pixel of a lane in a fragment shader.
#[derive(Clone, Copy)]
pub struct Pixels(Option<usize>);

impl Pixels {
    /// For a shader that was linked with `gl_FragCoord`.
    pub fn of(shader: &Shader) -> Self {
        let position = shader
            .variables
            .values()
            .find(|data| data.name == "gl_FragCoord");
        let placement = position.and_then(|data| data.qualifiers.placement);
        Self(placement.map(|placement| placement.offset as usize / 4))
    }

    /// `gl_FragCoord.xy` rounded down, for a lane that is counted through all waves.
    pub fn at(self, waves: &[Wave], lane: usize) -> Option<[u32; 2]> {
        let rows = waves[lane / LANES]
            .inputs
            .get(self.0?..)?
            .first_chunk::<2>()?;
        Some([0, 1].map(|axis| f32::from_bits(rows[axis].0[lane % LANES]) as u32))
    }
}

/// Knows what a stage's results are called, and their types.
#[derive(Clone, Copy)]
pub(crate) struct Namer<'a> {
    pub program: Option<&'a Program>,
    pub shader: &'a Shader,
}

/// The name of the scalar at a byte of a storage block.
pub fn member_name(block: &sim_capture::Block, offset: u32) -> Option<String> {
    let (name, _) = Namer::of(block).member(block.slot, offset)?;
    Some(name)
}

impl<'a> Namer<'a> {
    pub fn of(block: &'a sim_capture::Block) -> Self {
        let last = block.program.stages().last();
        Self {
            program: Some(&block.program),
            shader: last.expect("a stage has declared the block").ir(),
        }
    }

    fn block(&self, slot: u32) -> Option<(&'a Block, &'a [Member])> {
        let resources = &self.program?.interface().resources;
        let block = resources
            .storage_blocks
            .iter()
            .find(|block| block.slot == slot)?;
        Some((block, &resources.buffer_variables[block.members.clone()]))
    }

    pub fn member(&self, slot: u32, offset: u32) -> Option<(String, Scalar)> {
        let (_, members) = self.block(slot)?;
        members.iter().find_map(|member| {
            let (scalar, subscripts) = scalar_at(member, offset)?;
            Some((subscripts.name(member), scalar))
        })
    }

    /// The type that [`Namer::member`] gives, without the cost of the name.
    pub fn member_type(&self, slot: u32, offset: u32) -> Option<Scalar> {
        let (_, members) = self.block(slot)?;
        members
            .iter()
            .find_map(|member| Some(scalar_at(member, offset)?.0))
    }

    /// The binding and the offset of a result in a storage buffer.
    pub fn word(&self, output: Output) -> Option<[u32; 2]> {
        let Output::Storage { slot, offset } = output else {
            return None;
        };
        Some([self.block(slot)?.0.binding, offset])
    }

    /// The type to show a result in. Floats are often stored as their bits.
    pub fn scalar(&self, output: Output, bits: u8, is_computed_as_float: bool) -> Scalar {
        let declared = match output {
            Output::Word { word, .. } => names::output_type(self.shader, word),
            Output::Storage { slot, offset } => self.member(slot, offset).map(|(_, scalar)| scalar),
            Output::Texel { .. } => None,
            Output::Discard { .. } => return Scalar::BOOL,
        };
        let base = declared.map_or(Base::Uint, |scalar| scalar.base);
        Scalar {
            base: if is_computed_as_float {
                Base::Float
            } else {
                base
            },
            bits,
        }
    }

    pub fn place(&self, output: Output, written: &Written, waves: &[Wave]) -> Place {
        let member = match output {
            Output::Storage { slot, offset } => self.member(slot, offset),
            _ => None,
        };
        let is_fragment = self.shader.stage == Stage::Fragment;
        Place {
            stage: self.shader.stage.to_string(),
            output: member.map_or_else(|| names::output(self.shader, output), |(name, _)| name),
            pixel: Pixels::of(self.shader)
                .at(waves, written.lane)
                .filter(|_| is_fragment),
            word: self.word(output),
            line: written.position.line,
            origin: (self.shader.stage, written.position),
        }
    }
}

/// The way from a buffer variable to one of its scalars.
#[derive(Default)]
struct Subscripts {
    /// Into the outermost array of aggregates, and into the variable's own array.
    outer: Option<u32>,
    element: Option<u32>,
    component: Option<u32>,
    column_and_row: Option<(u32, u32)>,
}

impl Subscripts {
    fn name(&self, member: &Member) -> String {
        let mut name = match self.outer {
            Some(index) => member.name.replacen("[0]", &format!("[{index}]"), 1),
            None => member.name.clone(),
        };
        name.extend(self.element.map(|index| format!("[{index}]")));
        name.extend(
            self.component
                .map(|index| format!(".{}", ["x", "y", "z", "w"][index as usize])),
        );
        name.extend(
            self.column_and_row
                .map(|(column, row)| format!("[{column}][{row}]")),
        );
        name
    }
}

/// The type of a buffer variable's scalar that starts at an offset, if it has one, and the way to it.
fn scalar_at(member: &Member, offset: u32) -> Option<(Scalar, Subscripts)> {
    let (mut subscripts, mut rest) = (Subscripts::default(), offset.checked_sub(member.offset)?);
    let mut index = |length: u32, stride: u32| {
        let index = rest
            .checked_div(stride)
            .filter(|&index| length == 0 || index < length)?;
        rest %= stride;
        Some(index)
    };
    // Of an outermost array of aggregates, only the first element's members are listed.
    if member.top_level_array.1 > 0 && member.name.contains("[0]") {
        subscripts.outer = Some(index(member.top_level_array.0, member.top_level_array.1)?);
    }
    if let Some(length) = member.array_length {
        subscripts.element = Some(index(length, member.array_stride)?);
    }
    match member.ty {
        Type::Vector(scalar, 1) => (rest == 0).then_some((scalar, subscripts)),
        Type::Vector(scalar, count) => {
            let component = rest / u32::from(scalar.bits / 8).max(1);
            subscripts.component = Some(component);
            (component < count.into()).then_some((scalar, subscripts))
        }
        Type::Matrix(matrix) => {
            let stride = matrix.stride?;
            let (major, minor) = (
                rest / stride,
                rest % stride / u32::from(matrix.scalar.bits / 8),
            );
            let (column, row) = if matrix.row_major {
                (minor, major)
            } else {
                (major, minor)
            };
            subscripts.column_and_row = Some((column, row));
            let is_inside = column < matrix.columns.into() && row < matrix.rows.into();
            is_inside.then_some((matrix.scalar, subscripts))
        }
        _ => None,
    }
}
