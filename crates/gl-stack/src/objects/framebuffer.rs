//! Framebuffer objects: their attachments, and their draw and read buffers.

use super::{Handle, KnownStatus, Names, Object, Surface, Texture, cube_face};
use crate::error::{bad_enum, below, ensure, error};
use crate::gl::*;
use crate::pixels::{Accumulation, check_level};
use crate::{Api, Context, Result, limits};

pub(crate) const DRAW_BUFFERS: usize = limits::MAX_DRAW_BUFFERS as usize;
/// The attachment points after the colours.
pub(crate) const DEPTH_POINT: usize = DRAW_BUFFERS;
pub(crate) const STENCIL_POINT: usize = DRAW_BUFFERS + 1;

/// One layer of one level of a texture or renderbuffer.
#[derive(Clone, PartialEq)]
pub(crate) struct Attachment {
    pub texture: Handle<Texture>,
    pub level: u32,
    pub layer: u32,
}

pub(crate) struct Framebuffer {
    pub attachments: [Option<Attachment>; DRAW_BUFFERS + 2],
    pub draw_buffers: [u32; DRAW_BUFFERS],
    pub read_buffer: u32,
    /// For each point, whether all layers are attached.
    pub layered: [bool; DRAW_BUFFERS + 2],
    /// The size when nothing is attached.
    pub default_size: [u32; 2],
    pub default_samples: u32,
    pub default_layers: u32,
    pub default_fixed_locations: bool,
    pub(super) status: KnownStatus,
}

impl Default for Framebuffer {
    fn default() -> Self {
        Self::drawing_to(COLOR_ATTACHMENT0)
    }
}

impl Framebuffer {
    fn drawing_to(buffer: u32) -> Self {
        let mut draw_buffers = [NONE; DRAW_BUFFERS];
        draw_buffers[0] = buffer;
        Self {
            attachments: Default::default(),
            draw_buffers,
            read_buffer: buffer,
            layered: Default::default(),
            default_size: [0; 2],
            default_samples: 0,
            default_layers: 0,
            default_fixed_locations: false,
            status: KnownStatus::default(),
        }
    }

    /// The known status goes, since it would keep the images that are taken out alive.
    fn attachments_mut(&mut self) -> &mut [Option<Attachment>; DRAW_BUFFERS + 2] {
        self.status = KnownStatus::default();
        &mut self.attachments
    }
}

/// The attachment point of a draw or read buffer. A double-buffered surface's front has its own only
/// once the framebuffer has been found complete.
pub(crate) fn color_point(buffer: u32) -> Option<usize> {
    match buffer {
        FRONT | BACK | FRONT_LEFT | BACK_LEFT | LEFT | FRONT_AND_BACK => Some(0),
        _ => Some(buffer.checked_sub(COLOR_ATTACHMENT0)? as usize)
            .filter(|&point| point < DRAW_BUFFERS),
    }
}

pub(super) fn attachment_points(attachment: u32) -> Result<std::ops::RangeInclusive<usize>> {
    Ok(match attachment {
        DEPTH_ATTACHMENT => DEPTH_POINT..=DEPTH_POINT,
        STENCIL_ATTACHMENT => STENCIL_POINT..=STENCIL_POINT,
        DEPTH_STENCIL_ATTACHMENT => DEPTH_POINT..=STENCIL_POINT,
        COLOR_ATTACHMENT0..=COLOR_ATTACHMENT31 => {
            let point = color_point(attachment);
            let point = point.ok_or_else(|| {
                error!(
                    INVALID_OPERATION,
                    "there are {DRAW_BUFFERS} colour attachments"
                )
            })?;
            point..=point
        }
        _ => return Err(bad_enum("an attachment", attachment)),
    })
}

