//! The functions on images.

use nir_core::{AtomicOp, Base, Dimension, Scalar, TextureKind, TextureOp, Type};

use super::{Action, Signature};
use crate::extension::Extensions as X;
use crate::language::{Feature, Language, feature, since};
use crate::types::{FLOAT, INT, VOID};

const ATOMICS: Feature = since(420, 320).or(X::IMAGE_LOAD_STORE).or(X::IMAGE_ATOMIC);
const FLOAT_EXCHANGE: Feature = since(450, 320)
    .or(X::IMAGE_ATOMIC)
    .or(X::ES3_1_COMPATIBILITY);

fn find(name: &str, signed: bool) -> Option<(TextureOp, Feature)> {
    let atomic = match name.strip_prefix("image")? {
        "Load" => return Some((TextureOp::ImageLoad, feature::IMAGES)),
        "Store" => return Some((TextureOp::ImageStore, feature::IMAGES)),
        "Size" => return Some((TextureOp::ImageSize, since(430, 310).or(X::IMAGE_SIZE))),
        "Samples" => return Some((TextureOp::ImageSamples, feature::SAMPLE_COUNTS)),
        "AtomicAdd" => AtomicOp::Add,
        "AtomicMin" if signed => AtomicOp::IMin,
        "AtomicMin" => AtomicOp::UMin,
        "AtomicMax" if signed => AtomicOp::IMax,
        "AtomicMax" => AtomicOp::UMax,
        "AtomicAnd" => AtomicOp::And,
        "AtomicOr" => AtomicOp::Or,
        "AtomicXor" => AtomicOp::Xor,
        "AtomicExchange" => AtomicOp::Exchange,
        "AtomicCompSwap" => AtomicOp::CompareExchange,
        _ => return None,
    };
    Some((TextureOp::ImageAtomic(atomic), ATOMICS))
}

pub(super) fn feature_of(name: &str) -> Option<Feature> {
    find(name, false).map(|(_, feature)| feature)
}

pub(super) fn exists(name: &str, language: &Language) -> bool {
    feature_of(name).is_some_and(|feature| language.has(feature))
}

pub(super) fn signature(name: &str, kind: TextureKind, language: &Language) -> Option<Signature> {
    let (op, _) =
        find(name, kind.texel == Base::Int).filter(|&(_, feature)| language.has(feature))?;
    let texel = |count| {
        Type::Vector(
            Scalar {
                base: kind.texel,
                bits: 32,
            },
            count,
        )
    };
    let mut inputs = vec![Type::Image(kind)];
    if !matches!(op, TextureOp::ImageSize | TextureOp::ImageSamples) {
        inputs.push(Type::Vector(
            Scalar::I32,
            (kind.axes() + u8::from(kind.array)).min(3),
        ));
        inputs.extend((kind.dimension == Dimension::Multisample).then_some(INT));
    }
    let result = match op {
        TextureOp::ImageSize => Type::Vector(Scalar::I32, kind.size_components()),
        TextureOp::ImageSamples => (kind.dimension == Dimension::Multisample).then_some(INT)?,
        TextureOp::ImageStore => {
            inputs.push(texel(4));
            VOID
        }
        TextureOp::ImageAtomic(atomic) => {
            if texel(1) == FLOAT && !(atomic == AtomicOp::Exchange && language.has(FLOAT_EXCHANGE))
            {
                return None;
            }
            inputs.extend(std::iter::repeat_n(texel(1), atomic.operand_count()));
            texel(1)
        }
        _ => texel(4),
    };
    Some(Signature {
        highp: op == TextureOp::ImageSize,
        ..Signature::new(result, inputs, Action::Image(op))
    })
}
