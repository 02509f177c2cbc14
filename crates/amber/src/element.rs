//! The elements of a buffer: which numbers each holds, and where.

use nir_core::{Base, Scalar, float};
use sim_runtime::{Encoding, Format};

/// A number as a script writes it.
#[derive(Clone, Copy, Debug)]
pub enum Number {
    Integer(i128),
    Float(f64),
}

impl Number {
    pub fn parse(text: &str) -> Option<Self> {
        match text.strip_prefix("0x") {
            Some(digits) => u64::from_str_radix(digits, 16)
                .ok()
                .map(|bits| Self::Integer(bits.into())),
            None => (text
                .parse()
                .map(Self::Integer)
                .or(text.parse().map(Self::Float)))
            .ok(),
        }
    }

    pub fn as_float(self) -> f64 {
        match self {
            Self::Integer(value) => value as f64,
            Self::Float(value) => value,
        }
    }

    /// Its bits in a type. An integer wraps, and one with a fraction is none.
    pub fn encode(self, scalar: Scalar) -> Option<u64> {
        match (self, scalar.base) {
            (_, Base::Float) => Some(float::encode(self.as_float(), scalar.bits)),
            (Self::Integer(value), _) => Some(value as u64 & float::mask(scalar.bits)),
            (Self::Float(value), _) => {
                (value.fract() == 0.0).then(|| value as i128 as u64 & float::mask(scalar.bits))
            }
        }
    }

    pub fn decode(bits: u64, scalar: Scalar) -> Self {
        match scalar.base {
            Base::Float => Self::Float(float::decode(bits, scalar.bits)),
            Base::Int => Self::Integer(float::sign_extend(bits, scalar.bits).into()),
            _ => Self::Integer(bits.into()),
        }
    }
}

impl std::fmt::Display for Number {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match *self {
            Self::Integer(value) => value.fmt(f),
            Self::Float(value) if f64::from(value as f32) == value => (value as f32).fmt(f),
            Self::Float(value) => value.fmt(f),
        }
    }
}

/// The type of a buffer's elements.
#[derive(Clone, Debug, PartialEq)]
pub struct Element {
    pub scalar: Scalar,
    /// The byte offset of each number.
    pub offsets: Vec<usize>,
    /// With its padding.
    pub bytes: usize,
    /// What it is as a texel or an attribute, if it can be one.
    pub format: Option<Format>,
}

pub fn scalar_named(name: &str) -> Option<Scalar> {
    match name {
        "float16" => Some(Scalar::F16),
        "float" => Some(Scalar::F32),
        "double" => Some(Scalar::F64),
        _ => {
            let (sign, bits) = name.split_once("int")?;
            let base = [("", Base::Int), ("u", Base::Uint)]
                .into_iter()
                .find(|own| own.0 == sign)?
                .1;
            Some(Scalar::new(
                base,
                bits.parse()
                    .ok()
                    .filter(|bits| matches!(bits, 8 | 16 | 32 | 64))?,
            ))
        }
    }
}

impl Element {
    /// A type such as `vec3<float>`, `mat2x4<double>` or `int32[]`, or the name of a format.
    pub fn parse(name: &str, is_std140: bool) -> Option<Self> {
        if let Some((format, is_packed)) = crate::format::parse(name) {
            return Some(Self::of_format(format, is_packed));
        }
        let plain = name.trim_end_matches("[]");
        let (shape, scalar) =
            (plain.strip_suffix('>')).map_or(Some(("", plain)), |rest| rest.split_once('<'))?;
        let (columns, rows) = match *shape.as_bytes() {
            [] => (1, 1),
            [b'v', b'e', b'c', rows @ b'2'..=b'4'] => (1, rows - b'0'),
            [
                b'm',
                b'a',
                b't',
                columns @ b'2'..=b'4',
                b'x',
                rows @ b'2'..=b'4',
            ] => (columns - b'0', rows - b'0'),
            _ => return None,
        };
        let scalar = scalar_named(scalar)?;
        let size = usize::from(scalar.bits / 8);
        let least = if is_std140 && (columns > 1 || plain != name) {
            16
        } else {
            1
        };
        let stride = (size * usize::from(rows.next_power_of_two())).max(least);
        let encoding = match scalar.base {
            Base::Float => Encoding::Float,
            Base::Int => Encoding::Sint,
            _ => Encoding::Uint,
        };
        let column =
            |column: usize| (0..rows.into()).map(move |row: usize| column * stride + row * size);
        Some(Self {
            scalar,
            offsets: (0..columns.into()).flat_map(column).collect(),
            bytes: stride * usize::from(columns),
            format: (columns == 1 && scalar.bits <= 32)
                .then(|| Format::array(encoding, scalar.bits, rows)),
        })
    }

    /// Its numbers are the raw fields, in the order of memory. A packed format has one.
    pub fn of_format(format: Format, is_packed: bool) -> Self {
        let first = format.channels.into_iter().find(|channel| channel.bits > 0);
        let scalar = match first
            .filter(|_| !is_packed)
            .map(|channel| (channel.encoding, channel.bits))
        {
            None => Scalar::new(Base::Uint, 8 * format.bytes),
            Some((Encoding::Float, bits)) => Scalar::new(Base::Float, bits),
            Some((Encoding::Sint | Encoding::Snorm, bits)) => Scalar::new(Base::Int, bits),
            Some((_, bits)) => Scalar::new(Base::Uint, bits),
        };
        let bytes = usize::from(format.bytes);
        Self {
            scalar,
            offsets: (0..bytes).step_by(usize::from(scalar.bits / 8)).collect(),
            bytes,
            format: Some(format),
        }
    }

    /// The bytes of the number with this index, counted through all elements.
    pub fn place(&self, index: usize) -> std::ops::Range<usize> {
        let start =
            index / self.offsets.len() * self.bytes + self.offsets[index % self.offsets.len()];
        start..start + usize::from(self.scalar.bits / 8)
    }

    /// The elements that hold these numbers' bits.
    pub fn pack(&self, numbers: impl ExactSizeIterator<Item = u64>) -> Vec<u8> {
        let mut bytes = vec![0; numbers.len().div_ceil(self.offsets.len()) * self.bytes];
        for (index, bits) in numbers.enumerate() {
            let place = &mut bytes[self.place(index)];
            place.copy_from_slice(&bits.to_le_bytes()[..place.len()]);
        }
        bytes
    }

    /// The number with this index, if the bytes reach so far.
    pub fn number(&self, bytes: &[u8], index: usize) -> Option<Number> {
        let bits = bytes
            .get(self.place(index))?
            .iter()
            .rfold(0, |bits, &byte| bits << 8 | u64::from(byte));
        Some(Number::decode(bits, self.scalar))
    }
}
