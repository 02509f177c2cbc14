//! Which values may differ between the lanes of a subgroup that compute them together.

use cranelift_entity::EntitySet;
use nir_core::{
    BuiltIn, Construct, Editor, Function, Inst, Intrinsic, Jump, Mode, Op, Region, Space, Subgroup,
    User, Value, VariableData, Variables,
};

/// The values that are not known to be the same in all executing lanes of a subgroup.
pub struct Divergence {
    values: EntitySet<Value>,
    /// The `if`s at which lanes may part, and the loops that they may leave or repeat apart.
    constructs: EntitySet<Construct>,
    pending: Vec<Value>,
}

/// Whether an input has one value for a whole subgroup, which never spans workgroups.
fn is_uniform_input(variable: &VariableData) -> bool {
    matches!(
        variable.built_in(),
        Some(BuiltIn::WorkGroupId | BuiltIn::NumWorkGroups | BuiltIn::WorkGroupSize)
    )
}

fn is_uniform_word(variables: &Variables, word: u16) -> bool {
    let holds = |variable: &VariableData| {
        let start = variable.qualifiers.placement?.offset;
        Some((start..start + variable.ty.packed_size()).contains(&(4 * u32::from(word))))
    };
    (variables.values()).any(|variable| {
        variable.mode == Mode::Input && holds(variable) == Some(true) && is_uniform_input(variable)
    })
}

/// Whether an instruction may give each lane its own result, even from equal operands. A load from a
/// storage buffer may, since another workgroup can write between two lanes' loads.
fn is_source(editor: &Editor, inst: Inst) -> bool {
    match editor[inst].op {
        Op::Intrinsic(Intrinsic::LoadInput(word)) => {
            editor.info().workgroup_size.is_none() || !is_uniform_word(editor.variables(), word)
        }
        Op::Intrinsic(Intrinsic::LoadDeref { .. }) => true,
        Op::Intrinsic(Intrinsic::Load {
            space: Space::Shared,
            ..
        })
        | Op::Phi => false,
        Op::Intrinsic(Intrinsic::Subgroup(op)) => match op {
            Subgroup::Reduce { cluster, .. } => cluster < 64,
            Subgroup::Size
            | Subgroup::Ballot
            | Subgroup::ReadFirst
            | Subgroup::Shuffle
            | Subgroup::Barrier => false,
            Subgroup::Invocation
            | Subgroup::Elect
            | Subgroup::InclusiveScan(_)
            | Subgroup::ExclusiveScan(_) => true,
        },
        op => !op.is_pure(),
    }
}

/// Whether an instruction's result diverges if this operand does.
fn passes_on(function: &Function, user: Inst, value: Value) -> bool {
    match function[user].op {
        Op::Intrinsic(Intrinsic::Subgroup(Subgroup::Shuffle)) => {
            function.argument(user, 1) == value
        }
        Op::Intrinsic(Intrinsic::Subgroup(_)) => false,
        _ => true,
    }
}

impl Divergence {
    /// Spreads divergence from its sources along uses and through control flow.
    pub fn new(editor: &Editor) -> Self {
        let function: &Function = editor;
        let mut divergence = Self {
            values: EntitySet::with_capacity(function.inst_capacity()),
            constructs: EntitySet::new(),
            pending: (function.all_insts())
                .filter(|&inst| is_source(editor, inst))
                .collect(),
        };
        let leavers = ifs_that_jump_out(function);
        while let Some(value) = divergence.pending.pop() {
            if !divergence.values.insert(value) {
                continue;
            }
            for operand in function.uses(value) {
                match function.user(operand) {
                    User::Inst(user) if passes_on(function, user, value) => {
                        divergence.pending.push(user)
                    }
                    User::Inst(_) => {}
                    User::If(user) => divergence.part_at(function, user, leavers.contains(user)),
                }
            }
        }
        divergence
    }

    /// Whether a value that existed at the time of the analysis may differ between lanes.
    pub fn is_divergent(&self, value: Value) -> bool {
        self.values.contains(value)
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
