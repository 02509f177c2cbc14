//! Removes the phis that choose among only one value.

use nir_core::{Editor, Function, Inst, Op, Value};

/// A source that is undefined, or the phi itself, or that comes from unreachable code, is no choice.
pub fn opt_remove_phis(editor: &mut Editor) {
    let mut pending: Vec<Inst> = editor
        .blocks()
        .flat_map(|block| editor.phis(block))
        .collect();
    pending.reverse();
    while let Some(phi) = pending.pop() {
        if !editor.is_live(phi) {
            continue;
        }
        let block = editor.block_of(phi);
        let value = match choice(editor, phi) {
            Choice::Several => continue,
            Choice::None => editor.undef(editor[phi].shape),
            Choice::One(value) if comes_before(editor, value, phi) => value,
            Choice::One(value) if editor.constant(value).is_some() => {
                editor.at(editor.after_phis(block), |b| b.duplicate(value))
            }
            Choice::One(_) => continue,
        };
        // Users further on are still pending, but a loop's header has had its turn.
        let is_earlier_phi = |&user: &Inst| {
            editor[user].op == Op::Phi
                && editor.graph().number(editor.block_of(user)) <= editor.graph().number(block)
        };
        pending.extend(
            editor
                .inst_uses(phi)
                .map(|(user, _)| user)
                .filter(is_earlier_phi),
        );
        editor.replace(phi, value);
    }
}

enum Choice {
    None,
    One(Value),
    Several,
}

fn choice(function: &Function, phi: Inst) -> Choice {
    let counts = |&(from, value): &(_, Value)| {
        value != phi && function[value].op != Op::Undef && function.dominance().is_reachable(from)
    };
    let mut values = function
        .phi_sources(phi)
        .filter(counts)
        .map(|(_, value)| value);
    let Some(first) = values.next() else {
        return Choice::None;
    };
    let is_same = |other| {
        other == first
            || (function.constant(first).is_some()
                && function.constant(first) == function.constant(other))
    };
    if values.all(is_same) {
        Choice::One(first)
    } else {
        Choice::Several
    }
}

fn comes_before(function: &Function, value: Value, phi: Inst) -> bool {
    let (defined, used) = (function.block_of(value), function.block_of(phi));
    defined != used && function.dominance().dominates(defined, used)
}
