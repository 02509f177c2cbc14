//! What carries out a formula's operations: an editor emits them, and a folder computes them.

use std::cell::RefCell;

use nir_core::{AluOp, Editor, Evaluation, Freedoms, IntoSource, Swizzled, Target, Value, float};
use smallvec::SmallVec;

use crate::{Formula, Term, Terms};

/// The primitive steps that all formulas are made of.
pub trait Machine {
    /// A constant of this size, from each component's bits.
    fn constant(&self, bits: u8, components: &[u64]) -> Swizzled;
    /// Arithmetic whose result has this size. Scalar operands are repeated to match vectors.
    fn alu(&self, op: AluOp, operands: &[Swizzled], bits: u8) -> Swizzled;
    /// The components of all the parts as one vector.
    fn gather(&self, parts: &[Swizzled]) -> Swizzled;
    /// Forbids passes to assume anything about the operation that gave this result.
    fn protect(&self, result: Swizzled);
    /// Applies a built-in function to terms of this machine.
    fn call<'m>(&self, formula: Formula, operands: &[&[Term<'m>]]) -> Terms<'m> {
        formula.expand(operands)
    }
}

impl Machine for RefCell<&mut Editor<'_>> {
    fn constant(&self, bits: u8, components: &[u64]) -> Swizzled {
        let mut editor = self.borrow_mut();
        editor.constant_bits(bits, components).into_source(&editor)
    }

    fn alu(&self, op: AluOp, operands: &[Swizzled], bits: u8) -> Swizzled {
        let mut editor = self.borrow_mut();
        editor.alu_sized(op, operands, bits).into_source(&editor)
    }

    fn gather(&self, parts: &[Swizzled]) -> Swizzled {
        let mut editor = self.borrow_mut();
        editor.vec(parts).into_source(&editor)
    }

    fn protect(&self, result: Swizzled) {
        self.borrow_mut().restrict(result.value, Freedoms::empty());
    }
}

/// Computes formulas on constants, in IEEE arithmetic.
#[derive(Default)]
pub struct Folder {
    /// Each result's size and components.
    results: RefCell<Vec<(u8, [u64; 4])>>,
}

impl Folder {
    /// The bits of each component of one of this folder's terms.
    pub fn components(&self, term: Term) -> SmallVec<[u64; 4]> {
        self.read(term.source).1
    }

    fn read(&self, source: Swizzled) -> (u8, SmallVec<[u64; 4]>) {
        let (bits, all) = self.results.borrow()[source.value.as_u32() as usize];
        (
            bits,
            source
                .components()
                .iter()
                .map(|&index| all[usize::from(index)])
                .collect(),
        )
    }
}

impl Machine for Folder {
    fn constant(&self, bits: u8, components: &[u64]) -> Swizzled {
        let mut results = self.results.borrow_mut();
        let value = Value::from_u32(results.len() as u32);
        results.push((
            bits,
            std::array::from_fn(|index| {
                components
                    .get(index)
                    .map_or(0, |raw| raw & float::mask(bits))
            }),
        ));
        Swizzled::new(value, &[0, 1, 2, 3][..components.len()])
    }

    fn alu(&self, op: AluOp, operands: &[Swizzled], result_bits: u8) -> Swizzled {
        let count = operands
            .iter()
            .map(|operand| operand.count())
            .max()
            .unwrap_or(1);
        let read: SmallVec<[_; 3]> = operands
            .iter()
            .map(|operand| self.read(operand.broadcast(count)))
            .collect();
        let evaluation = Evaluation {
            target: &Target::IEEE,
            bits: read[op.sizing_operand()].0,
            result_bits,
        };
        let component = |index: usize| {
            op.evaluate(
                &evaluation,
                std::array::from_fn(|operand| read.get(operand).map_or(0, |(_, all)| all[index])),
            )
        };
        let components: SmallVec<[u64; 4]> = (0..count.into()).map(component).collect();
        self.constant(result_bits, &components)
    }

    fn gather(&self, parts: &[Swizzled]) -> Swizzled {
        let components: SmallVec<[u64; 4]> =
            parts.iter().flat_map(|&part| self.read(part).1).collect();
        self.constant(self.read(parts[0]).0, &components)
    }

    fn protect(&self, _: Swizzled) {}
}
