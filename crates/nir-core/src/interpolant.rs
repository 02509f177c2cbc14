//! The elements of a fragment input that has the qualifier `interpolants`.
//!
//! The rasteriser fills them, so `interpolateAt*` needs no derivatives and works in any control
//! flow. At an offset `d` from the pixel's centre, the input is exactly
//! `CENTRE + dot(SLOPE, d) / (1 + dot(PERSPECTIVE, d))`.

/// The value at the pixel's centre.
pub const CENTRE: u32 = 0;
/// Its partial derivatives there, in x and y.
pub const SLOPE: [u32; 2] = [1, 2];
/// The partial derivatives of 1 / w, times w. They are 0 without perspective.
pub const PERSPECTIVE: [u32; 2] = [3, 4];
/// The value at the centroid.
pub const CENTROID: u32 = 5;
/// The value at sample 0, which those at the other samples follow.
pub const FIRST_SAMPLE: u32 = 6;
/// The length of the array.
pub const COUNT: u32 = FIRST_SAMPLE + crate::limits::gl::MAX_SAMPLES;
