//! The choice among the host's vector instructions. It changes speed, and never a result.

mod vector;

use std::sync::LazyLock;

pub use vector::{Isa, VECTORS, Vector};

/// A level of vector instructions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Level {
    Baseline,
    Avx2,
    Avx512,
}

/// A set of vector instructions that this host has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Simd(Level);

static DETECTED: LazyLock<Level> = LazyLock::new(|| {
    #[cfg(target_arch = "x86_64")]
    {
        use std::arch::is_x86_feature_detected as has;
        if has!("avx2")
            && has!("fma")
            && has!("f16c")
            && has!("bmi1")
            && has!("bmi2")
            && has!("popcnt")
        {
            let wide = has!("avx512f") && has!("avx512dq") && has!("avx512bw") && has!("avx512vl");
            return if wide { Level::Avx512 } else { Level::Avx2 };
        }
    }
    Level::Baseline
});

static PREFERRED: LazyLock<Simd> = LazyLock::new(|| {
    let wanted = std::env::var("NIRSIM_SIMD").unwrap_or_default();
    Simd::available()
        .find(|simd| simd.name() == wanted)
        .unwrap_or(Simd(*DETECTED))
});

impl Simd {
    /// What every CPU of the host's architecture has.
    pub const BASELINE: Self = Self(Level::Baseline);

    /// The widest set, or the one that `NIRSIM_SIMD` names if the host has it.
    #[inline]
    pub fn preferred() -> Self {
        *PREFERRED
    }

    /// Every set that the host has, the narrowest first.
    pub fn available() -> impl Iterator<Item = Self> {
        [Level::Baseline, Level::Avx2, Level::Avx512]
            .into_iter()
            .filter(|level| *level <= *DETECTED)
            .map(Self)
    }

    /// `baseline`, `avx2` or `avx512`.
    pub fn name(self) -> &'static str {
        match self.0 {
            Level::Baseline => "baseline",
            Level::Avx2 => "avx2",
            Level::Avx512 => "avx512",
        }
    }

    /// Whether it includes AVX2, FMA, F16C, BMI and POPCNT.
    #[inline]
    pub fn has_avx2(self) -> bool {
        self.0 >= Level::Avx2
    }

    /// Whether it includes AVX-512 F, DQ, BW and VL.
    pub fn has_avx512(self) -> bool {
        self.0 == Level::Avx512
    }

    /// Runs `work`, compiled for this set. Only code that is inlined gains, so mark the closure
    /// and its hot callees `#[inline(always)]`.
    #[inline(always)]
    #[allow(unsafe_code)]
    pub fn run<R>(self, work: impl FnOnce() -> R) -> R {
        match self.0 {
            // SAFETY: a `Simd` is only made for a level whose features were detected.
            #[cfg(target_arch = "x86_64")]
            Level::Avx2 => unsafe { with_avx2(work) },
            // SAFETY: likewise.
            #[cfg(target_arch = "x86_64")]
            Level::Avx512 => unsafe { with_avx512(work) },
            _ => with_baseline(work),
        }
    }
}

#[inline(never)]
fn with_baseline<R>(work: impl FnOnce() -> R) -> R {
    work()
}

/// The compiler does not align a frame for its spilled vectors. One that straddles two cache lines
/// is slow, and one that straddles two pages can double the time of a loop.
#[cfg(target_arch = "x86_64")]
#[inline(always)]
fn align_frame() {
    std::hint::black_box(&std::mem::MaybeUninit::<crate::Row>::uninit());
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2,fma,f16c,bmi1,bmi2,popcnt")]
fn with_avx2<R>(work: impl FnOnce() -> R) -> R {
    align_frame();
    work()
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2,fma,f16c,bmi1,bmi2,popcnt,avx512f,avx512dq,avx512bw,avx512vl")]
fn with_avx512<R>(work: impl FnOnce() -> R) -> R {
    align_frame();
    work()
}
