//! Loop-closed SSA form: a value leaves its loop only through a phi just after the loop.

use nir_core::{Construct, Editor, Use, Value};

use super::rematerialize_derefs::rematerialize_derefs;
use crate::flow::inner_first;

/// Closes every loop.
pub fn convert_to_lcssa(editor: &mut Editor) {
    let mut loops = inner_first(editor);
    loops.retain(|&construct| editor.condition(construct).is_none());
    close_loops(editor, &loops);
}

/// Closes these loops, of which inner ones must come first.
pub(crate) fn close_loops(editor: &mut Editor, loops: &[Construct]) {
    if !loops.is_empty() {
        // No phi can carry a deref.
        rematerialize_derefs(editor);
    }
    for &construct in loops {
        let inside = editor.graph().numbers_within(editor, construct);
        let is_outside = |editor: &Editor, operand: Use| {
            !inside.contains(&editor.graph().number(editor.use_block(operand)))
        };
        let insts = editor
            .blocks_within(construct)
            .flat_map(|block| editor.insts(block));
        let escaping: Vec<Value> = insts
            .filter(|&value| {
                editor
                    .uses(value)
                    .any(|operand| is_outside(editor, operand))
            })
            .collect();
        let after = editor[construct].after;
        for value in escaping {
            editor.position = editor[value].position;
            let breaks = editor.graph().predecessors(after).to_vec();
            let mut sources = Vec::new();
            for block in breaks {
                // Only a break that nothing reaches can come before the value.
                let is_defined = editor.graph().number(editor.block_of(value))
                    <= editor.graph().number(block)
                    && editor.dominance().dominates(editor.block_of(value), block);
                sources.push((
                    block,
                    if is_defined {
                        value
                    } else {
                        editor.undef(editor[value].shape)
                    },
                ));
            }
            let phi = editor.phi(after, editor[value].shape, &sources);
            editor.for_each_use(value, |editor, operand| {
                if is_outside(editor, operand) {
                    editor.set_value(operand, phi);
                }
            });
        }
    }
}
