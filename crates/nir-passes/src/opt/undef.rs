//! Gives undefined values the meaning that saves the most.

use nir_core::{AluOp, Editor, Intrinsic, Op};

/// A select with an undefined side is the other side, and an undefined value is not stored.
pub fn opt_undef(editor: &mut Editor) {
    if !editor.all_insts().any(|inst| editor[inst].op == Op::Undef) {
        return;
    }
    editor.for_each_inst(|b, inst| {
        let is_undefined = |index| b[b.argument(inst, index)].op == Op::Undef;
        let count = b.operands(inst).len();
        match b[inst].op {
            Op::Alu(AluOp::Bcsel) if is_undefined(0) || is_undefined(1) => {
                b.replace(inst, b.source(b.operand(inst, 2)))
            }
            Op::Alu(AluOp::Bcsel) if is_undefined(2) => {
                b.replace(inst, b.source(b.operand(inst, 1)))
            }
            Op::Alu(AluOp::Mov) | Op::Vec if (0..count).all(is_undefined) => {
                let undefined = b.undef(b[inst].shape);
                b.replace(inst, undefined);
            }
            Op::Intrinsic(
                Intrinsic::StoreDeref { .. } | Intrinsic::Store(_) | Intrinsic::StoreRegister,
            ) if is_undefined(count - 1) => {
                b.remove(inst);
            }
            _ => {}
        }
    });
}
