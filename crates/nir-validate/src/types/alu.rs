//! Arithmetic against the opcode table.

use nir_core::AluOp;

use super::Inspection;
use crate::violation::{Checked, require};

impl Inspection<'_> {
    /// The bit size of a swizzled operand that must have `count` components.
    fn swizzled(self, index: usize, count: u8) -> Checked<u8> {
        let shape = self.data(index)?;
        let source = self
            .function
            .source(self.function.operand(self.inst, index));
        require!(
            source.count() == count,
            self.inst,
            "operand {index} has {} components, not {count}",
            source.count()
        );
        let in_range = source.components().iter().all(|&c| c < shape.components);
        require!(
            in_range,
            self.inst,
            "the swizzle of operand {index} reads past the end of a {shape}"
        );
        Ok(shape.bits)
    }

    pub(super) fn vec(self) -> Checked {
        let shape = self.any_result()?;
        require!(shape.components > 1, self.inst, "`vec` makes a scalar");
        self.operand_count(shape.components.into())?;
        for index in 0..shape.components.into() {
            let bits = self.swizzled(index, 1)?;
            require!(
                bits == shape.bits,
                self.inst,
                "operand {index} has {bits} bits, not {}",
                shape.bits
            );
        }
        Ok(())
    }

    pub(super) fn alu(self, op: AluOp) -> Checked {
        let shape = self.any_result()?;
        self.operand_count(op.operands().len())?;
        let main = self.data(op.sizing_operand())?.bits;
        for (index, class) in op.operands().iter().enumerate() {
            let bits = self.swizzled(index, shape.components)?;
            require!(
                class.sizes().contains(&bits),
                self.inst,
                "operand {index} of `{op}` cannot have {bits} bits"
            );
            require!(
                !class.has_main_size() || bits == main,
                self.inst,
                "operand {index} has {bits} bits, not {main}"
            );
        }
        let fits = if op.result().has_main_size() {
            shape.bits == main
        } else {
            op.result().sizes().contains(&shape.bits)
        };
        require!(
            fits,
            self.inst,
            "`{op}` of {main} bits cannot give {} bits",
            shape.bits
        );
        Ok(())
    }
}
