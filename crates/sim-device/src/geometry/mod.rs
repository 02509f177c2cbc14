//! From a draw's arrays to shaded vertices, and the primitives that they make.

mod assemble;
mod cull;
mod elements;
mod fetch;
mod record;
mod shaded;
mod vertex;

pub(crate) use assemble::Batch;
pub(crate) use cull::survivors;
pub(crate) use elements::Elements;
pub(crate) use record::Recorder;
pub(crate) use shaded::{Assembled, Vertices};
pub(crate) use vertex::VertexStage;
