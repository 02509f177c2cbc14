//! The names of operations and types: words joined by dots, as in `atomic.shared.add`.

use std::fmt;

use super::COMPONENTS;
use crate::{
    AluOp, AtomicOp, Base, Derivative, Dimension, Intrinsic, Jump, Op, RayField, RayQuery,
    Reduction, Space, Subgroup, Texture, TextureKind, TextureOp, Type,
};

const PLAIN_SUBGROUP_OPS: [(&str, Subgroup); 7] = [
    ("size", Subgroup::Size),
    ("invocation", Subgroup::Invocation),
    ("elect", Subgroup::Elect),
    ("ballot", Subgroup::Ballot),
    ("read_first", Subgroup::ReadFirst),
    ("shuffle", Subgroup::Shuffle),
    ("barrier", Subgroup::Barrier),
];

const PLAIN_RAY_QUERY_OPS: [(&str, RayQuery); 5] = [
    ("initialize", RayQuery::Initialize),
    ("proceed", RayQuery::Proceed),
    ("terminate", RayQuery::Terminate),
    ("confirm", RayQuery::Confirm),
    ("generate", RayQuery::Generate),
];

const PLAIN_INTRINSICS: [(&str, Intrinsic); 11] = [
    ("discard_if", Intrinsic::DiscardIf),
    ("is_helper", Intrinsic::IsHelper),
    ("address_of", Intrinsic::AddressOf),
    ("array_length", Intrinsic::ArrayLength),
    ("declare_register", Intrinsic::DeclareRegister),
    ("load_register", Intrinsic::LoadRegister),
    ("store_register", Intrinsic::StoreRegister),
    ("buffer_size", Intrinsic::BufferSize),
    ("discard", Intrinsic::Discard),
    ("barrier", Intrinsic::Barrier),
    ("memory_barrier", Intrinsic::MemoryBarrier),
];

const PLAIN_TEXTURE_OPS: [(&str, TextureOp); 17] = [
    ("sample", TextureOp::Sample),
    ("sample_bias", TextureOp::SampleBias),
    ("sample_lod", TextureOp::SampleLod),
    ("sample_grad", TextureOp::SampleGrad),
    ("gather_x", TextureOp::Gather(0)),
    ("gather_y", TextureOp::Gather(1)),
    ("gather_z", TextureOp::Gather(2)),
    ("gather_w", TextureOp::Gather(3)),
    ("fetch", TextureOp::Fetch),
    ("size", TextureOp::Size),
    ("levels", TextureOp::Levels),
    ("query_lod", TextureOp::QueryLod),
    ("image_load", TextureOp::ImageLoad),
    ("image_store", TextureOp::ImageStore),
    ("image_size", TextureOp::ImageSize),
    ("samples", TextureOp::Samples),
    ("image_samples", TextureOp::ImageSamples),
];

fn name_in<T: PartialEq>(table: &[(&'static str, T)], item: T) -> &'static str {
    table
        .iter()
        .find(|entry| entry.1 == item)
        .map_or("?", |entry| entry.0)
}

fn named_in<T: Copy>(table: &[(&str, T)], name: &str) -> Option<T> {
    table
        .iter()
        .find(|entry| entry.0 == name)
        .map(|entry| entry.1)
}

fn suffix(present: bool, text: &str) -> &str {
    if present { text } else { "" }
}

impl fmt::Display for Op {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Const(_) => f.write_str("const"),
            Self::Undef => f.write_str("undef"),
            Self::Phi => f.write_str("phi"),
            Self::Vec => f.write_str("vec"),
            Self::Alu(op) => op.fmt(f),
            Self::DerefVariable(_) => f.write_str("deref"),
            Self::DerefIndex => f.write_str("deref_index"),
            Self::DerefField(field) => write!(f, "deref_field.{field}"),
            Self::Intrinsic(intrinsic) => intrinsic.fmt(f),
            Self::Texture(texture) => texture.fmt(f),
            Self::Call(_) => f.write_str("call"),
            Self::Jump(jump) => jump.fmt(f),
        }
    }
}

impl fmt::Display for Intrinsic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::LoadDeref { reorder } => write!(f, "load_deref{}", suffix(reorder, ".reorder")),
            Self::StoreDeref { mask } => {
                let written = (0..4).filter(|c| mask >> c & 1 == 1).map(|c| COMPONENTS[c]);
                write!(f, "store_deref.{}", written.collect::<String>())
            }
            Self::AtomicDeref(op) => write!(f, "atomic_deref.{op}"),
            Self::LoadInput(word) => write!(f, "load_input.{word}"),
            Self::StoreOutput(word) => write!(f, "store_output.{word}"),
            Self::Load { space, reorder } => {
                write!(f, "load.{space}{}", suffix(reorder, ".reorder"))
            }
            Self::Store(space) => write!(f, "store.{space}"),
            Self::Atomic(space, op) => write!(f, "atomic.{space}.{op}"),
            Self::Derivative(kind) => write!(f, "derivative.{kind}"),
            Self::EmitVertex(stream) => write!(f, "emit_vertex.{stream}"),
            Self::EndPrimitive(stream) => write!(f, "end_primitive.{stream}"),
            Self::Subgroup(op) => op.fmt(f),
            Self::RayQuery(op) => op.fmt(f),
            plain => f.write_str(name_in(&PLAIN_INTRINSICS, plain)),
        }
    }
}

