//! The commands that run no shader: uploads, read-backs, clears and copies.

mod blit;
mod buffer;
mod image;
mod mipmap;
mod resolve;

pub(crate) use blit::blit;
pub(crate) use buffer::*;
pub(crate) use image::*;
pub(crate) use mipmap::shrink;
