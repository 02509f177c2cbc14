//! Computes what depends only on constants, to the bits that the target itself would give.

use nir_core::methods::Constants;
use nir_core::{Alu, AluOp, Editor, Evaluation, Function, Inst, Intrinsic, Mode, Op, Target};
use smallvec::SmallVec;

use crate::Context;
use crate::flow::branch;
use crate::variables::constant_part;

type Components = SmallVec<[u64; 4]>;

/// It folds arithmetic, and loads from tables at constant indices.
pub fn opt_constant_folding(editor: &mut Editor, target: &Target) {
    editor.for_each_inst(|b, inst| {
        fold(b, inst, target);
    });
}

fn is_left_to_library(op: AluOp, target: &Target) -> bool {
    use AluOp::*;
    target.optimizer.constants != Constants::Device
        && matches!(op, FSin | FCos | FExp2 | FLog2 | FPow)
}

/// Folds the functions that the GPU's compiler takes from its math library, which has other bits
/// than the GPU.
pub fn opt_library_folding(editor: &mut Editor, context: &mut Context) {
    let host = context.target.on_host();
    editor.replace_alu(|b, alu| {
        let components = evaluate(b, is_left_to_library(alu.op, &host).then_some(alu)?, &host)?;
        let reason = "the GPU's compiler computes functions of constants with a math library";
        (context.permit(b.position, alu.op.name(), reason))
            .then(|| b.constant_bits(alu.shape.bits, &components))
    });
}

/// Replaces an instruction by a constant at the cursor, if it is one.
pub(crate) fn fold(b: &mut Editor, inst: Inst, target: &Target) -> bool {
    let components = match b[inst].op {
        Op::Alu(op) if is_left_to_library(op, target) => None,
        Op::Alu(_) if b.arguments(inst).all(|value| b.constant(value).is_some()) => {
            b.as_alu(inst).and_then(|alu| evaluate(b, &alu, target))
        }
        Op::Intrinsic(Intrinsic::LoadDeref { .. }) => table_entry(b, inst),
        Op::Intrinsic(Intrinsic::Subgroup(nir_core::Subgroup::Size)) => {
            let size = b.info().subgroup_size.unwrap_or(target.subgroup_size);
            Some(Components::from_slice(&[size.into()]))
        }
        Op::Phi => return fold_phi(b, inst),
        _ => None,
    };
    let Some(components) = components else {
        return false;
    };
    let constant = b.constant_bits(b[inst].shape.bits, &components);
    b.replace(inst, constant);
    true
}

/// Sees through a phi after an `if` on a constant, so that one run folds a whole row of them.
fn fold_phi(b: &mut Editor, phi: Inst) -> bool {
    let taken = b.construct_before(b.block_of(phi)).and_then(|construct| {
        let truth = b.splat_constant(b.condition(construct)?)? != 0;
        b.phi_source(phi, b.span(branch(construct, truth)).last)
    });
    let Some(constant) = taken.filter(|&value| b.constant(value).is_some()) else {
        return false;
    };
    let copy = b.at(b.after_definition(phi), |b| b.duplicate(constant));
    b.replace(phi, copy);
    true
}

fn evaluate(function: &Function, alu: &Alu, target: &Target) -> Option<Components> {
    let evaluation = Evaluation {
        target,
        bits: alu.bits,
        result_bits: alu.shape.bits,
    };
    let component = |component| {
        let mut operands = [0; 3];
        for (bits, source) in operands.iter_mut().zip(alu.operands()) {
            *bits = function.splat_constant(source.component(component))?;
        }
        Some(alu.op.evaluate(&evaluation, operands))
    };
    (0..alu.shape.components).map(component).collect()
}

fn table_entry(editor: &Editor, load: Inst) -> Option<Components> {
    let deref = editor.argument(load, 0);
    let table = &editor.variables()[editor.deref_variable(deref)];
    let scalars = table
        .qualifiers
        .initializer
        .as_ref()
        .filter(|_| table.mode == Mode::Constant)?;
    let part = constant_part(editor, &editor.deref_path(deref))?;
    Some(
        scalars[(part.vector + part.component) as usize..][..editor[load].shape.components.into()]
            .into(),
    )
}
