//! From shaded fragments to pixels: the stencil and depth tests, and blending.

mod advanced;
mod blend;
mod block;
mod color;
mod depth;
mod depth_rows;
mod fetch;
mod quads;
mod rounding;
mod samples;
mod stencil;
mod strips;

pub(crate) use color::{ColorScratch, ColorStage, channel_sources};
pub(crate) use depth::{DepthStage, Site};
pub(crate) use fetch::ColorFetch;
