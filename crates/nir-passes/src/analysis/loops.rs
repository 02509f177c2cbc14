//! How often a loop runs.
//!
//! It does not look for the usual shapes of counter. It runs the part of the loop that depends only
//! on constants, with the target's own arithmetic, so float counters and shifts need no case.

use hashbrown::HashMap;
use nir_core::limits::recurse;
use nir_core::{Block, Construct, Evaluation, Function, Jump, Region, Target, Value};

use crate::flow::branch;

/// An `if` at the top level of a loop, of which one branch ends in `break`.
#[derive(Clone, Copy, Debug)]
pub struct Exit {
    pub test: Construct,
    /// The value of the condition on which the loop ends.
    pub leaves_on: bool,
}

/// The exit that ends a loop at the latest, and when.
#[derive(Clone, Copy, Debug)]
pub struct TripCount {
    pub exit: Exit,
    /// The iterations that run to their ends.
    pub whole_iterations: usize,
}

/// The blocks that end in a `break` or `continue` of this loop, or that leave this `if` by one.
pub fn own_jumps(function: &Function, construct: Construct) -> Vec<Block> {
    fn collect(function: &Function, region: Region, found: &mut Vec<Block>) {
        for block in function.siblings_from(function.span(region).first) {
            found.extend(
                matches!(function.jump_of(block), Some(Jump::Break | Jump::Continue))
                    .then_some(block),
            );
            if let Some(inner) = function
                .construct_after(block)
                .filter(|&inner| function.condition(inner).is_some())
            {
                function
                    .regions(inner)
                    .for_each(|region| recurse(|| collect(function, region, found)));
            }
        }
    }
    let mut found = Vec::new();
    function
        .regions(construct)
        .for_each(|region| collect(function, region, &mut found));
    found
}

/// The trip count, if it is at most `limit`. The loop must repeat only from the end of its body.
pub fn trip_count(
    function: &Function,
    construct: Construct,
    target: &Target,
    limit: usize,
) -> Option<TripCount> {
    let body = function.span(Region::Loop(construct));
    let before = function[construct].before;
    if function.graph().predecessors(body.first) != [before, body.last] {
        return None;
    }
    let exits: Vec<Exit> = function
        .siblings_from(body.first)
        .filter_map(|block| as_exit(function, function.construct_after(block)?))
        .collect();
    let mut iteration = Iteration {
        function,
        target,
        known: HashMap::new(),
    };
    let mut from = before;
    for whole_iterations in 0..=limit {
        let enter = |phi| Some((phi, iteration.value(function.phi_source(phi, from)?)));
        iteration.known = function.phis(body.first).filter_map(enter).collect();
        let mut outcomes = exits
            .iter()
            .filter_map(|&exit| Some((exit, iteration.value(function.condition(exit.test)?)? != 0)))
            .peekable();
        outcomes.peek()?;
        if let Some((exit, _)) = outcomes.find(|(exit, outcome)| exit.leaves_on == *outcome) {
            return Some(TripCount {
                exit,
                whole_iterations,
            });
        }
        from = body.last;
    }
    None
}

fn as_exit(function: &Function, test: Construct) -> Option<Exit> {
    function.condition(test)?;
    match [true, false].map(|side| function.jump_of(function.span(branch(test, side)).last)) {
        [Some(Jump::Break), None] => Some(Exit {
            test,
            leaves_on: true,
        }),
        [None, Some(Jump::Break)] => Some(Exit {
            test,
            leaves_on: false,
        }),
        _ => None,
    }
}

/// The values of one iteration, as far as they are constants.
struct Iteration<'a> {
    function: &'a Function,
    target: &'a Target,
    known: HashMap<Value, Option<u64>>,
}

impl Iteration<'_> {
    /// How far behind a value it looks, so that a long chain costs no more than a short one.
    const DEPTH: u32 = 32;

    fn value(&mut self, value: Value) -> Option<u64> {
        self.value_within(value, Self::DEPTH)
    }

    fn value_within(&mut self, value: Value, depth: u32) -> Option<u64> {
        if self.function[value].shape.components != 1 || depth == 0 {
            return None;
        }
        if let Some(&known) = self.known.get(&value) {
            return known;
        }
        let bits = self.function.splat_constant(value).or_else(|| {
            let alu = self.function.as_alu(value)?;
            let mut operands = [0; 3];
            for (bits, source) in operands.iter_mut().zip(alu.operands()) {
                *bits = self.value_within(source.value, depth - 1)?;
            }
            let evaluation = Evaluation {
                target: self.target,
                bits: alu.bits,
                result_bits: alu.shape.bits,
            };
            Some(alu.op.evaluate(&evaluation, operands))
        });
        self.known.insert(value, bits);
        bits
    }
}
