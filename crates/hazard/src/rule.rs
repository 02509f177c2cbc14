//! The catalogue of what the specifications leave to the GPU.

use std::fmt;

use serde::{Serialize, Serializer};

/// What a result depends on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Kind {
    /// An operation outside its defined domain.
    Undefined,
    /// A value that was never written.
    Uninitialized,
    /// The order in which invocations run.
    Race,
    /// A NaN or an infinity.
    Nonfinite,
    /// Permitted error.
    Precision,
}

impl Kind {
    /// Every kind.
    pub const ALL: [Self; 5] = [
        Self::Undefined,
        Self::Uninitialized,
        Self::Race,
        Self::Nonfinite,
        Self::Precision,
    ];

    /// Its name in reports and in comments that accept a hazard.
    pub fn name(self) -> &'static str {
        match self {
            Self::Undefined => "undefined",
            Self::Uninitialized => "uninitialized",
            Self::Race => "race",
            Self::Nonfinite => "nonfinite",
            Self::Precision => "precision",
        }
    }
}

/// Rules of one family are varied by the same kind of [`Way`](crate::plan::Way).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Family {
    /// Any value may come out.
    Fill,
    /// A result may be off by some error.
    Push,
    /// The compiler may choose another formula.
    Form,
    /// A value may have 16 bits.
    Narrow,
    /// A subnormal may become zero.
    Flush,
    /// Invocations may run in any order.
    Order,
}

macro_rules! rules {
    ($($variant:ident $name:literal $kind:ident $family:ident $section:literal $statement:literal $fix:literal;)*) => {
        /// One thing that a specification leaves to the GPU.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        #[non_exhaustive]
        pub enum Rule {
            $(#[doc = $statement] $variant,)*
        }

        impl Rule {
            /// Every rule.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// Its name in reports and in the manual.
            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }

            /// The kind of its hazards.
            pub fn kind(self) -> Kind {
                match self { $(Self::$variant => Kind::$kind,)* }
            }

            /// What it says, in one sentence.
            pub fn statement(self) -> &'static str {
                match self { $(Self::$variant => $statement,)* }
            }

            /// Where it is written.
            pub fn section(self) -> &'static str {
                match self { $(Self::$variant => $section,)* }
            }

            /// The usual fix.
            pub fn usual_fix(self) -> &'static str {
                match self { $(Self::$variant => $fix,)* }
            }

            pub(crate) fn family(self) -> Family {
                match self { $(Self::$variant => Family::$family,)* }
            }
        }
    };
}

