//! The size of subgroups, and reads from lanes that take no part.

use nir_core::{Base, Inst, Intrinsic, Op, Scalar, Shape, Subgroup};

use super::rewriter::{Rewriter, Shown, filled};
use crate::Rule;
use crate::mailbox::Spelling;
use crate::plan::Fill;

fn fill_inactive(r: &Rewriter, shuffle: Inst, fill: Fill) {
    r.before(shuffle);
    let ask = |op, operands: &[_]| {
        let value = r
            .b()
            .intrinsic(Intrinsic::Subgroup(op), operands, Shape::WORD);
        r.term(value, Scalar::U32)
    };
    let lane = r.read_as(r.sources(shuffle)[1], Base::Uint);
    // An inactive lane gives 0.
    let answer = ask(
        Subgroup::Shuffle,
        &[r.word(1), lane].map(|term| r.value(term)),
    );
    let is_defined = lane.less(ask(Subgroup::Size, &[])) & answer.equals(r.word(1));
    let is_truth = r.b().bits_of(shuffle) == 1;
    let shown = Shown {
        rule: Rule::InactiveLane,
        spelling: &Spelling::Variable("the other invocation's value".to_owned()),
        operands: &[],
    };
    let old = r.read_as(shuffle, if is_truth { Base::Bool } else { Base::Int });
    r.substitute(old, shown, |value| {
        is_defined.select(value, filled(value, fill))
    });
}

pub(super) fn rewrite(r: &Rewriter, insts: &[Inst]) {
    let is_size_free = r.b().info().subgroup_size.is_none();
    for &inst in insts {
        let Op::Intrinsic(Intrinsic::Subgroup(op)) = r.b()[inst].op else {
            continue;
        };
        if is_size_free && let Some(fill) = r.fill(Rule::SubgroupSize, inst) {
            r.job.subgroup_size.set(Some(fill.subgroup_size()));
        }
        if op == Subgroup::Shuffle
            && let Some(fill) = r.fill(Rule::InactiveLane, inst)
        {
            fill_inactive(r, inst, fill);
        }
    }
}
