//! From shaded vertices to fragments.
//!
//! [`setup`] clips each primitive and turns it into [`Primitive`]s: bounds, up to three edges, and
//! planes. [`bins`] sorts them into bands of rows, [`coverage`] finds their 8x8 blocks, [`footprint`]
//! says where the lanes of a wave lie, and [`interpolate`] fills them.

mod bins;
mod clip;
pub(crate) mod coverage;
pub(crate) mod footprint;
mod input;
mod interpolate;
mod off_centre;
mod patch;
mod planes;
pub(crate) mod primitive;
mod run;
mod setup;
pub(crate) mod tiles;
mod varyings;

pub(crate) use bins::Binned;
pub(crate) use input::Place;
pub(crate) use interpolate::Interpolator;
pub(crate) use patch::Patch;
pub(crate) use planes::Planes;
pub use primitive::sample_position;
pub(crate) use setup::{Primitives, Setup};
pub(crate) use varyings::BlockSteps;
