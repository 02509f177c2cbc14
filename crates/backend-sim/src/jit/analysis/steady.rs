//! Spares the mask of a loop's value that a lane would compute again after it has left.
//!
//! A lane that breaks keeps the variables whose writes are masked. If those writes follow the last
//! `break`, then later iterations give that lane the same values before the first `break` as its own
//! last one did.

use hashbrown::HashMap;

use super::{Divergence, WebId, Webs};
use crate::isa::{Code, Operation};

pub fn unmask(divergence: &mut Divergence, code: &Code, ends: &[u32], webs: &Webs) {
    let mut around = Vec::new();
    for (start, instruction) in code.iter().enumerate() {
        match instruction.operation {
            Operation::EndLoop => drop(around.pop()),
            Operation::Loop => {
                let construct = divergence.constructs[start];
                if construct.divergent && !construct.halts && !construct.divergent_continue {
                    let limit = around.last().copied().unwrap_or(u32::MAX);
                    unmask_in(
                        divergence,
                        (code, webs),
                        start + 1..ends[start] as usize,
                        limit,
                    );
                }
                around.push(ends[start]);
            }
            _ => {}
        }
    }
}

/// For an innermost loop. A value that is read after `limit` outlives another loop too.
fn unmask_in(
    divergence: &mut Divergence,
    (code, webs): (&Code, &Webs),
    body: std::ops::Range<usize>,
    limit: u32,
) {
    let is = |operation| move |&index: &usize| code.get(index).operation == operation;
    if body.clone().any(|index| is(Operation::Loop)(&index)) {
        return;
    }
    let mut breaks = body.clone().filter(is(Operation::Break));
    let Some(first) = breaks.next() else { return };
    let last = breaks.next_back().unwrap_or(first);
    // For each web that the loop writes, whether a lane that has left still sees its last value.
    let mut is_steady = HashMap::<WebId, bool>::new();
    for index in body.clone() {
        for (word, web) in webs.results(index).enumerate() {
            *is_steady.entry(web).or_insert(true) &= index > last
                && divergence.masked_words[index] >> word & 1 == 1
                && !divergence.parts(web);
        }
    }
    for index in (body.start..first)
        .filter(|&index| matches!(code.get(index).operation, Operation::Alu { .. }))
    {
        let mut sources = webs.sources(index).iter().flatten();
        let is_alone = |web| {
            webs.all[web].writes == 1 && webs.all[web].last <= limit && !divergence.parts(web)
        };
        if sources.all(|web| is_steady.get(web) != Some(&false))
            && webs.results(index).all(is_alone)
        {
            divergence.masked_words[index] = 0;
            for web in webs.results(index) {
                divergence.masked[web] = false;
                is_steady.insert(web, true);
            }
        }
    }
}
