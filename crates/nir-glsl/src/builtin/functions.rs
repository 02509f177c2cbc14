//! The table of built-in functions, other than those on textures and images.
//!
//! A row gives the feature that brings it, its scalars, its types and its action.
//!
//! | scalar | stands for |
//! |---|---|
//! | `f` | `float`, and `float16_t` where that exists |
//! | `s`, `d` | `float` alone; `double` where that exists |
//! | `i`, `u`, `b` | `int`, `uint`, `bool` |
//! | `j`, `v` | the signed and the unsigned integers of other sizes, where they exist |
//! | `l`, `m` | `int64_t`, `uint64_t` |
//! | `h`, `x`, `y` | `float16_t`, `int16_t`, `uint16_t` |
//!
//! The types are the result's and then the parameters', with `>` before an output and `&` before
//! one that goes both ways. A leading `!` means high precision.
//!
//! | type | stands for |
//! |---|---|
//! | `T`, `t` | the row's scalar or a vector of it; the scalar alone |
//! | `V`, `3` | a vector of it; one of three components |
//! | `B`, `I`, `U`, `F` | `bool`, `int`, `uint` or `float` with as many components as `T` |
//! | `M`, `X`, `Q` | a matrix; its transpose; a square matrix |
//! | `C`, `R`, `O` | a column; a row; their outer product |
//! | `A` | `atomic_uint` |
//! | `:name` | that scalar type, with as many components as `T` |

use nir_builtins::Formula::*;
use nir_core::Derivative::{XCoarse, XFine, YCoarse, YFine};
use nir_core::{AtomicOp, Base, Scalar, Stage, Type};

use super::Action::{
    self, Atomic, Counter, Derivative, Formula as Pure, FreeDerivative, FreeWidth, Width,
};
use super::{CounterOp, Parameter, Signature};
use crate::extension::Extensions as X;
use crate::language::feature::*;
use crate::language::{Feature, Language, since};
use crate::tree::Direction;
use crate::types;

pub(super) struct Row {
    pub feature: Feature,
    pub stage: Option<Stage>,
    pub scalars: &'static str,
    pub types: &'static str,
    pub action: Action,
}

const BIT_ENCODING: Feature = since(330, 300).or(X::BIT_ENCODING).or(X::GPU_SHADER5);
const INTEGER_FUNCTIONS: Feature = since(400, 310).or(X::GPU_SHADER5).or(X::INTEGER_FUNCTIONS);
const PACK_BYTES: Feature = since(400, 310).or(X::GPU_SHADER5).or(X::PACKING);
const PACK_UNORM: Feature = since(400, 300).or(X::GPU_SHADER5).or(X::PACKING);
const PACK_SHORTS: Feature = since(420, 300).or(X::PACKING);
const INTEGER_MIX: Feature = since(450, 310)
    .or(X::INTEGER_MIX)
    .or(X::ES3_1_COMPATIBILITY);
const DERIVATIVES: Feature = since(110, 300).or(X::DERIVATIVES);
const DERIVATIVE_CONTROL: Feature = since(450, 0).or(X::DERIVATIVE_CONTROL);
const MEMORY_ATOMICS: Feature = STORAGE_BLOCKS.or(X::COMPUTE_SHADER);
const TRINARY: Feature = NEVER.or(X::TRINARY_MINMAX);
const COUNTER_OPS: Feature = since(460, 0);
const COUNTER_OPS_ARB: Feature = NEVER.or(X::COUNTER_OPS);

macro_rules! functions {
    (@stage) => { None };
    (@stage $stage:ident) => { Some(Stage::$stage) };
    ($($($name:literal)|+ => $(($feature:expr, $scalars:literal, $types:literal, $action:expr $(, $stage:ident)?))+;)*) => {
        pub(super) fn rows(name: &str) -> &'static [Row] {
            match name {
                $($($name)|+ => const {
                    &[$(Row { feature: $feature, stage: functions!(@stage $($stage)?), scalars: $scalars, types: $types, action: $action }),+]
                },)*
                _ => &[],
            }
        }
    };
}

pub(super) use functions;

