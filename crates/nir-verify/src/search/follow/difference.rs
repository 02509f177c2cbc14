//! Finds what only one of two runs has computed.

use hashbrown::HashMap;
use nir_core::float;

use crate::search::graph::{Graph, Kind, Node};

/// A hash of an operation with its operands' bits, or of a lookup's result. Other nodes have none.
fn fingerprint(node: &Node) -> Option<u64> {
    let first = match node.kind {
        Kind::Alu(op, _) => op as u64,
        Kind::Texel(cell) => u64::from(cell) << 8 | 0xff,
        Kind::Cell(_) | Kind::Opaque => return None,
    };
    // The sign of a zero gets nowhere in most shaders.
    let unsigned = |bits| if bits == float::sign_bit(32) { 0 } else { bits };
    let words = node
        .operand_bits
        .into_iter()
        .chain([node.bits])
        .map(unsigned);
    Some(words.fold(first, nir_float_check::stir))
}

/// For each node of each run, whether the other run has fewer that do the same to the same bits.
pub fn differing_nodes(graphs: [&Graph; 2]) -> [Vec<bool>; 2] {
    let prints = graphs.map(|graph| Vec::from_iter(graph.nodes.iter().map(fingerprint)));
    // The runs are alike up to the change, and often from soon after it.
    let [old, new] = &prints;
    let head = old.iter().zip(new).take_while(|(a, b)| a == b).count();
    let tails = old[head..].iter().rev().zip(new[head..].iter().rev());
    let tail = tails.take_while(|(a, b)| a == b).count();
    let middles = prints.each_ref().map(|own| &own[head..own.len() - tail]);
    let mut surplus = HashMap::<u64, i32>::with_capacity(middles[0].len());
    for (middle, step) in middles.into_iter().zip([1, -1]) {
        (middle.iter().flatten()).for_each(|&print| *surplus.entry(print).or_default() += step);
    }
    [0, 1].map(|side| {
        let mut differs = vec![false; prints[side].len()];
        for (differs, print) in differs[head..].iter_mut().zip(middles[side]) {
            *differs = print.is_some_and(|print| surplus[&print] * [1, -1][side] > 0);
        }
        differs
    })
}
