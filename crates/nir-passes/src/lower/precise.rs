//! Makes all that feeds a `precise` or `invariant` variable exact.
//!
//! It follows values through other variables and registers without regard to order, and so may
//! mark more than it must. The conditions under which a marked store runs are marked too.

use cranelift_entity::EntitySet;
use hashbrown::HashMap;
use nir_core::methods::Invariance;
use nir_core::{
    Block, Construct, Editor, Freedoms, Inst, Intrinsic, Jump, Op, Step, Type, Value, Variable,
};

/// Somewhere that a value can wait between a store and a load.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Cell {
    Variable(Variable),
    Register(Value),
}

fn cell_of(editor: &Editor, access: Inst) -> Cell {
    let address = editor.argument(access, 0);
    if editor[address].op.is_deref() {
        Cell::Variable(editor.deref_variable(address))
    } else {
        Cell::Register(address)
    }
}

/// Whether a deref's variable, or a member on the way, asks for exactness.
fn asks_for_exactness(editor: &Editor, deref: Value, invariance: Invariance) -> bool {
    let path = editor.deref_path(deref);
    let variable = &editor.variables()[path.variable];
    let (mut ty, mut asks) = (
        variable.ty.clone(),
        variable.qualifiers.precise
            || (variable.qualifiers.invariant && invariance == Invariance::Exact),
    );
    for step in path.steps {
        ty = match (step, &ty) {
            (Step::Field(field), Type::Struct(members)) => {
                asks |= members.fields[field as usize].qualifiers.precise;
                members.fields[field as usize].ty.clone()
            }
            _ => ty.element().expect("the path is valid"),
        };
    }
    asks
}

/// It runs after inlining, and before variables become SSA values.
pub fn propagate_precise(editor: &mut Editor, invariance: Invariance) {
    let is_store = |&inst: &Inst| {
        matches!(
            editor[inst].op,
            Op::Intrinsic(Intrinsic::StoreDeref { .. } | Intrinsic::StoreRegister)
        )
    };
    let all_stores: Vec<Inst> = editor.all_insts().filter(is_store).collect();
    let is_root = |&store: &Inst| {
        matches!(cell_of(editor, store), Cell::Variable(_))
            && asks_for_exactness(editor, editor.argument(store, 0), invariance)
    };
    let mut pending: Vec<Inst> = all_stores.iter().copied().filter(is_root).collect();
    if pending.is_empty() {
        return;
    }
    let mut stores = HashMap::<Cell, Vec<Inst>>::new();
    for store in all_stores {
        stores
            .entry(cell_of(editor, store))
            .or_default()
            .push(store);
    }
    let mut exits = HashMap::<Construct, Vec<Block>>::new();
    for block in editor
        .blocks()
        .filter(|&block| matches!(editor.jump_of(block), Some(Jump::Break | Jump::Continue)))
    {
        exits
            .entry(
                editor
                    .graph()
                    .innermost_loop(block)
                    .expect("the jump is in a loop"),
            )
            .or_default()
            .push(block);
    }

    let (mut marked, mut marked_constructs) = (EntitySet::new(), EntitySet::new());
    while let Some(inst) = pending.pop() {
        if !marked.insert(inst) {
            continue;
        }
        editor.restrict(inst, Freedoms::empty());
        pending.extend(editor.arguments(inst));
        let mut guarded = Vec::new();
        match editor[inst].op {
            Op::Intrinsic(Intrinsic::LoadDeref { .. } | Intrinsic::LoadRegister) => {
                pending.extend(stores.remove(&cell_of(editor, inst)).unwrap_or_default())
            }
            Op::Intrinsic(Intrinsic::StoreDeref { .. } | Intrinsic::StoreRegister) => {
                guarded.push(editor.block_of(inst))
            }
            Op::Phi => guarded.extend(editor.phi_sources(inst).map(|(block, _)| block)),
            _ => {}
        }
        while let Some(block) = guarded.pop() {
            let Some(owner) = editor.region_of(block).and_then(|region| region.owner()) else {
                continue;
            };
            if marked_constructs.insert(owner) {
                pending.extend(editor.condition(owner));
                guarded.push(editor[owner].before);
                guarded.extend(exits.remove(&owner).unwrap_or_default());
            }
        }
    }
}
