//! The ways in which GPUs and their compilers compute. The first of each kind is the simulated
//! GPU's own, and the others are named after the driver or library that they come from.

use crate::keyword::keyword_enum;

keyword_enum! {
    /// How `sin` and `cos` are computed.
    Sine {
        /// A polynomial, after a reduction by two parts of pi.
        Standard = "standard",
        /// The same after a reduction to turns in 32 bits, as hardware units need it.
        Turns = "turns",
        /// The polynomials of the Cephes library, as llvmpipe has them.
        Cephes = "cephes",
        /// One polynomial of degree 5.
        SwiftShader = "swiftshader",
        /// Computed in 64 bits, and rounded.
        Nearest = "nearest",
        /// The host's `sinf` and `cosf`.
        CLibrary = "c-library",
    }
}

keyword_enum! {
    /// How `exp2` or `log2` is computed.
    Exponential {
        /// A polynomial.
        Standard = "standard",
        /// llvmpipe's polynomial.
        Llvmpipe = "llvmpipe",
        /// The function of SwiftShader's legacy precision, with which Chromium builds it.
        SwiftShader = "swiftshader",
        /// Computed in 64 bits, and rounded.
        Nearest = "nearest",
        /// The host's `exp2f`, or its `logf` times `log2(e)`.
        CLibrary = "c-library",
    }
}

keyword_enum! {
    /// How `pow(x, y)` is computed.
    Power {
        /// `exp2(y * log2(x))`.
        Standard = "standard",
        /// The same, but 0 if `x` is 0.
        ZeroAtZero = "zero-at-zero",
        /// The same, but 0 if `x` is 0 or NaN.
        ZeroAtZeroOrNan = "zero-at-zero-or-nan",
        /// C's `pow`, computed in 64 bits and rounded.
        Nearest = "nearest",
        /// The host's `powf`.
        CLibrary = "c-library",
    }
}

keyword_enum! {
    /// How `inversesqrt` is computed.
    InverseRoot {
        /// `1 / sqrt(x)`, which rounds twice.
        Standard = "standard",
        /// One operation, computed in 64 bits and rounded.
        Nearest = "nearest",
    }
}

keyword_enum! {
    /// The multiply-adds within the methods that come from software drivers.
    Steps {
        /// They round once.
        Fused = "fused",
        /// They round twice.
        Split = "split",
    }
}

keyword_enum! {
    /// How the transcendental functions are computed at 16 bits.
    HalfFunctions {
        /// By the method for 32 bits, and rounded.
        Widened = "widened",
        /// Correctly rounded. `pow` rounds each of its three steps.
        Nearest = "nearest",
    }
}

keyword_enum! {
    /// How `asin` or `acos` is expanded.
    Arcsine {
        /// A series, after a reduction to [0, 1/2].
        Standard = "standard",
        /// A square root times a cubic, with the coefficients that Mesa had up to version 26.1.
        Mesa22 = "mesa-22",
        /// The same with those of Abramowitz and Stegun, 4.4.45.
        AbramowitzStegun = "abramowitz-stegun",
        /// The same with fused steps, and `asin` by its Taylor series near 0.
        Mesa26 = "mesa-26",
        /// The method of glibc's `asinf` before version 2.41.
        Glibc = "glibc",
    }
}

keyword_enum! {
    /// How both forms of `atan` are expanded.
    Arctangent {
        /// A polynomial of degree 17.
        Standard = "standard",
        /// One of degree 11, as a sum of powers.
        Mesa22 = "mesa-22",
        /// The same by Horner's rule.
        Mesa26 = "mesa-26",
        /// One of degree 17, after a rotation into the first octant.
        SwiftShader = "swiftshader",
    }
}

keyword_enum! {
    /// How `tanh`, `asinh` and `acosh` are expanded.
    Hyperbolic {
        /// `tanh` from one exponential.
        Standard = "standard",
        /// `tanh` from two, with its argument clamped.
        Mesa = "mesa",
        /// `tanh` from two; `asinh` without its symmetry; `acosh` from two roots.
        SwiftShader = "swiftshader",
    }
}

keyword_enum! {
    /// Which two of three factors are multiplied first.
    Grouping {
        /// `(a * a) * b`.
        Left = "left",
        /// `a * (a * b)`.
        Right = "right",
    }
}

keyword_enum! {
    /// How the products of `dot` are summed.
    Dot {
        /// From the first component on.
        Forward = "forward",
        /// From the last component on.
        Backward = "backward",
        /// From the first on, by `ffma` even if the result is `precise`.
        Fused = "fused",
        /// The same from the last on.
        FusedBackward = "fused-backward",
        /// From the first on, in one instruction that no rewrite looks into.
        Instruction = "instruction",
    }
}

