//! The formats that an image can be declared with.

use crate::Base;
use crate::keyword::keyword_enum;

macro_rules! image_formats {
    ($($base:ident: $($variant:ident = $name:literal),*;)*) => {
        keyword_enum! {
            /// The format in an image's declaration.
            ImageFormat { $($($variant = $name,)*)* }
        }

        impl ImageFormat {
            /// What its channels read as.
            pub fn base(self) -> Base {
                match self { $($(Self::$variant)|* => Base::$base,)* }
            }
        }
    };
}

image_formats! {
    Float: Rgba32f = "rgba32f", Rgba16f = "rgba16f", Rg32f = "rg32f", Rg16f = "rg16f",
        R11fG11fB10f = "r11f_g11f_b10f", R32f = "r32f", R16f = "r16f",
        Rgba16 = "rgba16", Rgb10A2 = "rgb10_a2", Rgba8 = "rgba8", Rg16 = "rg16", Rg8 = "rg8",
        R16 = "r16", R8 = "r8",
        Rgba16Snorm = "rgba16_snorm", Rgba8Snorm = "rgba8_snorm", Rg16Snorm = "rg16_snorm",
        Rg8Snorm = "rg8_snorm", R16Snorm = "r16_snorm", R8Snorm = "r8_snorm";
    Int: Rgba32i = "rgba32i", Rgba16i = "rgba16i", Rgba8i = "rgba8i", Rg32i = "rg32i",
        Rg16i = "rg16i", Rg8i = "rg8i", R32i = "r32i", R16i = "r16i", R8i = "r8i";
    Uint: Rgba32ui = "rgba32ui", Rgba16ui = "rgba16ui", Rgb10A2ui = "rgb10_a2ui",
        Rgba8ui = "rgba8ui", Rg32ui = "rg32ui", Rg16ui = "rg16ui", Rg8ui = "rg8ui",
        R32ui = "r32ui", R16ui = "r16ui", R8ui = "r8ui";
}

impl ImageFormat {
    /// Whether a texel is one 32-bit channel.
    pub fn is_one_word(self) -> bool {
        matches!(self, Self::R32f | Self::R32i | Self::R32ui)
    }
}
