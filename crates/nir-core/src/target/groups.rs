//! The groups of a profile, each a set of choices among [methods](super::methods).

use serde::{Deserialize, Serialize};

use super::methods::*;

/// One key of a group, as a GPU has it.
#[doc(hidden)]
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Choice {
    /// The group's name, a dot, and its own.
    pub path: &'static str,
    /// The name of the GPU's method.
    pub chosen: &'static str,
    /// The names of all methods.
    pub methods: Vec<&'static str>,
}

macro_rules! groups {
    ($($(#[$meta:meta])* $name:ident $group:literal { $($(#[$doc:meta])* $key:ident: $kind:ident = $standard:ident,)* })*) => {$(
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
        #[serde(default, deny_unknown_fields)]
        #[non_exhaustive]
        pub struct $name {
            $($(#[$doc])* pub $key: $kind,)*
        }

        impl $name {
            /// What the default GPU does.
            pub const STANDARD: Self = Self { $($key: $kind::$standard,)* };

            /// Each key, with its method.
            #[doc(hidden)]
            pub fn choices(&self) -> Vec<Choice> {
                vec![$(Choice {
                    path: concat!($group, ".", stringify!($key)),
                    chosen: self.$key.name(),
                    methods: $kind::ALL.iter().map(|method| method.name()).collect(),
                },)*]
            }
        }

        impl Default for $name {
            fn default() -> Self {
                Self::STANDARD
            }
        }
    )*};
}

groups! {
    /// The methods of the functions that have an opcode.
    Functions "functions" {
        /// `sin` and `cos`.
        sin: Sine = Standard,
        /// `exp2`, and so `exp`.
        exp2: Exponential = Standard,
        /// `log2`, and so `log`.
        log2: Exponential = Standard,
        /// `pow`.
        pow: Power = Standard,
        /// `inversesqrt` at 16 and 32 bits.
        inversesqrt: InverseRoot = Standard,
        /// The multiply-adds within these methods.
        steps: Steps = Fused,
        /// These functions at 16 bits.
        float16: HalfFunctions = Widened,
    }

    /// How the front ends expand the other built-in functions.
    Expansions "expansions" {
        /// `asin`.
        asin: Arcsine = Standard,
        /// `acos`.
        acos: Arcsine = Standard,
        /// `atan`.
        atan: Arctangent = Standard,
        /// `tanh`, `asinh` and `acosh`.
        hyperbolic: Hyperbolic = Standard,
        /// `degrees`.
        degrees: Degrees = Nearest,
        /// `fract`.
        fract: Fract = Difference,
        /// `mod`.
        modulo: Modulo = Floor,
        /// `t * t * (3 - 2 * t)` in `smoothstep`.
        smoothstep: Grouping = Left,
        /// `dot` at 16 and 32 bits, and so `length`, `reflect` and the like.
        dot: Dot = Forward,
        /// The same at 64 bits.
        dot64: Dot = Forward,
        /// A vector times a matrix, at 16 and 32 bits.
        row_product: Dot = Forward,
        /// `normalize`.
        normalize: Normalize = InverseRoot,
        /// `eta * eta * (1 - d * d)` in `refract`.
        refract: Grouping = Left,
        /// `determinant` and `inverse`.
        matrices: Matrices = Standard,
        /// `unpackUnorm` and `unpackSnorm`.
        unpack: Normalization = Divide,
        /// The derivatives that ask for neither fine nor coarse.
        derivatives: Derivatives = Fine,
    }

    /// What the GPU's compiler does of its own accord.
    Optimizer "optimizer" {
        /// Products and sums, at each size that has `ffma`.
        fuse: Fusion = OnlySums,
        /// Constant expressions.
        constants: Constants = Device,
        /// Algebraic rewrites.
        rewrites: Rewrites = Standard,
        /// Their reach.
        builtins: Builtins = Open,
        /// The `invariant` qualifier.
        invariant: Invariance = Exact,
    }

    /// The results of what the shading languages leave undefined.
    Undefined "undefined" {
        /// `/` of an `int` by 0.
        int_quotient_by_zero: ByZero = AllOnes,
        /// `/` of a `uint` by 0.
        uint_quotient_by_zero: ByZero = AllOnes,
        /// `%` of an `int` by 0.
        int_remainder_by_zero: ByZero = Dividend,
        /// `%` of a `uint` by 0.
        uint_remainder_by_zero: ByZero = Dividend,
        /// `%` with a negative operand.
        negative_remainder: Remainder = DividendSign,
        /// A shift by the size or more.
        long_shift: LongShift = Modulo,
        /// A float out of the range of `int`.
        float_to_int: FloatToInt = Saturate,
        /// A float out of the range of `uint`.
        float_to_uint: FloatToUint = Saturate,
        /// `min`, `max` and `clamp` of NaN.
        min_max_of_nan: Extremum = Number,
        /// `pow` of a negative base.
        pow_of_negative: Negative = Kept,
        /// `sqrt` and `inversesqrt` of a negative number.
        root_of_negative: Negative = Kept,
        /// A negative index in GLSL.
        negative_index: NegativeIndex = Last,
    }

    /// What else `mediump` and `lowp` narrow, beside arithmetic on floats.
    Mediump "mediump" {
        /// Arithmetic on integers.
        integers: Width = Full,
        /// The outputs of a vertex shader, and the inputs of a fragment shader.
        varyings: Width = Full,
        /// The results of lookups.
        samplers: TexelWidth = Full,
    }

    /// The texture unit.
    Sampling "sampling" {
        /// Linear filters, within and between levels.
        filter: Filtering = Standard,
        /// The level of detail.
        level_of_detail: LevelOfDetail = Standard,
        /// Unsigned normalized texels.
        unorm: Normalization = Divide,
        /// `texelFetch` out of range.
        fetch_outside: FetchOutside = Zeros,
        /// `glGenerateMipmap`.
        mipmaps: Mipmaps = Mean,
    }

    /// The fixed-function stages around the fragment shader.
    Raster "raster" {
        /// The window positions of vertices.
        subpixels: Subpixels = Eight,
        /// Varyings.
        interpolation: Interpolator = Barycentric,
        /// Colours.
        color_rounding: ColorRounding = Nearest,
        /// Blending.
        blending: Blending = Float,
    }
}
