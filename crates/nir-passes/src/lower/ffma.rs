//! Splits `ffma` at the sizes where the target has none.

use nir_core::{AluOp, Editor, Target};

/// `ffma(a, b, c)` becomes `a * b + c`, which is what `ffma` means on such a target.
pub fn split_ffma(editor: &mut Editor, target: &Target) {
    editor.replace_alu(|b, alu| {
        let (AluOp::FFma, &[left, right, addend]) = (alu.op, alu.operands()) else {
            return None;
        };
        (!target.float(alu.bits).ffma).then(|| {
            let product = b.fmul(left, right);
            b.fadd(product, addend)
        })
    });
}
