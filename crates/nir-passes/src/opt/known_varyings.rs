//! Finds the outputs of a stage that are constant or repeat another, so that the next stage can do
//! without them.

use std::collections::BTreeMap;

use nir_core::{
    Diagnostic, Editor, Function, Intrinsic, Jump, Mode, Op, Region, Shader, Shape, Swizzled,
    Target,
};
use smallvec::SmallVec;

use super::copy_prop::look_through_copies;
use crate::lower::address::{Address, deref_access};
use crate::lower::io_to_temporaries::copy_indexed_inputs;
use crate::variables::constant_part;
use crate::*;

/// What a 32-bit output holds in every invocation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stored {
    /// These bits.
    Constant(u32),
    /// The same as each other output that has this value.
    Value(Swizzled),
}

/// What can stand in for an input word.
#[derive(Clone, Copy, Debug)]
pub enum KnownInput {
    /// These bits.
    Constant(u32),
    /// This other input word.
    Copy(u16),
}

/// If not, two equal expressions may be rounded differently, so neither can stand in for the other.
fn is_free_throughout(function: &Function) -> bool {
    (function.all_insts()).all(|inst| function[inst].freedoms.is_all())
}

/// Whether some output comes from a local array, as one does that a loop fills.
fn stores_from_array(function: &Function) -> bool {
    let is_load = |value| {
        let origin = look_through_copies(function, value).value;
        matches!(
            function[origin].op,
            Op::Intrinsic(Intrinsic::LoadDeref { .. })
        )
    };
    function.all_insts().any(|inst| {
        matches!(function[inst].op, Op::Intrinsic(Intrinsic::StoreOutput(_)))
            && is_load(function.argument(inst, 0).component(0))
    })
}

/// Brings the stores of outputs to the end of one function.
static LOWER: &[&Pass] = &[
    &LOWER_RETURNS,
    &INLINE_FUNCTIONS,
    &PROPAGATE_PRECISE,
    &LOWER_IO_TO_TEMPORARIES,
    &VARS_TO_SSA,
    &LOWER_IO,
    &OPT_COPY_PROP,
];

/// Makes values of an array that a loop fills. None of these may change a float.
static UNROLL: &[&Pass] = &[
    &SCALARIZE,
    &OPT_COPY_PROP,
    &OPT_REMOVE_PHIS,
    &OPT_CONSTANT_FOLDING,
    &OPT_CSE,
    &OPT_DCE,
    &OPT_LOOP_UNROLL,
    &OPT_DEREF,
    &VARS_TO_SSA,
];
const UNROLL_ROUNDS: usize = 4;

/// The output words that a linked shader stores just once, at its end.
pub fn stored_outputs(shader: &Shader, target: Target) -> BTreeMap<u16, Stored> {
    // The real compilation reports a shader that is past a limit.
    examine(&mut shader.clone(), &mut Context::new(target)).unwrap_or_default()
}

fn examine(
    shader: &mut Shader,
    context: &mut Context,
) -> Result<BTreeMap<u16, Stored>, Diagnostic> {
    let mut run = |shader: &mut Shader, passes: &[&Pass]| {
        (passes.iter()).try_for_each(|pass| pass.run(shader, context).map(drop))
    };
    run(shader, LOWER)?;
    if !is_free_throughout(shader.entry()) {
        return Ok(final_stores(shader.entry()));
    }
    run(shader, &[&OPT_CSE])?;
    let mut stores = final_stores(shader.entry());
    if stores_from_array(shader.entry()) {
        for _ in 0..UNROLL_ROUNDS {
            let revision = shader.revision();
            run(shader, UNROLL)?;
            if shader.revision() == revision {
                break;
            }
        }
        // A GPU's compiler may fold with its own library, so only constants that were written count.
        let is_constant = |stored: &Stored| matches!(stored, Stored::Constant(_));
        stores.retain(|_, own| is_constant(own));
        stores
            .extend((final_stores(shader.entry()).into_iter()).filter(|own| !is_constant(&own.1)));
    }
    Ok(stores)
}

fn final_stores(function: &Function) -> BTreeMap<u16, Stored> {
    let mut stores = BTreeMap::new();
    let last = function.span(Region::Body).last;
    for inst in function.all_insts() {
        match function[inst].op {
            Op::Intrinsic(Intrinsic::StoreOutput(word)) => {
                let value = function.argument(inst, 0);
                let is_plain =
                    function.block_of(inst) == last && function[value].shape == Shape::WORD;
                let view = look_through_copies(function, value.component(0));
                let stored = match function.splat_constant(view) {
                    Some(bits) => Stored::Constant(bits as u32),
                    None => Stored::Value(view),
                };
                let is_defined = function[view.value].op != Op::Undef;
                let only = (is_plain && is_defined).then_some(stored);
                stores
                    .entry(word)
                    .and_modify(|own| *own = None)
                    .or_insert(only);
            }
            Op::Jump(Jump::Halt) => return BTreeMap::new(),
            _ => {}
        }
    }
    stores
        .into_iter()
        .filter_map(|(word, only)| Some((word, only?)))
        .collect()
}

/// Replaces what a linked shader loads from these input words.
pub fn replace_known_inputs(shader: &mut Shader, known: &BTreeMap<u16, KnownInput>) {
    copy_indexed_inputs(shader, |data| {
        data.qualifiers.placement.is_some_and(|place| {
            let first = (place.offset / 4) as u16;
            let words = first..first + (data.ty.packed_size() / 4) as u16;
            known.range(words).next().is_some()
        })
    });
    shader.edit_each(|editor| replace_loads(editor, known));
}

fn replace_loads(editor: &mut Editor, known: &BTreeMap<u16, KnownInput>) {
    editor.for_each_inst(|b, inst| {
        let Some((Intrinsic::LoadDeref { .. }, deref)) = deref_access(b, inst) else {
            return;
        };
        let (data, shape) = (&b.variables()[b.deref_variable(deref)], b[inst].shape);
        let is_direct = || constant_part(b, &b.deref_path(deref)).is_some();
        let is_fit = data.mode == Mode::Input && shape.bits == 32 && is_direct();
        let Some(base) = data.qualifiers.placement.filter(|_| is_fit) else {
            return;
        };
        let address = Address::of(b, deref, base);
        let stand_in = |component: u8| {
            let offset = u32::from(component) * address.place.component_stride();
            known.get(&((address.offset.constant.wrapping_add(offset) / 4) as u16))
        };
        if (0..shape.components).all(|component| stand_in(component).is_none()) {
            return;
        }
        let whole = b.load(deref);
        let part = |component| match stand_in(component) {
            None => whole.component(component),
            Some(&KnownInput::Constant(bits)) => b.word(bits).component(0),
            Some(&KnownInput::Copy(word)) => {
                (b.intrinsic(Intrinsic::LoadInput(word), &[], Shape::WORD)).component(0)
            }
        };
        let parts: SmallVec<[Swizzled; 4]> = (0..shape.components).map(part).collect();
        let value = b.vec(&parts);
        b.replace(inst, value);
    });
}
