//! The instruction set: scalar operations that all executing lanes run together.
//!
//! Every instruction writes only the executing lanes, so each lane sees an ordinary sequential
//! program. The back end uses the same records before allocation, with virtual registers.

mod disassemble;
mod operand;
mod stats;
mod steps;

use nir_core::{AluOp, AtomicOp, Derivative, Position, RayQuery, Space, Subgroup, Target, Texture};
pub use operand::{Operand, Place, Virtual};
use sim_runtime::{Buffer, Wave};
pub use stats::Stats;
pub use steps::step_costs;

/// What an instruction does. Sources are in the order of the IR's operands, one for each component.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    /// Arithmetic, whose sources may have modifiers. `saturate` applies `fsat` to the result.
    Alu {
        op: AluOp,
        saturate: bool,
    },
    /// Copies between registers, flags and spill slots.
    Move,
    /// Exchanges its two results, which are also its sources.
    Swap,
    /// Before allocation: copies each source to its result, all at once.
    Copy,
    LoadInput(u16),
    StoreOutput(u16),
    /// The address may be followed by an immediate, which is added to it.
    Load(Space),
    Store(Space),
    Atomic(Space, AtomicOp),
    BufferSize,
    Derivative(Derivative),
    Texture(Texture),
    Subgroup(Subgroup),
    /// Its first source is the query's offset in scratch memory.
    RayQuery(RayQuery),
    IsHelper,
    /// With a flag as its source, only where that is set.
    Discard,
    Barrier,
    /// Up to the matching `Else` or `EndIf`, only the lanes whose flag is set execute.
    If,
    Else,
    EndIf,
    Loop,
    /// The lanes that have not left go round again, at a cost in steps.
    EndLoop,
    Break,
    Continue,
    Halt,
}

impl Operation {
    /// Whether it changes which lanes execute, and so ends a block.
    pub fn is_flow(self) -> bool {
        use Operation::*;
        matches!(
            self,
            If | Else | EndIf | Loop | EndLoop | Break | Continue | Halt
        )
    }

    /// Whether its operands may be spill slots. The memory and texture units fetch their own.
    pub fn reaches_slots(self) -> bool {
        use Operation::*;
        matches!(
            self,
            Move | Swap | Copy | Load(_) | Store(_) | Atomic(..) | Texture(_) | RayQuery(_)
        )
    }

    /// Whether its first source, if it has one, must be a flag.
    pub fn tests_flag(self) -> bool {
        matches!(
            self,
            Self::If
                | Self::Discard
                | Self::Alu {
                    op: AluOp::Bcsel,
                    ..
                }
        )
    }

    /// Whether its result must be a flag, if that has 1 bit.
    pub fn is_comparison(self) -> bool {
        matches!(self, Self::Alu { op, .. } if op.is_comparison())
    }
}

/// A view of one instruction of a [`Code`].
#[derive(Clone, Copy, Debug)]
pub struct Instruction<'a> {
    pub operation: Operation,
    pub results: &'a [Operand],
    pub sources: &'a [Operand],
    pub position: Position,
}

impl<'a> Instruction<'a> {
    /// Its results, and then its sources.
    pub fn operands(self) -> impl Iterator<Item = &'a Operand> {
        self.results.iter().chain(self.sources)
    }
}

#[derive(Clone, Copy, Debug)]
struct Record {
    operation: Operation,
    position: Position,
    /// Where in the operand pool its results begin, its sources begin, and they end.
    bounds: [u32; 3],
}

/// A list of instructions.
#[derive(Clone, Debug, Default)]
pub struct Code {
    records: Vec<Record>,
    operands: Vec<Operand>,
}

impl Code {
    /// An empty list with room for a rewritten copy of `other`.
    pub fn sized_like(other: &Self) -> Self {
        let room = |len: usize| len + len / 8;
        Self {
            records: Vec::with_capacity(room(other.records.len())),
            operands: Vec::with_capacity(room(other.operands.len())),
        }
    }

