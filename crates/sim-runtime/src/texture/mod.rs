//! The texture unit: lookups, queries and image accesses, by the GL specification's rules.

mod cube;
mod filter;
mod instruction;
mod level;
mod plan;
mod sampler;
mod unit;

pub use instruction::TextureInstruction;
pub use plan::*;
pub use sampler::*;
pub use unit::*;