/// Checks a draw or read buffer against the kind of framebuffer that it is for.
fn check_color_buffer(framebuffer: &Handle<Framebuffer>, buffer: u32, api: Api) -> Result {
    let is_attachment = (COLOR_ATTACHMENT0..=COLOR_ATTACHMENT31).contains(&buffer);
    let of_windows = if api == Api::Es {
        BACK..=BACK
    } else {
        FRONT_LEFT..=FRONT_AND_BACK
    };
    if buffer != NONE && !is_attachment && !of_windows.contains(&buffer) {
        return Err(bad_enum("a colour buffer", buffer));
    }
    let exists = color_point(buffer).is_some() && is_attachment == (framebuffer.name() != 0);
    ensure!(
        buffer == NONE || exists,
        INVALID_OPERATION,
        "this framebuffer has no {}",
        name_of(buffer)
    );
    Ok(())
}

pub(crate) struct FramebufferBindings {
    pub names: Names<Framebuffer>,
    pub draw: Handle<Framebuffer>,
    pub read: Handle<Framebuffer>,
    /// What the name 0 means for drawing and for reading.
    defaults: [Handle<Framebuffer>; 2],
    has_had_surface: bool,
    /// That of the surface to draw on.
    pub accumulation: Option<std::sync::Arc<Accumulation>>,
    pub renderbuffer: Option<Handle<Texture>>,
}

impl Default for FramebufferBindings {
    fn default() -> Self {
        let defaults = [(); 2].map(|()| Handle::new(0, Framebuffer::drawing_to(BACK)));
        let [draw, read] = defaults.clone();
        Self {
            names: Names::default(),
            draw,
            read,
            defaults,
            has_had_surface: false,
            accumulation: None,
            renderbuffer: None,
        }
    }
}

impl Context {
    /// Gives the default framebuffer its images, as `eglMakeCurrent` does. The first surface to
    /// draw on also sets the viewport and the scissor box.
    pub fn set_surfaces(&mut self, draw: Option<&Surface>, read: Option<&Surface>) {
        for (framebuffer, surface) in self.framebuffers.defaults.iter().zip([draw, read]) {
            *framebuffer.lock().attachments_mut() =
                surface.map(|s| s.attachments.clone()).unwrap_or_default();
        }
        self.framebuffers.accumulation = draw.map(|own| own.accumulation.clone());
        if let Some([width, height]) = draw.map(Surface::size)
            && !std::mem::replace(&mut self.framebuffers.has_had_surface, true)
        {
            self.state.cover([width, height]);
        }
    }

    pub(crate) fn framebuffer(&self, framebuffer: Object) -> Result<Handle<Framebuffer>> {
        match framebuffer {
            Object::Named(0) => Ok(self.framebuffers.defaults[0].clone()),
            Object::Named(name) => self.framebuffers.names.get("framebuffer", name),
            Object::Bound(FRAMEBUFFER | DRAW_FRAMEBUFFER) => Ok(self.framebuffers.draw.clone()),
            Object::Bound(READ_FRAMEBUFFER) => Ok(self.framebuffers.read.clone()),
            Object::Bound(target) => Err(bad_enum("a framebuffer target", target)),
        }
    }

    fn framebuffer_object(&self, framebuffer: Object) -> Result<Handle<Framebuffer>> {
        let framebuffer = self.framebuffer(framebuffer)?;
        ensure!(
            framebuffer.name() != 0,
            INVALID_OPERATION,
            "the default framebuffer cannot be changed"
        );
        Ok(framebuffer)
    }

    /// Takes an image that is being deleted out of the bound framebuffers.
    pub(super) fn detach(&mut self, texture: &Handle<Texture>) {
        for framebuffer in [&self.framebuffers.draw, &self.framebuffers.read] {
            for attachment in framebuffer.lock().attachments_mut() {
                attachment.take_if(|attachment| attachment.texture == *texture);
            }
        }
    }

    pub(super) fn unbind_framebuffer(&mut self, name: u32) {
        let FramebufferBindings {
            draw,
            read,
            defaults,
            ..
        } = &mut self.framebuffers;
        for (bound, default) in [draw, read].into_iter().zip(defaults) {
            if bound.name() == name {
                *bound = default.clone();
            }
        }
    }

