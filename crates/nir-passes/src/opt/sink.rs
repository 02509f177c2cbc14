//! Moves each pure instruction down to the last block from which it still reaches all its uses.
//!
//! What only one branch needs then runs only there, and holds no register before. Nothing moves
//! into a loop, where it would run more often. What is used only after a loop leaves it and runs once,
//! unless that would keep more values alive through the loop than before.

use cranelift_entity::EntitySet;
use nir_core::{Block, Cursor, Editor, Function, Inst, Intrinsic, Op};

/// Within its block, a load of an input or a uniform then moves to just before its first use.
pub fn opt_sink(editor: &mut Editor) {
    if editor.construct_after(editor.entry_block()).is_some() {
        for inst in editor.all_insts().collect::<Vec<_>>().into_iter().rev() {
            if editor[inst].op.is_pure()
                && editor[inst].op != Op::Undef
                && let Some(block) = destination(editor, inst)
            {
                editor.move_to(inst, editor.after_phis(block));
            }
        }
    }
    delay_loads(editor);
}

/// Whether it is made from nothing that needs a register.
fn is_plain_load(function: &Function, inst: Inst) -> bool {
    matches!(function[inst].op, Op::Intrinsic(load @ (Intrinsic::LoadInput(_) | Intrinsic::Load { .. })) if load.is_pure())
        && function
            .arguments(inst)
            .all(|value| function.constant(value).is_some())
}

/// Whether the loops around an instruction allow it to move to a later block.
fn may_move(function: &Function, inst: Inst, block: Block) -> bool {
    let (graph, home) = (function.graph(), function.block_of(inst));
    let (from, to) = (graph.innermost_loop(home), graph.innermost_loop(block));
    let is_around_home = |around| {
        graph
            .numbers_within(function, around)
            .contains(&graph.number(home))
    };
    let needs_register = |&value: &Inst| function.constant(value).is_none();
    from == to
        || (to.is_none_or(is_around_home)
            && function.arguments(inst).filter(needs_register).count() <= 1)
}

fn destination(function: &Function, inst: Inst) -> Option<Block> {
    let (graph, home) = (function.graph(), function.block_of(inst));
    let numbers = || {
        function
            .uses(inst)
            .map(|operand| graph.number(function.use_block(operand)))
    };
    let (first, last) = (numbers().min()?, numbers().max()?);
    let mut block = graph.order()[first as usize];
    while graph.number(block) > graph.number(home) {
        let region = function.region_of(block)?;
        if last <= graph.number(function.span(region).last) && may_move(function, inst, block) {
            // Further down its own region it runs just as often, and only a load is sure to gain.
            let gains = function.region_of(home) != Some(region) || is_plain_load(function, inst);
            return (gains && function.dominance().is_reachable(block)).then_some(block);
        }
        block = function[region.owner()?].before;
    }
    None
}

fn delay_loads(editor: &mut Editor) {
    let mut placed = EntitySet::with_capacity(editor.inst_capacity());
    editor.for_each_inst(|editor, user| {
        for operand in editor.operands(user) {
            let load = editor.value(operand);
            if editor[user].op != Op::Phi
                && is_plain_load(editor, load)
                && editor.block_of(load) == editor.block_of(user)
                && placed.insert(load)
            {
                editor.move_to(load, Cursor::Before(user));
            }
        }
    });
}
