//! Unrolls loops whose trip count is known, as far as a budget allows.
//!
//! The copies go into a loop that runs once, so that any other `break` keeps its meaning, and the
//! phis after the loop stay. If there is no other, `opt_if` then takes that loop away.

use nir_core::{
    Block, Construct, Copier, Cursor, Editor, Function, Inst, Jump, Mode, Op, Region, Target, Value,
};

use crate::analysis::loops::{TripCount, own_jumps, trip_count};
use crate::flow::{branch, inner_first, is_free};
use crate::ssa::lcssa::close_loops;

/// The most iterations, and the most instructions in all their copies.
struct Budget {
    iterations: usize,
    instructions: usize,
}

const ORDINARY: Budget = Budget {
    iterations: 32,
    instructions: 768,
};

/// Unrolling a loop that indexes a private array can take the array out of scratch memory.
const INDEXING: Budget = Budget {
    iterations: 64,
    instructions: 3072,
};

/// Of nested loops, one run unrolls only the inner.
pub fn opt_loop_unroll(editor: &mut Editor, target: &Target) {
    let mut chosen: Vec<(Construct, TripCount)> = Vec::new();
    for construct in inner_first(editor) {
        if editor.condition(construct).is_some() {
            continue;
        }
        let graph = editor.graph();
        let holds_chosen = chosen.last().is_some_and(|&(inner, _)| {
            graph.number(editor[inner].before) > graph.number(editor[construct].before)
        });
        if !holds_chosen && let Some(trips) = affordable_trips(editor, construct, target) {
            chosen.push((construct, trips));
        }
    }
    if chosen.is_empty() {
        return;
    }
    close_loops(
        editor,
        &chosen
            .iter()
            .map(|&(construct, _)| construct)
            .collect::<Vec<_>>(),
    );
    let original = Function::clone(editor);
    for (construct, trips) in chosen {
        unroll(editor, &original, construct, trips);
    }
}

fn affordable_trips(editor: &Editor, construct: Construct, target: &Target) -> Option<TripCount> {
    let trips = trip_count(editor, construct, target, INDEXING.iterations)?;
    let insts = || {
        editor
            .blocks_within(construct)
            .flat_map(|block| editor.insts(block))
            .take(4 * INDEXING.instructions)
    };
    let indexes_private_array = |inst: Inst| {
        editor[inst].op == Op::DerefIndex
            && editor.constant(editor.argument(inst, 1)).is_none()
            && editor.variables()[editor.deref_variable(inst)].mode == Mode::Private
    };
    let budget = if insts().any(indexes_private_array) {
        INDEXING
    } else {
        ORDINARY
    };
    let size = insts().filter(|&inst| !is_free(editor[inst].op)).count()
        + editor
            .blocks_within(construct)
            .take(budget.instructions)
            .count();
    // One iteration and a part of the next add next to nothing, whatever their size.
    let copies = trips.whole_iterations;
    (copies <= 1 || (copies <= budget.iterations && copies * size <= budget.instructions))
        .then_some(trips)
}

fn unroll(editor: &mut Editor, original: &Function, construct: Construct, trips: TripCount) {
    let body = original.span(Region::Loop(construct));
    let exit_phis: Vec<Inst> = original.phis(original[construct].after).collect();
    let mut exit_sources: Vec<Vec<(Block, Value)>> = vec![Vec::new(); exit_phis.len()];
    let breaks = own_jumps(original, construct);

    let mut hook = |to: &mut Editor, copier: &mut Copier, inst: Inst| {
        let block = original.block_of(inst);
        match original[inst].op {
            // These have been mapped to the values that they take.
            Op::Phi => block == body.first || block == original[trips.exit.test].after,
            Op::Jump(Jump::Continue) => block == body.last,
            Op::Jump(Jump::Break) if breaks.contains(&block) => {
                for (&phi, sources) in exit_phis.iter().zip(&mut exit_sources) {
                    sources.extend(
                        original
                            .phi_source(phi, block)
                            .map(|value| (to.current_block(), copier.value(value))),
                    );
                }
                false
            }
            _ => false,
        }
    };
    let take_edge = |copier: &mut Copier, from: Block, to: Block| {
        let incoming = |phi| Some((phi, copier.value(original.phi_source(phi, from)?)));
        let values: Vec<(Inst, Value)> = original.phis(to).filter_map(incoming).collect();
        values
            .into_iter()
            .for_each(|(phi, value)| copier.map(phi, value));
    };

    editor.cursor = Cursor::End(editor[construct].before);
    editor.position = original[construct].position;
    editor.begin_loop();
    let mut copier = Copier::new(original);
    for iteration in 0..=trips.whole_iterations {
        take_edge(
            &mut copier,
            if iteration == 0 {
                original[construct].before
            } else {
                body.last
            },
            body.first,
        );
        for block in original.siblings_from(body.first) {
            copier.copy_block(editor, block, &mut hook);
            match original.construct_after(block) {
                Some(test) if test == trips.exit.test => {
                    let leaves = iteration == trips.whole_iterations;
                    let taken = branch(test, trips.exit.leaves_on == leaves);
                    copier.copy_region(editor, taken, &mut hook);
                    if leaves {
                        break;
                    }
                    take_edge(&mut copier, original.span(taken).last, original[test].after);
                }
                Some(inner) => copier.copy_construct(editor, inner, &mut hook),
                None => {}
            }
        }
        copier.finish_phis(editor);
    }
    for (&phi, sources) in exit_phis.iter().zip(&exit_sources) {
        editor.set_phi_sources(phi, sources);
    }
    // The block before the old loop is empty, so the phis after it move up to follow the new one.
    editor.delete_construct(construct);
}
