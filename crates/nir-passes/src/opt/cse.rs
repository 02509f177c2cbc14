//! Replaces an instruction by an equal one that dominates it, or can be moved so that it does.

use std::hash::{BuildHasher, Hash};

use hashbrown::hash_table::Entry;
use hashbrown::{DefaultHashBuilder, HashMap, HashTable};
use nir_core::{
    AluOp, Block, Cursor, Editor, Function, Inst, Intrinsic, Op, Shape, Swizzled, Value,
};
use smallvec::SmallVec;

use crate::flow::{branch, inner_first};

/// All that decides an instruction's value.
#[derive(PartialEq, Eq, Hash)]
enum Key<'a> {
    Constant(u8, &'a [u64]),
    Phi(Block, Vec<(Block, Value)>),
    /// The commonest case, in a form that is quick to make and to hash.
    Alu(AluOp, Shape, Swizzled, Swizzled, Swizzled),
    /// A convergent instruction also has its block, and the number of discards before it, since
    /// those make helpers of some lanes.
    Other(Op, Shape, SmallVec<[Swizzled; 3]>, Option<(Block, u32)>),
}

#[inline]
fn key(function: &Function, inst: Inst, discards: u32) -> Option<Key<'_>> {
    let (op, shape) = (function[inst].op, function[inst].shape);
    let block = match op {
        Op::Const(_) => return Some(Key::Constant(shape.bits, function.constant(inst)?)),
        Op::Phi => {
            let mut sources: Vec<_> = function.phi_sources(inst).collect();
            sources.sort_unstable();
            return Some(Key::Phi(function.block_of(inst), sources));
        }
        Op::Alu(op) => {
            let mut sources = [Value::from_u32(0).component(0); 3];
            for (source, operand) in sources.iter_mut().zip(function.operands(inst)) {
                *source = function.source(operand);
            }
            if op.is_commutative() && sources[0] > sources[1] {
                sources.swap(0, 1);
            }
            return Some(Key::Alu(op, shape, sources[0], sources[1], sources[2]));
        }
        _ if op.is_pure() => None,
        _ if op.is_convergent() && !op.has_effect() => Some((function.block_of(inst), discards)),
        _ => return None,
    };
    let operands = function
        .operands(inst)
        .map(|operand| function.source(operand))
        .collect();
    Some(Key::Other(op, shape, operands, block))
}

/// The survivor keeps only the float freedoms that both had.
pub fn opt_cse(editor: &mut Editor) {
    merge_equals(editor, |_, _, _| {});
}

/// Merges equal instructions. `prepare` sees each earlier one with the block of its equal, and may move it.
pub(super) fn merge_equals(editor: &mut Editor, prepare: impl Fn(&mut Editor, Inst, Block)) {
    let hasher = DefaultHashBuilder::default();
    let mut seen = HashTable::<(u64, Inst, u32)>::with_capacity(editor.all_insts().count());
    let mut discards = 0;
    editor.for_each_inst(|editor, inst| {
        discards += u32::from(matches!(
            editor[inst].op,
            Op::Intrinsic(Intrinsic::Discard | Intrinsic::DiscardIf)
        ));
        let Some(own) = key(editor, inst, discards) else {
            return;
        };
        let hash = hasher.hash_one(&own);
        let is_equal = |&(known, other, discards): &(u64, Inst, u32)| {
            known == hash && key(editor, other, discards).as_ref() == Some(&own)
        };
        let entry = seen.entry(hash, is_equal, |&(hash, ..)| hash);
        drop(own);
        let Entry::Occupied(mut entry) = entry else {
            entry.insert((hash, inst, discards));
            return;
        };
        let earlier = entry.get().1;
        let block = editor.block_of(inst);
        prepare(editor, earlier, block);
        let dominance = editor.dominance();
        // Unreachable code must keep to its own values.
        if dominance.is_reachable(block) && dominance.dominates(editor.block_of(earlier), block) {
            editor.restrict(earlier, editor[inst].freedoms);
            editor.replace(inst, earlier);
        } else {
            // The walk has left the earlier one's branch.
            *entry.get_mut() = (hash, inst, discards);
        }
    });
}

/// Moves what both branches of an `if` begin by computing in front of it.
pub fn opt_hoist_common(editor: &mut Editor) {
    let hasher = DefaultHashBuilder::default();
    for construct in inner_first(editor) {
        let before = editor[construct].before;
        if editor.condition(construct).is_none()
            || editor.jump_of(before).is_some()
            || !editor.dominance().is_reachable(before)
        {
            continue;
        }
        let [then, otherwise] = [true, false].map(|way| {
            let insts = editor.insts(editor.span(branch(construct, way)).first);
            let may_move = |op: Op| op.is_pure() && !op.is_deref() && op != Op::Phi;
            Vec::from_iter(insts.filter(|&inst| may_move(editor[inst].op)))
        });
        let hash = |editor: &Editor, inst| hasher.hash_one(key(editor, inst, 0));
        let mut twins: HashMap<u64, Inst> = (then.iter().rev())
            .map(|&inst| (hash(editor, inst), inst))
            .collect();
        for inst in otherwise {
            if let Some(twin) = twins.remove(&hash(editor, inst))
                && key(editor, inst, 0).is_some_and(|own| Some(own) == key(editor, twin, 0))
            {
                editor.move_to(twin, Cursor::End(before));
                editor.restrict(twin, editor[inst].freedoms);
                editor.replace(inst, twin);
            }
        }
    }
}
