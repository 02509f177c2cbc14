//! Runs the invocations of a tessellation control shader one after the other.
//!
//! Barriers cut the code into phases, and each phase becomes a loop over `gl_InvocationID`. What
//! one invocation keeps from a phase to a later one lives in an array with an element for each.

use std::collections::BTreeMap;

use cranelift_entity::SecondaryMap;
use nir_core::limits::recurse;
use nir_core::{
    Base, Block, BuiltIn, Construct, Cursor, Diagnostic, Editor, Inst, Intrinsic, Jump, Mode, Op,
    Position, Region, Scalar, Shader, Type, User, Value, Variable, VariableData,
};

use crate::lower::inline::inline_functions;
use crate::lower::returns::lower_returns;
use crate::ssa::registers_to_ssa::registers_to_ssa;
use crate::ssa::rematerialize_derefs::rematerialize_derefs;
use crate::ssa::unreachable::isolate_unreachable_blocks;

/// The index of the phase that each block belongs to, if any.
type Phases = SecondaryMap<Block, Option<usize>>;

pub(super) fn run_invocations_in_turn(shader: &mut Shader) -> Result<(), Diagnostic> {
    shader.edit_each(isolate_unreachable_blocks);
    shader.edit_each(lower_returns);
    inline_functions(shader)?;
    shader.edit_each(isolate_unreachable_blocks);
    shader.edit_each(registers_to_ssa);
    let invocations = shader.info.primitives.vertices.unwrap_or(1);
    let b = &mut shader.edit(Shader::ENTRY);
    let barriers = barriers(b)?;
    let counter = b.add_variable(VariableData::new(
        "invocation",
        Mode::Private,
        Type::Vector(Scalar::U32, 1),
    ));
    let loops = wrap_phases(b, &barriers, counter, invocations);
    rematerialize_derefs(b);
    let mut phases = Phases::new();
    for (index, &own) in loops.iter().enumerate() {
        b.blocks_in(b.span(Region::Loop(own)))
            .for_each(|block| phases[block] = Some(index));
    }
    spill_values(b, &phases);
    separate_variables(b, (&loops, &phases), counter, invocations);
    Ok(())
}

fn barriers(editor: &Editor) -> Result<Vec<Inst>, Diagnostic> {
    let is_barrier = |&inst: &Inst| editor[inst].op == Op::Intrinsic(Intrinsic::Barrier);
    let barriers: Vec<Inst> = editor.all_insts().filter(is_barrier).collect();
    let is_nested = |&&inst: &&Inst| editor.region_of(editor.block_of(inst)) != Some(Region::Body);
    match barriers.iter().find(is_nested) {
        None => Ok(barriers),
        Some(&nested) => Err(Diagnostic::error(format!(
            "the barrier at line {} of the tessellation control shader is inside control flow",
            editor[nested].position.line
        ))),
    }
}

fn load(b: &mut Editor, variable: Variable) -> Value {
    let deref = b.deref(variable);
    b.load(deref)
}

fn store(b: &mut Editor, variable: Variable, value: Value) {
    let deref = b.deref(variable);
    b.store(deref, value);
}

/// Puts the code before each barrier, and that after the last, into a loop of its own.
fn wrap_phases(
    b: &mut Editor,
    barriers: &[Inst],
    counter: Variable,
    invocations: u32,
) -> Vec<Construct> {
    b.position = Position::default();
    let (mut loops, mut start) = (Vec::new(), b.start(b.entry_block()));
    for barrier in barriers.iter().copied().map(Some).chain([None]) {
        let end = barrier.map_or(b.before_jump(b.span(Region::Body).last), Cursor::Before);
        let code = b.extract(start, end);
        let zero = b.word(0);
        store(b, counter, zero);
        let phase = b.begin_loop();
        let (number, count) = (load(b, counter), b.word(invocations));
        let is_done = b.uge(number, count);
        let exit = b.begin_if(is_done);
        b.jump(Jump::Break);
        b.end(exit);
        b.reinsert(code, b.cursor);
        let one = b.word(1);
        let next = b.iadd(number, one);
        store(b, counter, next);
        loops.push(phase);
        barrier.into_iter().for_each(|barrier| b.remove(barrier));
        start = b.start(b[phase].after);
    }
    b.mend_phis();
    loops
}

