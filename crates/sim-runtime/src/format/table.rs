//! The formats that GL has names for.

use super::Encoding::*;
use super::{Channel, Format};

macro_rules! formats {
    ($($name:ident = $format:expr;)*) => {
        impl Format {
            $(#[doc = concat!("`", stringify!($format), "`.")] pub const $name: Self = $format;)*

            /// Every format above, with its name. Most are GL's names without `GL_`.
            pub const NAMED: &[(&str, Self)] = &[$((stringify!($name), Self::$name)),*];
        }
    };
}

formats! {
    R8 = Format::array(Unorm, 8, 1);
    RG8 = Format::array(Unorm, 8, 2);
    RGB8 = Format::array(Unorm, 8, 3);
    RGBA8 = Format::array(Unorm, 8, 4);
    R16 = Format::array(Unorm, 16, 1);
    RG16 = Format::array(Unorm, 16, 2);
    RGB16 = Format::array(Unorm, 16, 3);
    RGBA16 = Format::array(Unorm, 16, 4);
    R8_SNORM = Format::array(Snorm, 8, 1);
    RG8_SNORM = Format::array(Snorm, 8, 2);
    RGB8_SNORM = Format::array(Snorm, 8, 3);
    RGBA8_SNORM = Format::array(Snorm, 8, 4);
    R16_SNORM = Format::array(Snorm, 16, 1);
    RG16_SNORM = Format::array(Snorm, 16, 2);
    RGB16_SNORM = Format::array(Snorm, 16, 3);
    RGBA16_SNORM = Format::array(Snorm, 16, 4);
    R16F = Format::array(Float, 16, 1);
    RG16F = Format::array(Float, 16, 2);
    RGB16F = Format::array(Float, 16, 3);
    RGBA16F = Format::array(Float, 16, 4);
    R32F = Format::array(Float, 32, 1);
    RG32F = Format::array(Float, 32, 2);
    RGB32F = Format::array(Float, 32, 3);
    RGBA32F = Format::array(Float, 32, 4);
    R8I = Format::array(Sint, 8, 1);
    RG8I = Format::array(Sint, 8, 2);
    RGB8I = Format::array(Sint, 8, 3);
    RGBA8I = Format::array(Sint, 8, 4);
    R16I = Format::array(Sint, 16, 1);
    RG16I = Format::array(Sint, 16, 2);
    RGB16I = Format::array(Sint, 16, 3);
    RGBA16I = Format::array(Sint, 16, 4);
    R32I = Format::array(Sint, 32, 1);
    RG32I = Format::array(Sint, 32, 2);
    RGB32I = Format::array(Sint, 32, 3);
    RGBA32I = Format::array(Sint, 32, 4);
    R8UI = Format::array(Uint, 8, 1);
    RG8UI = Format::array(Uint, 8, 2);
    RGB8UI = Format::array(Uint, 8, 3);
    RGBA8UI = Format::array(Uint, 8, 4);
    R16UI = Format::array(Uint, 16, 1);
    RG16UI = Format::array(Uint, 16, 2);
    RGB16UI = Format::array(Uint, 16, 3);
    RGBA16UI = Format::array(Uint, 16, 4);
    R32UI = Format::array(Uint, 32, 1);
    RG32UI = Format::array(Uint, 32, 2);
    RGB32UI = Format::array(Uint, 32, 3);
    RGBA32UI = Format::array(Uint, 32, 4);
    RGBX8 = Format::RGBA8.with_channel(3, Channel::ABSENT);
    BGRA8 = Format::packed(Unorm, 4, [(16, 8), (8, 8), (0, 8), (24, 8)]);
    ALPHA8 = Format::packed(Unorm, 1, [(0, 0), (0, 0), (0, 0), (0, 8)]);
    LUMINANCE8_ALPHA8 = Format::packed(Unorm, 2, [(0, 8), (0, 0), (0, 0), (8, 8)]);
    SRGB8 = Format::array(Srgb, 8, 3);
    SRGB8_ALPHA8 = Format::array(Srgb, 8, 4).with_channel(3, Channel::new(Unorm, 24, 8));
    RGB565 = Format::packed(Unorm, 2, [(11, 5), (5, 6), (0, 5), (0, 0)]);
    RGBA4 = Format::packed(Unorm, 2, [(12, 4), (8, 4), (4, 4), (0, 4)]);
    RGB5_A1 = Format::packed(Unorm, 2, [(11, 5), (6, 5), (1, 5), (0, 1)]);
    R3_G3_B2 = Format::packed(Unorm, 1, [(5, 3), (2, 3), (0, 2), (0, 0)]);
    RGB10_A2 = Format::packed(Unorm, 4, [(0, 10), (10, 10), (20, 10), (30, 2)]);
    RGB10_A2UI = Format::packed(Uint, 4, [(0, 10), (10, 10), (20, 10), (30, 2)]);
    R11F_G11F_B10F = Format::packed(Float, 4, [(0, 11), (11, 11), (22, 10), (0, 0)]);
    RGB9_E5 = Format::packed(SharedExponent, 4, [(0, 9), (9, 9), (18, 9), (0, 0)]);
    DEPTH_COMPONENT16 = Format::R16;
    DEPTH_COMPONENT24 = Format::packed(Unorm, 4, [(8, 24), (0, 0), (0, 0), (0, 0)]);
    DEPTH_COMPONENT32 = Format::array(Unorm, 32, 1);
    DEPTH_COMPONENT32F = Format::R32F;
    DEPTH24_STENCIL8 = Format::DEPTH_COMPONENT24.with_channel(1, Channel::new(Uint, 0, 8));
    DEPTH32F_STENCIL8 = Format::RG32F.with_channel(1, Channel::new(Uint, 32, 8));
    STENCIL_INDEX8 = Format::packed(Uint, 1, [(0, 0), (0, 8), (0, 0), (0, 0)]);
}
