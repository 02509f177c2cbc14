//! The formats that a default framebuffer can have.

use gl_stack::{Surface, SurfaceFormat, gl};

/// The greatest width and height of a drawable.
pub const MAX_SIZE: i32 = 16384;

/// Red, green and blue always have 8 bits.
#[derive(Clone, Copy, PartialEq)]
pub struct Format {
    pub alpha_bits: i32,
    pub depth_bits: i32,
    pub stencil_bits: i32,
    pub samples: i32,
    pub is_srgb: bool,
    pub is_double_buffered: bool,
}

impl Format {
    /// Each linear, single-buffered format, with the plainest first.
    pub fn all() -> impl Iterator<Item = Self> {
        let colors = [(0, 0), (0, 8), (4, 0), (4, 8)].into_iter();
        colors.flat_map(|(samples, alpha_bits)| {
            [(0, 0), (16, 0), (24, 8)].map(|(depth_bits, stencil_bits)| Self {
                alpha_bits,
                depth_bits,
                stencil_bits,
                samples,
                is_srgb: false,
                is_double_buffered: false,
            })
        })
    }

    pub fn color_bits(self) -> i32 {
        24 + self.alpha_bits
    }

    pub(super) fn new_images(
        self,
        device: &gl_stack::Device,
        size: [i32; 2],
    ) -> gl_stack::Result<Surface> {
        let color = match (self.is_srgb, self.alpha_bits) {
            (false, 0) => gl::RGB8,
            (false, _) => gl::RGBA8,
            (true, 0) => gl::SRGB8,
            (true, _) => gl::SRGB8_ALPHA8,
        };
        let depth_stencil = match self.depth_bits {
            0 => None,
            16 => Some(gl::DEPTH_COMPONENT16),
            _ => Some(gl::DEPTH24_STENCIL8),
        };
        let format = SurfaceFormat {
            color,
            depth_stencil,
            samples: self.samples,
            is_double_buffered: self.is_double_buffered,
        };
        Surface::with_format(device, size, format)
    }
}
