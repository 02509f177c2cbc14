//! The links under the IR, for the validator: it reads them without trusting them, and its tests
//! break them. Not a stable interface.

use crate::{Block, Construct, Function, Inst, Region, Shader, Use, User, Value};

/// The sizes of the arenas.
pub struct Capacities {
    pub uses: usize,
    pub blocks: usize,
}

pub fn capacities(function: &Function) -> Capacities {
    Capacities {
        uses: function.uses.len(),
        blocks: function.blocks.len(),
    }
}

pub fn previous_use(function: &Function, operand: Use) -> Option<Use> {
    function.uses[operand].previous.expand()
}

/// One write that bypasses the editor.
pub enum Damage {
    UseValue(Use, Value),
    UseUser(Use, User),
    UseNext(Use, Option<Use>),
    UsePrevious(Use, Option<Use>),
    FirstUse(Value, Option<Use>),
    InstBlock(Inst, Block),
    InstNext(Inst, Option<Inst>),
    InstPrevious(Inst, Option<Inst>),
    BlockRegion(Block, Region),
    ConstructBefore(Construct, Block),
    /// Keeps the block numbers and edges of another function.
    Graph(Box<Function>),
    /// Keeps the dominator tree of another function.
    Dominance(Box<Function>),
}

/// Damages a shader's entry function.
pub fn damage(shader: &mut Shader, damage: Damage) {
    let function = &mut shader.functions[Shader::ENTRY];
    match damage {
        Damage::UseValue(operand, value) => function.uses[operand].value = value,
        Damage::UseUser(operand, user) => function.uses[operand].user = user.into(),
        Damage::UseNext(operand, next) => function.uses[operand].next = next.into(),
        Damage::UsePrevious(operand, previous) => function.uses[operand].previous = previous.into(),
        Damage::FirstUse(value, first) => function.insts[value].first_use = first.into(),
        Damage::InstBlock(inst, block) => function.insts[inst].block = block.into(),
        Damage::InstNext(inst, next) => function.insts[inst].next = next.into(),
        Damage::InstPrevious(inst, previous) => function.insts[inst].previous = previous.into(),
        Damage::BlockRegion(block, region) => function.blocks[block].region = Some(region),
        Damage::ConstructBefore(construct, block) => function.constructs[construct].before = block,
        Damage::Graph(other) => function.analyses.graph = other.graph().clone().into(),
        Damage::Dominance(other) => function.analyses.dominance = other.dominance().clone().into(),
    }
}
