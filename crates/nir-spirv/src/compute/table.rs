//! The arithmetic of the core instruction set.

use nir_builtins::{Formula, Machine, Term, Terms, matrix};
use nir_core::{AluOp, Base, Scalar, Type, float};
use rspirv::spirv::Op;
use smallvec::{SmallVec, smallvec};

use super::{Data, checked};
use crate::error::{Result, bail, ensure};

pub(super) fn formula<'m>(
    machine: &'m dyn Machine,
    formula: Formula,
    pattern: &str,
    operands: &[Data],
) -> Result<Terms<'m>> {
    let operands = checked(machine, pattern, operands)?;
    Ok(formula.apply(
        &operands
            .iter()
            .map(|terms| &terms[..])
            .collect::<SmallVec<[_; 4]>>(),
    ))
}

fn as_formula(op: Op) -> Option<(Formula, &'static str)> {
    Some(match op {
        Op::FMod => (Formula::Mod, "ff"),
        Op::Dot => (Formula::Dot, "ff"),
        Op::OuterProduct => (Formula::OuterProduct, "fv"),
        Op::Transpose => (Formula::Transpose, "m"),
        Op::IAddCarry => (Formula::AddCarry, "uu"),
        Op::ISubBorrow => (Formula::SubtractBorrow, "uu"),
        Op::Any => (Formula::Any, "b"),
        Op::All => (Formula::All, "b"),
        Op::IsNan => (Formula::IsNan, "f"),
        Op::IsInf => (Formula::IsInf, "f"),
        Op::BitFieldInsert => (Formula::BitfieldInsert, "uukk"),
        Op::BitFieldSExtract => (Formula::BitfieldExtract, "ikk"),
        Op::BitFieldUExtract => (Formula::BitfieldExtract, "ukk"),
        Op::BitReverse => (Formula::BitfieldReverse, "x"),
        Op::BitCount => (Formula::BitCount, "x"),
        _ => return None,
    })
}

pub(super) fn apply<'m>(
    machine: &'m dyn Machine,
    op: Op,
    ty: &Type,
    operands: &[Data],
) -> Result<Terms<'m>> {
    if let Some((own, pattern)) = as_formula(op) {
        return formula(machine, own, pattern, operands);
    }
    // The result's scalar, read in a given way. A conversion to a boolean is no conversion.
    let result = |base| match ty.as_vector() {
        Some((scalar, _))
            if scalar.bits > 1 && (scalar.base == Base::Float) == (base == Base::Float) =>
        {
            Ok(Scalar { base, ..scalar })
        }
        _ => bail!("the result cannot have the type {ty}"),
    };
    macro_rules! table {
        ($($($name:ident)|+ $pattern:literal ($($operand:ident),*) = $body:expr;)*) => {
            match op {
                $($(Op::$name)|+ => {
                    let mut operands = checked(machine, $pattern, operands)?.into_iter().flatten();
                    $(let $operand = operands.next().expect("the pattern has a letter for each");)*
                    return Ok(smallvec![$body]);
                })*
                _ => {}
            }
        };
    }
    table! {
        FNegate "f" (a) = -a;
        FAdd "ff" (a, b) = a + b;
        FSub "ff" (a, b) = a - b;
        FMul "ff" (a, b) = a * b;
        FDiv "ff" (a, b) = a / b;
        FRem "ff" (a, b) = a - b * (a / b).apply(AluOp::FTrunc, &[]);
        VectorTimesScalar "fs" (a, b) = a * b;
        SNegate "i" (a) = -a;
        IAdd "ii" (a, b) = a + b;
        ISub "ii" (a, b) = a - b;
        IMul "ii" (a, b) = a * b;
        SDiv "ii" (a, b) = a / b;
        UDiv "uu" (a, b) = a / b;
        SRem "ii" (a, b) = a % b;
        SMod "ii" (a, b) = (a % b).with_sign_of_divisor(b);
        UMod "uu" (a, b) = a % b;
        ShiftLeftLogical "uc" (a, b) = a << b;
        ShiftRightLogical "uc" (a, b) = a >> b;
        ShiftRightArithmetic "ic" (a, b) = a >> b;
        Not "u" (a) = !a;
        BitwiseAnd "uu" (a, b) = a & b;
        BitwiseOr "uu" (a, b) = a | b;
        BitwiseXor "uu" (a, b) = a ^ b;
        LogicalNot "b" (a) = !a;
        LogicalAnd "bb" (a, b) = a & b;
        LogicalOr "bb" (a, b) = a | b;
        LogicalEqual "bb" (a, b) = a.equals(b);
        LogicalNotEqual "bb" (a, b) = a.differs(b);
        IEqual "uu" (a, b) = a.equals(b);
        INotEqual "uu" (a, b) = a.differs(b);
        SLessThan "ii" (a, b) = a.less(b);
        SGreaterThan "ii" (a, b) = b.less(a);
        SLessThanEqual "ii" (a, b) = b.at_least(a);
        SGreaterThanEqual "ii" (a, b) = a.at_least(b);
        ULessThan "uu" (a, b) = a.less(b);
        UGreaterThan "uu" (a, b) = b.less(a);
        ULessThanEqual "uu" (a, b) = b.at_least(a);
        UGreaterThanEqual "uu" (a, b) = a.at_least(b);
        FOrdEqual "ff" (a, b) = a.equals(b);
        FOrdNotEqual "ff" (a, b) = a.less(b) | b.less(a);
        FOrdLessThan "ff" (a, b) = a.less(b);
        FOrdGreaterThan "ff" (a, b) = b.less(a);
        FOrdLessThanEqual "ff" (a, b) = b.at_least(a);
        FOrdGreaterThanEqual "ff" (a, b) = a.at_least(b);
        FUnordEqual "ff" (a, b) = !(a.less(b) | b.less(a));
        FUnordNotEqual "ff" (a, b) = a.differs(b);
        FUnordLessThan "ff" (a, b) = !a.at_least(b);
        FUnordGreaterThan "ff" (a, b) = !b.at_least(a);
        FUnordLessThanEqual "ff" (a, b) = !b.less(a);
        FUnordGreaterThanEqual "ff" (a, b) = !a.less(b);
        FConvert "f" (a) = a.convert(result(Base::Float)?);
        ConvertFToS "f" (a) = a.convert(result(Base::Int)?);
        ConvertFToU "f" (a) = a.convert(result(Base::Uint)?);
        ConvertSToF "i" (a) = a.convert(result(Base::Float)?);
        ConvertUToF "u" (a) = a.convert(result(Base::Float)?);
        SConvert "i" (a) = a.convert(result(Base::Int)?);
        UConvert "u" (a) = a.convert(result(Base::Uint)?);
        QuantizeToF16 "f" (a) = quantized(a);
    }
    match (op, operands) {
        (Op::UMulExtended | Op::SMulExtended, _) => {
            let pattern = if op == Op::UMulExtended { "uu" } else { "ii" };
            Ok(
                formula(machine, Formula::MultiplyExtended, pattern, operands)?
                    .into_iter()
                    .rev()
                    .collect(),
            )
        }
        (Op::Bitcast, [value]) => bitcast(value.term(machine)?, ty).map(|term| smallvec![term]),
        (Op::VectorExtractDynamic, [vector, index]) => {
            Ok(Formula::Component.apply(&[&[vector.term(machine)?], &[word(machine, index)?]]))
        }
        (Op::VectorInsertDynamic, [vector, new, index]) => {
            let (vector, new, index) = (
                vector.term(machine)?,
                new.term(machine)?,
                word(machine, index)?,
            );
            ensure!(
                new.count() == 1 && new.scalar.bits == vector.scalar.bits,
                "the new component does not fit the vector"
            );
            Ok(Formula::WithComponent.apply(&[&[vector], &[index], &[new]]))
        }
        _ => matrix_product(machine, op, operands),
    }
}

