//! GL's enumerants beside what they mean to the device, for tools that go the other way.

use sim_runtime::Format;

pub use crate::draw::{BLEND_EQUATIONS, BLEND_FACTORS, STENCIL_OPERATIONS};
use crate::gl;
pub use crate::objects::sampler::{MIN_FILTERS, WRAPS};
pub use crate::objects::texture::SWIZZLES;
use crate::pixels::InternalFormat;

/// A sized, uncompressed internal format that is stored in a format. Where a colour format and a
/// depth format are stored alike, `is_depth` chooses.
pub fn internal_format(texels: Format, is_depth: bool) -> Option<u32> {
    let known = gl::values_with_prefix("").filter_map(|value| InternalFormat::sized(value).ok());
    let fitting = known.filter(|own| own.texels == texels && !own.is_compressed());
    let rank = |own: &InternalFormat| {
        let name = gl::name_of(own.name);
        // Of `GL_RGB4` and `GL_RGB8`, the second says how it is stored.
        let says_size = name.contains(&texels.channels[0].bits.to_string());
        (
            own.is_color() == is_depth,
            own.is_legacy(),
            !says_size,
            name.len(),
        )
    };
    fitting.min_by_key(rank).map(|own| own.name)
}
