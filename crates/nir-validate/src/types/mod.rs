//! Each instruction has the operands and the result that its operation calls for.

mod alu;
mod lanes;
mod memory;

use nir_core::{
    Class, Function, Inst, Intrinsic, Mode, Op, Shader, Shape, Stage, Texture, User, Value,
};

use crate::structure::Layout;
use crate::violation::{Checked, reject, require};

/// An instruction under inspection. All that it reads has been inspected, unless it is a phi.
#[derive(Clone, Copy)]
struct Inspection<'a> {
    shader: &'a Shader,
    function: &'a Function,
    inst: Inst,
}

pub(crate) fn check(shader: &Shader, function: &Function, layout: &Layout) -> Checked {
    if let Some(size) = shader.info.subgroup_size {
        require!(
            nir_core::SUBGROUP_SIZES.contains(&size),
            (),
            "the subgroup size {size} is not a power of two from 4 to 64"
        );
    }
    for &parameter in &function.parameters {
        let is_parameter = shader
            .variables
            .get(parameter)
            .is_some_and(|variable| variable.mode == Mode::Parameter);
        require!(
            is_parameter,
            (),
            "a function's parameter is not a variable of mode `parameter`"
        );
    }
    for &inst in &layout.insts {
        Inspection {
            shader,
            function,
            inst,
        }
        .check()?;
    }
    for &construct in &layout.constructs {
        let Some(condition) = function.condition(construct) else {
            continue;
        };
        require_data(function, User::If(construct), condition)?;
        let shape = function[condition].shape;
        let is_truth = shape.components == 1 && Class::Truth.sizes().contains(&shape.bits);
        require!(
            is_truth,
            construct,
            "an if condition has shape {shape}, not 1 or 32"
        );
    }
    Ok(())
}

fn require_data(function: &Function, user: User, value: Value) -> Checked {
    let op = function[value].op;
    require!(!op.is_deref(), user, "a deref is used as data");
    require!(
        op != Op::Intrinsic(Intrinsic::DeclareRegister),
        user,
        "a register is used as data, without a load"
    );
    Ok(())
}

impl Inspection<'_> {
    fn check(self) -> Checked {
        let Self { function, inst, .. } = self;
        match function[inst].op {
            Op::Const(_) | Op::Undef => self
                .operand_count(0)
                .and_then(|()| self.any_result().map(drop)),
            Op::Phi => {
                let shape = self.any_result()?;
                (0..function.operands(inst).len())
                    .try_for_each(|index| self.operand_is(index, shape))
            }
            Op::Vec => self.vec(),
            Op::Alu(op) => self.alu(op),
            Op::DerefVariable(_) | Op::DerefIndex | Op::DerefField(_) => self.deref(),
            Op::Intrinsic(intrinsic) => self.intrinsic(intrinsic),
            Op::Texture(texture) => self.texture(texture),
            Op::Call(callee) => self.call(callee),
            Op::Jump(_) => self
                .operand_count(0)
                .and_then(|()| self.result_is(Shape::NONE)),
        }
    }

    fn operand_count(self, expected: usize) -> Checked {
        let (op, found) = (
            self.function[self.inst].op,
            self.function.operands(self.inst).len(),
        );
        require!(
            found == expected,
            self.inst,
            "`{op}` takes {expected} operands, not {found}"
        );
        Ok(())
    }

    /// The shape of an operand that must be a number.
    fn data(self, index: usize) -> Checked<Shape> {
        let value = self.function.argument(self.inst, index);
        require_data(self.function, User::Inst(self.inst), value)?;
        Ok(self.function[value].shape)
    }

    fn operand_is(self, index: usize, expected: Shape) -> Checked {
        let found = self.data(index)?;
        require!(
            found == expected,
            self.inst,
            "operand {index} has shape {found}, not {expected}"
        );
        Ok(())
    }

    fn any_result(self) -> Checked<Shape> {
        let shape = self.function[self.inst].shape;
        require!(shape.is_valid(), self.inst, "the result has no valid shape");
        Ok(shape)
    }

    fn result_is(self, expected: Shape) -> Checked {
        let found = self.function[self.inst].shape;
        require!(
            found == expected,
            self.inst,
            "the result has shape {found}, not {expected}"
        );
        Ok(())
    }

    fn only_in(self, stage: Stage) -> Checked {
        let op = self.function[self.inst].op;
        require!(
            self.shader.stage == stage,
            self.inst,
            "`{op}` stands outside a {stage} shader"
        );
        Ok(())
    }

    fn texture(self, texture: Texture) -> Checked {
        let operands = texture.operands();
        self.operand_count(operands.len())?;
        for (index, &(_, components)) in operands.iter().enumerate() {
            self.operand_is(index, Shape::new(32, components))?;
        }
        if texture.takes_derivatives() {
            self.only_in(Stage::Fragment)?;
        }
        self.result_is(texture.result())
    }

    fn call(self, callee: nir_core::FunctionId) -> Checked {
        let Some(callee) = self.shader.functions().get(callee) else {
            reject!(self.inst, "a call names no function")
        };
        self.operand_count(callee.parameters.len())?;
        for (index, &parameter) in callee.parameters.iter().enumerate() {
            let (found, _) = self.pointee(index)?;
            let Some(expected) = self.shader.variables.get(parameter) else {
                continue;
            };
            require!(
                found == expected.ty,
                self.inst,
                "argument {index} points at {found}, not at {}",
                expected.ty
            );
        }
        self.result_is(Shape::NONE)
    }
}