impl fmt::Display for Subgroup {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Reduce { op, cluster: 64 } => write!(f, "subgroup.reduce.{op}"),
            Self::Reduce { op, cluster } => write!(f, "subgroup.reduce.{op}.{cluster}"),
            Self::InclusiveScan(op) => write!(f, "subgroup.inclusive_scan.{op}"),
            Self::ExclusiveScan(op) => write!(f, "subgroup.exclusive_scan.{op}"),
            plain => write!(f, "subgroup.{}", name_in(&PLAIN_SUBGROUP_OPS, plain)),
        }
    }
}

impl fmt::Display for RayQuery {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Read { field, committed } => {
                write!(
                    f,
                    "ray_query.read.{field}{}",
                    suffix(committed, ".committed")
                )
            }
            plain => write!(f, "ray_query.{}", name_in(&PLAIN_RAY_QUERY_OPS, plain)),
        }
    }
}

impl fmt::Display for Texture {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.op {
            TextureOp::ImageAtomic(op) => write!(f, "texture.image_atomic_{op}")?,
            plain => write!(f, "texture.{}", name_in(&PLAIN_TEXTURE_OPS, plain))?,
        }
        write!(f, ".{}{}", self.kind, suffix(self.offset, ".offset"))
    }
}

impl fmt::Display for TextureKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (array, shadow) = (suffix(self.array, ".array"), suffix(self.shadow, ".shadow"));
        write!(f, "{}.{}{array}{shadow}", self.dimension, self.texel)
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let stride =
            |stride: Option<u32>| stride.map_or(String::new(), |bytes| format!(" stride {bytes}"));
        match self {
            Self::Vector(scalar, 1) => write!(f, "{}{}", scalar.base, scalar.bits),
            Self::Vector(scalar, count) => write!(f, "{}{}x{count}", scalar.base, scalar.bits),
            Self::Matrix(matrix) => {
                let column = Self::Vector(matrix.scalar, matrix.rows);
                let order = suffix(matrix.row_major, " row_major");
                write!(
                    f,
                    "matrix[{column}; {}{}{order}]",
                    matrix.columns,
                    stride(matrix.stride)
                )
            }
            Self::Array(array) => {
                let length = array
                    .length
                    .map_or("?".to_owned(), |length| length.to_string());
                crate::limits::recurse(|| {
                    write!(f, "[{}; {length}{}]", array.element, stride(array.stride))
                })
            }
            Self::Struct(members) => {
                write!(f, "struct {} (", super::print::Name(&members.name))?;
                for (index, field) in members.fields.iter().enumerate() {
                    let (name, facts) = (
                        super::print::Name(&field.name),
                        super::print::facts(&field.qualifiers),
                    );
                    crate::limits::recurse(|| {
                        write!(f, "{}{name}: {}{facts}", suffix(index > 0, ", "), field.ty)
                    })?;
                }
                f.write_str(")")
            }
            Self::Sampler(kind) => write!(f, "sampler.{kind}"),
            Self::Image(kind) => write!(f, "image.{kind}"),
            Self::AtomicCounter => f.write_str("atomic_counter"),
            Self::Texture(kind) => write!(f, "texture.{kind}"),
            Self::SamplerState { shadow } => {
                write!(f, "sampler_state{}", suffix(*shadow, ".shadow"))
            }
            Self::AccelerationStructure => f.write_str("acceleration_structure"),
            Self::RayQuery => f.write_str("ray_query"),
        }
    }
}

/// Reads the letters of a swizzle or write mask.
pub(super) fn parse_components(letters: &str) -> Option<Vec<u8>> {
    let index = |letter| {
        COMPONENTS
            .iter()
            .position(|&known| known == letter)
            .map(|c| c as u8)
    };
    letters
        .chars()
        .map(index)
        .collect::<Option<Vec<u8>>>()
        .filter(|all| matches!(all.len(), 1..=4))
}