    /// `glBindFramebuffer`.
    pub fn bind_framebuffer(&mut self, target: u32, name: u32) -> Result {
        self.framebuffer(Object::Bound(target))?;
        let bindings = &mut self.framebuffers;
        let object =
            bindings
                .names
                .for_binding(name, self.api == Api::Core, Framebuffer::default)?;
        if target != READ_FRAMEBUFFER {
            bindings.draw = object.as_ref().unwrap_or(&bindings.defaults[0]).clone();
        }
        if target != DRAW_FRAMEBUFFER {
            bindings.read = object.as_ref().unwrap_or(&bindings.defaults[1]).clone();
        }
        Ok(())
    }

    fn attach(
        &mut self,
        framebuffer: Object,
        point: u32,
        attachment: Option<Attachment>,
    ) -> Result {
        let points = attachment_points(point)?;
        let framebuffer = self.framebuffer_object(framebuffer)?;
        let mut framebuffer = framebuffer.lock();
        framebuffer.layered[points.clone()].fill(false);
        framebuffer.attachments_mut()[points].fill(attachment);
        Ok(())
    }

    /// `glFramebufferRenderbuffer`.
    pub fn framebuffer_renderbuffer(
        &mut self,
        framebuffer: Object,
        point: u32,
        name: u32,
    ) -> Result {
        let texture = (name != 0)
            .then(|| self.renderbuffer(Object::Named(name)))
            .transpose()?;
        self.attach(
            framebuffer,
            point,
            texture.map(|texture| Attachment {
                texture,
                level: 0,
                layer: 0,
            }),
        )
    }

    /// `glFramebufferTexture`. A clear reaches all layers, a draw those that `gl_Layer` chooses,
    /// and the other commands layer 0.
    pub fn framebuffer_layers(
        &mut self,
        framebuffer: Object,
        point: u32,
        name: u32,
        level: i32,
    ) -> Result {
        self.framebuffer(framebuffer)?;
        attachment_points(point)?;
        ensure!(
            name == 0 || self.shared.textures.find(name).is_some(),
            INVALID_VALUE,
            "{name} is not a texture"
        );
        self.framebuffer_texture(framebuffer, point, None, name, level, 0)?;
        let target = self
            .texture(Object::Named(name))
            .map_or(TEXTURE_2D, |texture| texture.lock().target);
        let is_flat = matches!(
            target,
            TEXTURE_1D | TEXTURE_2D | TEXTURE_RECTANGLE | TEXTURE_2D_MULTISAMPLE
        );
        self.framebuffer(framebuffer)?.lock().layered[attachment_points(point)?].fill(!is_flat);
        Ok(())
    }

    /// `glFramebufferTextureLayer`.
    pub fn framebuffer_texture_layer(
        &mut self,
        framebuffer: Object,
        point: u32,
        name: u32,
        [level, layer]: [i32; 2],
    ) -> Result {
        self.framebuffer(framebuffer)?;
        let target = self.shared.textures.find(name).map(|own| own.lock().target);
        ensure!(
            !matches!(
                target,
                Some(TEXTURE_1D | TEXTURE_2D | TEXTURE_RECTANGLE | TEXTURE_2D_MULTISAMPLE)
            ) && (target != Some(TEXTURE_CUBE_MAP) || self.rules != Api::Es),
            INVALID_OPERATION,
            "texture {name} has no layers"
        );
        self.framebuffer_texture(framebuffer, point, None, name, level, layer)
    }

    /// The other `glFramebufferTexture*`. Those that take a texture's target, or a cube's face, pass it on.
    pub fn framebuffer_texture(
        &mut self,
        framebuffer: Object,
        point: u32,
        target: Option<u32>,
        name: u32,
        level: i32,
        layer: i32,
    ) -> Result {
        if name == 0 {
            return self.attach(framebuffer, point, None);
        }
        let texture = self.texture(Object::Named(name))?;
        let (own, face) = (texture.lock().target, target.and_then(cube_face));
        let fits = match target {
            _ if own == TEXTURE_BUFFER => false,
            Some(_) if own == TEXTURE_CUBE_MAP => face.is_some(),
            target => target.is_none_or(|target| target == own),
        };
        ensure!(
            fits,
            INVALID_OPERATION,
            "texture {name} is a {}",
            name_of(own)
        );
        let level = check_level(own, level)?;
        let layers = if own == TEXTURE_CUBE_MAP {
            6
        } else {
            limits::MAX_LAYERS
        };
        let layer = face.unwrap_or(below("layer", layer as u32, layers)? as u32);
        self.attach(
            framebuffer,
            point,
            Some(Attachment {
                texture,
                level,
                layer,
            }),
        )
    }

