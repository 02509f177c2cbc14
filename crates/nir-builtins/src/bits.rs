//! Bit fields, and several numbers packed in one word.

use nir_core::methods::Normalization;
use nir_core::{AluOp, Base, Scalar};

use crate::{Term, by_method};

/// A shift by the whole size is one by 0, so an empty field needs a case of its own.
fn unless_empty<'m>(count: Term<'m>, field: Term<'m>) -> Term<'m> {
    count.equals(count.like(0.0)).select(field.like(0.0), field)
}

pub(crate) fn extract<'m>(value: Term<'m>, offset: Term<'m>, count: Term<'m>) -> Term<'m> {
    let rest = f64::from(value.scalar.bits) - count;
    unless_empty(count, (value << (rest - offset)) >> rest)
}

pub(crate) fn insert<'m>(
    base: Term<'m>,
    field: Term<'m>,
    offset: Term<'m>,
    count: Term<'m>,
) -> Term<'m> {
    let ones = base.like(-1.0).read_as(Base::Uint);
    let mask = unless_empty(
        count,
        (ones >> (f64::from(base.scalar.bits) - count)) << offset,
    );
    (base & !mask) | ((field << offset) & mask)
}

/// The integer that stands for 1 in each of `count` fields of a word.
fn scale(count: u8, base: Base) -> f64 {
    f64::from((1_u32 << (32 / count - u8::from(base == Base::Int))) - 1)
}

/// Where each of `count` fields of a word begins.
fn starts(model: Term, count: u8) -> Term {
    model.words(if count == 2 {
        &[0, 16]
    } else {
        &[0, 8, 16, 24]
    })
}

/// Joins fields that have no bits set beyond their width. The first is lowest.
fn join(fields: Term) -> Term {
    (fields << starts(fields, fields.count())).reduce(|low, high| low | high)
}

pub(crate) fn pack_unsigned(x: Term) -> Term {
    let scaled = x.saturate() * scale(x.count(), Base::Uint);
    join(scaled.apply(AluOp::FRoundEven, &[]).convert(Scalar::U32))
}

pub(crate) fn pack_signed(x: Term) -> Term {
    let scaled = x.max(x.like(-1.0)).min(x.like(1.0)) * scale(x.count(), Base::Int);
    let fields = scaled
        .apply(AluOp::FRoundEven, &[])
        .convert(Scalar::I32)
        .read_as(Base::Uint);
    join(fields & scale(x.count(), Base::Uint))
}

fn normalized(fields: Term, most: f64) -> Term {
    let numbers = fields.convert(Scalar::F32);
    by_method!(fields, expansions.unpack, |method| match method {
        Normalization::Divide => numbers / most,
        Normalization::Reciprocal => numbers * (1.0 / most),
    })
}

pub(crate) fn unpack_unsigned(word: Term, count: u8) -> Term {
    let most = scale(count, Base::Uint);
    normalized(
        (word.read_as(Base::Uint) >> starts(word, count)) & most,
        most,
    )
}

pub(crate) fn unpack_signed(word: Term, count: u8) -> Term {
    let to_top = word.words(if count == 2 {
        &[16, 0]
    } else {
        &[24, 16, 8, 0]
    });
    let fields = (word.read_as(Base::Int) << to_top) >> f64::from(32 - 32 / count);
    let scaled = normalized(fields, scale(count, Base::Int));
    scaled.max(scaled.like(-1.0))
}

pub(crate) fn pack_halves(x: Term) -> Term {
    join(
        x.convert(Scalar::F16)
            .read_as(Base::Uint)
            .convert(Scalar::U32),
    )
}

pub(crate) fn unpack_halves(word: Term) -> Term {
    let fields = word.read_as(Base::Uint) >> starts(word, 2);
    fields
        .convert(Scalar {
            base: Base::Uint,
            bits: 16,
        })
        .read_as(Base::Float)
}

/// The low and the high word of 64-bit integers.
fn words(x: Term) -> [Term; 2] {
    [AluOp::Unpack64Low, AluOp::Unpack64High].map(|op| x.apply_to(op, &[], Scalar::U32))
}

/// Integers of up to 32 bits, extended with zeros.
fn as_word(x: Term) -> Term {
    x.read_as(Base::Uint).convert(Scalar::U32)
}

pub(crate) fn count(x: Term) -> Term {
    match x.scalar.bits {
        64 => count(words(x)[0]) + count(words(x)[1]),
        _ => as_word(x).apply_to(AluOp::BitCount, &[], Scalar::I32),
    }
}

/// Setting bit 5 adds 32 to a bit's number, and leaves the -1 of a word without one.
pub(crate) fn lowest(x: Term) -> Term {
    if x.scalar.bits < 64 {
        return as_word(x).apply_to(AluOp::FindLsb, &[], Scalar::I32);
    }
    let [low, high] = words(x).map(|word| lowest(word).read_as(Base::Uint));
    low.min(high | 32.0).read_as(Base::Int)
}

pub(crate) fn highest(x: Term) -> Term {
    match (x.scalar.base, x.scalar.bits) {
        (Base::Int, 64) => highest((x ^ (x >> x.words(&[63]))).read_as(Base::Uint)),
        (Base::Int, _) => x.convert(Scalar::I32).apply(AluOp::IFindMsb, &[]),
        (_, 64) => {
            let [low, high] = words(x).map(highest);
            low.max(high | 32.0)
        }
        _ => as_word(x).apply_to(AluOp::UFindMsb, &[], Scalar::I32),
    }
}

/// One integer of all the components' bits. The first is lowest.
pub(crate) fn concatenate(x: Term) -> Term {
    let (bits, count) = (x.scalar.bits, x.count());
    let starts = [0, 1, 2, 3].map(|index| index * u64::from(bits));
    let joined = match bits {
        32 => x.at(0).apply_to(AluOp::Pack64, &[x.at(1)], Scalar::U64),
        _ => {
            let wide = x
                .read_as(Base::Uint)
                .convert(Scalar::new(Base::Uint, bits * count));
            (wide << x.words(&starts[..count.into()])).reduce(|low, high| low | high)
        }
    };
    joined.read_as(x.scalar.base)
}

/// The reverse of [`concatenate`], into parts of this size.
pub(crate) fn split(x: Term, bits: u8) -> Term {
    if bits == 32 {
        return Term::gather(words(x)).read_as(x.scalar.base);
    }
    let starts = [0, 1, 2, 3].map(|index| index * u64::from(bits));
    (x >> x.words(&starts[..usize::from(x.scalar.bits / bits)]))
        .convert(Scalar::new(x.scalar.base, bits))
}
