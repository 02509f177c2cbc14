//! Fills what has not been written, which the reference reads as zero.

use nir_builtins::Annotation;
use nir_core::limits::recurse;
use nir_core::{BuiltIn, Intrinsic, Jump, Mode, Scalar, Stage, Type, Value, VariableData};

use super::barrier::{counter, increment};
use super::rewriter::{Rewriter, Shown, filled};
use crate::Rule;
use crate::mailbox::Spelling;
use crate::plan::Fill;

/// A larger array is filled by a loop, which keeps it out of registers.
const MAX_UNROLLED_SCALARS: u32 = 256;

fn fill_in_loop(r: &Rewriter, array: Value, (element, length): (&Type, u32), fill: Fill) {
    r.job.log.borrow_mut().extra_steps +=
        16 * u64::from(length) * u64::from(element.scalar_count());
    let next = counter(r, Mode::Private);
    r.store(next, r.word(0));
    let body = r.b().begin_loop();
    let index = r.load(next);
    r.when(index.at_least(r.word(length)), || {
        _ = r.b().jump(Jump::Break)
    });
    let deref = r.b().deref_index(array, index.source);
    fill_all(r, deref, element, fill);
    r.store(next, index + 1.0);
    r.b().end(body);
}

fn fill_all(r: &Rewriter, deref: Value, ty: &Type, fill: Fill) {
    recurse(|| match (ty, ty.element().zip(ty.length())) {
        (&Type::Vector(scalar, count), _) => {
            let model = r.term(deref, scalar);
            let value = filled(model, fill).broadcast(count);
            r.b().store(deref, value.source);
        }
        (Type::Struct(members), _) => {
            for (index, field) in (0..).zip(&members.fields) {
                let part = r.b().deref_field(deref, index);
                fill_all(r, part, &field.ty, fill);
            }
        }
        (_, Some((element, length))) if ty.scalar_count() > MAX_UNROLLED_SCALARS => {
            fill_in_loop(r, deref, (&element, length), fill);
        }
        (_, Some((element, length))) => {
            for index in (0..length).map(|index| r.word(index)) {
                let part = r.b().deref_index(deref, index.source);
                fill_all(r, part, &element, fill);
            }
        }
        _ => {}
    });
}

fn fill_variable(r: &Rewriter, deref: Value) {
    let b = r.b();
    let variable = &b.variables()[b.deref_variable(deref)];
    let (ty, cursor, position) = (variable.ty.clone(), b.after(deref), b[deref].position);
    let rule = match variable.mode {
        _ if variable.qualifiers.unused => return,
        Mode::Output => Rule::Output,
        Mode::Shared => Rule::Shared,
        Mode::Parameter => Rule::Parameter,
        _ => Rule::Variable,
    };
    drop(b);
    let Some(fill) = r.fill(rule, deref) else {
        return;
    };
    r.move_to(cursor, position);
    if rule == Rule::Output && r.job.stage == Stage::TessControl {
        // The invocations of a patch share their outputs, and number 0 runs first.
        let number = VariableData::new(
            BuiltIn::InvocationId.name(),
            Mode::Input,
            Type::Vector(Scalar::U32, 1),
        );
        let number = r.b().add_variable(number);
        return r.when(r.load(number).equals(r.word(0)), || {
            fill_all(r, deref, &ty, fill)
        });
    } else if rule != Rule::Shared {
        return fill_all(r, deref, &ty, fill);
    }
    let ticket = increment(r, counter(r, Mode::Shared));
    r.when(ticket.equals(r.word(0)), || fill_all(r, deref, &ty, fill));
    r.effect(Intrinsic::Barrier, &[]);
}

pub(super) fn rewrite(r: &Rewriter, annotations: &[Annotation]) {
    for annotation in annotations {
        match *annotation {
            Annotation::Unwritten(deref) => fill_variable(r, deref),
            Annotation::Undefined(marked) => {
                let Some(fill) = r.fill(Rule::Variable, marked.value) else {
                    continue;
                };
                let shown = Shown {
                    rule: Rule::Variable,
                    spelling: &Spelling::Variable("OpUndef".to_owned()),
                    operands: &[],
                };
                r.substitute(r.marked(marked), shown, |value| filled(value, fill));
            }
            _ => {}
        }
    }
}
