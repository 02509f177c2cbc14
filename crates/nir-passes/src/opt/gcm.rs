//! Global code motion with value numbering: what several branches compute is computed once, in the
//! last block that dominates them all. `opt_licm` and `opt_sink` place the other instructions.
//!
//! The code gets shorter, and so does a path through two of those branches. A path through none gets
//! longer, and the result holds a register for longer.

use nir_core::{Block, Editor, Function, Inst, Op};

use super::cse::merge_equals;

/// The most blocks that may lie between an instruction's new place and its equal.
const MAX_DISTANCE: u32 = 1000;

/// A lookup is too dear to run where it was not asked for, and a comparison would hold a flag.
fn may_speculate(op: Op) -> bool {
    match op {
        Op::Phi | Op::Texture(_) => false,
        Op::Alu(op) => !op.is_comparison(),
        _ => op.is_pure() && !op.is_deref(),
    }
}

/// Where an instruction must go to dominate a later block too. Only a constant leaves its loop.
fn common_place(function: &Function, inst: Inst, later: Block) -> Option<Block> {
    let (op, home) = (function[inst].op, function.block_of(inst));
    let (dominance, graph) = (function.dominance(), function.graph());
    if !may_speculate(op) || !dominance.is_reachable(home) || !dominance.is_reachable(later) {
        return None;
    }
    let place = std::iter::successors(Some(home), |&block| dominance.parent(block))
        .take_while(|&block| graph.number(later) <= graph.number(block) + MAX_DISTANCE)
        .find(|&block| dominance.dominates(block, later))?;
    let stays_in_loop = graph.innermost_loop(place) == graph.innermost_loop(home);
    (place != home && (stays_in_loop || matches!(op, Op::Const(_)))).then_some(place)
}

/// Equal instructions have the same operands, so those dominate the new place already.
pub fn opt_gcm(editor: &mut Editor) {
    if editor.construct_after(editor.entry_block()).is_none() {
        return;
    }
    merge_equals(editor, |editor, earlier, later| {
        if let Some(place) = common_place(editor, earlier, later) {
            editor.move_to(earlier, editor.before_jump(place));
        }
    });
}
