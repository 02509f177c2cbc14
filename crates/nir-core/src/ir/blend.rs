//! The blend equations that a fragment shader must declare.

use crate::keyword::keyword_enum;

keyword_enum! {
    /// An equation of `GL_KHR_blend_equation_advanced`.
    AdvancedBlend {
        Multiply = "multiply",
        Screen = "screen",
        Overlay = "overlay",
        Darken = "darken",
        Lighten = "lighten",
        ColorDodge = "colordodge",
        ColorBurn = "colorburn",
        HardLight = "hardlight",
        SoftLight = "softlight",
        Difference = "difference",
        Exclusion = "exclusion",
        Hue = "hsl_hue",
        Saturation = "hsl_saturation",
        Color = "hsl_color",
        Luminosity = "hsl_luminosity",
    }
}
