//! Textures that are ready for lookups.
//!
//! Finding a texture's levels and testing them for completeness costs more than a small draw. So the
//! result is left with those images as a lease, which later draws find.

use std::sync::{Arc, Mutex};

use nir_core::TextureKind;
use sim_runtime::TextureUnit;

use crate::bindings::{HeldTexels, hold_all};
use crate::device::lock;
use crate::{Device, Result, Texels, Texture};

self_cell::self_cell!(
    /// Keeps a texture's levels alive.
    pub(crate) struct Sampled {
        owner: Vec<Option<HeldTexels>>,
        #[covariant]
        dependent: TextureUnit,
    }
);

/// A hold on some images, which any of them can end.
pub(crate) struct Lease {
    texture: Arc<Texture>,
    kind: TextureKind,
    sampled: Mutex<Option<Arc<Sampled>>>,
}

impl Lease {
    pub fn end(&self) {
        *lock(&self.sampled) = None;
    }

    fn of(&self, texture: &Arc<Texture>, kind: TextureKind) -> Option<Arc<Sampled>> {
        let suits =
            self.kind == kind && (Arc::ptr_eq(&self.texture, texture) || self.texture == *texture);
        suits.then(|| lock(&self.sampled).clone()).flatten()
    }
}

impl Sampled {
    fn find_levels(device: &Device, texture: &Texture, kind: TextureKind) -> Result<Self> {
        let levels = hold_all(&texture.levels, |own| HeldTexels::new(device, own))?;
        Ok(Self::new(levels, |levels| {
            let level = |number: u32| {
                let level = levels.get((number - texture.parameters.base_level) as usize)?;
                level.as_ref()?.view(texture.view)
            };
            TextureUnit::new(kind, level, &texture.parameters, &texture.sampler)
        }))
    }

    /// That of an earlier draw, or else a new one.
    pub fn get(device: &Device, texture: &Arc<Texture>, kind: TextureKind) -> Result<Arc<Self>> {
        let Some(&Some(Texels::Image(base))) = texture.levels.first() else {
            return Self::find_levels(device, texture, kind).map(Arc::new);
        };
        let cell = device.image_cell(base)?.0;
        if let Some(known) = (lock(&cell).leases().iter()).find_map(|own| own.of(texture, kind)) {
            return Ok(known);
        }
        let sampled = Arc::new(Self::find_levels(device, texture, kind)?);
        let lease = Arc::new(Lease {
            texture: texture.clone(),
            kind,
            sampled: Mutex::new(Some(sampled.clone())),
        });
        // The base is the last to hear of it, so no draw finds a lease that some level cannot end.
        for level in texture.levels.iter().rev().flatten() {
            if let &Texels::Image(image) = level {
                let cell = device.image_cell(image).inspect_err(|_| lease.end())?.0;
                lock(&cell).add_lease(lease.clone());
            }
        }
        Ok(sampled)
    }
}

impl Texture {
    /// Whether a sampler of a kind would read it.
    pub fn is_complete(&self, device: &Device, kind: TextureKind) -> bool {
        Sampled::find_levels(device, self, kind)
            .is_ok_and(|own| own.borrow_dependent().is_complete())
    }

    /// The levels that lookups can reach.
    pub fn sampled_levels(&self) -> impl Iterator<Item = Texels> {
        let count = self.sampler.mip_filter.map_or(1, |_| usize::MAX);
        self.levels.iter().take(count).flatten().copied()
    }
}

#[cfg(test)]
mod tests {
    use nir_core::Dimension;
    use sim_runtime::Format;

    use super::*;
    use crate::{Image, ImageShape};

    #[test]
    fn a_lease_lasts_until_any_level_is_written_or_destroyed() {
        let device = Device::new(driver::Compiler::new(Default::default()));
        let [base, last] = [2, 1].map(|size| {
            let shape = ImageShape {
                format: Format::RGBA8,
                size: [size, size, 1],
                samples: 1,
            };
            device.create_image(shape, "a level").unwrap()
        });
        let level = |image: &Image| Some(Texels::Image(image.id()));
        let texture = Texture {
            levels: vec![level(&base), level(&last)],
            ..Texture::default()
        };
        let kind = TextureKind {
            dimension: Dimension::D2,
            array: false,
            shadow: false,
            texel: nir_core::Base::Float,
        };
        let get = || Arc::downgrade(&Sampled::get(&device, &texture.clone().into(), kind).unwrap());

        let first = get();
        assert!(first.strong_count() == 1 && first.ptr_eq(&get()));
        assert!(
            lock(&device.image_cell(last.id()).unwrap().0)
                .bytes_mut()
                .is_some()
        );
        assert_eq!(first.strong_count(), 0);

        let (second, memory) = (get(), Arc::downgrade(&device.image(last.id()).unwrap()));
        drop(last);
        assert_eq!([second.strong_count(), memory.strong_count()], [0, 0]);
    }
}
