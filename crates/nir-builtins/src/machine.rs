//! What carries out a formula's operations: an editor emits them, and a folder computes them.

use std::cell::RefCell;

use nir_core::methods::{Arcsine, Constants, Dot, Fusion, Normalize};
use nir_core::{AluOp, Editor, Evaluation, Freedoms, IntoSource, Swizzled, Target, Value, float};
use smallvec::SmallVec;

use crate::{Formula, Term, Terms, library};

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
    /// The GPU whose expansions and undefined results the formulas follow.
    fn target(&self) -> &Target {
        &Target::IEEE
    }
    /// Applies a built-in function to terms of this machine.
    fn call<'m>(&self, formula: Formula, operands: &[&[Term<'m>]]) -> Terms<'m> {
        formula.expand(operands)
    }
}

/// A machine whose formulas are those of a GPU.
pub struct ForTarget<'a>(pub &'a dyn Machine, pub &'a Target);

impl Machine for ForTarget<'_> {
    fn constant(&self, bits: u8, components: &[u64]) -> Swizzled {
        self.0.constant(bits, components)
    }

    fn alu(&self, op: AluOp, operands: &[Swizzled], bits: u8) -> Swizzled {
        self.0.alu(op, operands, bits)
    }

    fn gather(&self, parts: &[Swizzled]) -> Swizzled {
        self.0.gather(parts)
    }

    fn protect(&self, result: Swizzled) {
        self.0.protect(result);
    }

    fn target(&self) -> &Target {
        self.1
    }

    fn call<'m>(&self, formula: Formula, operands: &[&[Term<'m>]]) -> Terms<'m> {
        self.0.call(formula, operands)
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
    target: Target,
}

impl Folder {
    /// One that evaluates constant expressions as a GPU's compiler does.
    pub fn for_compiler(gpu: &Target) -> Self {
        let mut target = Target::IEEE;
        if gpu.optimizer.constants != Constants::Device {
            (target.functions, target.optimizer) = (gpu.on_host().functions, gpu.optimizer);
            (target.float32.ffma, target.optimizer.fuse) = (gpu.float32.ffma, Fusion::Never);
            target.float64.ffma = gpu.float64.ffma;
            let expansions = &mut target.expansions;
            *expansions = gpu.expansions;
            [expansions.dot, expansions.dot64, expansions.row_product] = [Dot::Forward; 3];
            match gpu.optimizer.constants {
                Constants::Mesa26 => expansions.asin = Arcsine::Glibc,
                Constants::Angle => {
                    (expansions.asin, expansions.normalize) = (Arcsine::Glibc, Normalize::Divide)
                }
                Constants::Device | Constants::Mesa22 => {}
            }
        }
        Self {
            target,
            ..Self::default()
        }
    }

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
            target: &self.target,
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

    fn target(&self) -> &Target {
        &self.target
    }

    fn call<'m>(&self, formula: Formula, operands: &[&[Term<'m>]]) -> Terms<'m> {
        let Some(function) = library::function(self.target.optimizer.constants, formula) else {
            return formula.expand(operands);
        };
        let [(bits, first), (_, last)] =
            [0, operands.len() - 1].map(|index| self.read(operands[index][0].source));
        let compute = |(x, y)| {
            let value = function(float::decode(x, bits), float::decode(y, bits));
            float::encode(value, bits)
        };
        let results: SmallVec<[u64; 4]> = first.into_iter().zip(last).map(compute).collect();
        let model = operands[0][0];
        Terms::from_slice(&[Term::constant(model.machine, model.scalar, &results)])
    }
}
