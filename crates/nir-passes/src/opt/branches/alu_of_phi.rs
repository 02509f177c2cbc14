//! Arithmetic on constants and one phi of constants is a phi of other constants.

use nir_core::{Alu, Editor, Evaluation, Function, Op, Target, Value};

pub fn fold_into_phis(editor: &mut Editor, target: &Target) {
    let is_choice = |function: &Function, phi: Value| {
        function[phi].shape.components == 1
            && function
                .arguments(phi)
                .all(|value| function.constant(value).is_some())
    };
    let mut pending: Vec<Value> = editor
        .blocks()
        .flat_map(|block| editor.phis(block))
        .filter(|&phi| is_choice(editor, phi))
        .collect();
    while let Some(phi) = pending.pop() {
        // With another use the old phi would stay, and there would be more moves than before.
        let Some((user, _)) = editor
            .inst_uses(phi)
            .next()
            .filter(|_| editor.is_used_once(phi))
        else {
            continue;
        };
        let foldable = |alu: &Alu| {
            alu.shape.components == 1
                && editor
                    .arguments(user)
                    .all(|value| value == phi || matches!(editor[value].op, Op::Const(_)))
        };
        let Some(alu) = editor.as_alu(user).filter(foldable) else {
            continue;
        };
        editor.position = editor[user].position;
        let evaluation = Evaluation {
            target,
            bits: alu.bits,
            result_bits: alu.shape.bits,
        };
        let mut sources: Vec<_> = editor.phi_sources(phi).collect();
        for (block, value) in &mut sources {
            let mut operands = [0; 3];
            for (bits, &source) in operands.iter_mut().zip(alu.operands()) {
                *bits = editor
                    .splat_constant(source)
                    .or(editor.splat_constant(*value))
                    .expect("the phi's sources are constants");
            }
            let result = alu.op.evaluate(&evaluation, operands);
            *value = editor.at(editor.before_jump(*block), |b| {
                b.constant_bits(alu.shape.bits, &[result])
            });
        }
        let folded = editor.phi(editor.block_of(phi), alu.shape, &sources);
        editor.replace(user, folded);
        editor.remove(phi);
        pending.push(folded);
    }
}
