//! Inlines every call, and leaves the entry function as the only one.
//!
//! The new entry is written from start to end, descending into each callee where its call stands,
//! so the cost is that of the result however long a chain of calls is.

use cranelift_entity::{PrimaryMap, SecondaryMap};
use nir_core::limits::{MAX_INSTRUCTIONS, recurse};
use nir_core::{
    Copier, Diagnostic, Editor, Function, FunctionId, Inst, Intrinsic, Jump, Op, Region, Shader,
    Value,
};

use super::returns::lower_returns;

type Functions = PrimaryMap<FunctionId, Function>;

/// It refuses a shader that would grow past [`MAX_INSTRUCTIONS`].
pub fn inline_functions(shader: &mut Shader) -> Result<(), Diagnostic> {
    if inlined_size(shader.functions(), Shader::ENTRY, &mut SecondaryMap::new()) > MAX_INSTRUCTIONS
    {
        let message = format!(
            "with its calls inlined, the shader passes the limit of {MAX_INSTRUCTIONS} instructions"
        );
        return Err(Diagnostic::error(message));
    }
    if shader.functions().len() > 1 {
        shader.edit_each(lower_returns);
        let functions = shader.take_functions();
        expand(
            &mut shader.edit(Shader::ENTRY),
            &functions,
            Shader::ENTRY,
            &[],
        );
    }
    Ok(())
}

fn inlined_size(
    functions: &Functions,
    id: FunctionId,
    known: &mut SecondaryMap<FunctionId, Option<usize>>,
) -> usize {
    if let Some(size) = known[id] {
        return size;
    }
    let function = &functions[id];
    let sizes = function.all_insts().map(|inst| match function[inst].op {
        Op::Call(callee) => recurse(|| inlined_size(functions, callee, known)),
        _ => 1,
    });
    let size = sizes.fold(function.blocks().count(), usize::saturating_add);
    known[id] = Some(size);
    size
}

fn expand(editor: &mut Editor, functions: &Functions, id: FunctionId, arguments: &[Value]) {
    let function = &functions[id];
    for (&parameter, &argument) in function.parameters.iter().zip(arguments) {
        if editor.variables()[parameter].qualifiers.precise {
            editor
                .variable_mut(editor.deref_variable(argument))
                .qualifiers
                .precise = true;
        }
    }
    let mut hook = |editor: &mut Editor, copier: &mut Copier, inst: Inst| {
        match function[inst].op {
            Op::Call(callee) => {
                let arguments: Vec<Value> = function
                    .arguments(inst)
                    .map(|deref| copier.value(deref))
                    .collect();
                recurse(|| expand(editor, functions, callee, &arguments));
                // A callee that ends in `halt` ends the block. An empty construct starts a new
                // one, which nothing reaches, for the rest of the caller's.
                if editor.follows_jump() {
                    let divider = editor.begin_loop();
                    editor.jump(Jump::Break);
                    editor.end(divider);
                }
            }
            Op::DerefVariable(variable)
                if let Some(index) =
                    function.parameters.iter().position(|&own| own == variable) =>
            {
                copier.map(inst, arguments[index]);
            }
            Op::Intrinsic(Intrinsic::DeclareRegister) => {
                let (register, zero) = (
                    editor.register(function[inst].shape),
                    editor.zero(function[inst].shape),
                );
                editor.store_register(register, zero);
                copier.map(inst, register);
            }
            _ => return false,
        }
        true
    };
    Copier::new(function).copy_region(editor, Region::Body, &mut hook);
}
