//! The data that a shader is made of.

mod info;
mod intrinsic;
mod shape;
mod texture;
mod types;
mod variable;

pub use info::*;
pub use intrinsic::*;
pub use shape::*;
pub use texture::*;
pub use types::*;
pub use variable::*;
