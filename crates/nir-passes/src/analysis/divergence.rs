//! Which values may differ between the lanes that compute them together.

use cranelift_entity::EntitySet;
use nir_core::{Construct, Function, Inst, Intrinsic, Jump, Op, Region, User, Value};

/// The values that are not known to be the same in all executing lanes.
pub struct Divergence {
    values: EntitySet<Value>,
    /// The `if`s at which lanes may part, and the loops that they may leave or repeat apart.
    constructs: EntitySet<Construct>,
    pending: Vec<Value>,
}

/// Whether an instruction may give each lane its own result, even from equal operands.
fn is_source(function: &Function, inst: Inst) -> bool {
    match function[inst].op {
        Op::Intrinsic(Intrinsic::LoadInput(_) | Intrinsic::LoadDeref { .. }) => true,
        Op::Phi => false,
        op => !op.is_pure(),
    }
}

impl Divergence {
    /// Spreads divergence from its sources along uses and through control flow.
    pub fn new(function: &Function) -> Self {
        let mut divergence = Self {
            values: EntitySet::with_capacity(function.inst_capacity()),
            constructs: EntitySet::new(),
            pending: function
                .all_insts()
                .filter(|&inst| is_source(function, inst))
                .collect(),
        };
        let leavers = ifs_that_jump_out(function);
        while let Some(value) = divergence.pending.pop() {
            if !divergence.values.insert(value) {
                continue;
            }
            for operand in function.uses(value) {
                match function.user(operand) {
                    User::Inst(user) => divergence.pending.push(user),
                    User::If(user) => divergence.part_at(function, user, leavers.contains(user)),
                }
            }
        }
        divergence
    }

    /// Whether lanes may take different branches of an `if`.
    pub fn parts_lanes(&self, construct: Construct) -> bool {
        self.constructs.contains(construct)
    }

    fn part_at(&mut self, function: &Function, construct: Construct, jumps_out: bool) {
        self.constructs.insert(construct);
        self.pending
            .extend(function.phis(function[construct].after));
        let graph = function.graph();
        let Some(around) = graph
            .innermost_loop(function[construct].before)
            .filter(|_| jumps_out)
        else {
            return;
        };
        if !self.constructs.insert(around) {
            return;
        }
        let header = function.span(Region::Loop(around)).first;
        self.pending.extend(
            function
                .phis(header)
                .chain(function.phis(function[around].after)),
        );
        // Each lane keeps what it had in the iteration in which it left.
        let inside = graph.numbers_within(function, around);
        let leaves = |&inst: &Inst| {
            function
                .uses(inst)
                .any(|operand| !inside.contains(&graph.number(function.use_block(operand))))
        };
        let insts = function
            .blocks_within(around)
            .flat_map(|block| function.insts(block));
        self.pending.extend(
            insts
                .filter(|&inst| function.constant(inst).is_none())
                .filter(leaves),
        );
    }
}

/// The `if`s that hold a `break` or `continue` of the loop around them.
fn ifs_that_jump_out(function: &Function) -> EntitySet<Construct> {
    let mut ifs = EntitySet::new();
    for block in function
        .blocks()
        .filter(|&block| matches!(function.jump_of(block), Some(Jump::Break | Jump::Continue)))
    {
        for region in function.enclosing_regions(block) {
            match region {
                Region::Then(owner) | Region::Else(owner) if ifs.insert(owner) => {}
                _ => break,
            }
        }
    }
    ifs
}
