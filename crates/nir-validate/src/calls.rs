//! The call graph has no cycle.

use cranelift_entity::SecondaryMap;
use nir_core::limits::recurse;
use nir_core::{FunctionId, Op, Shader, User};

use crate::violation::Flaw;

#[derive(Clone, Copy, Default, PartialEq)]
enum Visit {
    #[default]
    Pending,
    Running,
    Done,
}

pub(crate) fn check(shader: &Shader) -> Result<(), (FunctionId, Flaw)> {
    if !shader.entry().parameters.is_empty() {
        return Err((
            Shader::ENTRY,
            Flaw {
                message: "the entry function has parameters".into(),
                culprit: None,
            },
        ));
    }
    let mut visits = SecondaryMap::new();
    shader
        .functions()
        .keys()
        .try_for_each(|id| visit(shader, id, &mut visits))
}

fn visit(
    shader: &Shader,
    id: FunctionId,
    visits: &mut SecondaryMap<FunctionId, Visit>,
) -> Result<(), (FunctionId, Flaw)> {
    if visits[id] == Visit::Done {
        return Ok(());
    }
    visits[id] = Visit::Running;
    let function = &shader.functions()[id];
    for inst in function.all_insts() {
        let Op::Call(callee) = function[inst].op else {
            continue;
        };
        if visits[callee] == Visit::Running {
            return Err((
                id,
                Flaw {
                    message: "a call is recursive".into(),
                    culprit: Some(User::Inst(inst)),
                },
            ));
        }
        recurse(|| visit(shader, callee, visits))?;
    }
    visits[id] = Visit::Done;
    Ok(())
}
