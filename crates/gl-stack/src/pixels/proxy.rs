//! Proxy textures, with which a client asks whether a level could be made.

use std::ops::Range;

use super::level::size_limits;
use super::texture_image::{axes, chain, padded};
use super::{InternalFormat, Shape};
use crate::error::{bad_enum, below, not_negative};
use crate::gl::*;
use crate::limits::MAX_TEXTURE_SIZE;
use crate::{Context, Result};

/// The target that a proxy target stands for.
pub(crate) fn proxied(target: u32) -> Option<u32> {
    Some(match target {
        PROXY_TEXTURE_1D => TEXTURE_1D,
        PROXY_TEXTURE_2D => TEXTURE_2D,
        PROXY_TEXTURE_3D => TEXTURE_3D,
        PROXY_TEXTURE_1D_ARRAY => TEXTURE_1D_ARRAY,
        PROXY_TEXTURE_2D_ARRAY => TEXTURE_2D_ARRAY,
        PROXY_TEXTURE_RECTANGLE => TEXTURE_RECTANGLE,
        PROXY_TEXTURE_CUBE_MAP => TEXTURE_CUBE_MAP,
        PROXY_TEXTURE_CUBE_MAP_ARRAY => TEXTURE_CUBE_MAP_ARRAY,
        PROXY_TEXTURE_2D_MULTISAMPLE => TEXTURE_2D_MULTISAMPLE,
        PROXY_TEXTURE_2D_MULTISAMPLE_ARRAY => TEXTURE_2D_MULTISAMPLE_ARRAY,
        _ => return None,
    })
}

/// Whether a target only asks if a texture would fit.
pub fn is_proxy(target: u32) -> bool {
    proxied(target).is_some()
}

impl Context {
    /// Describes levels, the first of which has this size. Past a limit they are cleared, with no error.
    pub(super) fn define_proxy(
        &mut self,
        proxy: u32,
        levels: Range<i32>,
        format: InternalFormat,
        size: &[i32],
        samples: i32,
    ) -> Result {
        let target = proxied(proxy).filter(|&target| axes(target).0 == size.len());
        let target = target.ok_or_else(|| bad_enum("a target for this call", proxy))?;
        for level in [levels.start, levels.end.saturating_sub(1)] {
            below("level", level as u32, MAX_TEXTURE_SIZE.ilog2() + 1)?;
        }
        size.iter()
            .try_for_each(|&extent| not_negative("size", extent).map(drop))?;
        let fits = |shape: &Shape| {
            let largest = size_limits(target)[0] >> levels.start;
            shape.size[..axes(target).1]
                .iter()
                .all(|&side| side <= largest)
        };
        let first = Shape::new(target, format, padded(size, 1), samples)
            .ok()
            .filter(fits);
        let mut shapes = first
            .into_iter()
            .flat_map(|first| chain(target, first.size).map(move |size| Shape { size, ..first }));
        for level in levels {
            self.textures
                .proxies
                .insert((proxy, level as u32), shapes.next());
        }
        Ok(())
    }
}
