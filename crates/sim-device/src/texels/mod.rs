//! Texels in memory: their encodings, and access to their rows.

mod cell;
pub mod codec;
mod lend;
mod plane;
mod scalar;
pub(crate) mod vectors;

pub(crate) use cell::{ImageCell, Stored};
pub(crate) use lend::{Targets, for_each_row, share_rows, with_planes};
pub(crate) use plane::Plane;
pub use plane::Rect;
pub(crate) use scalar::HALF;
pub use scalar::{decode_scalar, encode_scalar};
