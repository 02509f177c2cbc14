//! Fuses products into the sums that use them, where the target has `ffma`.
//!
//! On most GPUs a product is fused only if all its uses can take it. Otherwise the multiplication stays, nothing
//! is saved, and the same product would be rounded in one place and not in another.

use cranelift_entity::EntitySet;
use nir_core::methods::Fusion;
use nir_core::{Alu, AluOp, Editor, Freedoms, Function, IntoSource, Op, Swizzled, User, Value};

use crate::Context;

fn may_contract(function: &Function, value: Value, ops: &[AluOp]) -> Option<Alu> {
    function
        .as_alu(value)
        .filter(|alu| ops.contains(&alu.op) && alu.freedoms.contains(Freedoms::CONTRACT))
}

/// Whether every use of a value, perhaps through one negation, is a sum that could absorb it.
fn only_feeds_sums(function: &Function, value: Value, may_negate: bool) -> bool {
    function
        .uses(value)
        .all(|operand| match function.user(operand) {
            User::If(_) => false,
            User::Inst(user) if function[user].op == Op::Alu(AluOp::FNeg) => {
                may_negate && only_feeds_sums(function, user, false)
            }
            User::Inst(user) => may_contract(function, user, &[AluOp::FAdd, AluOp::FSub])
                .is_some_and(|sum| sum.operands()[0].value != sum.operands()[1].value),
        })
}

/// One side of a sum, which is a product that may be fused.
struct Term {
    product: Alu,
    factors: [Swizzled; 2],
    is_negated: bool,
}

fn term(function: &Function, side: Swizzled, fusable: &EntitySet<Value>) -> Option<Term> {
    let negation = function
        .as_alu(side.value)
        .filter(|alu| alu.op == AluOp::FNeg);
    let view = negation.map_or(side, |alu| alu.operands()[0].select(side.components()));
    let product = function
        .as_alu(view.value)
        .filter(|_| fusable.contains(view.value))?;
    let factors = [0, 1].map(|index| product.operands()[index].select(view.components()));
    Some(Term {
        product,
        factors,
        is_negated: negation.is_some(),
    })
}

/// Both the product and the sum need the freedom to contract.
pub fn opt_fuse_ffma(editor: &mut Editor, context: &mut Context) {
    let is_fusable = |&inst: &Value| {
        editor[inst].op == Op::Alu(AluOp::FMul)
            && may_contract(editor, inst, &[AluOp::FMul]).is_some_and(|product| {
                context.target.float(product.bits).ffma
                    && match context.target.optimizer.fuse {
                        Fusion::OnlySums => only_feeds_sums(editor, inst, true),
                        Fusion::Always => true,
                        Fusion::Never => false,
                    }
            })
    };
    let mut fusable = EntitySet::new();
    fusable.extend(editor.all_insts().filter(is_fusable));
    editor.for_each_inst(|b, inst| {
        let Some(sum) = may_contract(b, inst, &[AluOp::FAdd, AluOp::FSub]) else {
            return;
        };
        // Of two products, one that dies with the fusion is the better, and then the later one.
        let candidates =
            (0..2).filter_map(|side| Some((side, term(b, sum.operands()[side], &fusable)?)));
        let Some((side, term)) =
            candidates.max_by_key(|(_, term)| b.is_used_once(term.product.inst))
        else {
            return;
        };

        let reason = match context.target.optimizer.fuse {
            Fusion::Always => "the GPU has ffma, and fuses every product that it can",
            _ => "the GPU has ffma, and only sums use the product",
        };
        if !context.permit(b.position, "ffma", reason) {
            return;
        }
        b.freedoms &= term.product.freedoms;
        let negated = |b: &mut Editor, view: Swizzled, negate: bool| {
            if negate {
                b.fneg(view).into_source(b)
            } else {
                view
            }
        };
        let subtracts = sum.op == AluOp::FSub;
        let factor = negated(
            b,
            term.factors[0],
            term.is_negated != (subtracts && side == 1),
        );
        let addend = negated(b, sum.operands()[1 - side], subtracts && side == 0);
        let fused = b.ffma(factor, term.factors[1], addend);

        b.replace(inst, fused);
        b.remove_if_unused(sum.operands()[side].value);
    });
}
