//! Whether a framebuffer is complete.

use std::sync::Arc;

use sim_device::{Layer, Rect, Region};
use smallvec::SmallVec;

use super::*;
use crate::Api;
use crate::error::error;
use crate::gl::*;
use crate::pixels::InternalFormat;
use crate::stamped::{Memo, Stamp, Stamped};

/// An attachment of a complete framebuffer.
#[derive(Clone)]
pub(crate) struct Target {
    pub image: sim_device::Image,
    pub format: InternalFormat,
    layer: Layer,
    /// How many are attached, from that one on.
    pub layers: u32,
}

impl Target {
    /// All the planes of an image.
    pub fn of_image(image: sim_device::Image, format: InternalFormat) -> Self {
        Self {
            layer: Layer::Plane(0),
            layers: image.size()[2],
            image,
            format,
        }
    }

    pub fn first_layer(&self) -> sim_device::Attachment {
        self.layer(0)
    }

    /// One of the attached layers, counted from the first.
    pub fn layer(&self, index: u32) -> sim_device::Attachment {
        sim_device::Attachment {
            image: self.image.id(),
            layer: match self.layer {
                Layer::Row(y) => Layer::Row(y + index),
                Layer::Plane(z) => Layer::Plane(z + index),
            },
        }
    }

    /// An area of all the attached layers.
    pub fn all_layers(&self, area: Rect) -> Region {
        let mut region = self.first_layer().region(area);
        match self.layer {
            Layer::Row(_) => region.size[1] *= self.layers,
            Layer::Plane(_) => region.size[2] *= self.layers,
        }
        region
    }
}

/// A framebuffer that was found complete.
#[derive(Clone)]
pub(crate) struct Complete {
    /// What all its attachments cover.
    pub size: [u32; 2],
    pub samples: u32,
    /// The layers that all its attachments have, or 0 if it is not layered.
    pub layers: u32,
    pub targets: [Option<Target>; DRAW_BUFFERS + 2],
    pub draw_buffers: [u32; DRAW_BUFFERS],
    pub read_buffer: u32,
    /// Draw buffers 0 and 1 are a window's back and front, which both get colour output 0.
    pub draws_twice: bool,
}

impl Complete {
    /// Points the names of the front buffer at its own attachment.
    fn separate_front(&mut self) {
        let front = COLOR_ATTACHMENT0 + FRONT_POINT as u32;
        if matches!(self.read_buffer, FRONT | FRONT_LEFT | LEFT | FRONT_AND_BACK) {
            self.read_buffer = front;
        }
        match self.draw_buffers[0] {
            FRONT | FRONT_LEFT => self.draw_buffers[0] = front,
            LEFT | FRONT_AND_BACK => (self.draw_buffers[1], self.draws_twice) = (front, true),
            _ => {}
        }
    }

    pub fn draw_target(&self, index: usize) -> Option<&Target> {
        self.targets[color_point(self.draw_buffers[index])?].as_ref()
    }

    /// Those of all draw buffers that have one.
    pub fn draw_targets(&self) -> impl Iterator<Item = &Target> {
        (0..DRAW_BUFFERS).filter_map(|index| self.draw_target(index))
    }

    pub fn read_target(&self) -> Option<&Target> {
        self.targets[color_point(self.read_buffer)?].as_ref()
    }

    pub fn depth(&self) -> Option<&Target> {
        self.targets[DEPTH_POINT].as_ref()
    }

    pub fn stencil(&self) -> Option<&Target> {
        self.targets[STENCIL_POINT].as_ref()
    }

    pub fn has_separate_stencil(&self) -> bool {
        let both = self.depth().zip(self.stencil());
        both.is_some_and(|(depth, stencil)| depth.first_layer() != stencil.first_layer())
    }
}

/// The width and height of each layer of a level, and the number of layers.
pub(super) fn layers(target: u32, level: &Level) -> ([u32; 2], u32) {
    match level.size() {
        [width, layers, _] if target == TEXTURE_1D_ARRAY => ([width, 1], layers),
        [width, height, layers] => ([width, height], layers),
    }
}

/// The complete framebuffer, or the status that says why it is not.
type Status = std::result::Result<Arc<Stamped<Complete>>, u32>;

/// By the stamps of a framebuffer and of its textures.
pub(crate) type KnownStatus = Memo<(Api, SmallVec<[Stamp; 4]>), Status>;

fn status(handle: &Handle<Framebuffer>, api: Api) -> Status {
    let (framebuffer, mut stamps) = (handle.lock(), SmallVec::new());
    stamps.push(framebuffer.stamp());
    let mut latest = None;
    for attachment in framebuffer.attachments.iter().flatten() {
        // Depth and stencil are mostly one image.
        if latest.replace(attachment) != Some(attachment) {
            stamps.push(attachment.texture.lock().stamp());
        }
    }
    (framebuffer.status).get((api, stamps), || check(&framebuffer, handle.name(), api))
}

