//! Makes one atomic of the many that a subgroup aims at one address.
//!
//! ```text
//! old = atomic.add address, x
//! ```
//! becomes
//! ```text
//! total = subgroup.reduce.iadd x
//! if subgroup.elect { first = atomic.add address, total }
//! old = iadd (subgroup.read_first first), (subgroup.exclusive_scan.iadd x)
//! ```
//! Each lane gets what it would have got if the lanes had gone in order.

use nir_core::{
    AluOp, AtomicOp, Editor, Function, Inst, Intrinsic, Op, Reduction, Region, Shape, Space, Stage,
    Subgroup, TextureOp, Value,
};

use crate::analysis::divergence::Divergence;

/// It leaves alone the atomics that at most one lane of a subgroup reaches.
pub fn opt_uniform_atomics(editor: &mut Editor, stage: Stage) {
    let mut atomics: Vec<(Inst, Reduction)> = (editor.all_insts())
        .filter_map(|inst| Some((inst, reduction(editor, inst)?)))
        .collect();
    if atomics.is_empty() || editor.info().workgroup_size == Some([1; 3]) {
        return;
    }
    let divergence = Divergence::new(editor);
    atomics.retain(|&(inst, _)| {
        let mut address = editor.arguments(inst).take(editor.operands(inst).len() - 1);
        !address.any(|value| divergence.is_divergent(value))
            && !is_for_one_lane(editor, &divergence, inst)
    });
    for (inst, op) in atomics {
        editor.stand_in_for(inst);
        combine(editor, inst, op, stage);
    }
}

/// How the operands of an atomic add up, if they do.
fn reduction(function: &Function, inst: Inst) -> Option<Reduction> {
    let op = match function[inst].op {
        Op::Intrinsic(Intrinsic::Atomic(_, op)) => op,
        // Outside the image every lane must get 0, and there is no cheap test for that.
        Op::Texture(texture)
            if let TextureOp::ImageAtomic(op) = texture.op
                && function.is_unused(inst) =>
        {
            op
        }
        _ => return None,
    };
    Some(match op {
        AtomicOp::Add => Reduction::IAdd,
        AtomicOp::IMin => Reduction::IMin,
        AtomicOp::UMin => Reduction::UMin,
        AtomicOp::IMax => Reduction::IMax,
        AtomicOp::UMax => Reduction::UMax,
        AtomicOp::And => Reduction::And,
        AtomicOp::Or => Reduction::Or,
        AtomicOp::Xor => Reduction::Xor,
        AtomicOp::Exchange | AtomicOp::CompareExchange => return None,
    })
}

/// Whether it stands under `if (subgroupElect())`, or a test such as `gl_LocalInvocationIndex == 0`.
fn is_for_one_lane(editor: &Editor, divergence: &Divergence, inst: Inst) -> bool {
    let picks_one = |condition: Value| match editor[condition].op {
        Op::Intrinsic(Intrinsic::Subgroup(Subgroup::Elect)) => true,
        Op::Alu(AluOp::IEq) => [[0, 1], [1, 0]].into_iter().any(|sides| {
            let [number, wanted] = sides.map(|index| editor.argument(condition, index));
            is_lane_number(editor, number) && !divergence.is_divergent(wanted)
        }),
        _ => false,
    };
    (editor.enclosing_regions(editor.block_of(inst)))
        .any(|region| matches!(region, Region::Then(test) if editor.condition(test).is_some_and(picks_one)))
}

/// Whether no two lanes of a subgroup agree on a value.
fn is_lane_number(editor: &Editor, value: Value) -> bool {
    use nir_core::BuiltIn::{GlobalInvocationId, LocalInvocationId, LocalInvocationIndex};
    let Op::Intrinsic(Intrinsic::LoadInput(word)) = editor[value].op else {
        return editor[value].op == Op::Intrinsic(Intrinsic::Subgroup(Subgroup::Invocation));
    };
    let is_row = matches!(editor.info().workgroup_size, Some([_, 1, 1]));
    editor.variables().values().any(|variable| {
        variable
            .qualifiers
            .placement
            .is_some_and(|at| at.offset == 4 * u32::from(word))
            && match variable.built_in() {
                Some(LocalInvocationId | GlobalInvocationId) => is_row,
                other => other == Some(LocalInvocationIndex),
            }
    })
}

fn combine(b: &mut Editor, inst: Inst, op: Reduction, stage: Stage) {
    let operand = b.operands(inst).next_back().expect("an atomic has data");
    let data = b.value(operand);
    let total = b.subgroup(Subgroup::reduce(op), &[data]);
    let elected = b.subgroup(Subgroup::Elect, &[]);
    let zero = b.zero(b[inst].shape);
    let test = b.begin_if(elected);
    b.set_value(operand, total);
    let single = b.duplicate(inst);
    b.end(test);
    if b.is_unused(inst) {
        return b.remove(inst);
    }
    let first = b.merge_branches(test, single, zero);
    let first = b.subgroup(Subgroup::ReadFirst, &[first]);
    let below = b.subgroup(Subgroup::ExclusiveScan(op), &[data]);
    let own = b.alu(op.alu(), &[first, below]);
    // An atomic gives 0 out of range, and in a helper.
    let mut is_made = is_in_range(b, inst);
    if stage == Stage::Fragment {
        let is_helper = b.intrinsic(Intrinsic::IsHelper, &[], Shape::BOOL);
        let is_real = b.inot(is_helper);
        is_made = b.iand(is_made, is_real);
    }
    let old = b.bcsel(is_made, own, zero);
    b.replace(inst, old);
}

fn is_in_range(b: &mut Editor, atomic: Inst) -> Value {
    let first = b.argument(atomic, 0);
    let (offset, size) = match b[atomic].op {
        Op::Intrinsic(Intrinsic::Atomic(Space::Shared, _)) => {
            (first, b.word(b.info().shared_bytes))
        }
        _ => (
            b.argument(atomic, 1),
            b.intrinsic(Intrinsic::BufferSize, &[first], Shape::WORD),
        ),
    };
    b.ult(offset, size)
}
