//! What a module says about itself, without translating it.

use nir_core::{Diagnostic, Source, float};
use rspirv::dr::Operand;
use rspirv::spirv::{Decoration, Op};

use crate::read::{Instruction, read};

/// A module as the text that [`assemble`](crate::assemble) reads.
pub fn disassemble(bytes: &[u8]) -> Result<String, Diagnostic> {
    let module = rspirv::dr::load_bytes(bytes);
    let module = module.map_err(|error| {
        Diagnostic::error(format!("the module cannot be disassembled: {error}"))
    })?;
    Ok(rspirv::binary::Disassemble::disassemble(&module))
}

/// The files that the module's `OpLine` instructions count in, in the order of
/// [`ShaderInfo::files`](nir_core::ShaderInfo::files). A text is empty unless `OpSource` holds it.
pub fn debug_files(bytes: &[u8]) -> Result<Vec<Source>, Diagnostic> {
    let instructions = read(bytes)?;
    let text_of = |file| {
        let is_start = |own: &Instruction| own.op() == Op::Source && own.ids().next() == Some(file);
        let mut rest = instructions.iter().skip_while(|own| !is_start(own));
        let first = rest.next().into_iter();
        let text: String = first
            .chain(rest.take_while(|own| own.op() == Op::SourceContinued))
            .map(Instruction::string)
            .collect();
        // glslang puts its options and a `#line 1` before the text.
        match text.split_once("\n#line 1\n") {
            Some((_, own)) if text.starts_with("// OpModuleProcessed") => own.to_owned(),
            _ => text,
        }
    };
    Ok(line_files(&instructions)
        .map(|file| Source::new(file.string(), text_of(file.result())))
        .collect())
}

/// Each `OpString` that an `OpLine` names.
pub(crate) fn line_files(instructions: &[Instruction]) -> impl Iterator<Item = &Instruction> {
    let lines = instructions.iter().filter(|own| own.op() == Op::Line);
    let named: hashbrown::HashSet<u32> = lines.filter_map(|line| line.ids().next()).collect();
    let strings = instructions
        .iter()
        .filter(move |own| own.op() == Op::String && named.contains(&own.result()));
    strings.take(u16::MAX.into())
}

/// The bits of a value for the specialization constant with this `SpecId`, read by its type.
pub fn specialization(bytes: &[u8], number: u32, value: &str) -> Result<u64, Diagnostic> {
    let instructions = read(bytes)?;
    let definition = |id| instructions.iter().find(|own| own.result() == id);
    let ty = instructions.iter().find_map(|own| match *own.operands() {
        [
            Operand::IdRef(id),
            Operand::Decoration(Decoration::SpecId),
            Operand::LiteralBit32(own),
        ] if own == number => definition(definition(id)?.result_type()?),
        _ => None,
    });
    let ty = ty.ok_or_else(|| {
        Diagnostic::error(format!(
            "the module has no specialization constant {number}"
        ))
    })?;
    let size = ty.literal(0).clamp(1, 64);
    let raw = value
        .strip_prefix("0x")
        .and_then(|digits| u64::from_str_radix(digits, 16).ok());
    let integer = |range: std::ops::Range<i128>| {
        let number = value.trim_end_matches(['u', 'U']).parse::<i128>().ok();
        number
            .filter(|number| range.contains(number))
            .map(|number| number as u64)
    };
    let (bits, kind) = match (ty.op(), ty.literal(1)) {
        (Op::TypeBool, _) => (
            value
                .parse::<bool>()
                .ok()
                .map(u64::from)
                .or_else(|| integer(0..2)),
            "a boolean".to_owned(),
        ),
        (Op::TypeFloat, _) => {
            let digits = value
                .strip_suffix("lf")
                .or(value.strip_suffix('f'))
                .filter(|_| !value.ends_with("inf"));
            let number = digits
                .unwrap_or(value)
                .parse::<f64>()
                .ok()
                .filter(|_| matches!(size, 16 | 32 | 64));
            (
                number.map(|number| float::encode(number, size as u8)),
                format!("a {size}-bit float"),
            )
        }
        (_, 0) => (
            integer(0..1 << size),
            format!("a {size}-bit unsigned integer"),
        ),
        _ => (
            integer(-1 << (size - 1)..1 << (size - 1)),
            format!("a {size}-bit integer"),
        ),
    };
    raw.filter(|&bits| u128::from(bits) < 1 << size)
        .or(bits)
        .ok_or_else(|| {
            Diagnostic::error(format!(
                "specialization constant {number} is {kind}, and `{value}` is not"
            ))
        })
}
