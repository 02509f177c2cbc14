//! The table of the functions that extensions bring for sized types, subgroups, memory scopes and
//! ray queries. [`super::functions`] explains the rows.

use nir_builtins::Combine::{Add, And, Max, Min, Multiply, Or, Xor};
use nir_builtins::Formula::{AsFloat, AsInt, AsUint, Join, Split8, Split16, Split32};
use nir_builtins::GroupFunction::*;
use nir_core::{AtomicOp, RayField, RayQuery, Stage};

use super::Action::{self, Atomic, Clustered, Formula as Pure, Group, Ray, RayRead};
use super::functions::{Row, functions};
use crate::extension::Extensions as X;
use crate::language::feature::*;
use crate::language::{Feature, since};

const VOTE: Feature = NEVER.or(X::SUBGROUP_VOTE);
const ARITHMETIC: Feature = NEVER.or(X::SUBGROUP_ARITHMETIC);
const BALLOT: Feature = NEVER.or(X::SUBGROUP_BALLOT);
const SHUFFLE: Feature = NEVER.or(X::SUBGROUP_SHUFFLE);
const RELATIVE: Feature = NEVER.or(X::SUBGROUP_RELATIVE);
const CLUSTERED: Feature = NEVER.or(X::SUBGROUP_CLUSTERED);
const QUAD: Feature = NEVER.or(X::SUBGROUP_QUAD);
const ROTATE: Feature = NEVER.or(X::SUBGROUP_ROTATE);
const ARB_BALLOT: Feature = NEVER.or(X::BALLOT);
const ARB_VOTE: Feature = NEVER.or(X::GROUP_VOTE);
const CORE_VOTE: Feature = since(460, 0);
const LONG_ATOMICS: Feature = NEVER.or(X::ATOMIC_INT64);
const SCOPES: Feature = MEMORY_SCOPES;
const RAYS: Feature = RAY_QUERIES;

