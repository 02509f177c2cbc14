//! The device's limits.

/// The bytes of a buffer or an image.
pub const MAX_ALLOCATION: u64 = 1 << 30;
/// The width and height of a framebuffer.
pub const MAX_FRAMEBUFFER_SIZE: u32 = 16384;
/// Vertices times instances, in one draw.
pub const MAX_DRAW_VERTICES: u64 = 1 << 27;
/// The pixels that the primitives of one draw cover, in all.
pub const MAX_DRAW_PIXELS: u64 = 1 << 32;
/// Workgroups times the waves of each, in one dispatch.
pub const MAX_DISPATCH_WAVES: u64 = 1 << 24;
/// In pixels.
pub const MAX_POINT_SIZE: f32 = 255.0;
/// In pixels.
pub const MAX_LINE_WIDTH: f32 = 255.0;
/// The bits after the point in a vertex's window position.
pub const SUBPIXEL_BITS: u32 = 8;
