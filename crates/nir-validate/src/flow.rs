//! Jumps, edges and phis, and the cached graph.

use nir_core::{Block, ConstructKind, Function, Inst, Jump, Op, Region};

use crate::structure::Layout;
use crate::violation::{Checked, reject, require};

/// The control-flow graph, by block number.
pub(crate) struct Edges {
    pub successors: Vec<Vec<usize>>,
    /// In rising order.
    pub predecessors: Vec<Vec<usize>>,
}

pub(crate) fn check(function: &Function, layout: &Layout) -> Checked<Edges> {
    let count = layout.blocks.len();
    let mut edges = Edges {
        successors: Vec::with_capacity(count),
        predecessors: vec![Vec::new(); count],
    };
    for (number, &block) in layout.blocks.iter().enumerate() {
        let successors: Vec<usize> = successors(function, layout, block)?
            .into_iter()
            .flatten()
            .map(|to| layout.number(to))
            .collect();
        for &to in &successors {
            edges.predecessors[to].push(number);
        }
        edges.successors.push(successors);
    }
    for &inst in &layout.insts {
        match function[inst].op {
            Op::Jump(jump) => require!(
                function.next_inst(inst).is_none(),
                inst,
                "an instruction follows `{jump}` in its block"
            ),
            Op::Phi => check_phi(function, layout, &edges, inst)?,
            _ => {}
        }
    }
    check_cached_graph(function, layout, &edges)?;
    Ok(edges)
}

fn successors(function: &Function, layout: &Layout, block: Block) -> Checked<[Option<Block>; 2]> {
    let start = |region| Some(function.span(region).first);
    if let Some(last) = function.last_inst(block)
        && let Op::Jump(jump) = function[last].op
    {
        return Ok(match (jump, layout.innermost_loops[layout.number(block)]) {
            (Jump::Return | Jump::Halt, _) => [None, None],
            (Jump::Break, Some(inside)) => [Some(function[inside].after), None],
            (Jump::Continue, Some(inside)) => [start(Region::Loop(inside)), None],
            (_, None) => reject!(last, "`{jump}` stands outside any loop"),
        });
    }
    Ok(
        match (
            function
                .construct_after(block)
                .map(|next| function[next].kind),
            function.region_of(block),
        ) {
            (
                Some(ConstructKind::If {
                    then, otherwise, ..
                }),
                _,
            ) => [Some(then.first), Some(otherwise.first)],
            (Some(ConstructKind::Loop { body }), _) => [Some(body.first), None],
            (None, Some(region @ Region::Loop(_))) => [start(region), None],
            (None, region) => [
                region
                    .and_then(Region::owner)
                    .map(|owner| function[owner].after),
                None,
            ],
        },
    )
}

fn check_phi(function: &Function, layout: &Layout, edges: &Edges, phi: Inst) -> Checked {
    let block = function.block_of(phi);
    let in_front = function
        .previous_inst(phi)
        .is_none_or(|previous| function[previous].op == Op::Phi);
    require!(
        in_front,
        phi,
        "a phi follows an instruction that is not a phi"
    );
    let is_header = matches!(function.region_of(block), Some(Region::Loop(_)));
    require!(
        is_header || function.construct_before(block).is_some(),
        phi,
        "a phi stands neither after a construct nor at the start of a loop"
    );

    let predecessors = &edges.predecessors[layout.number(block)];
    let numbers = function
        .phi_sources(phi)
        .filter_map(|(from, _)| layout.block_numbers[from]);
    let mut named: Vec<usize> = numbers.map(|number| number as usize).collect();
    named.sort_unstable();
    let all_real = named.len() == function.operands(phi).len()
        && named
            .iter()
            .all(|from| predecessors.binary_search(from).is_ok());
    require!(
        all_real,
        phi,
        "a phi has a source for a block that is not a predecessor"
    );
    require!(
        named.is_sorted_by(|a, b| a < b),
        phi,
        "a phi has two sources for one predecessor"
    );
    require!(
        named.len() == predecessors.len(),
        phi,
        "a phi has sources for {} of its block's {} predecessors",
        named.len(),
        predecessors.len()
    );
    Ok(())
}

fn check_cached_graph(function: &Function, layout: &Layout, edges: &Edges) -> Checked {
    let Some(graph) = function.cached_graph() else {
        return Ok(());
    };
    let numbered = (0..)
        .zip(&layout.blocks)
        .all(|(number, &block)| graph.number(block) == number);
    require!(
        numbered && graph.order() == layout.blocks,
        (),
        "the block numbers that were kept are stale"
    );
    for (number, &block) in layout.blocks.iter().enumerate() {
        let block_of = |&number: &usize| layout.blocks[number];
        let current = graph
            .successors(block)
            .eq(edges.successors[number].iter().map(block_of))
            && graph
                .predecessors(block)
                .iter()
                .copied()
                .eq(edges.predecessors[number].iter().map(block_of))
            && graph.innermost_loop(block) == layout.innermost_loops[number];
        require!(current, (), "the edges that were kept are stale");
    }
    Ok(())
}
