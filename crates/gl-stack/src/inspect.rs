//! Gives tools the device's images behind GL's objects.

use sim_device::Image;

use crate::objects::{Handle, Texture};
use crate::{Context, Kind, Surface};

fn levels(texture: &Handle<Texture>) -> Vec<Image> {
    let texture = texture.lock();
    let levels = texture.levels.iter().flatten();
    levels.map(|level| level.image.clone()).collect()
}

impl Context {
    /// The levels of a texture, or the one image of a renderbuffer.
    pub fn images_of(&self, kind: Kind, name: u32) -> Vec<Image> {
        let names = match kind {
            Kind::Renderbuffer => &self.shared.renderbuffers,
            _ => &self.shared.textures,
        };
        names.find(name).as_ref().map(levels).unwrap_or_default()
    }
}

impl Surface {
    /// Its colours, and then its depth and stencil if it has them.
    pub fn images(&self) -> Vec<Image> {
        let mut attachments: Vec<_> = self.attachments.iter().flatten().collect();
        attachments.dedup();
        let images = attachments.iter().map(|own| levels(&own.texture));
        images.flatten().collect()
    }
}
