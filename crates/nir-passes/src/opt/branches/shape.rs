//! Brings `if`s and loops into their plainest shape.

use hashbrown::{HashMap, HashSet};
use nir_core::{
    AluOp, Block, Construct, ConstructKind, Cursor, Editor, Inst, Jump, Op, Region, Shape, Use,
    Value,
};

use crate::analysis::loops::own_jumps;
use crate::flow::{branch, inner_first, is_empty};

pub fn simplify_shapes(editor: &mut Editor) {
    let constructs = inner_first(editor);
    // If one branch never reaches its end, the other's values are used after the `if` without a phi.
    let is_one_way = |&construct: &Construct| {
        editor
            .regions(construct)
            .any(|region| !editor.dominance().is_reachable(editor.span(region).last))
    };
    let one_way: HashSet<Construct> = constructs.iter().copied().filter(is_one_way).collect();
    for construct in constructs {
        if editor.jump_of(editor[construct].before).is_some() {
            continue;
        }
        if editor.condition(construct).is_none() {
            drop_last_continue(editor, construct);
            unwrap_single_trip(editor, construct);
        } else {
            drop_negation(editor, construct);
            if !lift_other_branch(editor, construct) {
                merge_into_previous(editor, construct, &one_way);
            }
        }
    }
}

/// `if !c { a } else { b }` is `if c { b } else { a }`.
fn drop_negation(editor: &mut Editor, construct: Construct) {
    while let Some(condition) = editor.condition(construct)
        && editor[condition].op == Op::Alu(AluOp::INot)
        && editor[editor.argument(condition, 0)].shape == Shape::BOOL
    {
        editor.set_condition(construct, editor.argument(condition, 0));
        editor.swap_branches(construct);
        editor.remove_if_unused(condition);
    }
}

/// Replaces the phis of a block that has only one predecessor.
fn resolve_phis(editor: &mut Editor, block: Block, from: Block) {
    for phi in editor.phis(block).collect::<Vec<_>>() {
        let value = editor.phi_source(phi, from).expect("it is the predecessor");
        editor.replace(phi, value);
    }
}

/// `if c { break } else { a }` is `if c { break } a`.
fn lift_other_branch(editor: &mut Editor, construct: Construct) -> bool {
    let jumps = |truth| {
        editor
            .jump_of(editor.span(branch(construct, truth)).last)
            .is_some()
    };
    let other = branch(construct, jumps(false));
    if jumps(true) == jumps(false) || is_empty(editor, other) {
        return false;
    }
    let after = editor[construct].after;
    resolve_phis(editor, after, editor.span(other).last);
    let code = editor.extract_region(other);
    editor.reinsert(code, editor.start(after));
    true
}

/// `if c { a } else { b } if c { d } else { e }` is `if c { a d } else { b e }`.
fn merge_into_previous(editor: &mut Editor, second: Construct, one_way: &HashSet<Construct>) {
    let between = editor[second].before;
    let Some(first) = editor.construct_before(between) else {
        return;
    };
    let ends = |editor: &Editor, construct| {
        [true, false].map(|truth| editor.span(branch(construct, truth)).last)
    };
    let is_mergeable = editor.condition(first) == editor.condition(second)
        && editor.after_phis(between) == Cursor::End(between) && !one_way.contains(&first) && !one_way.contains(&second)
        && [first, second]
            .iter()
            .flat_map(|&construct| ends(editor, construct))
            .all(|block| editor.jump_of(block).is_none())
        // A way out of the second would pass by the first's phis, which then come after it.
        && own_jumps(editor, second).is_empty();
    if !is_mergeable {
        return;
    }
    let both_sources = |editor: &Editor, construct: Construct| -> Vec<(Inst, [Value; 2])> {
        let sources = |phi| {
            (
                phi,
                ends(editor, construct).map(|block| {
                    editor
                        .phi_source(phi, block)
                        .expect("both branches reach the phi")
                }),
            )
        };
        editor.phis(editor[construct].after).map(sources).collect()
    };
    let early = both_sources(editor, first);
    let chosen: HashMap<Value, [Value; 2]> = early.iter().copied().collect();
    for (side, truth) in [true, false].into_iter().enumerate() {
        for operand in reads_in(editor, branch(second, truth)) {
            if let Some(values) = chosen.get(&editor.value(operand)) {
                editor.set_value(operand, values[side]);
            }
        }
    }
    let through = |(phi, values): (Inst, [Value; 2])| {
        (
            phi,
            [0, 1].map(|side| {
                chosen
                    .get(&values[side])
                    .map_or(values[side], |earlier| earlier[side])
            }),
        )
    };
    let late: Vec<_> = both_sources(editor, second)
        .into_iter()
        .map(through)
        .collect();
    for truth in [true, false] {
        let code = editor.extract_region(branch(second, truth));
        editor.reinsert(code, Cursor::End(editor.span(branch(first, truth)).last));
    }
    // The second's phis move up to follow the first's.
    editor.delete_construct(second);
    let [then, otherwise] = ends(editor, first);
    for (phi, values) in late {
        editor.set_phi_sources(phi, &[(then, values[0]), (otherwise, values[1])]);
    }
    early
        .into_iter()
        .for_each(|(phi, _)| editor.remove_if_unused(phi));
}

/// The operands and conditions inside a region.
fn reads_in(editor: &Editor, region: Region) -> Vec<Use> {
    let mut reads = Vec::new();
    for block in editor.blocks_in(editor.span(region)) {
        reads.extend(editor.insts(block).flat_map(|inst| editor.operands(inst)));
        if let Some(ConstructKind::If { condition, .. }) = editor
            .construct_after(block)
            .map(|inner| editor[inner].kind)
        {
            reads.push(condition);
        }
    }
    reads
}

fn drop_last_continue(editor: &mut Editor, construct: Construct) {
    let last = editor.span(Region::Loop(construct)).last;
    if editor.jump_of(last) == Some(Jump::Continue) {
        editor.remove(editor.last_inst(last).expect("it is the jump"));
    }
}

/// A loop whose only jump is a `break` at its end is just its body.
fn unwrap_single_trip(editor: &mut Editor, construct: Construct) {
    let body = editor.span(Region::Loop(construct));
    if editor.jump_of(body.last) != Some(Jump::Break) || own_jumps(editor, construct) != [body.last]
    {
        return;
    }
    resolve_phis(editor, body.first, editor[construct].before);
    resolve_phis(editor, editor[construct].after, body.last);
    editor.remove(editor.last_inst(body.last).expect("it is the jump"));
    let code = editor.extract_region(Region::Loop(construct));
    editor.delete_construct(construct);
    editor.reinsert(code, editor.cursor);
}