functions! {
    "radians" => (ALWAYS, "f", "T T", Pure(Radians));
    "degrees" => (ALWAYS, "f", "T T", Pure(Degrees));
    "sin" => (ALWAYS, "f", "T T", Pure(Sin));
    "cos" => (ALWAYS, "f", "T T", Pure(Cos));
    "tan" => (ALWAYS, "f", "T T", Pure(Tan));
    "asin" => (ALWAYS, "f", "T T", Pure(Asin));
    "acos" => (ALWAYS, "f", "T T", Pure(Acos));
    "atan" => (ALWAYS, "f", "T T", Pure(Atan)) (ALWAYS, "f", "T T T", Pure(Atan2));
    "sinh" => (V130, "f", "T T", Pure(Sinh));
    "cosh" => (V130, "f", "T T", Pure(Cosh));
    "tanh" => (V130, "f", "T T", Pure(Tanh));
    "asinh" => (V130, "f", "T T", Pure(Asinh));
    "acosh" => (V130, "f", "T T", Pure(Acosh));
    "atanh" => (V130, "f", "T T", Pure(Atanh));

    "pow" => (ALWAYS, "f", "T T T", Pure(Pow));
    "exp" => (ALWAYS, "f", "T T", Pure(Exp));
    "log" => (ALWAYS, "f", "T T", Pure(Log));
    "exp2" => (ALWAYS, "f", "T T", Pure(Exp2));
    "log2" => (ALWAYS, "f", "T T", Pure(Log2));
    "sqrt" => (ALWAYS, "fd", "T T", Pure(Sqrt));
    "inversesqrt" => (ALWAYS, "fd", "T T", Pure(InverseSqrt));

    "abs" => (ALWAYS, "fd", "T T", Pure(Abs)) (V130, "ij", "T T", Pure(Abs));
    "sign" => (ALWAYS, "fd", "T T", Pure(Sign)) (V130, "ij", "T T", Pure(Sign));
    "floor" => (ALWAYS, "fd", "T T", Pure(Floor));
    "ceil" => (ALWAYS, "fd", "T T", Pure(Ceil));
    "trunc" => (V130, "fd", "T T", Pure(Trunc));
    "round" => (V130, "fd", "T T", Pure(Round));
    "roundEven" => (V130, "fd", "T T", Pure(RoundEven));
    "fract" => (ALWAYS, "fd", "T T", Pure(Fract));
    "mod" => (ALWAYS, "fd", "T T T", Pure(Mod)) (ALWAYS, "fd", "V V t", Pure(Mod));
    "modf" => (V130, "fd", "T T >T", Pure(Modf));
    "min" => (ALWAYS, "fd", "T T T", Pure(Min)) (ALWAYS, "fd", "V V t", Pure(Min))
        (V130, "iujv", "T T T", Pure(Min)) (V130, "iujv", "V V t", Pure(Min));
    "max" => (ALWAYS, "fd", "T T T", Pure(Max)) (ALWAYS, "fd", "V V t", Pure(Max))
        (V130, "iujv", "T T T", Pure(Max)) (V130, "iujv", "V V t", Pure(Max));
    "clamp" => (ALWAYS, "fd", "T T T T", Pure(Clamp)) (ALWAYS, "fd", "V V t t", Pure(Clamp))
        (V130, "iujv", "T T T T", Pure(Clamp)) (V130, "iujv", "V V t t", Pure(Clamp));
    "min3" => (TRINARY, "fiu", "T T T T", Pure(Min3));
    "max3" => (TRINARY, "fiu", "T T T T", Pure(Max3));
    "mid3" => (TRINARY, "fiu", "T T T T", Pure(Mid3));
    "mix" => (ALWAYS, "fd", "T T T T", Pure(Mix)) (ALWAYS, "fd", "V V V t", Pure(Mix))
        (V130, "fd", "T T T B", Pure(Choose)) (INTEGER_MIX, "iub", "T T T B", Pure(Choose))
        (ALWAYS, "jv", "T T T B", Pure(Choose));
    "step" => (ALWAYS, "fd", "T T T", Pure(Step)) (ALWAYS, "fd", "V t V", Pure(Step));
    "smoothstep" => (ALWAYS, "fd", "T T T T", Pure(SmoothStep))
        (ALWAYS, "fd", "V t t V", Pure(SmoothStep));
    "isnan" => (V130, "fd", "B T", Pure(IsNan));
    "isinf" => (V130, "fd", "B T", Pure(IsInf));
    "fma" => (PRECISE, "f", "T T T T", Pure(Fma)) (DOUBLES, "d", "T T T T", Pure(Fma));
    "frexp" => (INTEGER_FUNCTIONS, "f", "!T T >I", Pure(Frexp)) (DOUBLES, "d", "T T >I", Pure(Frexp));
    "ldexp" => (INTEGER_FUNCTIONS, "f", "!T T I", Pure(Ldexp)) (DOUBLES, "d", "T T I", Pure(Ldexp));

    "floatBitsToInt" => (BIT_ENCODING, "s", "!I T", Pure(AsInt));
    "floatBitsToUint" => (BIT_ENCODING, "s", "!U T", Pure(AsUint));
    "intBitsToFloat" => (BIT_ENCODING, "i", "!F T", Pure(AsFloat));
    "uintBitsToFloat" => (BIT_ENCODING, "u", "!F T", Pure(AsFloat));
    "packUnorm2x16" => (PACK_UNORM, "s", "!uint vec2", Pure(PackUnorm));
    "packSnorm2x16" => (PACK_SHORTS, "s", "!uint vec2", Pure(PackSnorm));
    "packUnorm4x8" => (PACK_BYTES, "s", "!uint vec4", Pure(PackUnorm));
    "packSnorm4x8" => (PACK_BYTES, "s", "!uint vec4", Pure(PackSnorm));
    "packHalf2x16" => (PACK_SHORTS, "s", "!uint vec2", Pure(PackHalves));
    "packFloat2x16" => (HALVES, "s", "!uint f16vec2", Pure(PackHalves));
    "packDouble2x32" => (DOUBLES, "d", "double uvec2", Pure(PackDouble));
    "unpackUnorm2x16" => (PACK_UNORM, "s", "!vec2 uint", Pure(UnpackUnorm2));
    "unpackSnorm2x16" => (PACK_SHORTS, "s", "!vec2 uint", Pure(UnpackSnorm2));
    "unpackUnorm4x8" => (PACK_BYTES, "s", "!vec4 uint", Pure(UnpackUnorm4));
    "unpackSnorm4x8" => (PACK_BYTES, "s", "!vec4 uint", Pure(UnpackSnorm4));
    "unpackHalf2x16" => (PACK_SHORTS, "s", "!vec2 uint", Pure(UnpackHalvesWide));
    "unpackFloat2x16" => (HALVES, "s", "!f16vec2 uint", Pure(UnpackHalves));
    "unpackDouble2x32" => (DOUBLES, "d", "uvec2 double", Pure(UnpackDouble));

    "length" => (ALWAYS, "fd", "t T", Pure(Length));
    "distance" => (ALWAYS, "fd", "t T T", Pure(Distance));
    "dot" => (ALWAYS, "fd", "t T T", Pure(Dot));
    "cross" => (ALWAYS, "fd", "3 3 3", Pure(Cross));
    "normalize" => (ALWAYS, "fd", "T T", Pure(Normalize));
    "faceforward" => (ALWAYS, "fd", "T T T T", Pure(FaceForward));
    "reflect" => (ALWAYS, "fd", "T T T", Pure(Reflect));
    "refract" => (ALWAYS, "fd", "T T T t", Pure(Refract));
    "ftransform" => (DESKTOP, "s", "vec4", Action::Transform, Vertex);

    "matrixCompMult" => (ALWAYS, "fd", "M M M", Pure(ComponentProduct));
    "outerProduct" => (V120, "fd", "O C R", Pure(OuterProduct));
    "transpose" => (V120, "fd", "X M", Pure(Transpose));
    "determinant" => (since(150, 300), "fd", "t Q", Pure(Determinant));
    "inverse" => (since(140, 300), "fd", "Q Q", Pure(Inverse));

    "lessThan" => (ALWAYS, "fdiujv", "B V V", Pure(Less));
    "lessThanEqual" => (ALWAYS, "fdiujv", "B V V", Pure(LessEqual));
    "greaterThan" => (ALWAYS, "fdiujv", "B V V", Pure(Greater));
    "greaterThanEqual" => (ALWAYS, "fdiujv", "B V V", Pure(GreaterEqual));
    "equal" => (ALWAYS, "fdiujvb", "B V V", Pure(Equal));
    "notEqual" => (ALWAYS, "fdiujvb", "B V V", Pure(NotEqual));
    "any" => (ALWAYS, "b", "t V", Pure(Any));
    "all" => (ALWAYS, "b", "t V", Pure(All));
    "not" => (ALWAYS, "b", "V V", Pure(Not));

    "uaddCarry" => (INTEGER_FUNCTIONS, "u", "!T T T >T", Pure(AddCarry));
    "usubBorrow" => (INTEGER_FUNCTIONS, "u", "!T T T >T", Pure(SubtractBorrow));
    "umulExtended" => (INTEGER_FUNCTIONS, "u", "void T T >T >T", Pure(MultiplyExtended));
    "imulExtended" => (INTEGER_FUNCTIONS, "i", "void T T >T >T", Pure(MultiplyExtended));
    "bitfieldExtract" => (INTEGER_FUNCTIONS, "iu", "T T int int", Pure(BitfieldExtract));
    "bitfieldInsert" => (INTEGER_FUNCTIONS, "iu", "T T T int int", Pure(BitfieldInsert));
    "bitfieldReverse" => (INTEGER_FUNCTIONS, "iu", "!T T", Pure(BitfieldReverse));
    "bitCount" => (INTEGER_FUNCTIONS, "iujv", "I T", Pure(BitCount));
    "findLSB" => (INTEGER_FUNCTIONS, "iujv", "I T", Pure(FindLsb));
    "findMSB" => (INTEGER_FUNCTIONS, "iujv", "I T", Pure(FindMsb));

    "dFdx" => (DERIVATIVES, "f", "T T", FreeDerivative(XFine), Fragment);
    "dFdy" => (DERIVATIVES, "f", "T T", FreeDerivative(YFine), Fragment);
    "fwidth" => (DERIVATIVES, "f", "T T", FreeWidth, Fragment);
    "dFdxFine" => (DERIVATIVE_CONTROL, "f", "T T", Derivative(XFine), Fragment);
    "dFdyFine" => (DERIVATIVE_CONTROL, "f", "T T", Derivative(YFine), Fragment);
    "fwidthFine" => (DERIVATIVE_CONTROL, "f", "T T", Width(XFine, YFine), Fragment);
    "dFdxCoarse" => (DERIVATIVE_CONTROL, "f", "T T", Derivative(XCoarse), Fragment);
    "dFdyCoarse" => (DERIVATIVE_CONTROL, "f", "T T", Derivative(YCoarse), Fragment);
    "fwidthCoarse" => (DERIVATIVE_CONTROL, "f", "T T", Width(XCoarse, YCoarse), Fragment);
    "interpolateAtCentroid" => (SAMPLE_INTERPOLATION, "f", "T T", Action::Interpolate, Fragment);
    "interpolateAtSample" => (SAMPLE_INTERPOLATION, "f", "T T int", Action::Interpolate, Fragment);
    "interpolateAtOffset" => (SAMPLE_INTERPOLATION, "f", "T T vec2", Action::Interpolate, Fragment);

    "noise1" => (DESKTOP, "s", "float T", Action::Noise);
    "noise2" => (DESKTOP, "s", "vec2 T", Action::Noise);
    "noise3" => (DESKTOP, "s", "vec3 T", Action::Noise);
    "noise4" => (DESKTOP, "s", "vec4 T", Action::Noise);

    "atomicAdd" => (MEMORY_ATOMICS, "iu", "t &t t", Atomic(AtomicOp::Add));
    "atomicMin" => (MEMORY_ATOMICS, "i", "t &t t", Atomic(AtomicOp::IMin))
        (MEMORY_ATOMICS, "u", "t &t t", Atomic(AtomicOp::UMin));
    "atomicMax" => (MEMORY_ATOMICS, "i", "t &t t", Atomic(AtomicOp::IMax))
        (MEMORY_ATOMICS, "u", "t &t t", Atomic(AtomicOp::UMax));
    "atomicAnd" => (MEMORY_ATOMICS, "iu", "t &t t", Atomic(AtomicOp::And));
    "atomicOr" => (MEMORY_ATOMICS, "iu", "t &t t", Atomic(AtomicOp::Or));
    "atomicXor" => (MEMORY_ATOMICS, "iu", "t &t t", Atomic(AtomicOp::Xor));
    "atomicExchange" => (MEMORY_ATOMICS, "iu", "t &t t", Atomic(AtomicOp::Exchange));
    "atomicCompSwap" => (MEMORY_ATOMICS, "iu", "t &t t t", Atomic(AtomicOp::CompareExchange));

    "atomicCounter" => (ATOMIC_COUNTERS, "u", "t A", Counter(CounterOp::Read));
    "atomicCounterIncrement" => (ATOMIC_COUNTERS, "u", "t A", Counter(CounterOp::Increment));
    "atomicCounterDecrement" => (ATOMIC_COUNTERS, "u", "t A", Counter(CounterOp::Decrement));
    "atomicCounterSubtract" => (COUNTER_OPS, "u", "t A t", Counter(CounterOp::Subtract));
    "atomicCounterAdd" => (COUNTER_OPS, "u", "t A t", counter(AtomicOp::Add));
    "atomicCounterMin" => (COUNTER_OPS, "u", "t A t", counter(AtomicOp::UMin));
    "atomicCounterMax" => (COUNTER_OPS, "u", "t A t", counter(AtomicOp::UMax));
    "atomicCounterAnd" => (COUNTER_OPS, "u", "t A t", counter(AtomicOp::And));
    "atomicCounterOr" => (COUNTER_OPS, "u", "t A t", counter(AtomicOp::Or));
    "atomicCounterXor" => (COUNTER_OPS, "u", "t A t", counter(AtomicOp::Xor));
    "atomicCounterExchange" => (COUNTER_OPS, "u", "t A t", counter(AtomicOp::Exchange));
    "atomicCounterCompSwap" => (COUNTER_OPS, "u", "t A t t", counter(AtomicOp::CompareExchange));
    "atomicCounterSubtractARB" => (COUNTER_OPS_ARB, "u", "t A t", Counter(CounterOp::Subtract));
    "atomicCounterAddARB" => (COUNTER_OPS_ARB, "u", "t A t", counter(AtomicOp::Add));
    "atomicCounterMinARB" => (COUNTER_OPS_ARB, "u", "t A t", counter(AtomicOp::UMin));
    "atomicCounterMaxARB" => (COUNTER_OPS_ARB, "u", "t A t", counter(AtomicOp::UMax));
    "atomicCounterAndARB" => (COUNTER_OPS_ARB, "u", "t A t", counter(AtomicOp::And));
    "atomicCounterOrARB" => (COUNTER_OPS_ARB, "u", "t A t", counter(AtomicOp::Or));
    "atomicCounterXorARB" => (COUNTER_OPS_ARB, "u", "t A t", counter(AtomicOp::Xor));
    "atomicCounterExchangeARB" => (COUNTER_OPS_ARB, "u", "t A t", counter(AtomicOp::Exchange));
    "atomicCounterCompSwapARB" => (COUNTER_OPS_ARB, "u", "t A t t", counter(AtomicOp::CompareExchange));

    "EmitVertex" => (ALWAYS, "s", "void", Action::EmitVertex, Geometry);
    "EndPrimitive" => (ALWAYS, "s", "void", Action::EndPrimitive, Geometry);
    "EmitStreamVertex" => (GPU_SHADER5, "s", "void int", Action::EmitVertex, Geometry);
    "EndStreamPrimitive" => (GPU_SHADER5, "s", "void int", Action::EndPrimitive, Geometry);

    "barrier" => (COMPUTE, "s", "void", Action::Barrier, Compute)
        (TESSELLATION, "s", "void", Action::Barrier, TessControl);
    "memoryBarrier" => (IMAGES, "s", "void", Action::MemoryBarrier);
    "memoryBarrierAtomicCounter" | "memoryBarrierBuffer" | "memoryBarrierImage" =>
        (COMPUTE, "s", "void", Action::MemoryBarrier);
    "memoryBarrierShared" | "groupMemoryBarrier" => (COMPUTE, "s", "void", Action::MemoryBarrier, Compute);
}

