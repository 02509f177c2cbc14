//! What the compiler must know about a GPU's arithmetic.

mod groups;
pub mod methods;

use serde::{Deserialize, Serialize};

use crate::Freedoms;
use crate::keyword::keyword_enum;
pub use groups::*;

keyword_enum! {
    /// The arithmetic of a native `flrp(x, y, t)` instruction.
    FlrpFormula {
        /// `x * (1 - t) + y * t`, every step rounded.
        Strict = "strict",
        /// `ffma(y, t, ffma(-x, t, x))`.
        StrictFfma = "strict-ffma",
        /// `ffma(y, t, x * (1 - t))`.
        StrictFused = "strict-fused",
        /// `x + t * (y - x)`, every step rounded.
        Fast = "fast",
        /// `ffma(t, y - x, x)`.
        FastFfma = "fast-ffma",
    }
}

keyword_enum! {
    /// How `a / b` is computed.
    Division {
        /// Correctly rounded.
        Ieee = "ieee",
        /// `a * (1 / b)`, which rounds twice.
        Reciprocal = "reciprocal",
        /// The same with the reciprocal of NVIDIA's quadratic interpolator, but correctly rounded
        /// at 64 bits.
        Interpolated = "interpolated",
    }
}

/// A GPU's traits at one float size.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct FloatTraits {
    /// It has a multiply-add that rounds once.
    pub ffma: bool,
    /// The formula of its `flrp` instruction, if it has one.
    #[serde(default)]
    pub native_flrp: Option<FlrpFormula>,
    /// `lower_flrp` runs with `always_precise`.
    #[serde(default)]
    pub always_precise_flrp: bool,
    /// It has `frexp_sig` and `frexp_exp`.
    #[serde(default)]
    pub native_frexp: bool,
    /// Arithmetic reads a subnormal operand as zero, and replaces a result that is subnormal
    /// after rounding by zero. Both keep the sign.
    #[serde(default)]
    pub flush_subnormals: bool,
}

/// The options that decide which bits a shader computes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Target {
    /// The traits at 16 bits.
    pub float16: FloatTraits,
    /// The traits at 32 bits.
    pub float32: FloatTraits,
    /// The traits at 64 bits.
    pub float64: FloatTraits,
    /// How floats are divided.
    pub division: Division,
    /// `mediump` and `lowp` floats of GLSL ES are computed at 16 bits.
    pub mediump_is_16_bit: bool,
    /// What else they narrow.
    pub mediump: Mediump,
    /// The method of each function that has an opcode.
    pub functions: Functions,
    /// How the front ends expand the others.
    pub expansions: Expansions,
    /// What the compiler does of its own accord.
    pub optimizer: Optimizer,
    /// What the front ends make of each undefined case.
    pub undefined: Undefined,
    /// The texture unit.
    pub sampling: Sampling,
    /// Interpolation, and the output of colours.
    pub raster: Raster,
    /// The lanes of a subgroup: one of [`SUBGROUP_SIZES`](crate::SUBGROUP_SIZES).
    pub subgroup_size: u8,
    /// Where the front ends would emit other code than for the default GPU, they emit both, and a
    /// `bcsel` that takes the default's. Its condition is a [`Target::marker`].
    #[doc(hidden)]
    pub marks_departures: bool,
}

/// No other truth that a front end emits has these bits.
const FIRST_MARKER: u32 = 0x6d61_7200;

impl Default for Target {
    fn default() -> Self {
        Self::IEEE
    }
}

impl Target {
    /// IEEE 754 arithmetic: ffma at every size, subnormals kept, division correctly rounded.
    pub const IEEE: Self = {
        let traits = FloatTraits {
            ffma: true,
            native_flrp: None,
            always_precise_flrp: false,
            native_frexp: false,
            flush_subnormals: false,
        };
        Self {
            float16: traits,
            float32: traits,
            float64: traits,
            division: Division::Ieee,
            mediump_is_16_bit: false,
            mediump: Mediump::STANDARD,
            functions: Functions::STANDARD,
            expansions: Expansions::STANDARD,
            optimizer: Optimizer::STANDARD,
            undefined: Undefined::STANDARD,
            sampling: Sampling::STANDARD,
            raster: Raster::STANDARD,
            subgroup_size: 32,
            marks_departures: false,
        }
    };

    /// The traits at 16, 32 or 64 bits.
    pub fn float(&self, bits: u8) -> &FloatTraits {
        match bits {
            16 => &self.float16,
            64 => &self.float64,
            _ => &self.float32,
        }
    }

    /// Whether the compiler uses `ffma` at this size where the source has no `fma`.
    pub fn contracts(&self, bits: u8) -> bool {
        self.float(bits).ffma && self.optimizer.fuse != methods::Fusion::Never
    }

    /// The arithmetic in which the GPU's compiler evaluates constants.
    #[doc(hidden)]
    pub fn on_host(&self) -> Self {
        use methods::{Constants, Exponential, Power, Sine};
        let mut host = *self;
        if self.optimizer.constants != Constants::Device {
            (host.division, host.functions) = (Division::Ieee, Functions::STANDARD);
            (host.functions.sin, host.functions.pow) = (Sine::Nearest, Power::Nearest);
            (host.functions.exp2, host.functions.log2) =
                (Exponential::Nearest, Exponential::Nearest);
        }
        host
    }

    /// Whether `a / b` at this size is `a * (1 / b)`.
    #[inline]
    pub fn divides_by_reciprocal(&self, bits: u8) -> bool {
        match self.division {
            Division::Ieee => false,
            Division::Reciprocal => true,
            Division::Interpolated => bits < 64,
        }
    }

    /// What passes may do to the arithmetic within a built-in function.
    #[doc(hidden)]
    pub fn freedoms_in_builtins(&self) -> Freedoms {
        match self.optimizer.builtins {
            methods::Builtins::Open => Freedoms::all(),
            methods::Builtins::Sealed => !Freedoms::INEXACT,
        }
    }

    /// The keys of all groups.
    #[doc(hidden)]
    pub fn choices(&self) -> Vec<Choice> {
        let groups = [
            self.mediump.choices(),
            self.functions.choices(),
            self.expansions.choices(),
            self.optimizer.choices(),
            self.undefined.choices(),
            self.sampling.choices(),
            self.raster.choices(),
        ];
        groups.concat()
    }

    /// The 32-bit truth that stands for a [`Choice::path`]; see [`Target::marks_departures`].
    #[doc(hidden)]
    pub fn marker(path: &str) -> u32 {
        let index = (Self::IEEE.choices().iter()).position(|choice| choice.path == path);
        FIRST_MARKER + index.expect("a group has the key") as u32
    }

    /// The index in [`Target::choices`] that a condition stands for, if it is a marker.
    #[doc(hidden)]
    pub fn marked(condition: u64) -> Option<usize> {
        let index = u8::try_from(condition.checked_sub(FIRST_MARKER.into())?);
        index.ok().map(usize::from)
    }

    /// This target with ffma at just the given sizes.
    pub fn with_ffma(mut self, sizes: &[u8]) -> Self {
        self.float16.ffma = sizes.contains(&16);
        self.float32.ffma = sizes.contains(&32);
        self.float64.ffma = sizes.contains(&64);
        self
    }

    /// What an exact `flrp` computes: the native instruction, or the form that it is lowered to.
    pub fn exact_flrp(&self, bits: u8) -> FlrpFormula {
        let traits = self.float(bits);
        let lowered = if self.contracts(bits) {
            FlrpFormula::StrictFfma
        } else {
            FlrpFormula::Strict
        };
        traits.native_flrp.unwrap_or(lowered)
    }
}
