//! Gives tools the stored texels of objects, in their own formats and with every sample.

use std::sync::Arc;

use sim_runtime::Image;

use crate::objects::{Handle, Texture};
use crate::{Context, Kind, Surface};

fn levels(texture: &Handle<Texture>) -> Vec<Arc<Image>> {
    let texture = texture.lock();
    let levels = texture.levels.iter().flatten();
    levels.map(|level| level.image.clone()).collect()
}

impl Context {
    /// The levels of a texture, or the one image of a renderbuffer.
    pub fn images_of(&self, kind: Kind, name: u32) -> Vec<Arc<Image>> {
        let names = match kind {
            Kind::Renderbuffer => &self.shared.renderbuffers,
            _ => &self.shared.textures,
        };
        names.find(name).as_ref().map(levels).unwrap_or_default()
    }
}

impl Surface {
    /// Its colours, and then its depth and stencil if it has them.
    pub fn images(&self) -> Vec<Arc<Image>> {
        let mut attachments: Vec<_> = self.attachments.iter().flatten().collect();
        attachments.dedup();
        let images = attachments.iter().map(|own| levels(&own.texture));
        images.flatten().collect()
    }
}
