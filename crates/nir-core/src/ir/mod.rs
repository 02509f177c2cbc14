//! The data that a shader is made of, and the questions that can be asked of it.

mod deref;
pub(crate) mod flow;
mod function;
mod info;
mod inst;
mod intrinsic;
mod shader;
mod shape;
mod source;
mod texture;
mod types;
pub(crate) mod uses;
mod variable;

pub use deref::*;
pub use flow::{Block, BlockData, Construct, ConstructData, ConstructKind, Region, Span};
pub use function::*;
pub use info::*;
pub use inst::*;
pub use intrinsic::*;
pub use shader::*;
pub use shape::*;
pub use source::*;
pub use texture::*;
pub use types::*;
pub use uses::{Use, User};
pub use variable::*;