functions! {
    "doubleBitsToInt64" => (LONGS, "d", ":int64_t T", Pure(AsInt));
    "doubleBitsToUint64" => (LONGS, "d", ":uint64_t T", Pure(AsUint));
    "int64BitsToDouble" => (LONGS, "l", ":double T", Pure(AsFloat));
    "uint64BitsToDouble" => (LONGS, "m", ":double T", Pure(AsFloat));
    "float16BitsToInt16" | "halfBitsToInt16" => (SHORTS, "h", ":int16_t T", Pure(AsInt));
    "float16BitsToUint16" | "halfBitsToUint16" => (SHORTS, "h", ":uint16_t T", Pure(AsUint));
    "int16BitsToFloat16" | "int16BitsToHalf" => (HALVES, "x", ":float16_t T", Pure(AsFloat));
    "uint16BitsToFloat16" | "uint16BitsToHalf" => (HALVES, "y", ":float16_t T", Pure(AsFloat));
    "packInt2x32" => (LONGS, "s", "int64_t ivec2", Pure(Join));
    "packUint2x32" => (LONGS, "s", "uint64_t uvec2", Pure(Join));
    "unpackInt2x32" => (LONGS, "s", "!ivec2 int64_t", Pure(Split32));
    "unpackUint2x32" => (LONGS, "s", "!uvec2 uint64_t", Pure(Split32));
    "packInt2x16" => (SHORTS, "s", "!int i16vec2", Pure(Join));
    "packUint2x16" => (SHORTS, "s", "!uint u16vec2", Pure(Join));
    "packInt4x16" => (SHORTS, "s", "int64_t i16vec4", Pure(Join));
    "packUint4x16" => (SHORTS, "s", "uint64_t u16vec4", Pure(Join));
    "unpackInt2x16" => (SHORTS, "s", "i16vec2 int", Pure(Split16));
    "unpackUint2x16" => (SHORTS, "s", "u16vec2 uint", Pure(Split16));
    "unpackInt4x16" => (SHORTS, "s", "i16vec4 int64_t", Pure(Split16));
    "unpackUint4x16" => (SHORTS, "s", "u16vec4 uint64_t", Pure(Split16));
    "pack16" => (SIZED_TYPES, "s", "int16_t i8vec2", Pure(Join)) (SIZED_TYPES, "s", "uint16_t u8vec2", Pure(Join));
    "pack32" => (SIZED_TYPES, "s", "!int i8vec4", Pure(Join)) (SIZED_TYPES, "s", "!uint u8vec4", Pure(Join))
        (SIZED_TYPES, "s", "!int i16vec2", Pure(Join)) (SIZED_TYPES, "s", "!uint u16vec2", Pure(Join));
    "pack64" => (SIZED_TYPES, "s", "int64_t i16vec4", Pure(Join)) (SIZED_TYPES, "s", "uint64_t u16vec4", Pure(Join))
        (SIZED_TYPES, "s", "int64_t ivec2", Pure(Join)) (SIZED_TYPES, "s", "uint64_t uvec2", Pure(Join));
    "unpack8" => (SIZED_TYPES, "s", "i8vec2 int16_t", Pure(Split8)) (SIZED_TYPES, "s", "u8vec2 uint16_t", Pure(Split8))
        (SIZED_TYPES, "s", "i8vec4 int", Pure(Split8)) (SIZED_TYPES, "s", "u8vec4 uint", Pure(Split8));
    "unpack16" => (SIZED_TYPES, "s", "i16vec2 int", Pure(Split16)) (SIZED_TYPES, "s", "u16vec2 uint", Pure(Split16))
        (SIZED_TYPES, "s", "i16vec4 int64_t", Pure(Split16)) (SIZED_TYPES, "s", "u16vec4 uint64_t", Pure(Split16));
    "unpack32" => (SIZED_TYPES, "s", "!ivec2 int64_t", Pure(Split32)) (SIZED_TYPES, "s", "!uvec2 uint64_t", Pure(Split32));

    "atomicAdd" => (LONG_ATOMICS, "lm", "t &t t", Atomic(AtomicOp::Add))
        (SCOPES, "iulm", "t &t t int int int", Atomic(AtomicOp::Add));
    "atomicMin" => (LONG_ATOMICS, "l", "t &t t", Atomic(AtomicOp::IMin)) (LONG_ATOMICS, "m", "t &t t", Atomic(AtomicOp::UMin))
        (SCOPES, "il", "t &t t int int int", Atomic(AtomicOp::IMin)) (SCOPES, "um", "t &t t int int int", Atomic(AtomicOp::UMin));
    "atomicMax" => (LONG_ATOMICS, "l", "t &t t", Atomic(AtomicOp::IMax)) (LONG_ATOMICS, "m", "t &t t", Atomic(AtomicOp::UMax))
        (SCOPES, "il", "t &t t int int int", Atomic(AtomicOp::IMax)) (SCOPES, "um", "t &t t int int int", Atomic(AtomicOp::UMax));
    "atomicAnd" => (LONG_ATOMICS, "lm", "t &t t", Atomic(AtomicOp::And))
        (SCOPES, "iulm", "t &t t int int int", Atomic(AtomicOp::And));
    "atomicOr" => (LONG_ATOMICS, "lm", "t &t t", Atomic(AtomicOp::Or))
        (SCOPES, "iulm", "t &t t int int int", Atomic(AtomicOp::Or));
    "atomicXor" => (LONG_ATOMICS, "lm", "t &t t", Atomic(AtomicOp::Xor))
        (SCOPES, "iulm", "t &t t int int int", Atomic(AtomicOp::Xor));
    "atomicExchange" => (LONG_ATOMICS, "lm", "t &t t", Atomic(AtomicOp::Exchange))
        (SCOPES, "iulm", "t &t t int int int", Atomic(AtomicOp::Exchange));
    "atomicCompSwap" => (LONG_ATOMICS, "lm", "t &t t t", Atomic(AtomicOp::CompareExchange))
        (SCOPES, "iulm", "t &t t t int int int int int", Atomic(AtomicOp::CompareExchange));
    "atomicLoad" => (SCOPES, "iulm", "t &t int int int", Atomic(AtomicOp::Or));
    "atomicStore" => (SCOPES, "iulm", "void &t t int int int", Atomic(AtomicOp::Exchange));
    "controlBarrier" => (SCOPES, "s", "void int int int int", Action::ControlBarrier);
    "memoryBarrier" => (SCOPES, "s", "void int int int", Action::MemoryBarrier);
    "helperInvocationEXT" => (NEVER.or(X::DEMOTE), "s", "bool", Action::IsHelper, Fragment);

    "subgroupBarrier" => (SUBGROUPS, "s", "void", Action::SubgroupBarrier);
    "subgroupMemoryBarrier" | "subgroupMemoryBarrierBuffer" | "subgroupMemoryBarrierImage" =>
        (SUBGROUPS, "s", "void", Action::MemoryBarrier);
    "subgroupMemoryBarrierShared" => (SUBGROUPS, "s", "void", Action::MemoryBarrier, Compute);
    "subgroupElect" => (SUBGROUPS, "s", "bool", Group(Elect));
    "subgroupAll" => (VOTE, "b", "t t", Group(All));
    "subgroupAny" => (VOTE, "b", "t t", Group(Any));
    "subgroupAllEqual" => (VOTE, "fdiujvb", "bool T", Group(AllEqual));
    "subgroupBroadcast" => (BALLOT, "fdiujvb", "T T uint", Group(Shuffle));
    "subgroupBroadcastFirst" => (BALLOT, "fdiujvb", "T T", Group(BroadcastFirst));
    "subgroupBallot" => (BALLOT, "b", "!uvec4 t", Group(Ballot));
    "subgroupInverseBallot" => (BALLOT, "s", "bool uvec4", Group(InverseBallot));
    "subgroupBallotBitExtract" => (BALLOT, "s", "bool uvec4 uint", Group(BitExtract));
    "subgroupBallotBitCount" => (BALLOT, "s", "uint uvec4", Group(BitCount));
    "subgroupBallotInclusiveBitCount" => (BALLOT, "s", "uint uvec4", Group(InclusiveBitCount));
    "subgroupBallotExclusiveBitCount" => (BALLOT, "s", "uint uvec4", Group(ExclusiveBitCount));
    "subgroupBallotFindLSB" => (BALLOT, "s", "uint uvec4", Group(FindLsb));
    "subgroupBallotFindMSB" => (BALLOT, "s", "uint uvec4", Group(FindMsb));
    "subgroupShuffle" => (SHUFFLE, "fdiujvb", "T T uint", Group(Shuffle));
    "subgroupShuffleXor" => (SHUFFLE, "fdiujvb", "T T uint", Group(ShuffleXor));
    "subgroupShuffleUp" => (RELATIVE, "fdiujvb", "T T uint", Group(ShuffleUp));
    "subgroupShuffleDown" => (RELATIVE, "fdiujvb", "T T uint", Group(ShuffleDown));
    "subgroupRotate" => (ROTATE, "fdiujvb", "T T uint", Group(Rotate));
    "subgroupClusteredRotate" => (ROTATE, "fdiujvb", "T T uint uint", Clustered(Rotate));
    "subgroupQuadBroadcast" => (QUAD, "fdiujvb", "T T uint", Group(QuadBroadcast));
    "subgroupQuadSwapHorizontal" => (QUAD, "fdiujvb", "T T", Group(QuadSwap(1)));
    "subgroupQuadSwapVertical" => (QUAD, "fdiujvb", "T T", Group(QuadSwap(2)));
    "subgroupQuadSwapDiagonal" => (QUAD, "fdiujvb", "T T", Group(QuadSwap(3)));
    "subgroupAdd" => (ARITHMETIC, "fdiujv", "T T", Group(Reduce(Add)));
    "subgroupInclusiveAdd" => (ARITHMETIC, "fdiujv", "T T", Group(InclusiveScan(Add)));
    "subgroupExclusiveAdd" => (ARITHMETIC, "fdiujv", "T T", Group(ExclusiveScan(Add)));
    "subgroupClusteredAdd" => (CLUSTERED, "fdiujv", "T T uint", Clustered(Reduce(Add)));
    "subgroupMul" => (ARITHMETIC, "fdiujv", "T T", Group(Reduce(Multiply)));
    "subgroupInclusiveMul" => (ARITHMETIC, "fdiujv", "T T", Group(InclusiveScan(Multiply)));
    "subgroupExclusiveMul" => (ARITHMETIC, "fdiujv", "T T", Group(ExclusiveScan(Multiply)));
    "subgroupClusteredMul" => (CLUSTERED, "fdiujv", "T T uint", Clustered(Reduce(Multiply)));
    "subgroupMin" => (ARITHMETIC, "fdiujv", "T T", Group(Reduce(Min)));
    "subgroupInclusiveMin" => (ARITHMETIC, "fdiujv", "T T", Group(InclusiveScan(Min)));
    "subgroupExclusiveMin" => (ARITHMETIC, "fdiujv", "T T", Group(ExclusiveScan(Min)));
    "subgroupClusteredMin" => (CLUSTERED, "fdiujv", "T T uint", Clustered(Reduce(Min)));
    "subgroupMax" => (ARITHMETIC, "fdiujv", "T T", Group(Reduce(Max)));
    "subgroupInclusiveMax" => (ARITHMETIC, "fdiujv", "T T", Group(InclusiveScan(Max)));
    "subgroupExclusiveMax" => (ARITHMETIC, "fdiujv", "T T", Group(ExclusiveScan(Max)));
    "subgroupClusteredMax" => (CLUSTERED, "fdiujv", "T T uint", Clustered(Reduce(Max)));
    "subgroupAnd" => (ARITHMETIC, "iujvb", "T T", Group(Reduce(And)));
    "subgroupInclusiveAnd" => (ARITHMETIC, "iujvb", "T T", Group(InclusiveScan(And)));
    "subgroupExclusiveAnd" => (ARITHMETIC, "iujvb", "T T", Group(ExclusiveScan(And)));
    "subgroupClusteredAnd" => (CLUSTERED, "iujvb", "T T uint", Clustered(Reduce(And)));
    "subgroupOr" => (ARITHMETIC, "iujvb", "T T", Group(Reduce(Or)));
    "subgroupInclusiveOr" => (ARITHMETIC, "iujvb", "T T", Group(InclusiveScan(Or)));
    "subgroupExclusiveOr" => (ARITHMETIC, "iujvb", "T T", Group(ExclusiveScan(Or)));
    "subgroupClusteredOr" => (CLUSTERED, "iujvb", "T T uint", Clustered(Reduce(Or)));
    "subgroupXor" => (ARITHMETIC, "iujvb", "T T", Group(Reduce(Xor)));
    "subgroupInclusiveXor" => (ARITHMETIC, "iujvb", "T T", Group(InclusiveScan(Xor)));
    "subgroupExclusiveXor" => (ARITHMETIC, "iujvb", "T T", Group(ExclusiveScan(Xor)));
    "subgroupClusteredXor" => (CLUSTERED, "iujvb", "T T uint", Clustered(Reduce(Xor)));

    "anyInvocationARB" => (ARB_VOTE, "b", "t t", Group(Any));
    "allInvocationsARB" => (ARB_VOTE, "b", "t t", Group(All));
    "allInvocationsEqualARB" => (ARB_VOTE, "b", "t t", Group(AllEqual));
    "anyInvocation" => (CORE_VOTE, "b", "t t", Group(Any));
    "allInvocations" => (CORE_VOTE, "b", "t t", Group(All));
    "allInvocationsEqual" => (CORE_VOTE, "b", "t t", Group(AllEqual));
    "ballotARB" => (ARB_BALLOT, "b", "uint64_t t", Group(LongBallot));
    "readInvocationARB" => (ARB_BALLOT, "siu", "T T uint", Group(Shuffle));
    "readFirstInvocationARB" => (ARB_BALLOT, "siu", "T T", Group(BroadcastFirst));

    "rayQueryInitializeEXT" =>
        (RAYS, "s", "void rayQueryEXT accelerationStructureEXT uint uint vec3 float vec3 float", Ray(RayQuery::Initialize));
    "rayQueryProceedEXT" => (RAYS, "s", "bool rayQueryEXT", Ray(RayQuery::Proceed));
    "rayQueryTerminateEXT" => (RAYS, "s", "void rayQueryEXT", Ray(RayQuery::Terminate));
    "rayQueryConfirmIntersectionEXT" => (RAYS, "s", "void rayQueryEXT", Ray(RayQuery::Confirm));
    "rayQueryGenerateIntersectionEXT" => (RAYS, "s", "void rayQueryEXT float", Ray(RayQuery::Generate));
    "rayQueryGetRayTMinEXT" => (RAYS, "s", "float rayQueryEXT", RayRead(&[RayField::TMin]));
    "rayQueryGetRayFlagsEXT" => (RAYS, "s", "uint rayQueryEXT", RayRead(&[RayField::Flags]));
    "rayQueryGetWorldRayOriginEXT" => (RAYS, "s", "vec3 rayQueryEXT", RayRead(&[RayField::WorldOrigin]));
    "rayQueryGetWorldRayDirectionEXT" => (RAYS, "s", "vec3 rayQueryEXT", RayRead(&[RayField::WorldDirection]));
    "rayQueryGetIntersectionCandidateAABBOpaqueEXT" => (RAYS, "s", "bool rayQueryEXT", RayRead(&[RayField::Opaque]));
    "rayQueryGetIntersectionTypeEXT" => (RAYS, "s", "uint rayQueryEXT bool", RayRead(&[RayField::Kind]));
    "rayQueryGetIntersectionTEXT" => (RAYS, "s", "float rayQueryEXT bool", RayRead(&[RayField::T]));
    "rayQueryGetIntersectionInstanceCustomIndexEXT" => (RAYS, "s", "int rayQueryEXT bool", RayRead(&[RayField::CustomIndex]));
    "rayQueryGetIntersectionInstanceIdEXT" => (RAYS, "s", "int rayQueryEXT bool", RayRead(&[RayField::Instance]));
    "rayQueryGetIntersectionInstanceShaderBindingTableRecordOffsetEXT" =>
        (RAYS, "s", "uint rayQueryEXT bool", RayRead(&[RayField::RecordOffset]));
    "rayQueryGetIntersectionGeometryIndexEXT" => (RAYS, "s", "int rayQueryEXT bool", RayRead(&[RayField::Geometry]));
    "rayQueryGetIntersectionPrimitiveIndexEXT" => (RAYS, "s", "int rayQueryEXT bool", RayRead(&[RayField::Primitive]));
    "rayQueryGetIntersectionBarycentricsEXT" => (RAYS, "s", "vec2 rayQueryEXT bool", RayRead(&[RayField::Barycentrics]));
    "rayQueryGetIntersectionFrontFaceEXT" => (RAYS, "s", "bool rayQueryEXT bool", RayRead(&[RayField::FrontFace]));
    "rayQueryGetIntersectionObjectRayOriginEXT" => (RAYS, "s", "vec3 rayQueryEXT bool", RayRead(&[RayField::ObjectOrigin]));
    "rayQueryGetIntersectionObjectRayDirectionEXT" => (RAYS, "s", "vec3 rayQueryEXT bool", RayRead(&[RayField::ObjectDirection]));
    "rayQueryGetIntersectionObjectToWorldEXT" => (RAYS, "s", "mat4x3 rayQueryEXT bool", RayRead(&RayField::OBJECT_TO_WORLD));
    "rayQueryGetIntersectionWorldToObjectEXT" => (RAYS, "s", "mat4x3 rayQueryEXT bool", RayRead(&RayField::WORLD_TO_OBJECT));
}
