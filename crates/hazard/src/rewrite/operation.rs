//! The arithmetic of a function, as the source has it: operators, and calls of built-in functions.

use std::ops::Range;

use nir_builtins::{Annotation, Call, Formula, Term};
use nir_core::{AluOp, Base, Class, Editor, Freedoms, Inst};

use super::rewriter::{Rewriter, Shown};
use crate::Rule;
use crate::mailbox::Spelling;

pub(super) enum What {
    /// An instruction that an operator or a constructor has become.
    Operator(AluOp),
    /// An instruction in the formula of a built-in function that inherits its error.
    Inner(AluOp),
    Call(Call),
}

pub(super) struct Operation {
    pub what: What,
    /// The instruction, or a call's first result.
    pub inst: Inst,
    /// It is `mediump` or `lowp`.
    pub is_relaxed: bool,
    /// It may assume that nothing is infinite.
    pub assumes_finite: bool,
    pub spelling: Spelling,
}

/// Whether a function has an error bound of its own, so that its formula here is not the GPU's.
fn is_opaque(formula: Formula) -> bool {
    use Formula::*;
    matches!(formula, Asin | Acos | Atan | Atan2 | Exp | Log | Ldexp)
}

pub(super) fn spelling(op: AluOp) -> Spelling {
    use AluOp::*;
    Spelling::Operator(match op {
        FAdd | IAdd => "+",
        FSub | ISub => "-",
        FMul | IMul => "*",
        FDiv | IDiv | UDiv => "/",
        IRem | UMod => "%",
        IShl => "<<",
        IShr | UShr => ">>",
        _ => {
            let name = match op {
                F2I => "int",
                F2U => "uint",
                F2F | I2F | U2F => "float",
                FRsq => "inversesqrt",
                FLrp => "mix",
                _ => op.name().strip_prefix('f').unwrap_or(op.name()),
            };
            return Spelling::Function(name.to_owned());
        }
    })
}

fn function_name(formula: Formula) -> Spelling {
    Spelling::Function(match formula {
        Formula::Atan2 => "atan".to_owned(),
        Formula::AsFloat => "intBitsToFloat".to_owned(),
        Formula::PackDouble => "packDouble2x32".to_owned(),
        Formula::PackHalves => "packHalf2x16".to_owned(),
        Formula::BitfieldExtract => "bitfieldExtract".to_owned(),
        Formula::BitfieldInsert => "bitfieldInsert".to_owned(),
        _ => format!("{formula:?}").to_lowercase(),
    })
}

fn base(class: Class) -> Base {
    match class {
        _ if class.is_float() => Base::Float,
        Class::Uint => Base::Uint,
        Class::Truth => Base::Bool,
        _ => Base::Int,
    }
}

impl Operation {
    /// In the order of their instructions, and the calls last.
    pub fn all(editor: &Editor, insts: &[Inst], annotations: &[Annotation]) -> Vec<Self> {
        let mut relaxed = vec![false; editor.inst_capacity()];
        let mut callers: Vec<Option<Formula>> = vec![None; editor.inst_capacity()];
        let mut calls = Vec::new();
        for annotation in annotations {
            match annotation {
                Annotation::RelaxedOperation(body) => relaxed[body.clone()].fill(true),
                Annotation::Call(call) => {
                    callers[call.body.clone()].fill(Some(call.formula));
                    calls.push(call);
                }
                _ => {}
            }
        }
        let assume_finite = |body: Range<usize>| {
            let mut insts = body.map(|number| Inst::from_u32(number as u32));
            insts.all(|inst| editor[inst].freedoms.contains(Freedoms::INFINITY))
        };
        let operation = |what, inst: Inst, body, spelling| Self {
            what,
            inst,
            is_relaxed: relaxed[inst.as_u32() as usize],
            assumes_finite: assume_finite(body),
            spelling,
        };
        let operators = insts.iter().filter_map(|&inst| {
            let (op, number) = (editor.as_alu(inst)?.op, inst.as_u32() as usize);
            let what = match callers[number] {
                _ if op == AluOp::Mov => return None,
                Some(formula) if is_opaque(formula) => return None,
                Some(_) => What::Inner(op),
                None => What::Operator(op),
            };
            Some(operation(what, inst, number..number + 1, spelling(op)))
        });
        let calls = calls.into_iter().map(|call| {
            let (what, name) = (What::Call(call.clone()), function_name(call.formula));
            operation(what, call.results[0].value, call.body.clone(), name)
        });
        let all = operators.chain(calls);
        all.filter(|own| editor.is_live(own.inst)).collect()
    }

    pub fn operands<'m>(&self, r: &'m Rewriter) -> Vec<Term<'m>> {
        match &self.what {
            What::Call(call) => call.operands.iter().map(|&own| r.marked(own)).collect(),
            What::Operator(op) | What::Inner(op) => (r.sources(self.inst).into_iter())
                .zip(op.operands())
                .map(|(source, &class)| r.read_as(source, base(class)))
                .collect(),
        }
    }

    pub fn results<'m>(&self, r: &'m Rewriter) -> Vec<Term<'m>> {
        match &self.what {
            What::Call(call) => call.results.iter().map(|&own| r.marked(own)).collect(),
            What::Operator(AluOp::F2U) => vec![r.read_as(self.inst, Base::Uint)],
            What::Operator(op) | What::Inner(op) => vec![r.read_as(self.inst, base(op.result()))],
        }
    }

    /// Replaces each result by what `vary` makes of the operands and it.
    pub fn vary<'m>(
        &self,
        r: &'m Rewriter,
        rule: Rule,
        vary: impl Fn(&[Term<'m>], Term<'m>) -> Term<'m>,
    ) {
        let operands = &self.operands(r);
        for result in self.results(r) {
            let shown = Shown {
                rule,
                spelling: &self.spelling,
                operands,
            };
            r.substitute(result, shown, |result| vary(operands, result));
        }
    }
}
