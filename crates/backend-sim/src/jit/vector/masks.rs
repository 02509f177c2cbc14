//! Keeps a comparison in AVX-512's mask registers, if only selects that follow soon read it.

use cranelift_entity::SecondaryMap;

use super::{Inst, Op, Value, VectorCode};
use crate::jit::x86::opcodes::{self as x86, Form};

/// How many instructions after a comparison are searched for its readers.
const REACH: usize = 24;

/// The instruction as a `Blend`, if it is a select by `mask`.
fn as_blend(inst: Inst, mask: Value, zero: Value) -> Option<Inst> {
    let (set, clear) = match (inst.op, inst.sources.map(|source| source.expand())) {
        (Op::Select, [first, Some(set), Some(clear)]) if first == Some(mask) => (set, clear),
        (Op::Host(x86::AND, _), [Some(a), Some(b), _]) => (if a == mask { b } else { a }, zero),
        (Op::Host(x86::AND_NOT, _), [first, Some(clear), _]) if first == Some(mask) => {
            (zero, clear)
        }
        _ => return None,
    };
    (set != mask && clear != mask).then(|| Inst {
        op: Op::Blend,
        sources: [set.into(), clear.into(), None.into()],
        ..inst
    })
}

impl VectorCode {
    /// `reads` counts each value's reads, and `zero` is that constant.
    pub fn use_mask_registers(&mut self, reads: &SecondaryMap<Value, u32>, zero: Value) {
        let (mut free_from, mut blends) = (0, Vec::new());
        for position in 0..self.body.len() {
            let test = self.body[position];
            let (Op::Host(opcode, byte), Some(mask)) = (test.op, test.result.expand()) else {
                continue;
            };
            if opcode.form != Form::Compare || opcode.wide || test.once || position < free_from {
                continue;
            }
            let keeps_masks = |(_, inst): &(usize, &Inst)| {
                matches!(
                    inst.op,
                    Op::Move
                        | Op::Host(..)
                        | Op::Fma { .. }
                        | Op::Select
                        | Op::Gather(..)
                        | Op::GatherNear(_)
                )
            };
            let later = self.body.iter().enumerate().skip(position + 1).take(REACH);
            let readers = later
                .take_while(keeps_masks)
                .filter(|(_, inst)| inst.sources().any(|source| source == mask));
            blends.clear();
            blends.extend(
                readers
                    .take(reads[mask] as usize)
                    .map_while(|(at, &inst)| Some((at, as_blend(inst, mask, zero)?))),
            );
            if blends.len() == reads[mask] as usize {
                self.body[position] = Inst {
                    op: Op::Test(opcode, byte),
                    result: None.into(),
                    ..test
                };
                for &(at, blend) in &blends {
                    (self.body[at], free_from) = (blend, at);
                }
            }
        }
    }
}
