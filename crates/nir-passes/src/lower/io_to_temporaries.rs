//! Gives outputs, and inputs that are indexed at run time, a private copy to work on.
//!
//! The GPU reads and writes only fixed input and output words. An input is copied in at the start,
//! and an output is copied out wherever the invocation ends. One that nobody reads is not, so all
//! that computes it becomes dead code.

use std::collections::BTreeMap;

use nir_core::{
    Cursor, Editor, Intrinsic, Jump, Mode, Op, Position, Region, Shader, Variable, VariableData,
};

use crate::variables::{constant_part, copy};

/// The private copy of each variable.
type Temporaries = BTreeMap<Variable, Variable>;

/// The copies have the names of the originals.
pub fn lower_io_to_temporaries(editor: &mut Editor) {
    let chosen = [outputs(editor), indexed_inputs(editor)].concat();
    let temporaries = add_temporaries(editor, chosen);
    redirect(editor, &temporaries);
    add_copies(editor, &temporaries);
}

/// The same for just some of the indexed inputs, in a shader of any number of functions.
pub(crate) fn copy_indexed_inputs(shader: &mut Shader, is_wanted: impl Fn(&VariableData) -> bool) {
    let mut chosen = Vec::new();
    shader.edit_each(|editor| chosen.extend(indexed_inputs(editor)));
    chosen.retain(|&variable| is_wanted(&shader.variables[variable]));
    let temporaries = add_temporaries(&mut shader.edit(Shader::ENTRY), chosen);
    shader.edit_each(|editor| redirect(editor, &temporaries));
    add_copies(&mut shader.edit(Shader::ENTRY), &temporaries);
}

fn add_temporaries(editor: &mut Editor, chosen: Vec<Variable>) -> Temporaries {
    let mut temporaries = BTreeMap::new();
    for variable in chosen {
        temporaries.entry(variable).or_insert_with(|| {
            let VariableData { name, ty, .. } = editor.variables()[variable].clone();
            editor.add_variable(VariableData::new(name, Mode::Private, ty))
        });
    }
    temporaries
}

fn redirect(editor: &mut Editor, temporaries: &Temporaries) {
    editor.for_each_inst(|b, inst| match b[inst].op {
        Op::DerefVariable(variable) if let Some(&temporary) = temporaries.get(&variable) => {
            let deref = b.deref(temporary);
            b.replace(inst, deref);
        }
        // The copy of an input is written, so its loads are no longer free to move.
        Op::Intrinsic(Intrinsic::LoadDeref { reorder: true })
            if b.variables()[b.deref_variable(b.argument(inst, 0))].mode == Mode::Private =>
        {
            let value = b.load(b.argument(inst, 0));
            b.replace(inst, value);
        }
        _ => {}
    });
}

fn add_copies(editor: &mut Editor, temporaries: &Temporaries) {
    editor.position = Position::default();
    let last = editor.span(Region::Body).last;
    let ends = editor.blocks().filter(|&block| {
        block == last || matches!(editor.jump_of(block), Some(Jump::Halt | Jump::Return))
    });
    let ends: Vec<Cursor> = ends.map(|block| editor.before_jump(block)).collect();
    for (&variable, &temporary) in temporaries {
        let VariableData {
            mode,
            ty,
            qualifiers,
            ..
        } = editor.variables()[variable].clone();
        let (places, to, from) = match mode {
            Mode::Input => (
                vec![editor.start(editor.entry_block())],
                temporary,
                variable,
            ),
            _ if qualifiers.placement.is_some() => (ends.clone(), variable, temporary),
            _ => continue,
        };
        for cursor in places {
            editor.cursor = cursor;
            let (to, from) = (editor.deref(to), editor.deref(from));
            copy(editor, &ty, to, from);
        }
    }
}

fn outputs(editor: &Editor) -> Vec<Variable> {
    // IR that has been lowered before stores its words itself, and a copy would overwrite them.
    let ops = || editor.all_insts().map(|inst| editor[inst].op);
    let is_lowered = ops().any(|op| matches!(op, Op::Intrinsic(Intrinsic::StoreOutput(_))));
    editor
        .variables()
        .iter()
        .filter(|(_, data)| data.mode == Mode::Output)
        .map(|(variable, _)| variable)
        .filter(|&variable| !is_lowered || ops().any(|op| op == Op::DerefVariable(variable)))
        .collect()
}

fn indexed_inputs(editor: &Editor) -> Vec<Variable> {
    let indexed = editor
        .all_insts()
        .filter(|&inst| editor[inst].op == Op::DerefIndex)
        .map(|deref| editor.deref_path(deref));
    let inputs = indexed.filter(|path| {
        editor.variables()[path.variable].mode == Mode::Input
            && constant_part(editor, path).is_none()
    });
    inputs.map(|path| path.variable).collect()
}
