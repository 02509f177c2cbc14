//! Machine code as text.

use std::fmt::{self, Display, Formatter};

use nir_core::{Texture, TextureOp, float};

use super::{Code, Instruction, Operand, Operation, Place};

/// Deeper regions are not indented further, so that the text stays linear in the code.
const MAX_INDENT: usize = 16;

impl Display for Code {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        use Operation::*;
        let (mut depth, mut line) = (0, 0);
        for instruction in self.iter() {
            depth -= usize::from(matches!(instruction.operation, Else | EndIf | EndLoop));
            let text = format!("{:1$}{instruction}", "", 2 * depth.min(MAX_INDENT));
            if [0, line].contains(&instruction.position.line) {
                writeln!(f, "{text}")?;
            } else {
                line = instruction.position.line;
                writeln!(f, "{text:47} ; line {line}")?;
            }
            depth += usize::from(matches!(instruction.operation, If | Else | Loop));
        }
        Ok(())
    }
}

impl Display for Instruction<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let sources = if self.operation == Operation::Swap {
            &[]
        } else {
            self.sources
        };
        for (index, &result) in self.results.iter().enumerate() {
            write!(
                f,
                "{}{}",
                if index == 0 { "" } else { ", " },
                Typed(result, false)
            )?;
        }
        write!(
            f,
            "{}{}",
            if self.results.is_empty() { "" } else { " = " },
            self.operation
        )?;
        for (index, &source) in sources.iter().enumerate() {
            let float = matches!(self.operation, Operation::Alu { op, .. } if op.operands()[index].is_float());
            write!(
                f,
                "{}{}",
                if index == 0 { " " } else { ", " },
                Typed(source, float)
            )?;
        }
        Ok(())
    }
}

impl Display for Operation {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let name = match *self {
            Self::Alu { op, saturate: true } => return write!(f, "{op}.sat"),
            Self::Alu { op, .. } => op.name(),
            Self::LoadInput(word) => return write!(f, "input.{word}"),
            Self::StoreOutput(word) => return write!(f, "output.{word}"),
            Self::Load(space) => return write!(f, "load.{space}"),
            Self::Store(space) => return write!(f, "store.{space}"),
            Self::Atomic(space, op) => return write!(f, "atomic.{space}.{op}"),
            Self::Derivative(derivative) => return write!(f, "derivative.{derivative}"),
            Self::Texture(texture) => return write_texture(f, texture),
            Self::Subgroup(op) => return op.fmt(f),
            Self::RayQuery(op) => return op.fmt(f),
            Self::IsHelper => "is_helper",
            Self::Move => "move",
            Self::Swap => "swap",
            Self::Copy => "copy",
            Self::BufferSize => "buffer_size",
            Self::Discard => "discard",
            Self::Barrier => "barrier",
            Self::If => "if",
            Self::Else => "else",
            Self::EndIf => "end_if",
            Self::Loop => "loop",
            Self::EndLoop => "end_loop",
            Self::Break => "break",
            Self::Continue => "continue",
            Self::Halt => "halt",
        };
        f.write_str(name)
    }
}

fn write_texture(f: &mut Formatter<'_>, Texture { op, kind, offset }: Texture) -> fmt::Result {
    match op {
        TextureOp::Sample => f.write_str("sample"),
        TextureOp::SampleBias => f.write_str("sample_bias"),
        TextureOp::SampleLod => f.write_str("sample_lod"),
        TextureOp::SampleGrad => f.write_str("sample_grad"),
        TextureOp::Gather(channel) => write!(f, "gather.{channel}"),
        TextureOp::Fetch => f.write_str("fetch"),
        TextureOp::Size => f.write_str("texture_size"),
        TextureOp::Levels => f.write_str("texture_levels"),
        TextureOp::QueryLod => f.write_str("query_lod"),
        TextureOp::ImageLoad => f.write_str("image_load"),
        TextureOp::ImageStore => f.write_str("image_store"),
        TextureOp::ImageAtomic(op) => write!(f, "image_atomic.{op}"),
        TextureOp::ImageSize => f.write_str("image_size"),
        TextureOp::Samples => f.write_str("texture_samples"),
        TextureOp::ImageSamples => f.write_str("image_samples"),
    }?;
    write!(f, ".{}", kind.dimension)?;
    let suffixes = [
        (kind.array, ".array"),
        (kind.shadow, ".shadow"),
        (offset, ".offset"),
    ];
    suffixes
        .into_iter()
        .filter(|&(present, _)| present)
        .try_for_each(|(_, suffix)| f.write_str(suffix))
}

/// An operand, and whether it is read as a float.
struct Typed(Operand, bool);

impl Display for Typed {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self(
            Operand {
                place,
                bits,
                absolute,
                negate,
            },
            is_float,
        ) = *self;
        let bar = if absolute { "|" } else { "" };
        write!(f, "{}{bar}", if negate { "-" } else { "" })?;
        match place {
            Place::Virtual(value) => write!(f, "{value}"),
            Place::Register(number) => write!(f, "r{number}"),
            Place::Flag(number) => write!(f, "f{number}"),
            Place::Slot(number) => write!(f, "s{number}"),
            Place::Immediate([low, high]) => match u64::from(high) << 32 | u64::from(low) {
                raw if bits == 1 => write!(f, "{}", raw != 0),
                raw if is_float && bits == 64 => write!(f, "{:?}", float::decode(raw, bits)),
                raw if is_float => write!(f, "{:?}", float::decode(raw, bits) as f32),
                raw @ 0..0x10000 => write!(f, "{raw}"),
                raw => write!(f, "{raw:#x}"),
            },
        }?;
        if !matches!(bits, 1 | 32) {
            write!(f, ":{bits}")?;
        }
        f.write_str(bar)
    }
}
