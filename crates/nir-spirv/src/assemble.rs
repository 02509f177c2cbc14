//! Assembles the text that `spirv-dis` prints.

use std::sync::LazyLock;

use hashbrown::HashMap;
use nir_core::limits::MAX_SOURCE_BYTES;
use nir_core::{Diagnostic, Source, float};
use rspirv::grammar::{
    GLSL_STD_450_INSTRUCTION_TABLE, INSTRUCTION_TABLE, Instruction, OperandKind,
};
use rspirv::spirv::{self, Op};

const VERSION_1_0: u32 = 0x0001_0000;

/// Each instruction by its name without `Op`.
static GRAMMAR: LazyLock<HashMap<&str, &Instruction>> = LazyLock::new(|| {
    INSTRUCTION_TABLE
        .iter()
        .map(|entry| (entry.opname, entry))
        .collect()
});

#[derive(Clone, Copy)]
struct Token<'a> {
    text: &'a str,
    offset: usize,
}

/// How a constant of some type is written.
#[derive(Clone, Copy)]
struct Number {
    is_float: bool,
    bits: u8,
}

const WORD: Number = Number {
    is_float: false,
    bits: 32,
};

struct Assembler<'a> {
    source: &'a Source,
    ids: HashMap<&'a str, u32>,
    /// An id that is written as a number keeps it, and names get the numbers after all those.
    bound: u32,
    /// For scalar types, and for the values of those types.
    numbers: HashMap<&'a str, Number>,
    words: Vec<u32>,
}

/// Turns SPIR-V assembly into a binary module.
pub fn assemble(source: &Source) -> Result<Vec<u8>, Diagnostic> {
    if source.text.len() > MAX_SOURCE_BYTES {
        return Err(source.error_at(
            0,
            format!(
                "the text passes the limit of {} MiB",
                MAX_SOURCE_BYTES >> 20
            ),
        ));
    }
    let tokens = tokenize(source)?;
    let numbered = tokens.iter().filter_map(|token| numbered_id(token.text));
    let bound = numbered.max().unwrap_or(0) + 1;
    let words = vec![spirv::MAGIC_NUMBER, VERSION_1_0, 0, 0, 0];
    let mut assembler = Assembler {
        source,
        ids: HashMap::new(),
        bound,
        numbers: HashMap::new(),
        words,
    };
    let mut rest = &tokens[..];
    while !rest.is_empty() {
        let is_result = |index: usize| rest.get(index + 1).is_some_and(|next| next.text == "=");
        let is_opcode = |text: &str| {
            text.strip_prefix("Op")
                .is_some_and(|name| !name.starts_with("en"))
        };
        let first_operand = if is_result(0) { 3 } else { 1 };
        let end = (first_operand..rest.len())
            .find(|&index| is_result(index) || is_opcode(rest[index].text));
        let (instruction, later) = rest.split_at(end.unwrap_or(rest.len()));
        assembler.instruction(instruction)?;
        rest = later;
    }
    assembler.words[3] = assembler.bound;
    Ok(assembler
        .words
        .iter()
        .flat_map(|word| word.to_le_bytes())
        .collect())
}

fn numbered_id(text: &str) -> Option<u32> {
    text.strip_prefix('%')?
        .parse()
        .ok()
        .filter(|number| (1..1 << 30).contains(number))
}

fn tokenize(source: &Source) -> Result<Vec<Token<'_>>, Diagnostic> {
    let (mut tokens, mut rest) = (
        Vec::new(),
        source.text.trim_start_matches('\u{feff}').trim_start(),
    );
    while let Some(first) = rest.chars().next() {
        let offset = source.text.len() - rest.len();
        let length = match first {
            ';' => rest.find('\n').unwrap_or(rest.len()),
            '"' => {
                let mut escaped = false;
                let closes = |character| {
                    !std::mem::take(&mut escaped) && {
                        escaped = character == '\\';
                        character == '"'
                    }
                };
                2 + rest[1..]
                    .find(closes)
                    .ok_or_else(|| source.error_at(offset, "this string never ends"))?
            }
            _ => rest
                .find(|character: char| character.is_whitespace() || character == ';')
                .unwrap_or(rest.len()),
        };
        tokens.extend((first != ';').then(|| Token {
            text: &rest[..length],
            offset,
        }));
        rest = rest[length..].trim_start();
    }
    Ok(tokens)
}