/// A function's rows in this table and in that of the extensions.
pub(super) fn all_rows(name: &str) -> impl Iterator<Item = &'static Row> + use<> {
    rows(name).iter().chain(super::extended::rows(name))
}

const fn counter(op: AtomicOp) -> Action {
    Counter(CounterOp::Other(op))
}

/// The type that a word of the table stands for, given the shapes of the arguments.
fn instantiate(word: &str, scalar: Scalar, arguments: &[Type]) -> Option<Type> {
    let count = |ty: &Type| {
        if let Type::Vector(_, count) = *ty {
            count
        } else {
            1
        }
    };
    let width = arguments
        .first()
        .map_or(1, count)
        .max(arguments.last().map_or(1, count));
    let vector = |index: usize| arguments.get(index).map(count).filter(|&count| count > 1);
    let matrix = || {
        if let Some(Type::Matrix(matrix)) = arguments.first() {
            Some(matrix)
        } else {
            None
        }
    };
    Some(match word {
        "T" => Type::Vector(scalar, arguments.first().map_or(1, count)),
        "t" => Type::Vector(scalar, 1),
        "V" => Type::Vector(scalar, width.max(2)),
        "3" => Type::Vector(scalar, 3),
        "B" | "I" | "U" | "F" => {
            let scalar =
                [Scalar::BOOL, Scalar::I32, Scalar::U32, Scalar::F32]["BIUF".find(word)?];
            Type::Vector(scalar, arguments.first().map_or(1, count))
        }
        "M" => matrix().map(|given| types::matrix(scalar, given.columns, given.rows))?,
        "X" => matrix().map(|given| types::matrix(scalar, given.rows, given.columns))?,
        "Q" => matrix().map(|given| types::matrix(scalar, given.rows, given.rows))?,
        "C" => Type::Vector(scalar, vector(0)?),
        "R" => Type::Vector(scalar, vector(1)?),
        "O" => types::matrix(scalar, vector(1)?, vector(0)?),
        "A" => Type::AtomicCounter,
        _ if let Some(name) = word.strip_prefix(':') => Type::Vector(
            types::scalar(&types::from_name(name)?)?,
            arguments.first().map_or(1, count),
        ),
        name => types::from_name(name)?,
    })
}

