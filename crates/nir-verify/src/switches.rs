//! Finds the uniforms that only choose among a shader's branches.

use std::collections::{BTreeMap, BTreeSet};

use nir_core::{AluOp, Base, Function, Mode, Op, Shader, Type, Value};

use crate::literal;

/// The constants that a value is tested against, if it has no other use.
fn tested_constants(function: &Function, value: Value) -> Option<Vec<u64>> {
    let tested = |(user, _)| {
        let alu = function.as_alu(user)?;
        let mut operands = alu.operands().iter();
        let constant = operands.find_map(|&operand| function.splat_constant(operand));
        constant.filter(|_| matches!(alu.op, AluOp::IEq | AluOp::INe))
    };
    function.inst_uses(value).map(tested).collect()
}

/// Each switch of a [prepared](crate::prepare) shader, with the values that the shader names.
pub fn switches(shader: &Shader) -> BTreeMap<String, BTreeSet<String>> {
    let (function, mut found) = (shader.entry(), BTreeMap::new());
    for deref in function.all_insts() {
        let Op::DerefVariable(variable) = function[deref].op else {
            continue;
        };
        let data = &shader.variables[variable];
        let (Mode::Uniform, &Type::Vector(scalar, 1)) = (data.mode, &data.ty) else {
            continue;
        };
        let values = (found.entry(data.name.clone())).or_insert_with(|| Some(BTreeSet::new()));
        for (load, _) in function.inst_uses(deref) {
            let constants = match scalar.base {
                Base::Bool => Some(vec![0, 1]),
                _ => tested_constants(function, load),
            };
            match (values.as_mut(), constants) {
                (Some(values), Some(constants)) => {
                    values.extend(constants.into_iter().map(|bits| literal(scalar, bits)))
                }
                _ => *values = None,
            }
        }
    }
    let all = found.into_iter();
    all.filter_map(|(name, values)| Some((name, values?)))
        .collect()
}