fn check(framebuffer: &Framebuffer, name: u32, api: Api) -> Status {
    let mut complete = Complete {
        size: [0; 2],
        samples: 0,
        layers: 0,
        targets: [const { None }; _],
        draw_buffers: framebuffer.draw_buffers,
        read_buffer: framebuffer.read_buffer,
        draws_twice: false,
    };
    let mut common: Option<([u32; 2], u32)> = None;
    let mut fixed_locations = None;
    let (mut least_layers, mut color_target) = (None, None);
    for (point, attachment) in framebuffer.attachments.iter().enumerate() {
        let Some(attachment) = attachment else {
            continue;
        };
        let texture = attachment.texture.lock();
        let face = (texture.target == TEXTURE_CUBE_MAP).then_some(attachment.layer);
        let level = texture
            .face(attachment.level, face)
            .ok_or(FRAMEBUFFER_INCOMPLETE_ATTACHMENT)?;
        let ((size, layers), format) = (layers(texture.target, level), level.format);
        let fits = match point {
            DEPTH_POINT => format.has_depth(),
            STENCIL_POINT => format.has_stencil(),
            _ => format.is_color() && format.is_renderable(api),
        };
        let has_faces = !framebuffer.layered[point] || level.faces == ALL_FACES;
        if !fits || !has_faces || (size.contains(&0) && name != 0) || attachment.layer >= layers {
            return Err(FRAMEBUFFER_INCOMPLETE_ATTACHMENT);
        }
        let (extent, samples) = common.get_or_insert((size, level.samples));
        *extent = [extent[0].min(size[0]), extent[1].min(size[1])];
        let is_fixed = *fixed_locations.get_or_insert(texture.fixed_locations);
        if *samples != level.samples || is_fixed != texture.fixed_locations {
            return Err(FRAMEBUFFER_INCOMPLETE_MULTISAMPLE);
        }
        let is_layered = framebuffer.layered[point];
        let own_layers = if is_layered { layers } else { 0 };
        let least: &mut u32 = least_layers.get_or_insert(own_layers);
        let is_other_kind = is_layered
            && point < DEPTH_POINT
            && *color_target.get_or_insert(texture.target) != texture.target;
        if is_other_kind || (*least > 0) != is_layered {
            return Err(FRAMEBUFFER_INCOMPLETE_LAYER_TARGETS);
        }
        *least = own_layers.min(*least);
        // In OpenGL ES, depth and stencil must be one image.
        let depth = framebuffer.attachments[DEPTH_POINT].as_ref();
        if api == Api::Es
            && point == STENCIL_POINT
            && depth.is_some_and(|depth| depth != attachment)
        {
            return Err(FRAMEBUFFER_UNSUPPORTED);
        }
        complete.targets[point] = Some(Target {
            image: level.image.clone(),
            format,
            layer: match texture.target {
                TEXTURE_1D | TEXTURE_1D_ARRAY => {
                    Layer::Row(level.window.offset[1] + attachment.layer)
                }
                _ => Layer::Plane(level.window.offset[2] + attachment.layer),
            },
            layers: if framebuffer.layered[point] {
                layers
            } else {
                1
            },
        });
    }
    (complete.size, complete.samples) = match common {
        Some(common) => common,
        None if name == 0 => return Err(FRAMEBUFFER_UNDEFINED),
        None if framebuffer.default_size.contains(&0) => {
            return Err(FRAMEBUFFER_INCOMPLETE_MISSING_ATTACHMENT);
        }
        None => (
            framebuffer.default_size,
            framebuffer.default_samples.min(1) * crate::limits::MAX_SAMPLES,
        ),
    };
    complete.layers = least_layers.unwrap_or(framebuffer.default_layers);
    if name == 0 && complete.targets[FRONT_POINT].is_some() {
        complete.separate_front();
    }
    Ok(Arc::new(Stamped::new(complete)))
}

impl Context {
    pub(crate) fn complete(&self, framebuffer: Object) -> Result<Arc<Stamped<Complete>>> {
        self.completed(&self.framebuffer(framebuffer)?)
    }

    /// The one that is bound for drawing.
    pub(crate) fn drawn_framebuffer(&self) -> Result<Arc<Stamped<Complete>>> {
        self.completed(&self.framebuffers.draw)
    }

    fn completed(&self, framebuffer: &Handle<Framebuffer>) -> Result<Arc<Stamped<Complete>>> {
        status(framebuffer, self.rules).map_err(|status| {
            error!(
                INVALID_FRAMEBUFFER_OPERATION,
                "the framebuffer's status is {}",
                crate::gl::name_of(status)
            )
        })
    }

    /// `glCheckFramebufferStatus`.
    pub fn framebuffer_status(&self, framebuffer: Object) -> Result<u32> {
        Ok(status(&self.framebuffer(framebuffer)?, self.rules)
            .err()
            .unwrap_or(FRAMEBUFFER_COMPLETE))
    }
}
