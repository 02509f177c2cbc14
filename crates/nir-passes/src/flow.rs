//! Questions about control flow, and edits of it, that several passes share.

use nir_core::{AluOp, Construct, Cursor, Editor, Function, Op, Region};

/// Whether anything stands between a cursor and the end of its region.
fn has_rest(function: &Function, from: Cursor) -> bool {
    matches!(from, Cursor::Before(_)) || function.construct_after(function.block_at(from)).is_some()
}

/// Deletes all from a cursor to the end of its region.
pub fn delete_rest(editor: &mut Editor, from: Cursor) {
    if has_rest(editor, from) {
        let region = editor
            .region_of(editor.block_at(from))
            .expect("the cursor is in the function");
        let rest = editor.extract(from, Cursor::End(editor.span(region).last));
        editor.delete(rest);
    }
}

/// The branch of an `if` that runs when its condition has this value.
pub fn branch(construct: Construct, condition: bool) -> Region {
    if condition {
        Region::Then(construct)
    } else {
        Region::Else(construct)
    }
}

/// Replaces an `if` by one of its branches, and its phis by that branch's values.
pub fn keep_branch(editor: &mut Editor, construct: Construct, condition: bool) {
    let (region, after) = (branch(construct, condition), editor[construct].after);
    let last = editor.span(region).last;
    if editor.jump_of(last).is_some() {
        delete_rest(editor, editor.start(after));
    }
    for phi in editor.phis(after).collect::<Vec<_>>() {
        // A source is missing if the branch's end became an edge when unreachable code went.
        let value = editor
            .phi_source(phi, last)
            .unwrap_or_else(|| editor.undef(editor[phi].shape));
        editor.replace(phi, value);
    }
    let kept = editor.extract_region(region);
    editor.delete_construct(construct);
    editor.reinsert(kept, editor.cursor);
}

/// Whether a region holds no instruction and no construct.
pub fn is_empty(function: &Function, region: Region) -> bool {
    !has_rest(function, function.start(function.span(region).first))
}

/// All constructs in the order of their ends, so that each comes after those inside it.
pub fn inner_first(function: &Function) -> Vec<Construct> {
    function
        .blocks()
        .filter_map(|block| function.construct_before(block))
        .collect()
}

/// Whether an instruction costs nothing, since those that use it take it in.
pub fn is_free(op: Op) -> bool {
    matches!(
        op,
        Op::Const(_)
            | Op::Undef
            | Op::Vec
            | Op::Phi
            | Op::Alu(AluOp::Mov | AluOp::FNeg | AluOp::FAbs)
    ) || op.is_deref()
}
