//! What the subgroup operations compute. Every engine calls this, so none depends on the host.

use nir_core::{Reduction, Subgroup};

use crate::{LANES, lanes};

/// One wave's operands and results of a subgroup operation. A value may carry more than its bits.
pub trait SubgroupLanes {
    /// What moves between lanes.
    type Value: Copy;

    /// An operand in one lane.
    fn operand(&self, index: usize, lane: usize) -> Self::Value;
    /// A value's bits, extended with zeros.
    fn bits(value: Self::Value) -> u64;
    /// A value of these bits.
    fn constant(bits: u64) -> Self::Value;
    /// One step of a reduction, which takes in `lane`'s value `b`.
    fn combine(
        &mut self,
        op: Reduction,
        lane: usize,
        a: Self::Value,
        b: Self::Value,
    ) -> Self::Value;
    /// Takes one lane's result.
    fn set_result(&mut self, lane: usize, value: Self::Value);
}

/// A subgroup operation on one GPU.
#[derive(Clone, Copy, Debug)]
pub struct SubgroupInstruction {
    /// What it does.
    pub op: Subgroup,
    /// The size of its result.
    pub bits: u8,
    /// The lanes of a subgroup.
    pub size: u8,
}

/// The runs of `size` lanes that hold any of `mask`, each as its first lane and its part of `mask`.
fn runs(mask: u64, size: u8) -> impl Iterator<Item = (usize, u64)> {
    let run = u64::MAX >> (LANES - usize::from(size));
    (0..LANES)
        .step_by(size.into())
        .map(move |first| (first, mask & run << first))
        .filter(|&(_, part)| part != 0)
}

impl SubgroupInstruction {
    /// Gives each lane of `executing` its result.
    #[inline]
    pub fn execute<L: SubgroupLanes>(self, wave: &mut L, executing: u64, helpers: u64) {
        for (first, executing) in runs(executing, self.size) {
            let participants = match executing & !helpers {
                0 => executing,
                others => others,
            };
            self.in_subgroup(wave, first, executing, participants);
        }
    }

    #[inline]
    fn in_subgroup<L: SubgroupLanes>(
        self,
        wave: &mut L,
        first: usize,
        executing: u64,
        participants: u64,
    ) {
        let lowest = participants.trailing_zeros() as usize;
        let mut each = |result: &dyn Fn(&L, usize) -> L::Value| {
            lanes(executing).for_each(|lane| wave.set_result(lane, result(wave, lane)));
        };
        match self.op {
            Subgroup::Barrier => {}
            Subgroup::Size => each(&|_, _| L::constant(self.size.into())),
            Subgroup::Invocation => each(&|_, lane| L::constant((lane - first) as u64)),
            Subgroup::Elect => each(&|_, lane| L::constant((lane == lowest).into())),
            Subgroup::ReadFirst => each(&|wave, _| wave.operand(0, lowest)),
            Subgroup::Shuffle => each(&|wave, lane| {
                let source =
                    first + (L::bits(wave.operand(1, lane)) as usize & usize::from(self.size - 1));
                match executing >> source & 1 {
                    0 => L::constant(0),
                    _ => wave.operand(0, source),
                }
            }),
            Subgroup::Ballot => {
                let votes = lanes(participants)
                    .map(|lane| (L::bits(wave.operand(0, lane)) & 1) << (lane - first));
                let ballot = L::constant(votes.sum());
                lanes(executing).for_each(|lane| wave.set_result(lane, ballot));
            }
            Subgroup::Reduce { op, cluster } => {
                for (_, members) in runs(executing, cluster.min(self.size)) {
                    let total = lanes(members & participants)
                        .fold(None, |total, lane| Some(take_in(wave, op, total, lane)));
                    let total = total.unwrap_or_else(|| L::constant(op.identity(self.bits)));
                    lanes(members).for_each(|lane| wave.set_result(lane, total));
                }
            }
            Subgroup::InclusiveScan(op) | Subgroup::ExclusiveScan(op) => {
                let (identity, mut total) = (L::constant(op.identity(self.bits)), None);
                for lane in lanes(executing) {
                    let below = total;
                    if participants >> lane & 1 == 1 {
                        total = Some(take_in(wave, op, total, lane));
                    }
                    let result = if self.op == Subgroup::InclusiveScan(op) {
                        total
                    } else {
                        below
                    };
                    wave.set_result(lane, result.unwrap_or(identity));
                }
            }
        }
    }
}

/// The first value is not combined with the identity, since that would turn -0 into +0.
#[inline]
fn take_in<L: SubgroupLanes>(
    wave: &mut L,
    op: Reduction,
    total: Option<L::Value>,
    lane: usize,
) -> L::Value {
    let own = wave.operand(0, lane);
    total.map_or(own, |total| wave.combine(op, lane, total, own))
}
