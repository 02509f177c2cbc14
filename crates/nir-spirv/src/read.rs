//! Reads a binary module into a list of instructions.

use nir_core::limits::MAX_SOURCE_BYTES;
use rspirv::binary::{Consumer, ParseAction, parse_words};
use rspirv::dr::{self, Operand};
use rspirv::spirv::{MAGIC_NUMBER, Op};

use crate::error::{Result, bail, ensure};

pub(crate) type Id = u32;

const HEADER_WORDS: usize = 5;

pub(crate) struct Instruction {
    /// Counts from 1.
    pub number: usize,
    inner: dr::Instruction,
}

impl Instruction {
    pub fn op(&self) -> Op {
        self.inner.class.opcode
    }

    pub fn name(&self) -> &'static str {
        self.inner.class.opname
    }

    /// The id that it defines, or 0, which is no id.
    pub fn result(&self) -> Id {
        self.inner.result_id.unwrap_or(0)
    }

    pub fn result_type(&self) -> Option<Id> {
        self.inner.result_type
    }

    pub fn operands(&self) -> &[Operand] {
        &self.inner.operands
    }

    /// Each operand that is an id.
    pub fn ids(&self) -> impl Iterator<Item = Id> {
        self.operands().iter().filter_map(Operand::id_ref_any)
    }

    /// The id at this index among all operands.
    pub fn id(&self, index: usize) -> Result<Id> {
        match self.operands().get(index).and_then(Operand::id_ref_any) {
            Some(id) => Ok(id),
            None => bail!("operand {index} must be an id"),
        }
    }

    /// Each operand that is a number.
    pub fn literals(&self) -> impl Iterator<Item = u64> {
        self.operands().iter().filter_map(|operand| match *operand {
            Operand::LiteralBit32(word) | Operand::LiteralExtInstInteger(word) => Some(word.into()),
            Operand::LiteralBit64(bits) => Some(bits),
            _ => None,
        })
    }

    /// The number at this index among the numbers. The grammar says that it is there.
    pub fn literal(&self, index: usize) -> u32 {
        self.literals().nth(index).unwrap_or(0) as u32
    }

    pub fn string(&self) -> &str {
        let mut strings = self.operands().iter().filter_map(|operand| match operand {
            Operand::LiteralString(text) => Some(text.as_str()),
            _ => None,
        });
        strings.next().unwrap_or("")
    }
}

struct Collector(Vec<Instruction>);

impl Consumer for Collector {
    fn initialize(&mut self) -> ParseAction {
        ParseAction::Continue
    }

    fn finalize(&mut self) -> ParseAction {
        ParseAction::Continue
    }

    fn consume_header(&mut self, _: dr::ModuleHeader) -> ParseAction {
        ParseAction::Continue
    }

    fn consume_instruction(&mut self, inner: dr::Instruction) -> ParseAction {
        self.0.push(Instruction {
            number: self.0.len() + 1,
            inner,
        });
        ParseAction::Continue
    }
}

pub(crate) fn read(bytes: &[u8]) -> Result<Vec<Instruction>> {
    ensure!(
        bytes.len() <= MAX_SOURCE_BYTES,
        "the module passes the limit of {} MiB",
        MAX_SOURCE_BYTES >> 20
    );
    let (words, rest) = bytes.as_chunks();
    let decode = match words.first() {
        Some(&first) if first == MAGIC_NUMBER.to_le_bytes() => u32::from_le_bytes,
        Some(&first) if first == MAGIC_NUMBER.to_be_bytes() => u32::from_be_bytes,
        _ => bail!("the data does not begin with the magic number of a module"),
    };
    ensure!(
        rest.is_empty() && words.len() >= HEADER_WORDS,
        "the module is cut short"
    );
    let words: Vec<u32> = words.iter().copied().map(decode).collect();
    let mut collector = Collector(Vec::new());
    if let Err(error) = parse_words(prepare(&words)?, &mut collector) {
        bail!(
            "instruction {} is malformed: {error}",
            collector.0.len() + 1
        );
    }
    Ok(collector.0)
}

/// Checks each word count, which `rspirv` trusts. Also turns each `OpSpecConstantOp` into the
/// operation that it holds, since `rspirv` misreads its lists of operands.
fn prepare(words: &[u32]) -> Result<Vec<u32>> {
    let (header, mut rest) = words.split_at(HEADER_WORDS);
    let mut prepared = header.to_vec();
    let is_wrapper = |opcode: u32| opcode == Op::SpecConstantOp as u32;
    while let Some(&first) = rest.first() {
        let count = first >> 16;
        let Some(instruction) = rest.split_off(..count as usize).filter(|_| count > 0) else {
            bail!(
                "the instruction at word {} is cut short",
                words.len() - rest.len()
            );
        };
        match *instruction {
            _ if !is_wrapper(first & 0xffff) => prepared.extend(instruction),
            [_, ty, id, opcode @ ..=0xffff, ref operands @ ..] if !is_wrapper(opcode) => {
                prepared.extend([(count - 1) << 16 | opcode, ty, id]);
                prepared.extend(operands);
            }
            _ => bail!("an OpSpecConstantOp is malformed"),
        }
    }
    Ok(prepared)
}
