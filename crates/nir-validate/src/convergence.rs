//! Checks that a pass has left each convergent instruction to the same lanes.
//!
//! No single state of the IR shows that, so the check compares a state with a record of the one
//! before. It follows the instructions and constructs that both have, and so does not see copies.

use hashbrown::{HashMap, HashSet};
use nir_core::{AluOp, Block, Construct, Function, FunctionId, Inst, Op, Shader, Use, Value};

use crate::Violation;
use crate::violation::{Checked, require};

/// What decides which lanes enter a construct together.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Guard {
    /// An `if` on this value or its negation. Two such may be merged.
    Condition(Value),
    Loop(Construct),
}

/// Where the convergent instructions of one function stand.
#[derive(Default)]
struct Record {
    guards: HashMap<Construct, Guard>,
    homes: HashMap<Inst, (Block, Vec<Guard>)>,
    /// The uses of those instructions, each with the instruction that has it and the one it reads.
    uses: Vec<(Inst, Use, Inst)>,
}

/// A record of a valid shader, made before a pass runs.
pub struct Convergence(Vec<Record>);

impl Convergence {
    /// Records where the convergent instructions stand.
    pub fn of(shader: &Shader) -> Self {
        Self(shader.functions().values().map(Record::of).collect())
    }

    /// Checks the valid shader that the pass has made of the recorded one.
    pub fn check(&self, shader: &Shader) -> Result<(), Violation> {
        // Inlining writes a new function.
        if shader.functions().len() != self.0.len() {
            return Ok(());
        }
        let check = |((id, function), record): ((FunctionId, _), &Record)| {
            record
                .check(function)
                .map_err(|flaw| Violation::new(shader, id, flaw))
        };
        shader.functions().iter().zip(&self.0).try_for_each(check)
    }
}

/// A construct's guard, and whether it binds. It does not for an `if` on a constant, which parts no
/// lanes, or for one with a jump: the code after that runs in the same lanes as the other branch, and
/// passes move code between the two.
///
/// A phi counts as a constant if an `if` on one lies in the construct before it. `pruned` collects those
/// constructs, in program order.
fn guard(
    function: &Function,
    construct: Construct,
    pruned: &mut HashSet<Construct>,
) -> (Guard, bool) {
    let Some(mut condition) = function.condition(construct) else {
        return (Guard::Loop(construct), true);
    };
    while function[condition].op == Op::Alu(AluOp::INot) {
        condition = function.argument(condition, 0);
    }
    let is_known = match function[condition].op {
        Op::Const(_) | Op::Undef => true,
        Op::Phi => (function.construct_before(function.block_of(condition)))
            .is_some_and(|before| pruned.contains(&before)),
        _ => false,
    };
    if is_known {
        let around = function.enclosing_regions(function[construct].before);
        pruned.extend(
            around
                .filter_map(|region| region.owner())
                .chain([construct]),
        );
    }
    let leaves = |block| {
        let around = function.graph().innermost_loop(function[construct].before);
        match function.jump_of(block) {
            Some(nir_core::Jump::Break | nir_core::Jump::Continue) => {
                function.graph().innermost_loop(block) == around
            }
            jump => jump.is_some(),
        }
    };
    (
        Guard::Condition(condition),
        !is_known && !function.blocks_within(construct).any(leaves),
    )
}

impl Record {
    fn of(function: &Function) -> Self {
        let convergent: Vec<Inst> = (function.all_insts())
            .filter(|&inst| function[inst].op.is_convergent())
            .collect();
        let mut record = Self::default();
        if convergent.is_empty() {
            return record;
        }
        let mut pruned = HashSet::new();
        let all: Vec<_> = function
            .constructs()
            .map(|own| (own, guard(function, own, &mut pruned)))
            .collect();
        // An `if` may be merged with one that has a jump.
        let loose: HashSet<Guard> = all
            .iter()
            .filter_map(|&(_, (guard, binds))| (!binds).then_some(guard))
            .collect();
        record.guards = all
            .into_iter()
            .map(|(own, (guard, _))| (own, guard))
            .filter(|(_, guard)| !loose.contains(guard))
            .collect();
        for inst in convergent {
            let block = function.block_of(inst);
            record
                .homes
                .insert(inst, (block, record.guards_of(function, block)));
            let uses = function.inst_uses(inst);
            record
                .uses
                .extend(uses.map(|(user, operand)| (user, operand, inst)));
        }
        record
    }

    /// The recorded guards around a block.
    fn guards_of(&self, function: &Function, block: Block) -> Vec<Guard> {
        (function.enclosing_regions(block))
            .filter_map(|region| self.guards.get(&region.owner()?).copied())
            .collect()
    }

    fn check(&self, function: &Function) -> Checked {
        if self.homes.is_empty() {
            return Ok(());
        }
        let loops: HashSet<Guard> = function.constructs().map(Guard::Loop).collect();
        for inst in function.all_insts() {
            let Some((_, before)) = self.homes.get(&inst) else {
                continue;
            };
            // A loop that has been unrolled is gone, and its last iteration may keep the original code.
            let before = (before.iter().copied())
                .filter(|guard| matches!(guard, Guard::Condition(_)) || loops.contains(guard));
            require!(
                before.eq(self.guards_of(function, function.block_of(inst))),
                inst,
                "a convergent instruction has moved into or out of a branch or a loop"
            );
        }
        for &(user, operand, old) in &self.uses {
            let is_there =
                function.is_live(user) && function.operands(user).any(|own| own == operand);
            if is_there && let Some((home, _)) = self.homes.get(&function.value(operand)) {
                require!(
                    *home == self.homes[&old].0
                        || function[function.value(operand)].op != function[old].op,
                    user,
                    "a convergent instruction has been merged with one in another block"
                );
            }
        }
        Ok(())
    }
}
