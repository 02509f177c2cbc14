//! Vulkan's format names, which spell out their channels.

use sim_runtime::{Channel, Encoding, Format};

/// A format, and whether it is one packed number and not an array of them.
pub fn parse(name: &str) -> Option<(Format, bool)> {
    let special = match name {
        "D16_UNORM" => return Some((Format::DEPTH_COMPONENT16, false)),
        "D32_SFLOAT" => return Some((Format::DEPTH_COMPONENT32F, false)),
        "D32_SFLOAT_S8_UINT" => Some(Format::DEPTH32F_STENCIL8),
        "D24_UNORM_S8_UINT" => Some(Format::DEPTH24_STENCIL8),
        "X8_D24_UNORM_PACK32" => Some(Format::DEPTH_COMPONENT24),
        "S8_UINT" => Some(Format::STENCIL_INDEX8),
        "E5B9G9R9_UFLOAT_PACK32" => Some(Format::RGB9_E5),
        _ => None,
    };
    if let Some(format) = special {
        return Some((format, true));
    }
    let (fields, number, is_packed) = match name.split('_').collect::<Vec<_>>()[..] {
        [fields, number] => (fields, number, false),
        [fields, number, "PACK8" | "PACK16" | "PACK32"] => (fields, number, true),
        _ => return None,
    };
    let encoding = match number {
        "UNORM" => Encoding::Unorm,
        "SNORM" => Encoding::Snorm,
        "UINT" => Encoding::Uint,
        "SINT" => Encoding::Sint,
        "SRGB" => Encoding::Srgb,
        "SFLOAT" | "UFLOAT" => Encoding::Float,
        _ => return None,
    };
    let letters = fields
        .chars()
        .filter(char::is_ascii_alphabetic)
        .map(|letter| "RGBA".find(letter));
    let sizes = fields
        .split(char::is_alphabetic)
        .skip(1)
        .map(|digits| digits.parse::<u8>().ok());
    let mut fields: Vec<(usize, u8)> = letters
        .zip(sizes)
        .map(|(index, bits)| index.zip(bits))
        .collect::<Option<_>>()?;
    let is_valid = |&(_, bits): &(usize, u8)| match encoding {
        Encoding::Float if is_packed => matches!(bits, 10 | 11),
        Encoding::Float => matches!(bits, 16 | 32),
        Encoding::Srgb => bits == 8,
        _ => matches!(bits, 8 | 16 | 32) || (is_packed && (1..=10).contains(&bits)),
    };
    if !(1..=4).contains(&fields.len()) || !fields.iter().all(is_valid) {
        return None;
    }
    // A packed format's name starts at its highest bits.
    if is_packed {
        fields.reverse();
    }
    let (mut channels, mut offset) = ([Channel::ABSENT; 4], 0);
    for (index, bits) in fields {
        let is_linear = index == 3 && encoding == Encoding::Srgb;
        channels[index] = Channel::new(
            if is_linear { Encoding::Unorm } else { encoding },
            offset,
            bits,
        );
        offset += bits;
    }
    let fits = offset % 8 == 0 && (!is_packed || matches!(offset, 8 | 16 | 32));
    fits.then_some((
        Format {
            bytes: offset / 8,
            channels,
        },
        is_packed,
    ))
}
