//! Lets operands read what a `mov` or `vec` reads.

use nir_core::{AluOp, ConstructKind, Editor, Function, Op, Swizzled, Use};
use smallvec::SmallVec;

/// The view of an earlier value that gives the same components, as far back as there is one.
pub(crate) fn look_through_copies(function: &Function, mut view: Swizzled) -> Swizzled {
    loop {
        let copy = view.value;
        view = match function[copy].op {
            Op::Alu(AluOp::Mov) => function
                .source(function.operand(copy, 0))
                .select(view.components()),
            Op::Vec => {
                let part =
                    |&component: &u8| function.source(function.operand(copy, component.into()));
                let parts: SmallVec<[Swizzled; 4]> = view.components().iter().map(part).collect();
                if parts.iter().any(|part| part.value != parts[0].value) {
                    return view;
                }
                Swizzled::new(
                    parts[0].value,
                    &parts
                        .iter()
                        .map(|part| part.components()[0])
                        .collect::<SmallVec<[u8; 4]>>(),
                )
            }
            _ => return view,
        };
    }
}

/// The copies that nothing reads any more are left for `opt_dce`.
pub fn opt_copy_prop(editor: &mut Editor) {
    let mut next_block = Some(editor.entry_block());
    while let Some(block) = next_block {
        let mut next = editor.first_inst(block);
        while let Some(inst) = next {
            editor
                .operands(inst)
                .for_each(|operand| propagate(editor, operand));
            next = editor.next_inst(inst);
        }
        if let Some(ConstructKind::If { condition, .. }) = editor
            .construct_after(block)
            .map(|construct| editor[construct].kind)
        {
            propagate(editor, condition);
        }
        next_block = editor.next_block(block);
    }
}

fn propagate(editor: &mut Editor, operand: Use) {
    if !matches!(
        editor[editor.value(operand)].op,
        Op::Vec | Op::Alu(AluOp::Mov)
    ) {
        return;
    }
    let view = look_through_copies(editor, editor.source(operand));
    if editor.takes_swizzle(operand) {
        editor.set_source(operand, view);
    } else if view.is_whole(editor) {
        editor.set_value(operand, view.value);
    }
}
