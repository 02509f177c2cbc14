//! Gives booleans their flag registers.
//!
//! A comparison writes a flag, and a select or an `if` tests one. Flags are a cache within each
//! block: a boolean that outlives its block, or loses its flag to a more urgent one, is moved to its
//! virtual register, and moved back for each later test.

use cranelift_entity::SecondaryMap;
use nir_core::Position;
use smallvec::SmallVec;

use super::select::Selected;
use crate::isa::{Code, Instruction, Operand, Operation, Place, Virtual};

/// The code with flags, or `None` if it has no booleans.
pub fn assign_flags(selected: &Selected, flags: u32) -> Option<Code> {
    let code = &selected.code;
    let mut uses = SecondaryMap::<Virtual, SmallVec<[u32; 2]>>::new();
    let mut any = false;
    for index in (0..code.len()).rev() {
        let instruction = code.get(index);
        any |= instruction.operands().any(|operand| operand.bits == 1);
        for value in booleans(instruction.sources) {
            uses[value].push(index as u32);
        }
    }
    any.then(|| {
        let mut cache = Cache {
            code: Code::sized_like(code),
            uses,
            flags: vec![None; flags as usize],
            block_end: 0,
        };
        for (index, instruction) in code.iter().enumerate() {
            if index == 0 || index > cache.block_end {
                cache.flags.fill(None);
                cache.block_end = (index..code.len())
                    .find(|&at| code.get(at).operation.is_flow())
                    .unwrap_or(code.len());
            }
            cache.instruction(instruction);
        }
        cache.code
    })
}

fn booleans(operands: &[Operand]) -> impl Iterator<Item = Virtual> {
    operands
        .iter()
        .filter(|operand| operand.bits == 1)
        .filter_map(|operand| operand.as_virtual())
}

#[derive(Clone, Copy)]
struct Entry {
    value: Virtual,
    /// Its virtual register holds it too.
    saved: bool,
}

struct Cache {
    code: Code,
    /// The instructions that have yet to read each boolean, the next one last.
    uses: SecondaryMap<Virtual, SmallVec<[u32; 2]>>,
    flags: Vec<Option<Entry>>,
    /// The index of the instruction that ends the present block.
    block_end: usize,
}

fn flag(number: usize) -> Operand {
    Operand::new(Place::Flag(number as u32), 1)
}

impl Cache {
    fn find(&self, operand: Operand) -> Option<usize> {
        let value = operand.as_virtual()?;
        self.flags
            .iter()
            .position(|entry| entry.is_some_and(|entry| entry.value == value))
    }

    fn save(&mut self, number: usize, position: Position) {
        if let Some(entry) = &mut self.flags[number]
            && !std::mem::replace(&mut entry.saved, true)
        {
            let home = Operand::new(Place::Virtual(entry.value), 1);
            self.code
                .push(Operation::Move, &[home], &[flag(number)], position);
        }
    }

    /// When a flag's value is next read in this block.
    fn next_use(&self, number: usize) -> Option<u32> {
        let next = *self.uses[self.flags[number]?.value].last()?;
        (next as usize <= self.block_end).then_some(next)
    }

    /// Empties the flag that is needed last.
    fn claim(&mut self, position: Position) -> usize {
        let urgency =
            |&number: &usize| std::cmp::Reverse(self.next_use(number).unwrap_or(u32::MAX));
        let number = (0..self.flags.len())
            .min_by_key(urgency)
            .expect("there is a flag");
        if self.next_use(number).is_some() {
            self.save(number, position);
        }
        self.flags[number] = None;
        number
    }

    fn instruction(&mut self, instruction: Instruction) {
        let Instruction {
            operation,
            results,
            sources,
            position,
        } = instruction;
        let mut placed = SmallVec::<[Operand; 4]>::from(sources);
        if operation.tests_flag() && !sources.is_empty() && self.find(sources[0]).is_none() {
            let number = self.claim(position);
            self.code
                .push(Operation::Move, &[flag(number)], &sources[..1], position);
            self.flags[number] = sources[0]
                .as_virtual()
                .map(|value| Entry { value, saved: true });
            placed[0] = flag(number);
        }
        for source in placed.iter_mut().filter(|source| source.bits == 1) {
            *source = self.find(*source).map_or(*source, flag);
        }
        for value in booleans(sources) {
            self.uses[value].pop();
        }
        let Some(value) = booleans(results)
            .next()
            .filter(|&value| self.writes_flag(operation, value))
        else {
            for overwritten in results.iter().filter(|result| result.bits == 1) {
                if let Some(number) = self.find(*overwritten) {
                    self.flags[number] = None;
                }
            }
            return self.code.push(operation, results, &placed, position);
        };
        let number = self.claim(position);
        self.code
            .push(operation, &[flag(number)], &placed, position);
        self.flags[number] = Some(Entry {
            value,
            saved: false,
        });
        if self.outlives_block(value) {
            self.save(number, position);
        }
    }

    fn outlives_block(&self, value: Virtual) -> bool {
        self.uses[value]
            .first()
            .is_some_and(|&last| last as usize > self.block_end)
    }

    /// Logic on booleans may write a flag or a register. It takes a flag if that costs no move.
    fn writes_flag(&self, operation: Operation, value: Virtual) -> bool {
        let idle = || (0..self.flags.len()).any(|number| self.next_use(number).is_none());
        operation.is_comparison()
            || (matches!(operation, Operation::Alu { .. }) && !self.outlives_block(value) && idle())
    }
}
