//! Removes control flow that cannot run, or that does nothing.

use nir_core::limits::recurse;
use nir_core::{Construct, Cursor, Editor, Inst, Intrinsic, Jump, Mode, Op, Region, Space, User};

use crate::flow::{delete_rest, keep_branch};
use crate::ssa::rematerialize_derefs::rematerialize_derefs;
use crate::ssa::repair_ssa::repair_ssa;

/// Replaces each `if` on a constant by the branch taken, deletes the code after a point that
/// control never passes, and deletes each `if` and loop that has no effect.
pub fn opt_dead_cf(editor: &mut Editor) {
    let revision = editor.revision();
    prune(editor, Region::Body);
    editor.mend_phis();
    for construct in useless_constructs(editor) {
        editor.delete_construct(construct);
    }
    if editor.revision() != revision {
        editor.mend_phis();
        rematerialize_derefs(editor);
        repair_ssa(editor);
    }
}

/// How control can leave a region.
#[derive(Clone, Copy)]
struct Exits {
    by_its_end: bool,
    by_break: bool,
}

/// The branch that an `if` is known to take. An undefined condition counts as false.
fn known_condition(editor: &Editor, construct: Construct) -> Option<bool> {
    let condition = editor.condition(construct)?;
    if editor[condition].op == Op::Undef {
        Some(false)
    } else {
        editor.splat_constant(condition).map(|bits| bits != 0)
    }
}

/// Removes the code of a region that cannot run.
fn prune(editor: &mut Editor, region: Region) -> Exits {
    let mut by_break = false;
    let mut block = editor.span(region).first;
    loop {
        if let Some(jump) = editor.jump_of(block) {
            delete_rest(editor, Cursor::End(block));
            return Exits {
                by_its_end: false,
                by_break: by_break || jump == Jump::Break,
            };
        }
        let Some(construct) = editor.construct_after(block) else {
            return Exits {
                by_its_end: true,
                by_break,
            };
        };
        if let Some(condition) = known_condition(editor, construct) {
            keep_branch(editor, construct, condition);
            continue;
        }
        let mut is_passed = false;
        for inner in editor.regions(construct) {
            let exits = recurse(|| prune(editor, inner));
            if let Region::Loop(_) = inner {
                is_passed = exits.by_break;
            } else {
                is_passed |= exits.by_its_end;
                by_break |= exits.by_break;
            }
        }
        block = editor[construct].after;
        if !is_passed {
            delete_rest(editor, editor.start(block));
            return Exits {
                by_its_end: false,
                by_break,
            };
        }
    }
}

/// The outermost constructs that can go, in program order.
fn useless_constructs(editor: &Editor) -> Vec<Construct> {
    let graph = editor.graph();
    // Going backwards, a use inside a construct that goes keeps nothing alive.
    let mut is_doomed = vec![false; graph.order().len()];
    let mut useless = Vec::new();
    for &block in graph.order().iter().rev() {
        if let Some(construct) = editor.construct_before(block)
            && !is_doomed[graph.number(block) as usize]
            && is_useless(editor, construct, &is_doomed)
        {
            graph
                .numbers_within(editor, construct)
                .for_each(|number| is_doomed[number as usize] = true);
            useless.push(construct);
        }
    }
    useless.reverse();
    useless
}

fn is_useless(editor: &Editor, construct: Construct, is_doomed: &[bool]) -> bool {
    if editor.phis(editor[construct].after).next().is_some() {
        return false;
    }
    let graph = editor.graph();
    let inside = graph.numbers_within(editor, construct);
    // A phi outside lets the value escape even if its predecessor is inside.
    let escapes = |operand| {
        let number = graph.number(match editor.user(operand) {
            User::Inst(user) => editor.block_of(user),
            User::If(user) => editor.span(Region::Then(user)).first,
        });
        !inside.contains(&number) && !is_doomed[number as usize]
    };
    // A loop that never ends stays, so that the step budget can name it.
    let is_endless = |inner: Construct| {
        editor.condition(inner).is_none() && graph.predecessors(editor[inner].after).is_empty()
    };
    let matters = |inst: Inst| match editor[inst].op {
        Op::Jump(Jump::Break | Jump::Continue) => !graph
            .successors(editor.block_of(inst))
            .all(|to| inside.contains(&graph.number(to)) || leaves_loop(editor, inst, construct)),
        op => {
            op.has_effect() || reads_shared_memory(editor, inst) || editor.uses(inst).any(escapes)
        }
    };
    !is_endless(construct)
        && !editor.blocks_within(construct).any(|block| {
            editor.insts(block).any(matters)
                || editor.construct_after(block).is_some_and(is_endless)
        })
}

/// Whether a jump belongs to the loop `construct` itself.
fn leaves_loop(editor: &Editor, jump: Inst, construct: Construct) -> bool {
    editor.graph().innermost_loop(editor.block_of(jump)) == Some(construct)
}

/// Whether it loads what another invocation may write. A later barrier may depend on such a load.
fn reads_shared_memory(editor: &Editor, inst: Inst) -> bool {
    match editor[inst].op {
        Op::Intrinsic(Intrinsic::Load {
            space: Space::Storage | Space::Shared,
            reorder: false,
        }) => true,
        Op::Intrinsic(Intrinsic::LoadDeref { reorder: false }) => {
            let mode = editor.variables()[editor.deref_variable(editor.argument(inst, 0))].mode;
            matches!(
                mode,
                Mode::StorageBlock | Mode::Shared | Mode::Output | Mode::Parameter
            )
        }
        Op::Texture(texture) => texture.op == nir_core::TextureOp::ImageLoad,
        _ => false,
    }
}