    pub fn len(&self) -> usize {
        self.records.len()
    }

    #[inline]
    pub fn get(&self, index: usize) -> Instruction<'_> {
        let Record {
            operation,
            position,
            bounds,
        } = self.records[index];
        let [start, middle, end] = bounds.map(|bound| bound as usize);
        let (results, sources) = (&self.operands[start..middle], &self.operands[middle..end]);
        Instruction {
            operation,
            results,
            sources,
            position,
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = Instruction<'_>> {
        (0..self.len()).map(|index| self.get(index))
    }

    pub fn push(
        &mut self,
        operation: Operation,
        results: &[Operand],
        sources: &[Operand],
        position: Position,
    ) {
        let start = self.operands.len();
        self.operands.extend_from_slice(results);
        self.operands.extend_from_slice(sources);
        let bounds = [start, start + results.len(), self.operands.len()].map(|bound| bound as u32);
        self.records.push(Record {
            operation,
            position,
            bounds,
        });
    }

    /// Puts the instruction at each index of `order` in that index's place.
    pub fn reorder(&mut self, order: &[u32]) {
        self.records = order
            .iter()
            .map(|&index| self.records[index as usize])
            .collect();
    }

    pub fn set_operation(&mut self, index: usize, operation: Operation) {
        self.records[index].operation = operation;
    }

    /// Drops the copies, which allocation has left in place, and each `Else` that is then empty.
    pub fn drop_idle_instructions(&mut self) {
        self.records
            .retain(|record| record.operation != Operation::Copy);
        self.records.dedup_by(|next, previous| {
            let empty = (previous.operation, next.operation) == (Operation::Else, Operation::EndIf);
            if empty {
                *previous = *next;
            }
            empty
        });
    }

    /// For each `If`, `Else` and `Loop`, the index of the instruction that ends its region.
    pub fn region_ends(&self) -> Vec<u32> {
        let (mut ends, mut open) = (vec![0; self.len()], Vec::new());
        for (index, record) in self.records.iter().enumerate() {
            if matches!(
                record.operation,
                Operation::Else | Operation::EndIf | Operation::EndLoop
            ) {
                ends[open.pop().expect("regions nest")] = index as u32;
            }
            if matches!(
                record.operation,
                Operation::If | Operation::Else | Operation::Loop
            ) {
                open.push(index);
            }
        }
        ends
    }
}

/// How many places of each kind a program uses.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Usage {
    pub registers: u32,
    pub flags: u32,
    pub slots: u32,
}

impl Usage {
    /// The number of words in all.
    pub fn words(self) -> usize {
        (self.registers + self.flags + self.slots) as usize
    }

    /// Numbers all of a lane's words in one sequence.
    #[inline]
    pub fn index(self, place: Place) -> usize {
        (match place {
            Place::Register(number) => number,
            Place::Flag(number) => self.registers + number,
            Place::Slot(number) => self.registers + self.flags + number,
            Place::Virtual(_) | Place::Immediate(_) => unreachable!("{place:?} is not storage"),
        }) as usize
    }
}

/// Allocated code, with all else that an engine needs.
#[derive(Debug)]
pub struct Program {
    pub code: Code,
    pub target: Target,
    pub usage: Usage,
    /// The number of values that live in spill slots.
    pub spills: u32,
    pub scratch_words: usize,
    pub shared_bytes: u32,
    pub constants: Buffer,
    /// The rows that each wave must have.
    pub input_rows: usize,
    pub output_rows: usize,
    pub has_barrier: bool,
    /// By instruction; see [`step_costs`].
    pub step_costs: Vec<u32>,
}

impl Program {
    /// Panics if the caller has not given a wave the rows that the program names.
    pub fn check_rows(&self, wave: &Wave) {
        assert!(
            wave.inputs.len() >= self.input_rows && wave.outputs.len() >= self.output_rows,
            "a wave needs {} input rows and {} output rows",
            self.input_rows,
            self.output_rows
        );
    }
}
