//! Edits of control flow that several passes make.

use nir_core::{Construct, Cursor, Editor, Function, Region};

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
