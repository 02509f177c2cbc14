//! Texture views, which share some levels and layers of another texture's storage.

use std::ops::Range;

use sim_device::{Layer, View};

use super::{Level, Texture};
use crate::error::{ensure, error};
use crate::gl::*;
use crate::{Context, Result};

/// The targets in each group can be views of each other (OpenGL 4.5, table 8.21). A 2D texture
/// has one layer, so it is never a cube.
const FAMILIES: [&[u32]; 5] = [
    &[TEXTURE_1D, TEXTURE_1D_ARRAY],
    &[
        TEXTURE_2D,
        TEXTURE_2D_ARRAY,
        TEXTURE_CUBE_MAP,
        TEXTURE_CUBE_MAP_ARRAY,
    ],
    &[TEXTURE_2D_MULTISAMPLE, TEXTURE_2D_MULTISAMPLE_ARRAY],
    &[TEXTURE_3D],
    &[TEXTURE_RECTANGLE],
];

/// The axis along which the layers of a target's family lie.
fn layer_axis(target: u32) -> Option<usize> {
    match target {
        TEXTURE_1D | TEXTURE_1D_ARRAY => Some(1),
        TEXTURE_3D => None,
        _ => Some(2),
    }
}

impl Level {
    /// Its layers among those of its image.
    pub(crate) fn layers(&self, target: u32) -> Range<u32> {
        let along =
            |axis: usize| self.window.offset[axis]..self.window.offset[axis] + self.size()[axis];
        layer_axis(target).map_or(0..1, along)
    }

    /// What the device is to see of its image, if that is not the whole as it is stored.
    pub(crate) fn view(&self, target: u32, decodes_srgb: bool) -> Option<View> {
        let (layers, texels) = (self.layers(target), self.format.texels);
        let format = if decodes_srgb {
            texels
        } else {
            texels.linear()
        };
        let is_part = self.size() != self.image.size();
        (is_part || format != self.stored.texels).then(|| View {
            format,
            first: match layer_axis(target) {
                Some(1) => Layer::Row(layers.start),
                _ => Layer::Plane(layers.start),
            },
            count: is_part.then_some(layers.len() as u32),
        })
    }

    fn keep_layers(&mut self, axis: usize, first: u32, count: u32) {
        (self.window.offset[axis], self.window.size[axis]) =
            (self.window.offset[axis] + first, count);
        (self.blocks.iter_mut()).for_each(|blocks| blocks.keep_layers(axis, first, count));
    }
}

fn check_layers(target: u32, [given, count]: [u32; 2], [width, height, _]: [u32; 3]) -> Result {
    let fits = match target {
        TEXTURE_CUBE_MAP => count == 6,
        TEXTURE_CUBE_MAP_ARRAY => count % 6 == 0,
        TEXTURE_1D_ARRAY | TEXTURE_2D_ARRAY | TEXTURE_2D_MULTISAMPLE_ARRAY => true,
        _ => given == 1,
    };
    ensure!(
        fits,
        INVALID_VALUE,
        "a {} cannot have {given} layers",
        name_of(target)
    );
    let is_cube = matches!(target, TEXTURE_CUBE_MAP | TEXTURE_CUBE_MAP_ARRAY);
    ensure!(
        !is_cube || width == height,
        INVALID_OPERATION,
        "a cube needs square faces"
    );
    Ok(())
}

impl Context {
    /// `glTextureView`. The levels and the layers are each a first one and a count.
    pub fn texture_view(
        &mut self,
        (name, target): (u32, u32),
        original: u32,
        format: u32,
        [first_level, levels]: [u32; 2],
        [first_layer, layers]: [u32; 2],
    ) -> Result {
        let names = &self.shared.textures;
        let handle = names.find(original).filter(|_| name != 0);
        let handle =
            handle.ok_or_else(|| error!(INVALID_VALUE, "a view needs a name and a texture"))?;
        ensure!(
            names.find(name).is_none(),
            INVALID_OPERATION,
            "texture {name} has a target already"
        );
        let original = handle.lock();
        ensure!(
            original.immutable,
            INVALID_OPERATION,
            "a view needs immutable storage"
        );
        let is_cube = matches!(target, TEXTURE_CUBE_MAP | TEXTURE_CUBE_MAP_ARRAY);
        ensure!(
            FAMILIES
                .iter()
                .any(|own| own.contains(&target) && own.contains(&original.target))
                && !(is_cube && original.target == TEXTURE_2D),
            INVALID_OPERATION,
            "a {} cannot be viewed as a {}",
            name_of(original.target),
            name_of(target)
        );
        let outside = || error!(INVALID_VALUE, "the view starts outside the texture");
        let base = original.level(first_level).ok_or_else(outside)?;
        let rest = (base.layers(original.target).len() as u32).checked_sub(first_layer);
        let count = rest
            .filter(|&rest| rest > 0)
            .ok_or_else(outside)?
            .min(layers);
        let fitting = self
            .sized_format(format)
            .ok()
            .filter(|own| own.is_in_class_of(base.format));
        let format = fitting.ok_or_else(|| {
            let [from, to] = [base.format.name, format].map(name_of);
            error!(INVALID_OPERATION, "{from} cannot be viewed as {to}")
        })?;
        check_layers(target, [layers, count], base.size())?;
        ensure!(levels > 0, INVALID_VALUE, "the view has no level");

        let mut view = Texture::new(target);
        let kept = original.levels.iter().skip(first_level as usize);
        view.levels = kept.take(levels as usize).cloned().collect();
        for level in view.levels.iter_mut().flatten() {
            level.format = format;
            layer_axis(target).inspect(|&axis| level.keep_layers(axis, first_layer, count));
        }
        let [first, all] = (original.viewed_levels).unwrap_or([0, original.levels.len() as u32]);
        view.viewed_levels = Some([first + first_level, all]);
        (view.immutable, view.fixed_locations) = (true, original.fixed_locations);
        names.for_binding(name, true, || view).map(drop)
    }
}
