//! Where the points of one tessellated edge lie.
//!
//! Like hardware that follows Direct3D 11, this works in fixed point with 16 bits after the point.
//! `1 - x` is then exact, so two patches that run along an edge in opposite directions meet exactly.

use nir_core::Spacing;
use nir_core::limits::gl::MAX_TESS_GEN_LEVEL;

/// 1 in fixed point.
pub const ONE: u32 = 1 << 16;
pub const HALF: u32 = ONE / 2;

/// A tessellation level after clamping and rounding, in fixed point.
pub fn level(given: f32, spacing: Spacing) -> u32 {
    let most = MAX_TESS_GEN_LEVEL as f32;
    let (least, most) = match spacing {
        Spacing::Equal => (1.0, most),
        Spacing::FractionalEven => (2.0, most),
        Spacing::FractionalOdd => (1.0, most - 1.0),
    };
    // The maximum comes first, so that NaN becomes the least level.
    let clamped = given.max(least).min(most);
    let rounded = if spacing == Spacing::Equal {
        clamped.ceil()
    } else {
        clamped
    };
    (rounded * ONE as f32).round_ties_even() as u32
}

/// The positions of an edge's points, from 0 to [`ONE`]. They are symmetric about the middle.
pub struct Edge(pub Vec<u32>);

impl Edge {
    pub fn outer(level: u32, spacing: Spacing) -> Self {
        let is_odd = match spacing {
            Spacing::Equal => (level / ONE) % 2 == 1,
            _ => spacing == Spacing::FractionalOdd,
        };
        Self::divided(level, is_odd)
    }

    /// An inner level of 1 counts as a little more, so that there is an inside to connect to.
    pub fn inner(level: u32, spacing: Spacing) -> Self {
        match spacing {
            Spacing::Equal => Self::outer(level.max(2 * ONE), spacing),
            _ => Self::outer(level.max(ONE + 1), spacing),
        }
    }

    /// A fractional level blends the even divisions below and above it. The finer has two more
    /// points, and in each half the new one grows out of its neighbour.
    fn divided(level: u32, is_odd: bool) -> Self {
        let half = level.div_ceil(2) + if is_odd { HALF } else { 0 };
        let (coarse, fine, share) = (half / ONE, half.div_ceil(ONE), u64::from(half % ONE));
        let segments = |half: u32| 2 * half - u32::from(is_odd);
        let step = |half: u32| (ONE + segments(half) / 2) / segments(half);
        let place = |index: u32| {
            if index == fine {
                return HALF;
            }
            let is_past_new = fine > coarse && index > last_before_new(coarse - u32::from(is_odd));
            let from = u64::from((index - u32::from(is_past_new)) * step(coarse));
            let to = u64::from(index * step(fine));
            ((from * (u64::from(ONE) - share) + to * share + u64::from(HALF)) >> 16) as u32
        };
        let count = segments(fine);
        let mirrored = |index: u32| {
            if index < fine {
                place(index)
            } else {
                ONE - place(count - index)
            }
        };
        Self((0..=count).map(mirrored).collect())
    }

    pub fn segments(&self) -> usize {
        self.0.len() - 1
    }
}

/// The point that a new one grows out of, in a half edge of so many whole segments. As the level
/// rises, the new points sweep along the half edge, and start again at each power of two.
fn last_before_new(segments: u32) -> u32 {
    segments
        .checked_ilog2()
        .map_or(0, |power| 2 * (segments - (1 << power)) + 1)
}
