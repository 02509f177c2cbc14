//! Passes on the private variables that are indexed at run time, and so cannot be SSA values.

pub mod constant_tables;
pub mod copy_prop_vars;
pub mod deref;
pub mod split_vars;

use std::collections::BTreeMap;

use nir_core::{DerefPath, Editor, Inst, Intrinsic, Mode, Step, Variable};

use crate::lower::address::deref_access;
use crate::variables::follow;

/// A load or store of a private variable.
struct Access {
    inst: Inst,
    path: DerefPath,
    /// The components that a store writes; `None` for a load.
    store_mask: Option<u8>,
}

fn private_access(editor: &Editor, inst: Inst) -> Option<Access> {
    let (intrinsic, deref) = deref_access(editor, inst)?;
    let path = editor.deref_path(deref);
    let store_mask = if let Intrinsic::StoreDeref { mask } = intrinsic {
        Some(mask)
    } else {
        None
    };
    (editor.variables()[path.variable].mode == Mode::Private).then_some(Access {
        inst,
        path,
        store_mask,
    })
}

/// Each private variable's accesses, in program order.
fn accesses_by_variable(editor: &Editor) -> BTreeMap<Variable, Vec<Access>> {
    let mut variables = BTreeMap::<Variable, Vec<Access>>::new();
    for access in editor
        .all_insts()
        .filter_map(|inst| private_access(editor, inst))
    {
        variables
            .entry(access.path.variable)
            .or_default()
            .push(access);
    }
    variables
}

/// Lets an access go to another variable, by these steps.
fn redirect(editor: &mut Editor, access: Inst, variable: Variable, steps: &[Step]) {
    editor.stand_in_for(access);
    let root = editor.deref(variable);
    let deref = steps
        .iter()
        .fold(root, |deref, &step| follow(editor, deref, step));
    let old = editor.argument(access, 0);
    editor.set_value(editor.operand(access, 0), deref);
    editor.remove_if_unused(old);
}
