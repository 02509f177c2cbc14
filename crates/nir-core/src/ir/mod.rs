//! The data that a shader is made of, and the questions that can be asked of it.

mod built_in;
mod deref;
pub(crate) mod flow;
mod function;
mod image_format;
mod info;
mod inst;
mod intrinsic;
mod primitive;
mod ray_query;
mod shader;
mod shape;
mod source;
mod subgroup;
mod texture;
mod types;
pub(crate) mod uses;
mod variable;

pub use built_in::*;
pub use deref::*;
pub use flow::{Block, BlockData, Construct, ConstructData, ConstructKind, Region, Span};
pub use function::*;
pub use image_format::*;
pub use info::*;
pub use inst::*;
pub use intrinsic::*;
pub use primitive::*;
pub use ray_query::*;
pub use shader::*;
pub use shape::*;
pub use source::*;
pub use subgroup::*;
pub use texture::*;
pub use types::*;
pub use uses::{Use, User};
pub use variable::*;
