//! Which webs differ between lanes, which branches part them, and which writes need a mask.

use cranelift_entity::SecondaryMap;
use nir_core::Space;

use super::{WebId, Webs};
use crate::isa::{Code, Operation};

/// Past this many rounds, all that could still change is taken to diverge, so that time stays linear.
const ROUNDS: usize = 8;

/// What is known about one `If` or `Loop`.
#[derive(Clone, Copy, Default)]
pub struct Construct {
    /// The lanes may disagree on the condition, or leave an iteration at different places.
    pub divergent: bool,
    /// Of a loop: some lanes may `continue` while others go on.
    pub divergent_continue: bool,
    /// Of an `if`: it holds a `break` or `continue` of a loop around it.
    pub jumps_out: bool,
    /// Lanes may end inside it.
    pub halts: bool,
}

pub struct Divergence {
    pub varying: SecondaryMap<WebId, bool>,
    /// For a web that does not vary in a loop, such as its counter, but does afterwards because
    /// lanes leave at different times: the end of that loop.
    parts_at: SecondaryMap<WebId, Option<u32>>,
    /// Some write of the web must leave the lanes that are not executing as they are.
    pub masked: SecondaryMap<WebId, bool>,
    /// For each instruction, the same of each word of its results, as bits.
    pub masked_words: Vec<u8>,
    /// By the index of the `If` or `Loop`.
    pub constructs: Vec<Construct>,
    pub discards: bool,
}

/// An open region, with the innermost places around it at which lanes may be waiting.
#[derive(Clone, Copy)]
struct Region {
    construct: usize,
    /// The innermost loop.
    innermost: Option<usize>,
    /// A divergent `if` lies between here and that loop.
    parted: bool,
    /// The bounds of the innermost region that lanes wait to get past.
    branch: (u32, u32),
    /// The end of the innermost loop that lanes may have left.
    loop_end: u32,
}

pub fn analyse(code: &Code, ends: &[u32], webs: &Webs) -> Divergence {
    let mut divergence = Divergence {
        varying: SecondaryMap::with_capacity(webs.all.len()),
        parts_at: SecondaryMap::new(),
        masked: SecondaryMap::new(),
        masked_words: vec![0; code.len()],
        constructs: vec![Construct::default(); code.len()],
        discards: code
            .iter()
            .any(|instruction| instruction.operation == Operation::Discard),
    };
    let mut rounds = 0;
    while divergence.round(code, ends, webs) {
        rounds += 1;
        if rounds == ROUNDS {
            for (id, _) in webs.all.iter() {
                divergence.varying[id] = true;
            }
        }
    }
    super::steady::unmask(&mut divergence, code, ends, webs);
    divergence
}

impl Divergence {
    /// Whether the lanes that execute an instruction may disagree on a web.
    pub fn varies(&self, web: WebId, index: usize) -> bool {
        self.varying[web] || self.parts_at[web].is_some_and(|end| index as u32 > end)
    }

    /// Whether a web is shared up to the end of some loop, and not after it.
    pub fn parts(&self, web: WebId) -> bool {
        !self.varying[web] && self.parts_at[web].is_some()
    }

    /// Goes through the code once, and tells whether it learnt what an earlier instruction must know.
    fn round(&mut self, code: &Code, ends: &[u32], webs: &Webs) -> bool {
        let mut here = Region {
            construct: 0,
            innermost: None,
            parted: false,
            branch: (0, u32::MAX),
            loop_end: u32::MAX,
        };
        let (mut outer, mut again) = (Vec::<Region>::new(), false);
        let mut outermost = None;
        for (index, instruction) in code.iter().enumerate() {
            let varying = differs_by_lane(instruction.operation)
                || webs
                    .sources(index)
                    .iter()
                    .flatten()
                    .any(|&web| self.varies(web, index));
            for (word, id) in webs.results(index).enumerate() {
                let web = webs.all[id];
                let outlives_branch = web.first < here.branch.0 || web.last > here.branch.1;
                // Before a web's first write, no lane that waits in a branch has a value in it.
                let masked =
                    web.last > here.loop_end || (outlives_branch && web.first < index as u32);
                if masked {
                    self.masked[id] = true;
                    self.masked_words[index] |= 1 << word;
                }
                // All lanes that are left in an outermost loop get the same.
                let is_in_step = web.last > here.loop_end
                    && here.innermost == outermost
                    && !(varying || outlives_branch || self.varies(id, index));
                if is_in_step {
                    self.parts_at[id] = Some(here.loop_end);
                } else if (varying || masked) && !std::mem::replace(&mut self.varying[id], true) {
                    again |= web.first < index as u32 && here.innermost.is_some();
                    again |= self.parts_at[id].is_some();
                }
            }
            let bounds = (index as u32, ends[index]);
            match instruction.operation {
                Operation::If => {
                    outer.push(here);
                    self.constructs[index].divergent = varying;
                    here.construct = index;
                    if varying {
                        (here.parted, here.branch) = (true, bounds);
                    }
                }
                Operation::Else if self.constructs[here.construct].divergent => {
                    here.branch = bounds
                }
                Operation::Loop => {
                    outer.push(here);
                    let construct = &mut self.constructs[index];
                    construct.halts |= self.discards;
                    if here.innermost.is_none() {
                        outermost = Some(index);
                    }
                    (here.construct, here.innermost, here.parted) = (index, Some(index), false);
                    if construct.divergent {
                        here.loop_end = bounds.1;
                    }
                    if construct.divergent_continue {
                        here.branch = (bounds.0 + 1, bounds.1);
                    }
                }
                Operation::EndIf | Operation::EndLoop => {
                    let inner = self.constructs[here.construct];
                    here = outer.pop().expect("regions nest");
                    if !outer.is_empty() {
                        let around = &mut self.constructs[here.construct];
                        around.halts |= inner.halts;
                        around.jumps_out |=
                            inner.jumps_out && instruction.operation == Operation::EndIf;
                    }
                }
                Operation::Halt if !outer.is_empty() => {
                    self.constructs[here.construct].halts = true
                }
                jump @ (Operation::Break | Operation::Continue) => {
                    self.constructs[here.construct].jumps_out = true;
                    let target = &mut self.constructs[here.innermost.expect("a jump is in a loop")];
                    // A lane that has continued goes on looping after the others break.
                    if here.parted {
                        again |= !std::mem::replace(&mut target.divergent, true);
                        again |= jump == Operation::Continue
                            && !std::mem::replace(&mut target.divergent_continue, true);
                    }
                }
                _ => {}
            }
        }
        again
    }
}

/// Whether its results may differ between lanes that agree on its sources.
fn differs_by_lane(operation: Operation) -> bool {
    use Operation::*;
    matches!(
        operation,
        LoadInput(_)
            | Load(Space::Scratch)
            | Atomic(..)
            | Derivative(_)
            | Texture(_)
            | Subgroup(_)
            | RayQuery(_)
            | IsHelper
    )
}
