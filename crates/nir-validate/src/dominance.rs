//! Every definition dominates its uses, and the cached dominator tree is current.
//!
//! The tree here comes from iterating to a fixed point over a depth-first order, which is right
//! for any graph. The analysis instead relies on the control flow being structured.

use nir_core::{Function, Op, User};

use crate::flow::Edges;
use crate::structure::Layout;
use crate::violation::{Checked, require};

/// A depth-first search from node 0.
struct Search {
    postorder: Vec<usize>,
    /// When each node was entered and left; `None` if it was not reached.
    times: Vec<Option<(usize, usize)>>,
}

fn search(successors: &[Vec<usize>]) -> Search {
    let mut search = Search {
        postorder: Vec::new(),
        times: vec![None; successors.len()],
    };
    let mut stack = vec![(0, 0, successors[0].iter())];
    let mut clock = 0;
    search.times[0] = Some((0, 0));
    while let Some((node, entered, rest)) = stack.last_mut() {
        clock += 1;
        if let Some(&next) = rest.find(|&&next| search.times[next].is_none()) {
            search.times[next] = Some((clock, clock));
            stack.push((next, clock, successors[next].iter()));
        } else {
            search.times[*node] = Some((*entered, clock));
            search.postorder.push(*node);
            stack.pop();
        }
    }
    search
}

/// Each reachable block's immediate dominator. The entry's is itself.
fn immediate_dominators(edges: &Edges) -> Vec<Option<usize>> {
    let Search { postorder, times } = search(&edges.successors);
    let left = |block: usize| times[block].map(|(_, left)| left);
    let mut parents = vec![None; times.len()];
    parents[0] = Some(0);
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for &block in postorder.iter().rev().skip(1) {
            let known = edges.predecessors[block]
                .iter()
                .rev()
                .copied()
                .filter(|&from| parents[from].is_some());
            let parent = known.reduce(|mut a, mut b| {
                while a != b {
                    let lower = if left(a) < left(b) { &mut a } else { &mut b };
                    *lower = parents[*lower].expect("both have been reached");
                }
                a
            });
            changed |= std::mem::replace(&mut parents[block], parent) != parent;
        }
    }
    parents
}

pub(crate) fn check(function: &Function, layout: &Layout, edges: &Edges) -> Checked {
    let parents = immediate_dominators(edges);
    let mut children = vec![Vec::new(); parents.len()];
    for (block, parent) in parents.iter().enumerate().skip(1) {
        if let Some(parent) = *parent {
            children[parent].push(block);
        }
    }
    let times = search(&children).times;
    let dominates = |above: usize, below: usize| match (times[above], times[below]) {
        (_, None) => true,
        (None, _) => false,
        (Some(above), Some(below)) => above.0 <= below.0 && below.1 <= above.1,
    };

    for (operand, user) in crate::uses::operands(function, layout) {
        let value = function.value(operand);
        let (defined, used) = (
            layout.number(function.block_of(value)),
            layout.number(function.use_block(operand)),
        );
        // Unreachable code obeys this too, so that one sweep sees every value before its uses.
        let comes_first = match user {
            User::Inst(inst) if function[inst].op != Op::Phi => {
                layout.inst_numbers[value] < layout.inst_numbers[inst]
            }
            _ => defined <= used,
        };
        require!(comes_first, user, "a value is used before its definition");
        require!(
            dominates(defined, used),
            user,
            "a definition does not dominate its use"
        );
    }

    if let Some(cached) = function.cached_dominance() {
        for (number, &block) in layout.blocks.iter().enumerate().skip(1) {
            let parent = parents[number].map(|parent| layout.blocks[parent]);
            let current = cached.parent(block) == parent
                && cached.is_reachable(block) == parent.is_some()
                && parent.is_none_or(|parent| {
                    cached.dominates(parent, block) && !cached.dominates(block, parent)
                });
            require!(current, (), "the dominator tree that was kept is stale");
        }
    }
    Ok(())
}
