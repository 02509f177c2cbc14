//! The instruction set GLSL.std.450.

use nir_builtins::{Formula, Machine, Terms};
use nir_core::{Scalar, Type};
use rspirv::spirv::GlslStd450Op;

use super::Data;
use super::table::formula;
use crate::error::{Result, bail, ensure};

macro_rules! table {
    ($($($name:ident)|+ => $formula:ident $pattern:literal $(of $scalar:ident $count:literal)?;)*) => {
        /// The formula, the pattern of its operands, and the one type that they must have, if any.
        fn find(op: GlslStd450Op) -> Option<(Formula, &'static str, &'static [(Scalar, u8)])> {
            match op {
                $($(GlslStd450Op::$name)|+ => Some((Formula::$formula, $pattern, &[$((Scalar::$scalar, $count))?])),)*
                _ => None,
            }
        }
    };
}

table! {
    Round => Round "f";
    RoundEven => RoundEven "f";
    Trunc => Trunc "f";
    FAbs => Abs "f";
    SAbs => Abs "i";
    FSign => Sign "f";
    SSign => Sign "i";
    Floor => Floor "f";
    Ceil => Ceil "f";
    Fract => Fract "f";
    Radians => Radians "n";
    Degrees => Degrees "n";
    Sin => Sin "n";
    Cos => Cos "n";
    Tan => Tan "n";
    Asin => Asin "n";
    Acos => Acos "n";
    Atan => Atan "n";
    Sinh => Sinh "n";
    Cosh => Cosh "n";
    Tanh => Tanh "n";
    Asinh => Asinh "n";
    Acosh => Acosh "n";
    Atanh => Atanh "n";
    Atan2 => Atan2 "nn";
    Pow => Pow "nn";
    Exp => Exp "n";
    Log => Log "n";
    Exp2 => Exp2 "n";
    Log2 => Log2 "n";
    Sqrt => Sqrt "f";
    InverseSqrt => InverseSqrt "f";
    Determinant => Determinant "m";
    MatrixInverse => Inverse "m";
    Modf | ModfStruct => Modf "f";
    FMin => Min "ff";
    NMin => NumberMin "ff";
    UMin => Min "uu";
    SMin => Min "ii";
    FMax => Max "ff";
    NMax => NumberMax "ff";
    UMax => Max "uu";
    SMax => Max "ii";
    FClamp => Clamp "fff";
    NClamp => NumberClamp "fff";
    UClamp => Clamp "uuu";
    SClamp => Clamp "iii";
    FMix => Mix "fff";
    Step => Step "ff";
    SmoothStep => SmoothStep "fff";
    Fma => Fma "fff";
    Frexp | FrexpStruct => Frexp "f";
    Ldexp => Ldexp "fc";
    PackSnorm4x8 => PackSnorm "f" of F32 4;
    PackUnorm4x8 => PackUnorm "f" of F32 4;
    PackSnorm2x16 => PackSnorm "f" of F32 2;
    PackUnorm2x16 => PackUnorm "f" of F32 2;
    PackHalf2x16 => PackHalves "f" of F32 2;
    PackDouble2x32 => PackDouble "x" of U32 2;
    UnpackSnorm2x16 => UnpackSnorm2 "x" of U32 1;
    UnpackUnorm2x16 => UnpackUnorm2 "x" of U32 1;
    UnpackHalf2x16 => UnpackHalvesWide "x" of U32 1;
    UnpackSnorm4x8 => UnpackSnorm4 "x" of U32 1;
    UnpackUnorm4x8 => UnpackUnorm4 "x" of U32 1;
    UnpackDouble2x32 => UnpackDouble "f" of F64 1;
    Length => Length "f";
    Distance => Distance "ff";
    Cross => Cross "ff";
    Normalize => Normalize "f";
    FaceForward => FaceForward "fff";
    Reflect => Reflect "ff";
    Refract => Refract "ffe";
    FindILsb => FindLsb "x";
    FindSMsb => FindMsb "w";
    FindUMsb => FindMsb "x";
}

/// Gives the result's vectors, and then that of an output operand.
pub(crate) fn extended<'m>(
    machine: &'m dyn Machine,
    op: GlslStd450Op,
    operands: &[Data],
) -> Result<Terms<'m>> {
    let (Some((own, pattern, only)), Some(first)) = (find(op), operands.first()) else {
        bail!("{op:?} is not supported")
    };
    let fits = match (own, &first.ty) {
        (Formula::Cross, ty) => ty.scalar_count() == 3,
        (_, Type::Matrix(matrix)) => matrix.columns == matrix.rows,
        (_, ty) => only
            .iter()
            .all(|&(scalar, count)| ty.shape() == Type::Vector(scalar, count).shape()),
    };
    ensure!(fits, "{op:?} does not take {}", first.ty);
    formula(machine, own, pattern, operands)
}
