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