/// What is too small for a normal half becomes zero, on every GPU.
fn quantized(value: Term) -> Term {
    let bits = value.read_as(Base::Uint);
    let zero = bits & super::rounding::constant(bits, float::sign_bit(value.scalar.bits));
    let half = value.convert(Scalar::F16).convert(value.scalar);
    value
        .abs()
        .less(value.like(float::power_of_two(-14)))
        .select(zero.read_as(Base::Float), half)
}

fn word<'m>(machine: &'m dyn Machine, index: &Data) -> Result<Term<'m>> {
    Ok(checked(machine, "k", std::slice::from_ref(index))?[0][0])
}

fn matrix_product<'m>(machine: &'m dyn Machine, op: Op, operands: &[Data]) -> Result<Terms<'m>> {
    let pattern = match op {
        Op::MatrixTimesScalar => "ms",
        Op::MatrixTimesVector => "mv",
        Op::VectorTimesMatrix => "vm",
        Op::MatrixTimesMatrix => "mm",
        _ => bail!("this instruction is not supported"),
    };
    let operands = checked(machine, pattern, operands)?;
    let (left, right) = (&operands[0], &operands[1]);
    let inner = if op == Op::VectorTimesMatrix {
        left[0].count().into()
    } else {
        left.len()
    };
    ensure!(
        op == Op::MatrixTimesScalar || inner == usize::from(right[0].count()),
        "the operands' sizes do not fit"
    );
    Ok(match op {
        Op::MatrixTimesScalar => left.iter().map(|&column| column * right[0]).collect(),
        Op::VectorTimesMatrix => smallvec![matrix::transform_row(left[0], right)],
        _ => matrix::product(left, right),
    })
}

/// Halves or doubles the size of the components until it is the result's. Low parts come first.
fn bitcast<'m>(value: Term<'m>, ty: &Type) -> Result<Term<'m>> {
    let total = |(scalar, count): (Scalar, u8)| {
        Some(u32::from(scalar.bits) * u32::from(count)).filter(|_| scalar.bits > 1)
    };
    let Some((to, _)) = ty
        .as_vector()
        .filter(|&own| total(own).is_some() && total(own) == total((value.scalar, value.count())))
    else {
        bail!("the result cannot have the type {ty}");
    };
    if to.bits == value.scalar.bits {
        return Ok(value);
    }
    let unsigned = |bits| Scalar {
        base: Base::Uint,
        bits,
    };
    let split = |whole: Term<'m>| match whole.scalar.bits {
        64 => {
            [AluOp::Unpack64Low, AluOp::Unpack64High].map(|op| whole.apply_to(op, &[], Scalar::U32))
        }
        bits => [whole, whole >> whole.words(&[u64::from(bits / 2)])]
            .map(|half| half.convert(unsigned(bits / 2))),
    };
    let join = |&[low, high]: &[Term<'m>; 2]| match low.scalar.bits {
        32 => low.apply_to(AluOp::Pack64, &[high], unsigned(64)),
        bits => {
            low.convert(unsigned(2 * bits))
                | (high.convert(unsigned(2 * bits)) << low.words(&[bits.into()]))
        }
    };
    let mut parts: Terms = value.read_as(Base::Uint).components().collect();
    while parts[0].scalar.bits > to.bits {
        parts = parts.into_iter().flat_map(split).collect();
    }
    while parts[0].scalar.bits < to.bits {
        parts = parts.as_chunks().0.iter().map(join).collect();
    }
    Ok(Term::gather(parts))
}