    /// `glFramebufferParameteri`.
    pub fn set_framebuffer_parameter(
        &mut self,
        framebuffer: Object,
        name: u32,
        value: i32,
    ) -> Result {
        let framebuffer = self.framebuffer_object(framebuffer)?;
        let mut framebuffer = framebuffer.lock();
        let at_most =
            |what, limit: u32| below(what, value as u32, limit + 1).map(|value| value as u32);
        match name {
            FRAMEBUFFER_DEFAULT_WIDTH => {
                framebuffer.default_size[0] = at_most("width", limits::MAX_TEXTURE_SIZE)?
            }
            FRAMEBUFFER_DEFAULT_HEIGHT => {
                framebuffer.default_size[1] = at_most("height", limits::MAX_TEXTURE_SIZE)?
            }
            FRAMEBUFFER_DEFAULT_LAYERS => {
                framebuffer.default_layers = at_most("layer count", limits::MAX_LAYERS)?
            }
            FRAMEBUFFER_DEFAULT_SAMPLES => {
                framebuffer.default_samples = at_most("sample count", limits::MAX_SAMPLES)?
            }
            FRAMEBUFFER_DEFAULT_FIXED_SAMPLE_LOCATIONS => {
                framebuffer.default_fixed_locations = value != 0
            }
            _ => return Err(bad_enum("a framebuffer parameter", name)),
        }
        Ok(())
    }

    /// `glDrawBuffers` and `glDrawBuffer`.
    pub fn draw_buffers(&mut self, framebuffer: Object, buffers: &[u32]) -> Result {
        let framebuffer = self.framebuffer(framebuffer)?;
        ensure!(
            buffers.len() <= DRAW_BUFFERS,
            INVALID_VALUE,
            "there are {DRAW_BUFFERS} draw buffers"
        );
        ensure!(
            self.rules != Api::Es || framebuffer.name() != 0 || buffers.len() == 1,
            INVALID_OPERATION,
            "in OpenGL ES, the default framebuffer takes one draw buffer"
        );
        for (index, &buffer) in buffers.iter().enumerate() {
            check_color_buffer(&framebuffer, buffer, self.rules)?;
            let own = if framebuffer.name() == 0 {
                BACK
            } else {
                COLOR_ATTACHMENT0 + index as u32
            };
            ensure!(
                self.rules != Api::Es || [NONE, own].contains(&buffer),
                INVALID_OPERATION,
                "in OpenGL ES, draw buffer {index} cannot be {}",
                name_of(buffer)
            );
            let same = |&other: &u32| buffer != NONE && color_point(other) == color_point(buffer);
            ensure!(
                !buffers[..index].iter().any(same),
                INVALID_OPERATION,
                "{} is named twice",
                name_of(buffer)
            );
        }
        framebuffer.lock().draw_buffers =
            std::array::from_fn(|index| *buffers.get(index).unwrap_or(&NONE));
        Ok(())
    }

    /// `glReadBuffer`.
    pub fn read_buffer(&mut self, framebuffer: Object, buffer: u32) -> Result {
        let framebuffer = self.framebuffer(framebuffer)?;
        check_color_buffer(&framebuffer, buffer, self.rules)?;
        let changed = if framebuffer.name() == 0 {
            &self.framebuffers.defaults[..]
        } else {
            &[framebuffer]
        };
        changed
            .iter()
            .for_each(|framebuffer| framebuffer.lock().read_buffer = buffer);
        Ok(())
    }
}

/// The order in which GL numbers the queries for the sizes of components.
pub(crate) const COMPONENTS: [u32; 6] = [RED, GREEN, BLUE, ALPHA, DEPTH_COMPONENT, STENCIL_INDEX];