keyword_enum! {
    /// How `normalize(v)` is expanded.
    Normalize {
        /// `v * inversesqrt(dot(v, v))`.
        InverseRoot = "inversesqrt",
        /// `v / length(v)`.
        Divide = "divide",
    }
}

keyword_enum! {
    /// How `determinant` and `inverse` are expanded.
    Matrices {
        /// By the cofactors of the first column.
        Standard = "standard",
        /// The same, with Mesa's order of the sum for four columns.
        Mesa = "mesa",
        /// By the rule of Sarrus. An inverse multiplies by the determinant's reciprocal.
        SwiftShader = "swiftshader",
    }
}

keyword_enum! {
    /// What `fract` gives for a tiny negative number.
    Fract {
        /// `x - floor(x)`, which rounds to 1.
        Difference = "difference",
        /// The largest float below 1.
        BelowOne = "below-one",
    }
}

keyword_enum! {
    /// How `mod(x, y)` is expanded.
    Modulo {
        /// `x - y * floor(x / y)`.
        Floor = "floor",
        /// `y * fract(x / y)`.
        Fract = "fract",
    }
}

keyword_enum! {
    /// The factor of `degrees`.
    Degrees {
        /// The float nearest to 180 / pi.
        Nearest = "nearest",
        /// 180 divided by the float nearest to pi.
        RoundedPi = "rounded-pi",
    }
}

keyword_enum! {
    /// How a normalized integer becomes a float.
    Normalization {
        /// It is divided by the largest one.
        Divide = "divide",
        /// It is multiplied by that one's reciprocal.
        Reciprocal = "reciprocal",
    }
}

keyword_enum! {
    /// The pixels of a quad that `dFdx`, `dFdy` and `fwidth` subtract.
    Derivatives {
        /// Those of the pixel's own row or column.
        Fine = "fine",
        /// Those of the lower row and the left column.
        Coarse = "coarse",
        /// Those of the upper row and the left column.
        CoarseUpper = "coarse-upper",
    }
}

keyword_enum! {
    /// How the compiler evaluates constant expressions, and functions of what it finds to be constant.
    Constants {
        /// As the GPU would.
        Device = "device",
        /// In IEEE arithmetic, with the GPU's expansions but correctly rounded `sin`, `cos`, `atan`,
        /// `pow`, exponentials and logarithms.
        Mesa22 = "mesa-22",
        /// The same, with `asin` and `acos` from a library too.
        Mesa26 = "mesa-26",
        /// In IEEE arithmetic, with every transcendental function correctly rounded, and `normalize`
        /// by division.
        Angle = "angle",
    }
}

keyword_enum! {
    /// Whose rules the optimizer follows where they change how a float is rounded.
    Rewrites {
        /// Its own.
        Standard = "standard",
        /// It makes no such rewrite.
        None = "none",
        /// Those of Mesa 22 for a driver that takes scalar code.
        Mesa22 = "mesa-22",
        /// The same for a driver that takes vectors.
        Mesa22Vector = "mesa-22-vector",
        /// Those of Mesa 26.
        Mesa26 = "mesa-26",
        /// Those of `spirv-opt`.
        SpirvOpt = "spirv-opt",
        /// Its own, and those of NVIDIA's driver that have been recorded.
        Nvidia = "nvidia",
    }
}

keyword_enum! {
    /// When a GPU that has `ffma` fuses a product into a sum that is not `precise`.
    Fusion {
        /// If only sums use the product.
        OnlySums = "only-sums",
        /// Whatever else uses it.
        Always = "always",
        /// Never, nor in `mix`. Only `fma` rounds once.
        Never = "never",
    }
}

keyword_enum! {
    /// What `invariant` asks of the optimizer.
    Invariance {
        /// The same as `precise`.
        Exact = "exact",
        /// Nothing.
        Ignored = "ignored",
    }
}

keyword_enum! {
    /// Whether the optimizer sees the arithmetic within built-in functions and matrix products.
    Builtins {
        /// It rewrites that like any other.
        Open = "open",
        /// They are expanded after it has run.
        Sealed = "sealed",
    }
}

keyword_enum! {
    /// The result of an integer division by zero.
    ByZero {
        /// All bits are set.
        AllOnes = "all-ones",
        /// The dividend.
        Dividend = "dividend",
        /// The dividend, negated.
        Negated = "negated",
        /// 0.
        Zero = "zero",
    }
}

keyword_enum! {
    /// The result of `%` with a negative operand.
    Remainder {
        /// It has the sign of the dividend.
        DividendSign = "dividend-sign",
        /// It has the sign of the divisor.
        DivisorSign = "divisor-sign",
        /// Both operands are read as unsigned.
        Unsigned = "unsigned",
    }
}

keyword_enum! {
    /// The result of a shift by the operand's size or more.
    LongShift {
        /// The count is taken modulo the size.
        Modulo = "modulo",
        /// Every bit is shifted out.
        Saturate = "saturate",
    }
}