pub(super) fn parse_texture_kind(words: &[&str]) -> Option<TextureKind> {
    let [dimension, texel, traits @ ..] = words else {
        return None;
    };
    let (array, shadow) = match traits {
        [] => (false, false),
        ["array"] => (true, false),
        ["shadow"] => (false, true),
        ["array", "shadow"] => (true, true),
        _ => return None,
    };
    Some(TextureKind {
        dimension: Dimension::from_name(dimension)?,
        texel: Base::from_name(texel)?,
        array,
        shadow,
    })
}

fn parse_texture(name: &str, words: &[&str]) -> Option<Texture> {
    let op = match name.strip_prefix("image_atomic_") {
        Some(op) => TextureOp::ImageAtomic(AtomicOp::from_name(op)?),
        None => named_in(&PLAIN_TEXTURE_OPS, name)?,
    };
    let plain = words.strip_suffix(&["offset"]);
    Some(Texture {
        op,
        kind: parse_texture_kind(plain.unwrap_or(words))?,
        offset: plain.is_some(),
    })
}

fn parse_subgroup(words: &[&str]) -> Option<Subgroup> {
    Some(match *words {
        ["reduce", op] => Subgroup::reduce(Reduction::from_name(op)?),
        ["reduce", op, cluster] => Subgroup::Reduce {
            op: Reduction::from_name(op)?,
            cluster: cluster.parse().ok()?,
        },
        ["inclusive_scan", op] => Subgroup::InclusiveScan(Reduction::from_name(op)?),
        ["exclusive_scan", op] => Subgroup::ExclusiveScan(Reduction::from_name(op)?),
        [name] => named_in(&PLAIN_SUBGROUP_OPS, name)?,
        _ => return None,
    })
}

fn parse_ray_query(words: &[&str]) -> Option<RayQuery> {
    match *words {
        ["read", field] | ["read", field, "committed"] => Some(RayQuery::Read {
            field: RayField::from_name(field)?,
            committed: words.len() == 3,
        }),
        [name] => named_in(&PLAIN_RAY_QUERY_OPS, name),
        _ => None,
    }
}

fn parse_intrinsic(words: &[&str]) -> Option<Intrinsic> {
    Some(match *words {
        ["load_deref"] => Intrinsic::LoadDeref { reorder: false },
        ["load_deref", "reorder"] => Intrinsic::LoadDeref { reorder: true },
        ["store_deref", letters] => Intrinsic::StoreDeref {
            mask: parse_components(letters)?
                .iter()
                .fold(0, |mask, c| mask | 1 << c),
        },
        ["atomic_deref", op] => Intrinsic::AtomicDeref(AtomicOp::from_name(op)?),
        ["load_input", word] => Intrinsic::LoadInput(word.parse().ok()?),
        ["store_output", word] => Intrinsic::StoreOutput(word.parse().ok()?),
        ["load", space] => Intrinsic::Load {
            space: Space::from_name(space)?,
            reorder: false,
        },
        ["load", space, "reorder"] => Intrinsic::Load {
            space: Space::from_name(space)?,
            reorder: true,
        },
        ["store", space] => Intrinsic::Store(Space::from_name(space)?),
        ["atomic", space, op] => {
            Intrinsic::Atomic(Space::from_name(space)?, AtomicOp::from_name(op)?)
        }
        ["emit_vertex", stream] => Intrinsic::EmitVertex(stream.parse().ok()?),
        ["end_primitive", stream] => Intrinsic::EndPrimitive(stream.parse().ok()?),
        ["derivative", kind] => Intrinsic::Derivative(Derivative::from_name(kind)?),
        ["subgroup", ref rest @ ..] => Intrinsic::Subgroup(parse_subgroup(rest)?),
        ["ray_query", ref rest @ ..] => Intrinsic::RayQuery(parse_ray_query(rest)?),
        [name] => named_in(&PLAIN_INTRINSICS, name)?,
        _ => return None,
    })
}

/// Reads the mnemonic of an operation whose operands are all values.
pub(crate) fn parse_op(mnemonic: &str) -> Option<Op> {
    if let Some(op) = AluOp::from_name(mnemonic)
        .map(Op::Alu)
        .or(Jump::from_name(mnemonic).map(Op::Jump))
    {
        return Some(op);
    }
    match *mnemonic.split('.').collect::<Vec<_>>() {
        ["undef"] => Some(Op::Undef),
        ["vec"] => Some(Op::Vec),
        ["deref_index"] => Some(Op::DerefIndex),
        ["deref_field", field] => field.parse().ok().map(Op::DerefField),
        ["texture", name, ref words @ ..] => parse_texture(name, words).map(Op::Texture),
        ref words => parse_intrinsic(words).map(Op::Intrinsic),
    }
}
