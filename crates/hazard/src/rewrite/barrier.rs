//! Barriers that a part of the workgroup does not reach.

use nir_builtins::Term;
use nir_core::{
    AtomicOp, Inst, Intrinsic, Jump, Mode, Op, Scalar, Shape, Type, Variable, VariableData,
};

use super::rewriter::{Rewriter, Shown};
use crate::Rule;
use crate::mailbox::Spelling;

/// A word that starts as 0, since the simulated GPU clears its memory.
pub(super) fn counter(r: &Rewriter, mode: Mode) -> Variable {
    (r.b()).add_variable(VariableData::new(
        "count",
        mode,
        Type::Vector(Scalar::U32, 1),
    ))
}

/// Adds 1 to a shared counter, and gives what it held.
pub(super) fn increment<'m>(r: &'m Rewriter, counter: Variable) -> Term<'m> {
    let (one, mut b) = (r.value(r.word(1)), r.b());
    let deref = b.deref(counter);
    let old = b.intrinsic(
        Intrinsic::AtomicDeref(AtomicOp::Add),
        &[deref, one],
        Shape::WORD,
    );
    drop(b);
    r.term(old, Scalar::U32)
}

/// Counts the arrivals at a barrier, and stops those that came if some did not.
fn stop_if_incomplete(r: &Rewriter, barrier: Inst) {
    let size: u32 = r.b().info().workgroup_size.into_iter().flatten().product();
    let [arrivals, expected] = [Mode::Shared, Mode::Private].map(|mode| counter(r, mode));
    r.before(barrier);
    increment(r, arrivals);
    // The shader's own barrier then keeps the next arrivals from being counted too soon.
    r.effect(Intrinsic::Barrier, &[]);
    let (earlier, all) = (r.load(expected), r.word(size));
    let arrived = r.load(arrivals) - earlier;
    r.store(expected, earlier + all);
    let shown = Shown {
        rule: Rule::Barrier,
        spelling: &Spelling::Variable("the number of invocations at the barrier".to_owned()),
        operands: &[],
    };
    r.show(shown, [all, arrived], None);
    r.when(arrived.differs(all), || _ = r.b().jump(Jump::Halt));
}

pub(super) fn rewrite(r: &Rewriter, insts: &[Inst]) {
    for &inst in insts {
        let is_barrier = r.b()[inst].op == Op::Intrinsic(Intrinsic::Barrier);
        // A control shader's barriers stand outside all control flow.
        if is_barrier
            && r.job.stage == nir_core::Stage::Compute
            && r.fill(Rule::Barrier, inst).is_some()
        {
            stop_if_incomplete(r, inst);
        }
    }
}
