//! Pixels outside draws: their formats, and the calls that upload, clear, copy and read them.

mod blit;
mod clear;
mod compressed_image;
mod compression;
mod copy;
mod copy_image;
pub(crate) mod es;
mod format_queries;
mod formats;
mod kept;
mod layout;
mod level;
mod mipmap;
mod proxy;
mod rectangles;
mod resolve;
mod separate_stencil;
mod staging;
mod store;
mod texels;
mod texture_image;

pub use clear::ClearValue;
pub(crate) use compression::compressed_formats;
pub(crate) use formats::InternalFormat;
pub use kept::KeptPixels;
pub(crate) use layout::buffer_texel;
pub(crate) use level::{Shape, check_level};
pub use proxy::is_proxy;
pub(crate) use proxy::proxied;
pub(crate) use resolve::{resolve, single_sampled};
pub(crate) use store::PixelStore;
pub(crate) use texture_image::{chain, wrong_target};