impl<'a> Assembler<'a> {
    fn instruction(&mut self, tokens: &[Token<'a>]) -> Result<(), Diagnostic> {
        let (result, name, operands) = match tokens {
            [result, Token { text: "=", .. }, name, operands @ ..] => {
                (Some(result), name, operands)
            }
            _ => (None, &tokens[0], &tokens[1..]),
        };
        let error = |message: &str| self.source.error_at(name.offset, message);
        let grammar = name
            .text
            .strip_prefix("Op")
            .and_then(|name| GRAMMAR.get(name))
            .ok_or_else(|| error("expected an opcode"))?;
        let result_index = grammar
            .operands
            .iter()
            .position(|operand| operand.kind == OperandKind::IdResult);
        let mut operands = operands.to_vec();
        let first = operands.first().map_or("", |first| first.text);
        let number = match grammar.opcode {
            Op::TypeInt | Op::TypeFloat => first
                .parse()
                .ok()
                .filter(|bits| matches!(bits, 16 | 32 | 64))
                .map(|bits| Number {
                    is_float: grammar.opcode == Op::TypeFloat,
                    bits,
                }),
            _ => self.numbers.get(first).copied(),
        };
        match (result, result_index) {
            (Some(result), Some(index)) if index <= operands.len() => {
                operands.insert(index, *result);
                self.numbers
                    .extend(number.map(|number| (result.text, number)));
            }
            (None, None) => {}
            _ => {
                return Err(error(
                    "the result of this instruction is missing or out of place",
                ));
            }
        }
        let typed = matches!(grammar.opcode, Op::Constant | Op::SpecConstant | Op::Switch);
        let start = self.words.len();
        self.words.push(0);
        for (index, token) in operands.into_iter().enumerate() {
            let kind = grammar
                .operands
                .get(index)
                .or(grammar.operands.last())
                .map(|operand| operand.kind);
            let read = self.operand(token.text, kind, number.filter(|_| typed).unwrap_or(WORD));
            read.ok_or_else(|| {
                self.source.error_at(
                    token.offset,
                    format!("`{}` is no operand of {}", token.text, name.text),
                )
            })?;
        }
        let count = u16::try_from(self.words.len() - start).map_err(|_| {
            self.source
                .error_at(name.offset, "this instruction is too long")
        })?;
        self.words[start] = u32::from(count) << 16 | grammar.opcode as u32;
        Ok(())
    }

    fn operand(&mut self, text: &'a str, kind: Option<OperandKind>, number: Number) -> Option<()> {
        if text.starts_with('%') {
            let fresh = || {
                self.bound += 1;
                self.bound - 1
            };
            self.words.push(
                numbered_id(text).unwrap_or_else(|| *self.ids.entry(text).or_insert_with(fresh)),
            );
        } else if let Some(quoted) = text.strip_prefix('"') {
            let mut escaped = false;
            let mut bytes = quoted.as_bytes()[..quoted.len() - 1].to_vec();
            bytes.retain(|&byte| {
                escaped = byte == b'\\' && !escaped;
                !escaped
            });
            bytes.resize((bytes.len() + 1).next_multiple_of(4), 0);
            self.words
                .extend(bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes));
        } else if let Some(word) = enumerant(kind?, text) {
            self.words.push(word);
        } else {
            let bits = if number.is_float {
                float_bits(text, number.bits)?
            } else {
                integer_bits(text)?
            };
            self.words.push(bits as u32);
            self.words
                .extend((number.bits == 64).then_some((bits >> 32) as u32));
        }
        Some(())
    }
}

fn integer_bits(text: &str) -> Option<u64> {
    match text.strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16).ok(),
        None => text
            .parse()
            .ok()
            .or_else(|| text.parse::<i64>().ok().map(|signed| signed as u64)),
    }
}

/// A decimal float, or one such as `0x1.8p+3`, whose greatest exponent means infinity or NaN.
fn float_bits(text: &str, bits: u8) -> Option<u64> {
    let Some((sign, rest)) = text.split_once("0x") else {
        let value = if bits == 32 {
            text.parse::<f32>().ok()?.into()
        } else {
            text.parse().ok()?
        };
        return Some(float::encode(value, bits));
    };
    let (digits, exponent) = rest.split_once('p')?;
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let exponent = i32::from(exponent.parse::<i16>().ok()?);
    let mantissa = u64::from_str_radix(&[whole, fraction].concat(), 16).ok()? as f64;
    let is_nan = exponent == float::exponent_bias(bits) + 1 && !fraction.is_empty();
    let magnitude = if is_nan {
        f64::NAN
    } else {
        float::ldexp(mantissa, exponent - 4 * fraction.len() as i32)
    };
    Some(float::encode(
        if sign == "-" { -magnitude } else { magnitude },
        bits,
    ))
}

fn enumerant(kind: OperandKind, text: &str) -> Option<u32> {
    macro_rules! named {
        ($name:ident) => {
            text.parse::<spirv::$name>().ok().map(|value| value as u32)
        };
    }
    // A flag is `ConstOffset` in the text, and `CONST_OFFSET` in `rspirv`.
    macro_rules! mask {
        ($name:ident) => {
            text.split('|').try_fold(0, |all, word| {
                let mut flags = spirv::$name::all()
                    .iter_names()
                    .map(|(name, flag)| (name, flag.bits()))
                    .chain([("NONE", 0)]);
                Some(
                    all | flags
                        .find(|(name, _)| name.replace('_', "").eq_ignore_ascii_case(word))?
                        .1,
                )
            })
        };
    }
    match kind {
        OperandKind::Capability => named!(Capability),
        OperandKind::SourceLanguage => named!(SourceLanguage),
        OperandKind::ExecutionModel => named!(ExecutionModel),
        OperandKind::ExecutionMode => named!(ExecutionMode),
        OperandKind::AddressingModel => named!(AddressingModel),
        OperandKind::MemoryModel => named!(MemoryModel),
        OperandKind::StorageClass => named!(StorageClass),
        OperandKind::ImageFormat => named!(ImageFormat),
        OperandKind::Dim => format!("Dim{text}")
            .parse::<spirv::Dim>()
            .ok()
            .map(|value| value as u32),
        OperandKind::Decoration => named!(Decoration)
            .or_else(|| named!(BuiltIn))
            .or_else(|| named!(FPRoundingMode))
            .or_else(|| mask!(FPFastMathMode)),
        OperandKind::ImageOperands => mask!(ImageOperands),
        OperandKind::SelectionControl => mask!(SelectionControl),
        OperandKind::LoopControl => mask!(LoopControl),
        OperandKind::FunctionControl => mask!(FunctionControl),
        OperandKind::MemoryAccess => mask!(MemoryAccess),
        OperandKind::LiteralSpecConstantOpInteger => {
            GRAMMAR.get(text).map(|entry| entry.opcode as u32)
        }
        OperandKind::LiteralExtInstInteger => GLSL_STD_450_INSTRUCTION_TABLE
            .iter()
            .find(|entry| entry.opname == text)
            .map(|entry| entry.opcode.into()),
        _ => None,
    }
}
