//! Pixels outside draws: their formats, and the calls that upload, clear, copy and read them.

mod blit;
mod clear;
mod compressed_image;
mod compression;
mod copy;
mod formats;
mod layout;
mod level;
mod mipmap;
mod proxy;
mod store;
mod texture_image;

pub use clear::ClearValue;
pub(crate) use compression::compressed_formats;
pub(crate) use formats::InternalFormat;
pub(crate) use layout::buffer_texel;
pub(crate) use level::Shape;
pub(crate) use proxy::proxied;
pub(crate) use store::PixelStore;
