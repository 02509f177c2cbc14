//! Other formulas that a compiler may choose. It works on scalar SSA values, and ends by making
//! exact every operation that the plan does not leave to the optimizer.

use nir_builtins::Term;
use nir_core::{Alu, AluOp, Base, Freedoms, Inst};

use super::operation::spelling;
use super::rewriter::{Rewriter, Shown};
use crate::Rule;
use crate::plan::{Form, Way};

/// An operand, and whether it is negated.
type Signed<'m> = (Term<'m>, bool);

fn plain((term, is_negated): Signed) -> Term {
    if is_negated { -term } else { term }
}

fn is_sum(op: AluOp) -> bool {
    matches!(op, AluOp::FAdd | AluOp::FSub)
}

/// The two terms of a sum, or the two factors of a product.
fn parts<'m>(r: &'m Rewriter, alu: &Alu) -> [Signed<'m>; 2] {
    let part = |index: usize| r.read_as(alu.operands()[index], Base::Float);
    [(part(0), false), (part(1), alu.op == AluOp::FSub)]
}

/// The instruction that gives an operand, if it has a freedom, and whether its value is negated.
fn behind(r: &Rewriter, (term, is_negated): Signed, freedom: Freedoms) -> Option<(Alu, bool)> {
    let alu = r.b().as_alu(term.source.value)?;
    match alu.op {
        AluOp::FNeg => behind(
            r,
            (r.read_as(alu.operands()[0], Base::Float), !is_negated),
            freedom,
        ),
        _ => (alu.freedoms.contains(freedom) && alu.shape.components == 1)
            .then_some((alu, is_negated)),
    }
}

struct Choice<'m, 'a, 'e> {
    r: &'m Rewriter<'a, 'e>,
    alu: Alu,
}

impl<'m> Choice<'m, '_, '_> {
    /// Replaces the result, if the plan has a form for this rule here.
    fn vary(&self, rule: Rule, formula: impl FnOnce(Form, &[Term<'m>]) -> Term<'m>) -> bool {
        let (r, alu) = (self.r, &self.alu);
        let Some(Way::Form(form)) = r.way(rule, alu.inst) else {
            return false;
        };
        let read = |&source| r.read_as(source, Base::Float);
        let operands: &Vec<Term> = &alu.operands().iter().map(read).collect();
        let shown = Shown {
            rule,
            spelling: &spelling(alu.op),
            operands,
        };
        r.substitute(r.read_as(alu.inst, Base::Float), shown, |_| {
            // A longer chain is regrouped step by step.
            r.b().freedoms = alu.freedoms;
            formula(form, operands)
        });
        true
    }

    /// Each operand that an operation of the wanted kind gives, with the other operand.
    fn nested(
        &self,
        freedom: Freedoms,
        is_wanted: impl Fn(AluOp) -> bool,
    ) -> Vec<([Signed<'m>; 2], Signed<'m>)> {
        let own = parts(self.r, &self.alu);
        let nested = |index: usize| {
            let (inner, is_negated) = behind(self.r, own[index], freedom)?;
            let is_free = is_wanted(inner.op) && self.alu.freedoms.contains(freedom);
            let [(a, _), (b, minus)] = is_free.then(|| parts(self.r, &inner))?;
            // A minus goes to both terms of a sum, and to one factor of a product.
            let inner = [
                (a, is_negated),
                (b, minus ^ (is_negated && is_sum(inner.op))),
            ];
            Some((inner, own[1 - index]))
        };
        (0..2).filter_map(nested).collect()
    }

    fn fuse(&self) -> bool {
        let products = self.nested(Freedoms::CONTRACT, |op| op == AluOp::FMul);
        !products.is_empty()
            && self.vary(Rule::Fusion, |form, _| {
                let index = if form == Form::FuseFirst {
                    0
                } else {
                    products.len() - 1
                };
                let ([a, b], addend) = products[index];
                plain(a).apply(AluOp::FFma, &[plain(b), plain(addend)])
            })
    }

    fn regroup(&self) -> bool {
        let adds = is_sum(self.alu.op);
        let is_same_kind = |op| if adds { is_sum(op) } else { op == AluOp::FMul };
        let Some(&([a, b], c)) = self.nested(Freedoms::REASSOCIATE, is_same_kind).first() else {
            return false;
        };
        let combine = |x: Term<'m>, y: Term<'m>| if adds { x + y } else { x * y };
        self.vary(Rule::Regrouping, |form, _| {
            let [a, b, c] = [a, b, c].map(plain);
            match form {
                Form::Nest => combine(a, combine(b, c)),
                _ => combine(combine(a, c), b),
            }
        })
    }

    fn mix(&self) -> bool {
        let is_exact = self.alu.freedoms.is_exact();
        self.vary(Rule::Mix, |form, operands| {
            let (x, y, t) = (operands[0], operands[1], operands[2]);
            match form == Form::Swap || is_exact {
                true => x * (1.0 - t) + y * t,
                false => x + t * (y - x),
            }
        })
    }

    fn choose(&self) {
        _ = match self.alu.op {
            AluOp::FAdd | AluOp::FSub => self.fuse() || self.regroup(),
            AluOp::FMul => self.regroup(),
            AluOp::FLrp => self.mix(),
            AluOp::FFma => self.vary(Rule::Fma, |_, x| x[0] * x[1] + x[2]),
            AluOp::FDiv => self.vary(Rule::Reciprocal, |_, x| x[0] * (1.0 / x[1])),
            _ => false,
        };
    }
}

/// NaNs and infinities have rules of their own, so the optimizer must keep them.
fn freedoms_left(r: &Rewriter, inst: Inst) -> Freedoms {
    let is_exact = r.b()[inst].freedoms.is_exact();
    match !is_exact && r.way(Rule::Rewrite, inst).is_some() {
        true => Freedoms::INEXACT | Freedoms::SIGNED_ZERO,
        false => Freedoms::empty(),
    }
}

pub(super) fn rewrite(r: &Rewriter) {
    let floats = || -> Vec<Inst> {
        let b = r.b();
        let is_float = |&inst: &Inst| b.as_alu(inst).is_some_and(|alu| alu.op.is_float());
        b.all_insts().filter(is_float).collect()
    };
    for inst in floats() {
        let alu = r.b().as_alu(inst).expect("it is arithmetic");
        Choice { r, alu }.choose();
    }
    for inst in floats() {
        let left = freedoms_left(r, inst);
        r.b().restrict(inst, left);
    }
}
