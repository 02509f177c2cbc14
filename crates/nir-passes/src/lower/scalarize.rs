//! Splits vector arithmetic, constants, derivatives and phis into scalars, gathered by a `vec`.

use nir_core::{Editor, Inst, Intrinsic, Op, Swizzled, Value};
use smallvec::SmallVec;

use crate::opt::copy_prop::look_through_copies;

/// Only loads through derefs, registers and texture operations keep their vectors.
pub fn scalarize(editor: &mut Editor) {
    editor.for_each_inst(|b, inst| {
        let shape = b[inst].shape;
        let splits = matches!(
            b[inst].op,
            Op::Alu(_)
                | Op::Const(_)
                | Op::Undef
                | Op::Phi
                | Op::Intrinsic(Intrinsic::Derivative(_))
        );
        if shape.components > 1 && splits {
            let parts: SmallVec<[Swizzled; 4]> = (0..shape.components)
                .map(|component| scalar(b, inst, component))
                .collect();
            let whole = b.at(b.after_definition(inst), |b| b.emit(Op::Vec, &parts, shape));
            b.replace(inst, whole);
        }
    });
}

fn scalar(b: &mut Editor, inst: Inst, component: u8) -> Swizzled {
    let (op, shape) = (b[inst].op, b[inst].shape.scalar());
    let part = |b: &Editor, operand| look_through_copies(b, b.source(operand).component(component));
    let value = match op {
        Op::Alu(nir_core::AluOp::Mov) => return part(b, b.operand(inst, 0)),
        Op::Alu(_) => {
            let operands: SmallVec<[Swizzled; 3]> =
                b.operands(inst).map(|operand| part(b, operand)).collect();
            b.emit(op, &operands, shape)
        }
        Op::Const(_) => {
            let bits = b
                .splat_constant(inst.component(component))
                .expect("it is a constant");
            b.constant_bits(shape.bits, &[bits])
        }
        Op::Undef => b.undef(shape),
        Op::Phi => {
            let mut sources: Vec<_> = b.phi_sources(inst).collect();
            for (block, value) in &mut sources {
                let view = look_through_copies(b, value.component(component));
                *value = b.at(b.before_jump(*block), |b| b.materialize(view));
            }
            b.phi(b.block_of(inst), shape, &sources)
        }
        _ => {
            let operand: Value = b.materialize(part(b, b.operand(inst, 0)));
            b.emit(op, &[operand], shape)
        }
    };
    value.component(0)
}
