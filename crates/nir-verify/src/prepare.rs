//! Turns a front end's annotations into IR that a run can see, and makes that IR quick to run.

use std::cell::RefCell;
use std::ops::Range;

use nir_builtins::{Annotation, Annotations, Call, Formula, Machine, Marked, Term};
use nir_core::limits::recurse;
use nir_core::methods::Invariance;
use nir_core::{Base, Diagnostic, Editor, Inst, IntoSource, Mode, Shader, Target, Type, Value};
use nir_float_check::Remarks;
use nir_passes::*;

/// A larger variable is taken to start as zeros.
const MAX_FILLED_SCALARS: u32 = 4096;

/// Makes explicit what the source of a linked shader leaves undefined, and inlines it.
///
/// A variable without a value gets `undef`, and so does a built-in function outside its domain.
/// What the IR cannot say becomes [`Remarks`].
pub fn prepare(shader: &mut Shader, annotations: &Annotations) -> Result<(), Diagnostic> {
    for (function, annotations) in annotations {
        let editor = &mut shader.edit(*function);
        annotations.iter().for_each(|one| apply(editor, one));
    }
    // `invariant` ties a result to other shaders of the same compiler, not to the source.
    let mut context = Context::new(Target::IEEE);
    context.target.optimizer.invariant = Invariance::Ignored;
    let passes = [
        &LOWER_RETURNS,
        &INLINE_FUNCTIONS,
        &PROPAGATE_PRECISE,
        &VARS_TO_SSA,
        &OPT_COPY_PROP,
        &OPT_DCE,
    ];
    (passes.iter()).try_for_each(|pass| pass.run(shader, &mut context).map(drop))
}

fn apply(b: &mut Editor, annotation: &Annotation) {
    match annotation {
        &Annotation::Unwritten(deref) => {
            let data = &b.variables()[b.deref_variable(deref)];
            let ty = data.ty.clone();
            // The interpreter itself notes reads of unwritten shared memory.
            if data.mode != Mode::Shared && ty.scalar_count() <= MAX_FILLED_SCALARS {
                (b.cursor, b.position) = (b.after(deref), b[deref].position);
                fill_with_undef(b, deref, &ty);
            }
        }
        Annotation::Undefined(marked) => {
            let undefined = b.undef(b[marked.value].shape);
            b.rewrite_uses(marked.value, undefined);
        }
        Annotation::Call(call) => {
            remark_all(b, call.body.clone(), Remarks::BUILT_IN);
            restrict_to_domain(b, call);
            if let Formula::Asin | Formula::Acos | Formula::Atan | Formula::Atan2 = call.formula {
                remark_value(b, call.results[0], Remarks::APPROXIMATE);
            }
        }
        &Annotation::Relaxed(marked) => remark_value(b, marked, Remarks::RELAXED),
        Annotation::RelaxedOperation(body) => remark_all(b, body.clone(), Remarks::RELAXED),
        &Annotation::FreeDerivative(inst) => remark(b, inst, Remarks::APPROXIMATE),
        Annotation::Declared(..) => {}
    }
}

fn remark(b: &mut Editor, inst: Inst, remarks: Remarks) {
    b.set_position(inst, remarks.add_to(b[inst].position));
}

fn remark_all(b: &mut Editor, numbers: Range<usize>, remarks: Remarks) {
    for inst in numbers.map(|number| Inst::from_u32(number as u32)) {
        if b.is_live(inst) && b.as_alu(inst).is_some() {
            remark(b, inst, remarks);
        }
    }
}

/// Lets a marked `mov` read what `change` makes of its operand.
fn rewrite(b: &mut Editor, marked: Marked, change: impl for<'m> FnOnce(Term<'m>) -> Term<'m>) {
    b.stand_in_for(marked.value);
    let operand = b.operand(marked.value, 0);
    let source = b.source(operand);
    let machine = RefCell::new(&mut *b);
    let changed = change(Term::new(&machine, source, marked.scalar)).source;
    b.set_source(operand, changed);
}

/// Copy propagation would remove the `mov`, so a product with 1 carries the remark.
fn remark_value(b: &mut Editor, marked: Marked, remarks: Remarks) {
    if marked.scalar.base == Base::Float {
        rewrite(b, marked, |value| value * 1.0);
        let product = b.argument(marked.value, 0);
        remark(b, product, remarks | Remarks::BUILT_IN);
    }
}

fn fill_with_undef(b: &mut Editor, deref: Value, ty: &Type) {
    recurse(|| match (ty, ty.element().zip(ty.length())) {
        (Type::Vector(..), _) => {
            let undefined = b.undef(ty.shape().expect("it is a vector"));
            b.store(deref, undefined);
        }
        (Type::Struct(members), _) => {
            for (index, field) in (0..).zip(&members.fields) {
                let part = b.deref_field(deref, index);
                fill_with_undef(b, part, &field.ty);
            }
        }
        (_, Some((element, length))) => {
            for index in 0..length {
                let index = b.word(index);
                let part = b.deref_index(deref, index);
                fill_with_undef(b, part, &element);
            }
        }
        _ => {}
    });
}

/// Where a function has no fixed result although its expansion gives a finite one. Elsewhere
/// outside a domain the expansion gives NaN, which says as much.
fn has_no_fixed_result<'m>(formula: Formula, operands: &[Term<'m>]) -> Option<Term<'m>> {
    use Formula::*;
    let is = |x: Term<'m>, value| x.equals(x.like(value));
    let above = |x: Term<'m>, bound| x.like(bound).less(x);
    Some(match (formula, operands) {
        (Clamp | NumberClamp, &[_, low, high]) => high.less(low),
        (SmoothStep, &[from, to, _]) => from.at_least(to),
        (Atan2, &[y, x]) => is(y, 0.0) & is(x, 0.0),
        (Normalize, &[x]) if x.count() == 1 => is(x, 0.0),
        (Component, &[x, index]) => above(index.read_as(Base::Uint), f64::from(x.count() - 1)),
        (BitfieldExtract | BitfieldInsert, &[x, .., offset, count]) => {
            let [offset, count] = [offset, count].map(|own| own.read_as(Base::Uint));
            let size = f64::from(x.scalar.bits);
            above(offset, size) | above(count, size) | above(offset + count, size)
        }
        _ => return None,
    })
}

fn restrict_to_domain(b: &mut Editor, call: &Call) {
    let result = call.results[0];
    let shape = b[result.value].shape;
    let undefined = b.undef(shape).into_source(b);
    let operands: Vec<_> = (call.operands.iter())
        .map(|operand| (operand.value.into_source(b), operand.scalar))
        .collect();
    rewrite(b, result, |value| {
        let machine: &dyn Machine = value.machine();
        let term = |(source, scalar)| Term::new(machine, source, scalar);
        let operands: Vec<Term> = operands.iter().copied().map(term).collect();
        if call.formula == Formula::Round {
            // A half may go either way, so it is marked as undefined; `roundEven` has no such freedom.
            let is_half = (operands[0] - operands[0].floor()).equals(value.like(0.5));
            return is_half.select(term((undefined, value.scalar)), value);
        }
        has_no_fixed_result(call.formula, &operands).map_or(value, |is_outside| {
            is_outside.select(term((undefined, value.scalar)), value)
        })
    });
}
