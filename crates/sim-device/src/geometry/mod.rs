//! From a draw's arrays to shaded vertices, and the primitives that they make.

mod amplify;
mod assemble;
mod cull;
mod edges;
mod elements;
mod emit;
mod fetch;
mod patches;
mod record;
mod route;
mod shaded;
mod stage;
mod tessellator;
mod vertex;

pub(crate) use amplify::Amplifier;
pub(crate) use assemble::Batch;
pub(crate) use cull::{cull_distances, survivors};
pub(crate) use edges::flagged;
pub(crate) use elements::Elements;
pub(crate) use record::Recorder;
pub(crate) use route::Router;
pub(crate) use shaded::{Assembled, Projected, Vertices};
pub(crate) use vertex::VertexStage;