rules! {
    Arcsine "asin-domain" Undefined Fill "GLSL 4.60, 8.1"
        "`asin` and `acos` are undefined outside [-1, 1]."
        "Clamp the operand to [-1, 1].";
    Arctangent "atan-origin" Undefined Fill "GLSL 4.60, 8.1"
        "`atan(y, x)` is undefined if both operands are 0."
        "Handle the zero vector separately.";
    Acosh "acosh-domain" Undefined Fill "GLSL 4.60, 8.1"
        "`acosh` is undefined below 1."
        "Use `max(x, 1.0)`.";
    Atanh "atanh-domain" Undefined Fill "GLSL 4.60, 8.1"
        "`atanh` is undefined outside (-1, 1)."
        "Clamp the operand to just inside (-1, 1).";
    PowNegative "pow-negative" Undefined Fill "GLSL 4.60, 8.2"
        "`pow(x, y)` is undefined if x is negative, even if y is a whole number."
        "Use `max(x, 0.0)` or `abs(x)`, or multiply for a small whole power.";
    PowZero "pow-zero" Undefined Fill "GLSL 4.60, 8.2"
        "`pow(0, y)` is undefined if y is 0 or negative."
        "Keep the base or the exponent above 0.";
    Logarithm "log-domain" Undefined Fill "GLSL 4.60, 8.2"
        "`log` and `log2` are undefined for 0 and below."
        "Use `max(x, 1e-30)`.";
    SquareRoot "sqrt-negative" Undefined Fill "GLSL 4.60, 8.2"
        "`sqrt` is undefined below 0."
        "Use `max(x, 0.0)`.";
    InverseRoot "inversesqrt-domain" Undefined Fill "GLSL 4.60, 8.2"
        "`inversesqrt` is undefined for 0 and below."
        "Use `max(x, 1e-30)`.";
    Clamp "clamp-bounds" Undefined Fill "GLSL 4.60, 8.3"
        "`clamp` is undefined if the lower bound is above the upper one."
        "Order the bounds.";
    SmoothStep "smoothstep-edges" Undefined Fill "GLSL 4.60, 8.3"
        "`smoothstep` is undefined unless the first edge is below the second."
        "For a falling step, write `1.0 - smoothstep(low, high, x)`.";
    Frexp "frexp-nonfinite" Undefined Fill "GLSL 4.60, 8.3"
        "`frexp` is undefined for an infinity or a NaN."
        "Keep the operand finite.";
    Ldexp "ldexp-overflow" Undefined Fill "GLSL 4.60, 8.3"
        "`ldexp` is undefined if the result overflows, or the exponent is above 128 (1024 for a double)."
        "Clamp the exponent.";
    NanBits "nan-bits" Undefined Fill "GLSL 4.60, 8.3 and 8.4"
        "Making a float from the bits of a NaN gives an unspecified value, and in GLSL ES or `packDouble2x32` so do those of an infinity."
        "Keep integer data in integer variables.";
    Normalize "normalize-zero" Undefined Fill "GLSL 4.60, 8.5"
        "`normalize` of a zero vector divides 0 by 0, which has no defined result."
        "Test the length first.";
    Inverse "inverse-singular" Undefined Fill "GLSL 4.60, 8.6"
        "`inverse` is undefined for a singular matrix."
        "Test the determinant first.";
    Bitfield "bitfield-range" Undefined Fill "GLSL 4.60, 8.8"
        "A bit field is undefined if its offset or size is negative, or it ends past the last bit."
        "Clamp the offset and the size.";
    FloatDivision "float-division-by-zero" Undefined Fill "GLSL 3.30, 5.9"
        "Dividing by 0 gives an unspecified value before GLSL 4.10 and GLSL ES 3.00, and in `mediump`."
        "Keep the divisor away from 0.";
    IntegerDivision "integer-division" Undefined Fill "GLSL 4.60, 4.1.3 and 5.9"
        "An integer quotient or remainder is undefined if the divisor is 0, or the quotient overflows."
        "Test the divisor first.";
    Remainder "negative-remainder" Undefined Fill "GLSL 4.60, 5.9"
        "`%` is undefined if an operand is negative."
        "Add a multiple of the divisor first, or use unsigned integers.";
    Shift "shift-count" Undefined Fill "GLSL 4.60, 5.9"
        "A shift is undefined if its count is negative, or not less than the size in bits."
        "Mask the count, or handle a full shift separately.";
    Conversion "conversion-range" Undefined Fill "GLSL 4.60, 5.4.1"
        "Converting a float to an integer type is undefined if it does not fit, as a negative one does not fit `uint`."
        "Clamp the float first, or convert through `int`.";
    Index "index-range" Undefined Fill "GLSL 4.60, 5.11"
        "An index outside an array, vector or matrix may read any value, or write to another element."
        "Clamp the index, or test it first.";
    DivergentIndex "divergent-index" Undefined Fill "GLSL 4.60, 4.1.7 and 4.3.9"
        "An array of samplers, images, counters or blocks needs the same index in all invocations."
        "Branch on the index and use constants, or use an array texture.";
    TexelRange "texel-range" Undefined Fill "OpenGL 4.6, 11.1.3.2 and 11.1.3.4"
        "`texelFetch` is undefined outside the texture, and so are it and `textureSize` for a level that does not exist."
        "Clamp the coordinates to `textureSize`.";
    TextureType "texture-type" Undefined Fill "GLSL 4.60, 4.1.7 and 8.9"
        "A lookup is undefined if the sampler's or image's type does not fit the texture's format or comparison mode."
        "Match the type to the texture, and compare just for shadow samplers.";
    DivergentDerivative "divergent-derivative" Undefined Fill "GLSL 4.60, 8.9 and 8.14.1"
        "A derivative, and the mipmap level that `texture` takes from one, is undefined where neighbouring pixels branch differently."
        "Move it before the branch, or use `textureLod` or `textureGrad`.";
    DiscardedDerivative "derivative-after-discard" Undefined Fill "GLSL 4.60, 6.4"
        "A derivative, and the mipmap level that `texture` takes from one, is undefined after a neighbouring pixel is discarded."
        "Move the `discard` after it.";
    SecondDerivative "second-derivative" Undefined Fill "GLSL 4.60, 8.14.1"
        "A derivative of a derivative is undefined."
        "Compute it analytically.";
    PointCoord "point-coord" Undefined Fill "GLSL 4.60, 7.1.5"
        "`gl_PointCoord` is undefined unless points are drawn."
        "Use a varying.";
    Barrier "divergent-barrier" Undefined Fill "GLSL 4.60, 8.16"
        "`barrier()` is undefined unless the whole workgroup reaches it; a real GPU may hang."
        "Take it out of the branch, and do not return before it.";
    InactiveLane "inactive-lane" Undefined Fill "GL_KHR_shader_subgroup"
        "A shuffle or a broadcast is undefined if the invocation that it reads is inactive or outside the subgroup."
        "Take it out of the branch, or use its result only where that invocation exists.";
    SubgroupSize "subgroup-size" Undefined Fill "GL_KHR_shader_subgroup"
        "The size of a subgroup is the GPU's choice."
        "Compute with `gl_SubgroupSize` and `gl_NumSubgroups`, or require a size in the pipeline.";

    Variable "unwritten-variable" Uninitialized Fill "GLSL 4.60, 5.8"
        "A variable holds any value until it is written."
        "Give it an initializer.";
    Parameter "unwritten-result" Uninitialized Fill "GLSL 4.60, 6.1.1"
        "An `out` parameter, or the result of a function, holds any value until it is written."
        "Write it on every path, or make the parameter `inout`.";
    Output "unwritten-output" Uninitialized Fill "GLSL 4.60, 4.3.6 and 7.1"
        "An output holds any value in each component that the shader does not write."
        "Write it on every path.";
    Varying "unwritten-varying" Uninitialized Fill "GLSL 4.60, 4.3.4"
        "An input holds any value if the vertex shader does not write it."
        "Write it in the vertex shader.";
    Shared "unwritten-shared" Uninitialized Fill "GLSL 4.60, 4.3.8"
        "Shared memory holds any value when a workgroup starts."
        "Clear it, and call `barrier()` before it is used.";

    Race "data-race" Race Order "GLSL 4.60, 8.16 and 8.17"
        "Invocations run in any order, so a write and another's access of the same memory need a barrier between them."
        "Call `barrier()` between them, or use an atomic; between workgroups, use another dispatch.";
    AtomicOrder "atomic-order" Race Order "GLSL 4.60, 8.11 and 8.17"
        "Atomics of different invocations happen in any order, so what each returns or leaves may change from run to run."
        "Use only results that no order changes, such as a final sum, or sort afterwards.";
    FeedbackLoop "feedback-loop" Race Fill "OpenGL 4.6, 9.3.1"
        "A texture that is sampled while it is drawn to gives undefined values."
        "Draw to a second texture, and swap the two.";

    Nan "nan" Nonfinite Fill "GLSL 4.60, 4.7.1"
        "A GPU need not produce or propagate a NaN, so any value may come out."
        "Keep the operands finite and the divisors away from 0.";
    NanInput "nan-input" Nonfinite Fill "OpenGL 4.6, 2.3.4.1"
        "A NaN in a uniform, an attribute or a buffer gives unspecified results."
        "Replace it before it is uploaded.";
    Infinity "infinity" Nonfinite Fill "OpenGL 4.6, 2.3.4.1; Vulkan, SPIR-V precision"
        "Outside `precise` code a compiler may assume that nothing is infinite, and an overflow may give the largest finite number."
        "Clamp the operand.";
    TanhOverflow "tanh-overflow" Nonfinite Fill "GLSL 4.60, 8.1"
        "`tanh` may be computed as `sinh / cosh`, which is NaN once both overflow."
        "Clamp the operand to [-10, 10].";

    Division "division-error" Precision Push "GLSL 4.60, 4.7.1"
        "A quotient may be off by 2.5 ULP."
        "Leave a margin before a `floor` or a comparison, or divide integers.";
    Root "root-error" Precision Push "GLSL 4.60, 4.7.1"
        "`inversesqrt` may be off by 2 ULP, and `sqrt`, `length` and `normalize` inherit that."
        "Leave a margin, or compare squares.";
    Exponential "exp-error" Precision Push "GLSL 4.60, 4.7.1"
        "`exp` and `exp2` may be off by 3 + 2|x| ULP, and the hyperbolic functions inherit that."
        "Leave a margin, or use `ldexp` or a shift for powers of 2.";
    LogError "log-error" Precision Push "GLSL 4.60, 4.7.1"
        "`log` and `log2` may be off by 3 ULP, or by 2^-21 between 0.5 and 2."
        "Leave a margin, or use `frexp` or `findMSB` for an exponent.";
    PowError "pow-error" Precision Push "GLSL 4.60, 4.7.1"
        "`pow` has the error of `exp2(y * log2(x))`, even for whole numbers."
        "Multiply for a small whole power, or round the result.";
    Sine "sin-error" Precision Push "Vulkan, SPIR-V precision; GLSL 4.60, 4.7.1"
        "`sin` and `cos` may be off by 2^-11 within [-pi, pi], and by more as the argument grows; `tan` inherits that."
        "For noise, use an integer hash. Reduce a large angle before it is passed to the shader.";
    ArcError "atan-error" Precision Push "Vulkan, SPIR-V precision; GLSL 4.60, 4.7.1"
        "`atan` may be off by 4,096 ULP, and `asin` and `acos` inherit that."
        "Leave a margin, or compare vectors in place of angles.";
    Tie "round-tie" Precision Push "GLSL 4.60, 8.3"
        "`round` may take a half up or down."
        "Use `roundEven` or `floor(x + 0.5)`.";
    Interpolation "interpolation" Precision Push "OpenGL 4.6, 2.3.4.1 and 14.6.1"
        "An interpolated input may be off by a few ULP, even if all vertices have the same value."
        "Make it `flat`, or round to the nearest before using it as a whole number.";
    Filter "filter-weights" Precision Push "OpenGL 4.6, 8.14; Vulkan, subTexelPrecisionBits"
        "A lookup may round its position to 1/256 of a texel, and its level to 1/256, either way."
        "Sample at texel centres, or use `texelFetch` and filter in the shader.";
    Fusion "fusion" Precision Form "GLSL 4.60, 4.7.1"
        "`a * b + c` may be rounded once or twice."
        "Make the result `precise`, or avoid subtracting nearly equal numbers.";
    Fma "fma" Precision Form "GLSL 4.60, 4.7.1 and 8.3"
        "`fma` may be rounded once or twice."
        "Do not rely on it for the exact error of a product.";
    Regrouping "regrouping" Precision Form "GLSL 4.60, 4.8.1 and 4.9"
        "Sums and products may be regrouped, differently on each line, unless they feed a `precise` or `invariant` variable."
        "Make the result `precise`. For two passes, use one expression and `invariant gl_Position`.";
    Rewrite "algebra" Precision Form "GLSL 4.60, 4.9"
        "An expression may be simplified by identities of the real numbers, unless it feeds a `precise` variable."
        "Make the result `precise`.";
    Mix "mix-formula" Precision Form "GLSL 4.60, 4.9 and 8.3"
        "`mix(x, y, t)` may be computed as `x + t * (y - x)`, which need not give y at t = 1."
        "Make the result `precise`, or select with a boolean.";
    Reciprocal "reciprocal" Precision Form "GLSL 4.60, 4.7.1"
        "`a / b` may be computed as `a * (1 / b)`, which can miss even a whole quotient; `mod` inherits that."
        "Add 0.5 to a whole dividend before `floor` or `mod`, or divide integers.";
    Coarse "coarse-derivative" Precision Form "GLSL 4.60, 8.14.1"
        "`dFdx`, `dFdy` and `fwidth` may be taken for each pixel, or once for each 2x2 quad."
        "Use `dFdxFine` or `dFdxCoarse`, or differentiate something smoother.";
    HalfRounding "half-rounding" Precision Form "GLSL 4.60, 4.7.1 and 8.4"
        "`packHalf2x16` may round to the nearest or towards zero."
        "Round the operand to 11 bits first, or compare the unpacked values.";
    MediumFloat "mediump-float" Precision Narrow "GLSL ES 3.20, 4.7.1"
        "A `mediump` or `lowp` float may have 16 bits: three decimal digits, and nothing above 65504."
        "Use `highp`.";
    MediumInt "mediump-int" Precision Narrow "GLSL ES 3.20, 4.7.1"
        "A `mediump` or `lowp` integer may have 16 bits, and `mediump` is the default in a fragment shader."
        "Use `highp`.";
    Subnormal "subnormal" Precision Flush "GLSL 4.60, 4.7.1"
        "A subnormal float may be flushed to 0, as an input or as a result."
        "Scale the values up, and keep integer data in integer variables.";
    Sampling "filter-method" Precision Form "OpenGL 4.6, 8.14"
        "A filtered lookup may round to 8 bits at each step, and take an approximate mipmap level."
        "Use `textureLod` and a float texture, or avoid magnifying the result of the lookup.";
    Profile "gpu-profile" Precision Form "GLSL 4.60, 4.7.1"
        "GPUs round differently within the permitted error."
        "Make the result `precise`, or leave a margin.";
}

impl Rule {
    /// Whether permitted error in an operand can take an operation into this rule's undefined case.
    pub(crate) fn has_edge(self) -> bool {
        use Rule::*;
        matches!(
            self,
            Arcsine | Acosh | Atanh | PowNegative | Logarithm | SquareRoot | InverseRoot | Index
        )
    }
}

macro_rules! shown_by_name {
    ($($ty:ty),*) => {$(
        impl fmt::Display for $ty {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(self.name())
            }
        }

        impl Serialize for $ty {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.serialize_str(self.name())
            }
        }
    )*};
}

shown_by_name!(Kind, Rule);
