//! A select between two shuffles of one value is one shuffle, from the selected lane.

use nir_core::{AluOp, Editor, Function, Inst, Intrinsic, Op, Subgroup, Swizzled};

/// `bcsel(c, shuffle(x, a), shuffle(x, b))` becomes `shuffle(x, bcsel(c, a, b))`.
pub fn opt_shuffle_select(editor: &mut Editor) {
    editor.for_each_inst(|b, inst| {
        if b[inst].op != Op::Alu(AluOp::Bcsel) {
            return;
        }
        let [condition, then, otherwise] = [0, 1, 2].map(|index| b.source(b.operand(inst, index)));
        if let [Some(then), Some(otherwise)] =
            [then, otherwise].map(|arm| own_shuffle(b, inst, arm))
            && b.argument(then, 0) == b.argument(otherwise, 0)
        {
            let (value, lanes) = (
                b.argument(then, 0),
                [then, otherwise].map(|arm| b.argument(arm, 1)),
            );
            let lane = b.bcsel(condition, lanes[0], lanes[1]);
            let shuffle = b.subgroup(Subgroup::Shuffle, &[value, lane]);
            b.replace(inst, shuffle);
            b.remove(then);
            b.remove(otherwise);
        }
    });
}

/// The shuffle that an arm reads, if nothing else needs it and the same lanes execute both.
fn own_shuffle(function: &Function, select: Inst, arm: Swizzled) -> Option<Inst> {
    let is_own = function[arm.value].op == Op::Intrinsic(Intrinsic::Subgroup(Subgroup::Shuffle))
        && arm.count() == 1
        && function.is_used_once(arm.value)
        && function.block_of(arm.value) == function.block_of(select);
    is_own.then_some(arm.value)
}