impl Row {
    pub fn is_in(&self, language: &Language) -> bool {
        let fixed_function = matches!(self.action, Action::Transform);
        // GLSL 1.10 has no conversion that could serve `min(int, int)`, and drivers take it.
        let tolerated = language.version == 110 && matches!(self.action, Pure(Min | Max));
        (language.has(self.feature) || tolerated)
            && self.stage.is_none_or(|stage| stage == language.stage)
            && (language.compatibility || !fixed_function)
    }

    fn scalars(&self, language: &Language) -> impl Iterator<Item = Scalar> {
        const LETTERS: [(&str, Scalar, Feature); 12] = [
            ("j", Scalar::new(Base::Int, 8), BYTES),
            ("v", Scalar::new(Base::Uint, 8), BYTES),
            ("jx", Scalar::new(Base::Int, 16), SHORTS),
            ("vy", Scalar::new(Base::Uint, 16), SHORTS),
            ("jl", Scalar::I64, LONGS),
            ("vm", Scalar::U64, LONGS),
            ("fs", Scalar::F32, ALWAYS),
            ("fh", Scalar::F16, HALVES),
            ("d", Scalar::F64, DOUBLES),
            ("i", Scalar::I32, ALWAYS),
            ("u", Scalar::U32, V130),
            ("b", Scalar::BOOL, ALWAYS),
        ];
        let named = |letters: &str| {
            self.scalars
                .bytes()
                .any(|letter| letters.as_bytes().contains(&letter))
        };
        LETTERS
            .iter()
            .filter(move |row| named(row.0) && language.has(row.2))
            .map(|row| row.1)
    }

    fn signature(&self, scalar: Scalar, arguments: &[Type]) -> Option<Signature> {
        let mut text = self.types;
        let highp = types::eat(&mut text, "!");
        let mut words = text.split(' ');
        let parameter = |mut word: &str| -> Option<Parameter> {
            let direction = match (types::eat(&mut word, ">"), types::eat(&mut word, "&")) {
                (true, _) => Direction::Out,
                (_, true) => Direction::InOut,
                _ => Direction::In,
            };
            Some((instantiate(word, scalar, arguments)?, direction))
        };
        let result = instantiate(words.next()?, scalar, arguments)?;
        Some(Signature {
            result,
            parameters: words.map(parameter).collect::<Option<_>>()?,
            action: self.action,
            highp,
        })
    }
}

pub(super) fn signatures(name: &str, arguments: &[Type], language: &Language) -> Vec<Signature> {
    let rows = all_rows(name).filter(|row| row.is_in(language));
    rows.flat_map(|row| {
        row.scalars(language)
            .filter_map(|scalar| row.signature(scalar, arguments))
    })
    .collect()
}
