//! Gives each vector of a pass its own values and instructions, so that they can be ordered freely.

use cranelift_entity::SecondaryMap;

use super::{Inst, Op, Value, ValueData, VectorCode};
use crate::jit::x86::opcodes as x86;

struct Expander<'a> {
    code: &'a mut VectorCode,
    /// The second copy of each value, which the others follow. The first is the value itself.
    seconds: SecondaryMap<Value, Option<Value>>,
}

impl VectorCode {
    /// Afterwards an instruction is for one vector, and a jump tests one value.
    pub fn expand(&mut self) {
        let (prologue, body) = (
            std::mem::take(&mut self.prologue),
            std::mem::take(&mut self.body),
        );
        let mut expander = Expander {
            seconds: SecondaryMap::with_capacity(self.values.len()),
            code: self,
        };
        (self.prologue, self.body) = (expander.list(&prologue), expander.list(&body));
    }
}

impl Expander<'_> {
    fn copy_of(&mut self, value: Value, copy: u8) -> Value {
        let (data, code) = (self.code.values[value], &mut *self.code);
        if copy == 0 || data.shared {
            return value;
        }
        let second = *self.seconds[value].get_or_insert_with(|| {
            let second = code.values.next_key();
            for copy in 1..code.width.copies as u8 {
                code.values.push(ValueData { copy, ..data });
            }
            second
        });
        Value::from_u32(second.as_u32() + u32::from(copy) - 1)
    }

    fn instruction(&mut self, mut inst: Inst, copy: u8) -> Inst {
        for operand in inst.sources.iter_mut().chain([&mut inst.result]) {
            *operand = operand.map(|value| self.copy_of(value, copy)).into();
        }
        Inst { copy, ..inst }
    }

    /// The lanes that any copy of a mask has.
    fn union(&mut self, mask: Value, list: &mut Vec<Inst>) -> Value {
        let (mut union, copies) = (mask, self.code.width.copies as u8);
        let count = if self.code.values[mask].shared {
            1
        } else {
            copies
        };
        for copy in 1..count {
            let sources = [union, self.copy_of(mask, copy)];
            union = self.code.values.push(ValueData::TEMPORARY);
            let or = Inst::new(Op::Host(x86::OR, 0), Some(union), &sources, false);
            list.push(Inst { copy, ..or });
        }
        union
    }

    fn list(&mut self, insts: &[Inst]) -> Vec<Inst> {
        let copies = self.code.width.copies as u8;
        let mut list = Vec::with_capacity(insts.len() * usize::from(copies));
        for &inst in insts {
            match (inst.op, inst.sources[0].expand()) {
                (Op::JumpIfAny(_) | Op::JumpIfNone(_), Some(mask)) => {
                    let union = self.union(mask, &mut list);
                    list.push(Inst::new(inst.op, None, &[union], true));
                }
                (Op::TakeLanes, _) => {
                    list.extend((0..copies).map(|copy| self.instruction(inst, copy)))
                }
                _ if inst.once || inst.op.is_control() => list.push(inst),
                _ => list.extend((0..copies).map(|copy| self.instruction(inst, copy))),
            }
        }
        list
    }
}
