//! Lets a phi carry 16 bits where the other 16 are lost just after it, or made just before it.

use nir_core::{AluOp, Editor, Function, Op, Shape, Target, User, Value, float};

const HALF: Shape = Shape::new(16, 1);

/// Both changes keep every bit, and free half a register.
pub fn opt_phi_precision(editor: &mut Editor, target: &Target) {
    let phis: Vec<Value> = editor
        .blocks()
        .flat_map(|block| editor.phis(block))
        .filter(|&phi| editor[phi].shape == Shape::WORD)
        .collect();
    for phi in phis {
        editor.position = editor[phi].position;
        if is_only_narrowed(editor, phi) {
            let narrow = narrow_phi(editor, phi);
            for (user, _) in editor.inst_uses(phi).collect::<Vec<_>>() {
                editor.replace(user, narrow);
            }
            editor.remove(phi);
        } else if !target.float16.flush_subnormals && is_only_widened(editor, phi) {
            let narrow = narrow_phi(editor, phi);
            let wide = editor.at(editor.after_definition(phi), |b| b.f2f(narrow, 32));
            editor.replace(phi, wide);
        }
    }
}

fn is_only_narrowed(function: &Function, phi: Value) -> bool {
    let narrows = |operand| matches!(function.user(operand), User::Inst(user) if function[user].op == Op::Alu(AluOp::F2F) && function[user].shape == HALF);
    !function.is_unused(phi) && function.uses(phi).all(narrows)
}

fn is_only_widened(function: &Function, phi: Value) -> bool {
    let is_widened = |value: Value| {
        function[value].op == Op::Alu(AluOp::F2F)
            && function[function.argument(value, 0)].shape == HALF
    };
    let fits = |raw| {
        float::encode(
            float::decode(float::encode(float::decode(raw, 32), 16), 16),
            32,
        ) == raw
    };
    function.arguments(phi).any(is_widened)
        && function
            .arguments(phi)
            .all(|value| is_widened(value) || function.splat_constant(value).is_some_and(fits))
}

/// A phi of the narrowed sources. Folding and the rules then take the conversions away.
fn narrow_phi(editor: &mut Editor, phi: Value) -> Value {
    let mut sources: Vec<_> = editor.phi_sources(phi).collect();
    for (block, value) in &mut sources {
        *value = editor.at(editor.before_jump(*block), |b| b.f2f(*value, 16));
    }
    editor.phi(editor.block_of(phi), HALF, &sources)
}