/// Passes each value that a later phase uses through a variable.
fn spill_values(b: &mut Editor, phases: &Phases) {
    b.for_each_inst(|b, value| {
        let (home, shape, mut spill) = (phases[b.block_of(value)], b[value].shape, None);
        b.for_each_use(value, |b, operand| {
            let place = match b.user(operand) {
                User::If(construct) => Cursor::End(b[construct].before),
                User::Inst(phi) if b[phi].op == Op::Phi => {
                    let mut sources = b.operands(phi).zip(b.phi_sources(phi));
                    let (_, (block, _)) = sources
                        .find(|own| own.0 == operand)
                        .expect("it is the phi's");
                    b.before_jump(block)
                }
                User::Inst(user) => Cursor::Before(user),
            };
            if home.is_none() || phases[b.block_at(place)] == home {
                return;
            }
            let variable = *spill.get_or_insert_with(|| {
                let base = if shape.bits == 1 {
                    Base::Bool
                } else {
                    Base::Uint
                };
                let ty = Type::Vector(Scalar::new(base, shape.bits), shape.components);
                b.add_variable(VariableData::new("kept", Mode::Private, ty))
            });
            let loaded = b.at(place, |b| load(b, variable));
            b.set_value(operand, loaded);
        });
        if let Some(variable) = spill {
            b.at(b.after_definition(value), |b| store(b, variable, value));
        }
    });
}

/// Gives each invocation private variables of its own, and its number.
fn separate_variables(
    b: &mut Editor,
    (loops, phases): (&[Construct], &Phases),
    counter: Variable,
    invocations: u32,
) {
    // The one phase that names a variable, or `None` if several do.
    let mut homes = BTreeMap::<Variable, Option<usize>>::new();
    for inst in b.all_insts() {
        if let Op::DerefVariable(variable) = b[inst].op
            && b.variables()[variable].mode == Mode::Private
            && variable != counter
        {
            let phase = phases[b.block_of(inst)];
            homes
                .entry(variable)
                .or_insert(phase)
                .take_if(|home| Some(*home) != phase);
        }
    }
    for (&variable, &home) in &homes {
        let ty = b.variables()[variable].ty.clone();
        match home {
            Some(phase) => {
                b.cursor = b.after_phis(b.span(Region::Loop(loops[phase])).first);
                let deref = b.deref(variable);
                clear(b, &ty, deref);
            }
            None => b.variable_mut(variable).ty = Type::array(ty, Some(invocations), None),
        }
    }
    let is_number = |b: &Editor, deref| {
        b.variables()[b.deref_variable(deref)].built_in() == Some(BuiltIn::InvocationId)
    };
    b.for_each_inst(|b, inst| match b[inst].op {
        Op::DerefVariable(variable) if homes.get(&variable) == Some(&None) => {
            let (array, number) = (b.deref(variable), load(b, counter));
            let element = b.deref_index(array, number);
            b.replace(inst, element);
        }
        Op::Intrinsic(Intrinsic::LoadDeref { .. }) if is_number(b, b.argument(inst, 0)) => {
            let number = load(b, counter);
            b.replace(inst, number);
        }
        _ => {}
    });
}

fn clear(b: &mut Editor, ty: &Type, deref: Value) {
    if let Some(shape) = ty.shape() {
        let zero = b.zero(shape);
        b.store(deref, zero);
    } else if let Type::Struct(members) = ty {
        for (index, field) in (0..).zip(&members.fields) {
            let part = b.deref_field(deref, index);
            recurse(|| clear(b, &field.ty, part));
        }
    } else if let Some((element, length)) = ty.element().zip(ty.length()) {
        for index in 0..length {
            let index = b.word(index);
            let part = b.deref_index(deref, index);
            recurse(|| clear(b, &element, part));
        }
    }
}
