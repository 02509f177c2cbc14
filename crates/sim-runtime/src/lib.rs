//! What a running shader sees, whichever engine runs it.

mod buffer;
mod executable;
mod format;
mod image;
mod simd;
mod texture;
mod wave;

pub use buffer::*;
pub use executable::*;
pub use format::*;
pub use image::*;
pub use simd::*;
pub use texture::*;
pub use wave::*;
