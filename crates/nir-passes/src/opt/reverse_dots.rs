//! Sums each `dot` that is not exact from its last component on, as Mesa 26 does.

use nir_core::methods::Rewrites;
use nir_core::{AluOp, Editor, Freedoms, Function, Inst, IntoSource, Value};

use crate::Context;

/// The vector of products whose components a sum adds up in order. All of that stands at one
/// position, so a built-in function has made it.
fn summed_products(function: &Function, sum: Inst) -> Option<Value> {
    let addition = |value: Value| {
        let alu = function.as_alu(value).filter(|alu| alu.op == AluOp::FAdd)?;
        let is_free = alu.freedoms.contains(Freedoms::REASSOCIATE);
        (is_free && function[value].position == function[sum].position).then_some(alu)
    };
    let products = addition(sum)?.operands()[1].value;
    let count = function
        .as_alu(products)
        .filter(|alu| alu.op == AluOp::FMul)?
        .shape
        .components;
    let mut rest = sum.into_source(function);
    for index in (1..count).rev() {
        let alu =
            addition(rest.value).filter(|alu| alu.operands()[1] == products.component(index))?;
        rest = alu.operands()[0];
    }
    (count > 1 && rest == products.component(0)).then_some(products)
}

/// It runs before vectors are split.
pub fn opt_reverse_dots(editor: &mut Editor, context: &mut Context) {
    if context.target.optimizer.rewrites != Rewrites::Mesa26 {
        return;
    }
    editor.replace_alu(|b, sum| {
        let products = summed_products(b, sum.inst)?;
        let reason = "this GPU's compiler sums a dot product from its last component on";
        context.permit(b.position, "backward", reason).then(|| {
            let last = b[products].shape.components - 1;
            (0..last).rfold(products.component(last), |sum, index| {
                b.fadd(sum, products.component(index)).into_source(b)
            })
        })
    });
}
