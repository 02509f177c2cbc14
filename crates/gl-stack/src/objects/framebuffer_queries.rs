//! What can be asked about a framebuffer and its attachments.

use super::{COMPONENTS, DEPTH_POINT, Object, STENCIL_POINT, attachment_points};
use crate::error::{bad_enum, ensure};
use crate::gl::*;
use crate::{Context, Result};

impl Context {
    /// `glGetFramebufferParameteriv`.
    pub fn framebuffer_parameter(&self, framebuffer: Object, name: u32) -> Result<u32> {
        let handle = self.framebuffer(framebuffer)?;
        let is_default_size = (FRAMEBUFFER_DEFAULT_WIDTH
            ..=FRAMEBUFFER_DEFAULT_FIXED_SAMPLE_LOCATIONS)
            .contains(&name);
        ensure!(
            handle.name() != 0 || !is_default_size,
            INVALID_OPERATION,
            "the default framebuffer has no {}",
            name_of(name)
        );
        let found = self.complete(framebuffer).ok();
        let samples = found.as_ref().map_or(0, |found| found.samples);
        let own = handle.lock();
        let [width, height] = own.default_size;
        Ok(match name {
            FRAMEBUFFER_DEFAULT_WIDTH => width,
            IMPLEMENTATION_COLOR_READ_FORMAT | IMPLEMENTATION_COLOR_READ_TYPE => {
                let layout =
                    found.and_then(|found| Some(found.read_target()?.format.natural_layout()));
                let (format, ty) = layout.unwrap_or((RGBA, UNSIGNED_BYTE));
                if name == IMPLEMENTATION_COLOR_READ_FORMAT {
                    format
                } else {
                    ty
                }
            }
            FRAMEBUFFER_DEFAULT_HEIGHT => height,
            SAMPLES => samples,
            SAMPLE_BUFFERS => samples.min(1),
            FRAMEBUFFER_DEFAULT_LAYERS => own.default_layers,
            FRAMEBUFFER_DEFAULT_SAMPLES => own.default_samples,
            FRAMEBUFFER_DEFAULT_FIXED_SAMPLE_LOCATIONS => own.default_fixed_locations.into(),
            DOUBLEBUFFER | STEREO => 0,
            _ => return Err(bad_enum("a framebuffer parameter", name)),
        })
    }

    /// `glGetFramebufferAttachmentParameteriv`.
    pub fn attachment_parameter(&self, framebuffer: Object, point: u32, name: u32) -> Result<u32> {
        let framebuffer = self.framebuffer(framebuffer)?;
        let point = match (framebuffer.name(), point) {
            (0, FRONT | BACK | FRONT_LEFT | BACK_LEFT) => 0,
            (0, DEPTH) => DEPTH_POINT,
            (0, STENCIL) => STENCIL_POINT,
            (0, _) => return Err(bad_enum("a buffer of the default framebuffer", point)),
            (_, DEPTH_STENCIL_ATTACHMENT) => {
                let [.., depth, stencil] = &framebuffer.lock().attachments;
                ensure!(
                    depth == stencil && name != FRAMEBUFFER_ATTACHMENT_COMPONENT_TYPE,
                    INVALID_OPERATION,
                    "depth and stencil have different answers"
                );
                DEPTH_POINT
            }
            _ => *attachment_points(point)?.start(),
        };
        let Some(attachment) = framebuffer.lock().attachments[point].clone() else {
            let asks_what = matches!(
                name,
                FRAMEBUFFER_ATTACHMENT_OBJECT_TYPE | FRAMEBUFFER_ATTACHMENT_OBJECT_NAME
            );
            ensure!(asks_what, INVALID_OPERATION, "nothing is attached there");
            return Ok(NONE);
        };
        let layered = framebuffer.lock().layered[point];
        let texture = attachment.texture.lock();
        let format = texture.level(attachment.level).map(|level| level.format);
        let is_cube = texture.target == TEXTURE_CUBE_MAP;
        let is_for_textures = matches!(
            name,
            FRAMEBUFFER_ATTACHMENT_TEXTURE_LEVEL
                ..=FRAMEBUFFER_ATTACHMENT_TEXTURE_LAYER | FRAMEBUFFER_ATTACHMENT_LAYERED
        );
        Ok(match name {
            _ if is_for_textures && texture.target == RENDERBUFFER => {
                return Err(bad_enum("a parameter of an attached renderbuffer", name));
            }
            FRAMEBUFFER_ATTACHMENT_OBJECT_NAME if framebuffer.name() == 0 => {
                return Err(bad_enum("a parameter of the default framebuffer", name));
            }
            FRAMEBUFFER_ATTACHMENT_OBJECT_TYPE if framebuffer.name() == 0 => FRAMEBUFFER_DEFAULT,
            FRAMEBUFFER_ATTACHMENT_OBJECT_TYPE if texture.target == RENDERBUFFER => RENDERBUFFER,
            FRAMEBUFFER_ATTACHMENT_OBJECT_TYPE => TEXTURE,
            FRAMEBUFFER_ATTACHMENT_OBJECT_NAME => attachment.texture.name(),
            FRAMEBUFFER_ATTACHMENT_TEXTURE_LEVEL => attachment.level,
            FRAMEBUFFER_ATTACHMENT_TEXTURE_LAYER if !is_cube => attachment.layer,
            FRAMEBUFFER_ATTACHMENT_TEXTURE_CUBE_MAP_FACE if is_cube => {
                TEXTURE_CUBE_MAP_POSITIVE_X + attachment.layer
            }
            FRAMEBUFFER_ATTACHMENT_TEXTURE_LAYER | FRAMEBUFFER_ATTACHMENT_TEXTURE_CUBE_MAP_FACE => {
                0
            }
            FRAMEBUFFER_ATTACHMENT_LAYERED => layered.into(),
            FRAMEBUFFER_ATTACHMENT_RED_SIZE..=FRAMEBUFFER_ATTACHMENT_STENCIL_SIZE => {
                let component = COMPONENTS[(name - FRAMEBUFFER_ATTACHMENT_RED_SIZE) as usize];
                format.map_or(0, |format| format.bits(component))
            }
            FRAMEBUFFER_ATTACHMENT_COMPONENT_TYPE => {
                format.map_or(NONE, |format| match point.checked_sub(DEPTH_POINT) {
                    Some(after) => format.component_type(COMPONENTS[4 + after]),
                    None => format.color_type(),
                })
            }
            FRAMEBUFFER_ATTACHMENT_COLOR_ENCODING if format.is_some_and(|f| f.is_srgb()) => SRGB,
            FRAMEBUFFER_ATTACHMENT_COLOR_ENCODING => LINEAR,
            _ => return Err(bad_enum("an attachment parameter", name)),
        })
    }
}
