//! What a running shader sees, whichever engine runs it.

mod buffer;
mod executable;
mod format;
mod image;
mod pages;
mod prefetch;
mod ray;
mod simd;
mod subgroup;
mod texture;
mod wave;
mod wide_access;

pub use buffer::*;
pub use executable::*;
pub use format::*;
pub use image::*;
pub use prefetch::{prefetch, prefetch_to_write};
pub use ray::*;
pub use simd::*;
pub use subgroup::*;
pub use texture::*;
pub use wave::*;
pub use wide_access::Quads;
