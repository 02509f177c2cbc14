//! Lowers `fdiv` for targets that divide by multiplying with the reciprocal.

use nir_core::{AluOp, Division, Editor, Target};

/// `a / b` becomes `a * (1 / b)`, which is what `fdiv` means on such a target.
pub fn lower_fdiv(editor: &mut Editor, target: &Target) {
    if target.division == Division::Ieee {
        return;
    }
    editor.replace_alu(|b, alu| {
        let (AluOp::FDiv, &[dividend, divisor]) = (alu.op, alu.operands()) else {
            return None;
        };
        target.divides_by_reciprocal(alu.bits).then(|| {
            let reciprocal = b.frcp(divisor);
            b.fmul(dividend, reciprocal)
        })
    });
}
