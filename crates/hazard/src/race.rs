//! Finds the accesses that race, with shadow memory in the reference interpreter.

use std::collections::BTreeMap;

use driver::CompiledStage;
use hashbrown::HashMap;
use nir_core::{AtomicOp, Function, Intrinsic, Op, Stage, Subgroup, TextureOp};
use nir_interp::{Access, Tracer};
use sim_runtime::{Bindings, Fault, Wave};

use crate::Rule;
use crate::plan::{Place, Site};

/// The instructions, counted for each wave, that are interpreted before the rest runs unwatched.
const MAX_INSTRUCTIONS: u64 = 1 << 19;

/// Two lines whose invocations touch one word with no barrier between.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Conflict {
    /// The one that reads, if either does.
    pub site: Site,
    pub other: Site,
    pub reads: bool,
}

/// The subgroup barriers that a lane has passed.
#[derive(Clone, Copy, Default)]
struct Passed {
    count: u32,
    /// The first lane of its subgroup, and the one after the last.
    lanes: [u32; 2],
}

#[derive(Clone, Copy)]
struct Touch {
    group: u32,
    lane: u32,
    /// How many barriers its workgroup had passed.
    epoch: u32,
    /// Its subgroup's own barriers.
    passed: Passed,
    place: Place,
    is_atomic: bool,
    /// It is a load, or an atomic whose result or order matters.
    reads: bool,
}

impl Touch {
    fn is_concurrent(&self, earlier: &Self) -> bool {
        let Passed {
            count,
            lanes: [start, end],
        } = self.passed;
        let has_waited = (start..end).contains(&earlier.lane) && earlier.passed.count < count;
        self.group != earlier.group
            || (self.epoch == earlier.epoch && self.lane != earlier.lane && !has_waited)
    }
}

#[derive(Default)]
struct Cell {
    /// The last write that changed the word, and what it left.
    write: Option<(Touch, Option<u64>)>,
    /// The first and the last read of their epoch, so that one is not the next writer's own.
    reads: [Option<Touch>; 2],
}

#[derive(Default)]
pub(crate) struct Shadow {
    /// Of shared memory, and of buffers and images.
    cells: [HashMap<usize, Cell>; 2],
    group: u32,
    instructions: u64,
    /// How often each pair has met.
    pairs: BTreeMap<Conflict, u64>,
}

impl Shadow {
    /// A draw or dispatch sees all that the ones before it wrote.
    pub fn clear(&mut self) {
        self.cells[1].clear();
    }

    pub fn has_time(&self) -> bool {
        self.instructions < MAX_INSTRUCTIONS * if self.pairs.is_empty() { 8 } else { 1 }
    }

    pub fn run(
        &mut self,
        stage: &CompiledStage,
        waves: &mut [Wave],
        bindings: &Bindings,
    ) -> Result<(), Fault> {
        self.cells[0].clear();
        self.group += 1;
        let mut watch = Watch {
            shadow: self,
            function: stage.ir().entry(),
            stage: stage.stage(),
            epoch: 0,
            passed: Vec::new(),
        };
        let target = &stage.profile().target;
        let outcome = nir_interp::trace(stage.ir(), target, waves, bindings, &mut watch)?;
        self.instructions += outcome.instructions * waves.len() as u64;
        Ok(())
    }

    /// The most frequent first.
    pub fn conflicts(&self) -> Vec<Conflict> {
        let mut all: Vec<Conflict> = self.pairs.keys().copied().collect();
        all.sort_by_key(|conflict| (!conflict.reads, std::cmp::Reverse(self.pairs[conflict])));
        all
    }

    fn meet(&mut self, now: Touch, earlier: Touch) {
        let are_atomic = now.is_atomic && earlier.is_atomic;
        let reads = now.reads || earlier.reads;
        if !now.is_concurrent(&earlier) || (are_atomic && !reads) {
            return;
        }
        let rule = if are_atomic {
            Rule::AtomicOrder
        } else {
            Rule::Race
        };
        let pair = if earlier.reads && !now.reads {
            [earlier, now]
        } else {
            [now, earlier]
        };
        let [site, other] = pair.map(|Touch { place, .. }| Site { place, rule });
        *self
            .pairs
            .entry(Conflict { site, other, reads })
            .or_default() += 1;
    }
}

struct Watch<'a> {
    shadow: &'a mut Shadow,
    function: &'a Function,
    stage: Stage,
    epoch: u32,
    /// By lane.
    passed: Vec<Passed>,
}

impl Tracer for Watch<'_> {
    fn barrier(&mut self) {
        self.epoch += 1;
    }

    fn exchange(&mut self, subgroup: std::ops::Range<usize>, op: Subgroup) {
        if op == Subgroup::Barrier {
            self.passed
                .resize(self.passed.len().max(subgroup.end), Passed::default());
            let passed = Passed {
                count: self.passed[subgroup.start].count + 1,
                lanes: [subgroup.start as u32, subgroup.end as u32],
            };
            self.passed[subgroup].fill(passed);
        }
    }

    fn access(&mut self, site: nir_interp::Site, access: Access) {
        let atomic = match site.data.op {
            Op::Intrinsic(Intrinsic::Atomic(_, op)) => Some(op),
            Op::Texture(texture) if let TextureOp::ImageAtomic(op) = texture.op => Some(op),
            _ => None,
        };
        let is_ordered = |op| matches!(op, AtomicOp::Exchange | AtomicOp::CompareExchange);
        let now = Touch {
            group: self.shadow.group,
            lane: site.lane as u32,
            epoch: self.epoch,
            passed: self.passed.get(site.lane).copied().unwrap_or_default(),
            place: Place::new(self.stage, site.data.position),
            is_atomic: atomic.is_some(),
            reads: !self.function.is_unused(site.inst) || atomic.is_some_and(is_ordered),
        };
        let cells = &mut self.shadow.cells[usize::from(!access.is_shared)];
        let cell = cells.entry(access.address).or_default();
        let (write, mut rivals) = (cell.write, [None; 2]);
        if !site.data.op.has_effect() {
            let first =
                cell.reads[0].filter(|first| first.group != now.group || first.epoch == now.epoch);
            cell.reads = [first.or(Some(now)), Some(now)];
        } else if access.stored.is_some() && write.is_some_and(|(_, bits)| bits == access.stored) {
            // No order can tell two writes of one value apart.
            return;
        } else {
            (cell.write, rivals) = (Some((now, access.stored)), cell.reads);
        }
        for earlier in rivals
            .into_iter()
            .flatten()
            .chain(write.map(|(touch, _)| touch))
        {
            self.shadow.meet(now, earlier);
        }
    }
}
