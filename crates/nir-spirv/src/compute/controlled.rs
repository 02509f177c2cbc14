//! Applies the float controls to one instruction.

use nir_builtins::{Machine, Term, Terms};
use nir_core::{AluOp, Base, Freedoms, MatrixType, Scalar, Type, float};
use rspirv::spirv::{FPRoundingMode, GlslStd450Op, Op};

use super::rounding::{self, TowardZero};
use super::{Data, checked, compute, extended};
use crate::error::{Result, ensure};
use crate::read::Instruction;

/// What the execution modes and an instruction's decorations ask of it.
#[derive(Clone, Copy)]
pub(crate) struct Controls {
    pub freedoms: Freedoms,
    pub rounding: FPRoundingMode,
    pub keeps_subnormals: bool,
    pub flushes_subnormals: bool,
    /// It has `RelaxedPrecision`, and the GPU has 16-bit arithmetic for that.
    pub is_16_bit: bool,
}

/// The size of a type's floats, if it is a vector or matrix of them, or a struct that starts with one.
pub(crate) fn float_sizes(ty: &Type) -> impl Iterator<Item = u8> + use<> {
    let scalar = match ty.field(0).unwrap_or(ty) {
        Type::Vector(scalar, _) | Type::Matrix(MatrixType { scalar, .. }) => Some(*scalar),
        _ => None,
    };
    scalar
        .filter(|own| own.base == Base::Float)
        .map(|own| own.bits)
        .into_iter()
}

/// Whether an instruction computes new floats, and does not only move them.
fn is_arithmetic(op: Op, function: Option<GlslStd450Op>) -> bool {
    use Op::*;
    let is_core = matches!(
        op,
        FNegate
            | FAdd
            | FSub
            | FMul
            | FDiv
            | FRem
            | FMod
            | FConvert
            | ConvertSToF
            | ConvertUToF
            | Dot
            | OuterProduct
            | VectorTimesScalar
            | VectorTimesMatrix
            | MatrixTimesScalar
            | MatrixTimesVector
            | MatrixTimesMatrix
    );
    is_core || function.is_some_and(|own| own != GlslStd450Op::PackDouble2x32)
}

/// The 16-bit twin of a vector or matrix of 32-bit floats.
fn narrowed(ty: &Type) -> Option<Type> {
    match *ty {
        Type::Vector(Scalar::F32, count) => Some(Type::Vector(Scalar::F16, count)),
        Type::Matrix(matrix) if matrix.scalar == Scalar::F32 => Some(Type::Matrix(MatrixType {
            scalar: Scalar::F16,
            ..matrix
        })),
        _ => None,
    }
}

/// With a subnormal replaced by the zero of its sign. Integer operations do it, so no pass drops it.
fn flushed(value: Term) -> Term {
    let (bits, size) = (value.read_as(Base::Uint), value.scalar.bits);
    if value.scalar.base != Base::Float {
        return value;
    }
    let masked = |mask| bits & rounding::constant(bits, mask);
    let is_tiny = masked(float::exponent_mask(size)).equals(bits.like(0.0));
    is_tiny
        .select(masked(float::sign_bit(size)), bits)
        .read_as(Base::Float)
}

impl Controls {
    /// Computes a core instruction, or with `function` one of GLSL.std.450.
    pub fn compute(
        &self,
        machine: &dyn Machine,
        (instruction, function): (&Instruction, Option<GlslStd450Op>),
        ty: &Type,
        operands: &[Data],
    ) -> Result<Data> {
        if !is_arithmetic(instruction.op(), function) {
            return match function {
                Some(function) => Data::from_terms(ty, &extended(machine, function, operands)?),
                None => compute(machine, instruction, ty, operands),
            };
        }
        let map = |data: &Data, ty: &Type, change: &dyn Fn(Term) -> Term| {
            Data::from_terms(
                ty,
                &data
                    .terms(machine)
                    .into_iter()
                    .map(change)
                    .collect::<Terms>(),
            )
        };
        let narrow_types = || {
            operands
                .iter()
                .map(|own| narrowed(&own.ty))
                .collect::<Option<Vec<_>>>()
        };
        let result = match self
            .is_16_bit
            .then(|| narrowed(ty).zip(narrow_types()))
            .flatten()
        {
            Some((narrow, types)) => {
                let halves = operands
                    .iter()
                    .zip(&types)
                    .map(|(own, ty)| map(own, ty, &|term| term.convert(Scalar::F16)));
                let result = self.round(
                    machine,
                    (instruction, function),
                    &narrow,
                    &halves.collect::<Result<Vec<_>>>()?,
                )?;
                map(&result, ty, &|term| term.convert(Scalar::F32))?
            }
            None => self.round(machine, (instruction, function), ty, operands)?,
        };
        if self.flushes_subnormals {
            map(&result, ty, &flushed)
        } else {
            Ok(result)
        }
    }

    fn round(
        &self,
        machine: &dyn Machine,
        (instruction, function): (&Instruction, Option<GlslStd450Op>),
        ty: &Type,
        operands: &[Data],
    ) -> Result<Data> {
        let pattern = match instruction.op() {
            Op::FConvert => "f",
            Op::ConvertSToF => "i",
            Op::ConvertUToF => "u",
            _ => "",
        };
        let toward_zero = TowardZero(machine);
        let machine = match self.rounding {
            FPRoundingMode::RTE => machine,
            mode if !pattern.is_empty() => {
                let nearest = compute(machine, instruction, ty, operands)?.term(machine)?;
                let exact = checked(machine, pattern, operands)?[0][0];
                return Data::from_terms(ty, &[rounding::convert(exact, nearest, mode)]);
            }
            mode => {
                ensure!(
                    mode == FPRoundingMode::RTZ,
                    "FPRoundingMode {mode:?} is supported only on conversions"
                );
                &toward_zero
            }
        };
        let terms: Terms = match function {
            None => return compute(machine, instruction, ty, operands),
            // The usual formula flushes, as GPUs do.
            Some(GlslStd450Op::Ldexp) if self.keeps_subnormals => {
                let own = checked(machine, "fc", operands)?;
                [own[0][0].apply(AluOp::Ldexp, &own[1])]
                    .into_iter()
                    .collect()
            }
            // It is 0 only if `x < edge`, so NaN gives 1.
            Some(GlslStd450Op::Step) if !self.freedoms.contains(Freedoms::NAN) => {
                let own = checked(machine, "ff", operands)?;
                [(!own[1][0].less(own[0][0])).convert(own[0][0].scalar)]
                    .into_iter()
                    .collect()
            }
            Some(function) => extended(machine, function, operands)?,
        };
        Data::from_terms(ty, &terms)
    }
}
