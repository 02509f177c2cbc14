//! Removes the ray queries that nothing reads, and lets the others share their storage.

use std::collections::BTreeMap;

use nir_core::{Editor, Function, Inst, Intrinsic, Op, RayQuery, Region, Type, Variable};

/// The operations on each variable, in program order.
fn operations(function: &Function) -> BTreeMap<Variable, Vec<Inst>> {
    let mut all = BTreeMap::<_, Vec<_>>::new();
    for inst in function.all_insts() {
        if matches!(function[inst].op, Op::Intrinsic(Intrinsic::RayQuery(_)))
            && function[function.argument(inst, 0)].op.is_deref()
        {
            all.entry(function.deref_variable(function.argument(inst, 0)))
                .or_default()
                .push(inst);
        }
    }
    all
}

/// A search has no effect but on its query, so it can go if no result of the query is used.
pub fn opt_ray_queries(editor: &mut Editor) {
    for insts in operations(editor).into_values() {
        if insts.iter().all(|&inst| editor.is_unused(inst)) {
            for inst in insts {
                let deref = editor.argument(inst, 0);
                editor.remove(inst);
                editor.remove_if_unused(deref);
            }
        }
    }
}

/// A query takes the storage of an earlier one whose live range has ended.
pub fn opt_ray_query_ranges(editor: &mut Editor) {
    let mut queries = operations(editor);
    queries.retain(|&variable, _| editor.variables()[variable].ty == Type::RayQuery);
    if queries.len() < 2 {
        return;
    }
    let places: hashbrown::HashMap<Inst, u32> = editor.all_insts().zip(0..).collect();
    let place = |inst: Inst| (editor.graph().number(editor.block_of(inst)), places[&inst]);
    let mut ranges: Vec<_> = (queries.iter())
        .filter(|(_, insts)| starts_afresh(editor, insts))
        .map(|(&variable, insts)| {
            let ends = insts
                .iter()
                .map(|&inst| end_of_outer_loop(editor, insts[0], inst).unwrap_or(place(inst)));
            (
                place(insts[0]),
                ends.max().expect("it has an operation"),
                variable,
            )
        })
        .collect();
    ranges.sort_unstable();
    let mut homes = Vec::new();
    for (start, end, variable) in ranges {
        let Some((busy_until, home)) = homes.iter_mut().find(|(busy_until, _)| *busy_until < start)
        else {
            homes.push((end, variable));
            continue;
        };
        *busy_until = end;
        for &inst in &queries[&variable] {
            editor.stand_in_for(inst);
            let (old, new) = (editor.argument(inst, 0), editor.deref(*home));
            editor.set_value(editor.operand(inst, 0), new);
            editor.remove_if_unused(old);
        }
    }
}

/// Whether no operation can see what the storage held before the first.
fn starts_afresh(function: &Function, insts: &[Inst]) -> bool {
    let first = function.block_of(insts[0]);
    function[insts[0]].op == Op::Intrinsic(Intrinsic::RayQuery(RayQuery::Initialize))
        && (insts.iter()).all(|&inst| {
            function
                .dominance()
                .dominates(first, function.block_of(inst))
        })
}

/// A query that a loop uses but does not start is live through all of that loop.
fn end_of_outer_loop(function: &Function, first: Inst, inst: Inst) -> Option<(u32, u32)> {
    let graph = function.graph();
    let start = graph.number(function.block_of(first));
    let loops = function
        .enclosing_regions(function.block_of(inst))
        .filter_map(|region| match region {
            Region::Loop(construct) => Some(graph.numbers_within(function, construct)),
            _ => None,
        });
    let outermost = loops.take_while(|inside| !inside.contains(&start)).last()?;
    Some((outermost.end - 1, u32::MAX))
}
