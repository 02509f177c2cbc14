//! The texture unit: lookups, queries and image accesses, by the GL specification's rules.

mod anisotropic;
mod cube;
mod filter;
mod filter_methods;
mod instruction;
mod level;
mod plan;
mod sampler;
mod unit;

pub use filter_methods::halve_bytes;
pub use instruction::TextureInstruction;
pub use plan::*;
pub use sampler::*;
pub use unit::*;