keyword_enum! {
    /// The `int` of a float that is out of range.
    FloatToInt {
        /// The nearest one, and 0 for NaN.
        Saturate = "saturate",
        /// The lowest one, as on x86.
        Lowest = "lowest",
    }
}

keyword_enum! {
    /// The `uint` of a float that is out of range.
    FloatToUint {
        /// The nearest one, and 0 for NaN.
        Saturate = "saturate",
        /// The bits of its `int` on x86.
        Signed = "signed",
        /// The same, but 0 if it is too large.
        SignedOrZero = "signed-or-zero",
        /// 0.
        Zero = "zero",
    }
}

keyword_enum! {
    /// What `min`, `max` and `clamp` give if an operand is NaN.
    Extremum {
        /// The other operand.
        Number = "number",
        /// The first operand.
        First = "first",
        /// The second operand.
        Second = "second",
        /// NaN.
        Nan = "nan",
    }
}

keyword_enum! {
    /// What a function does with a negative argument for which it is not defined.
    Negative {
        /// It passes it to its method, which mostly gives NaN.
        Kept = "kept",
        /// It takes the absolute value.
        Absolute = "absolute",
    }
}

keyword_enum! {
    /// The element that a negative index names.
    NegativeIndex {
        /// The last, like one past the end.
        Last = "last",
        /// The first.
        First = "first",
    }
}

keyword_enum! {
    /// The size of a `mediump` or `lowp` value of GLSL ES.
    Width {
        /// That of `highp`.
        Full = "32-bit",
        /// Half of that.
        Half = "16-bit",
    }
}

keyword_enum! {
    /// The size of what a `mediump` or `lowp` sampler gives.
    TexelWidth {
        /// That of `highp`.
        Full = "32-bit",
        /// Half of that.
        Half = "16-bit",
        /// The same, rounded towards zero.
        Truncated = "16-bit-truncated",
    }
}

keyword_enum! {
    /// How a linear filter weighs texels.
    Filtering {
        /// With weights in 256ths, and one rounding.
        Standard = "standard",
        /// Bytes with weights in 256ths, rounded half up to a byte at each step. Other formats with
        /// float weights and fused steps.
        Llvmpipe22 = "llvmpipe-22",
        /// The same, but bytes are rounded half to even.
        Llvmpipe26 = "llvmpipe-26",
        /// With float weights, after the texels have become floats.
        Softpipe = "softpipe",
        /// With float weights, before the texels are normalized.
        SwiftShader = "swiftshader",
    }
}

keyword_enum! {
    /// How the level of detail follows from the steps between pixels.
    LevelOfDetail {
        /// The logarithm of the longer step, in each pixel.
        Standard = "standard",
        /// In each quad, with a logarithm of its square that is linear between powers of two.
        LinearInSquare = "linear-in-square",
        /// The same of its fourth power.
        LinearInFourthPower = "linear-in-fourth-power",
        /// In each quad, the logarithm of the longest step along one axis.
        LongestAxis = "longest-axis",
    }
}

keyword_enum! {
    /// What `texelFetch` gives outside the texture.
    FetchOutside {
        /// (0, 0, 0, 0).
        Zeros = "zeros",
        /// (0, 0, 0, 1).
        Black = "black",
        /// The nearest texel.
        Nearest = "nearest",
    }
}

keyword_enum! {
    /// How `glGenerateMipmap` makes a byte from four.
    Mipmaps {
        /// Their mean as floats.
        Mean = "mean",
        /// With the steps and roundings of the GPU's filter.
        Filtered = "filtered",
    }
}

keyword_enum! {
    /// How varyings are interpolated across a triangle.
    Interpolator {
        /// From the weights of its vertices.
        Barycentric = "barycentric",
        /// From a plane through the window's origin, as llvmpipe sets it up.
        Llvmpipe = "llvmpipe",
        /// The same as softpipe does.
        Softpipe = "softpipe",
        /// The same as SwiftShader does.
        SwiftShader = "swiftshader",
    }
}

keyword_enum! {
    /// How a colour becomes an unsigned normalized integer.
    ColorRounding {
        /// The nearest one.
        Nearest = "nearest",
        /// The nearest to the product with the largest one, which is first rounded to a float.
        RoundedProduct = "rounded-product",
        /// The nearest to the colour as a 16-bit float.
        ThroughHalf = "through-half",
    }
}

keyword_enum! {
    /// How colours are blended into 8-bit channels.
    Blending {
        /// As floats, rounded once.
        Float = "float",
        /// The source and each product are rounded to bytes.
        Bytes = "bytes",
    }
}

keyword_enum! {
    /// The fractional bits of a vertex's position in the window.
    Subpixels {
        /// 256 steps in a pixel.
        Eight = "8-bit",
        /// 16 steps.
        Four = "4-bit",
    }
}
