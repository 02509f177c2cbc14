//! Floats of 16, 32 and 64 bits, as bit patterns. Every one of them is exact as an `f64`.

/// The low `bits` bits.
pub fn mask(bits: u8) -> u64 {
    u64::MAX >> (64 - bits)
}

/// Reads the low `bits` bits as a signed integer.
pub fn sign_extend(raw: u64, bits: u8) -> i64 {
    (raw << (64 - bits)) as i64 >> (64 - bits)
}

/// The sign bit of a float or integer of this size.
pub fn sign_bit(bits: u8) -> u64 {
    1 << (bits - 1)
}

/// The stored mantissa bits of a float of this size.
pub fn mantissa_bits(bits: u8) -> u32 {
    match bits {
        16 => 10,
        32 => 23,
        _ => 52,
    }
}

/// What is added to an exponent to store it.
pub fn exponent_bias(bits: u8) -> i32 {
    (1 << (u32::from(bits) - mantissa_bits(bits) - 2)) - 1
}

/// The bits of the exponent field, which are also the bits of infinity.
pub fn exponent_mask(bits: u8) -> u64 {
    sign_bit(bits) - (1 << mantissa_bits(bits))
}

/// Replaces a subnormal by the zero of the same sign.
pub fn flush(raw: u64, bits: u8) -> u64 {
    if raw & exponent_mask(bits) == 0 {
        raw & sign_bit(bits)
    } else {
        raw
    }
}

/// The value of a bit pattern.
#[inline]
pub fn decode(raw: u64, bits: u8) -> f64 {
    match bits {
        32 => f32::from_bits(raw as u32).into(),
        16 => decode_half(raw as u16),
        _ => f64::from_bits(raw),
    }
}

/// The nearest float of this size, ties to even.
#[inline]
pub fn encode(value: f64, bits: u8) -> u64 {
    match bits {
        32 => (value as f32).to_bits().into(),
        16 => encode_half(value).into(),
        _ => value.to_bits(),
    }
}

/// 2 to a power from -1022 to 1023.
pub fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}

fn decode_half(raw: u16) -> f64 {
    let mantissa = f64::from(raw & 0x3ff);
    let magnitude = match i32::from(raw >> 10 & 0x1f) {
        0 => mantissa * power_of_two(-24),
        31 if mantissa == 0.0 => f64::INFINITY,
        31 => f64::NAN,
        exponent => (1024.0 + mantissa) * power_of_two(exponent - 25),
    };
    if raw >> 15 == 1 {
        -magnitude
    } else {
        magnitude
    }
}

fn encode_half(value: f64) -> u16 {
    let sign = (value.to_bits() >> 48) as u16 & 0x8000;
    if value.is_nan() {
        return sign | 0x7e00;
    }
    let magnitude = value.abs().min(65536.0);
    let exponent = ((magnitude.to_bits() >> 52) as i32 - 1023).max(-14);
    let units = (magnitude * power_of_two(10 - exponent)).round_ties_even() as u16;
    // A normal number's leading 1 carries into the exponent field, as does a mantissa that rounds up.
    sign | ((((exponent + 14) as u16) << 10) + units)
}

/// Splits a number into a significand in [0.5, 1) and an exponent. Zero, infinity and NaN
/// come back as they are, with exponent 0.
pub fn frexp(value: f64) -> (f64, i32) {
    if value == 0.0 || !value.is_finite() {
        return (value, 0);
    }
    let boost = if value.is_subnormal() { 54 } else { 0 };
    let raw = (value * power_of_two(boost)).to_bits();
    let significand = f64::from_bits(raw & !exponent_mask(64) | 1022 << 52);
    (significand, (raw >> 52 & 0x7ff) as i32 - 1022 - boost)
}

/// `value * 2^exponent`, rounded once.
pub fn ldexp(value: f64, exponent: i32) -> f64 {
    let (significand, own) = frexp(value);
    let total = own.saturating_add(exponent).clamp(-2000, 2000);
    // The first product is normal, and so exact.
    significand * power_of_two(total / 2) * power_of_two(total - total / 2)
}

/// The smaller of two numbers. NaN loses, and -0 is below +0.
pub fn minimum(a: f64, b: f64) -> f64 {
    if b.is_nan() || a < b || (a == b && a.is_sign_negative()) {
        a
    } else {
        b
    }
}

/// The larger of two numbers. NaN loses, and +0 is above -0.
pub fn maximum(a: f64, b: f64) -> f64 {
    if b.is_nan() || a > b || (a == b && a.is_sign_positive()) {
        a
    } else {
        b
    }
}
