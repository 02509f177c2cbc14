//! The raster position, at which `glBitmap` and `glDrawPixels` draw.

use std::array::from_fn;

use nir_core::Stage;

use super::Owner;
use crate::error::ensure;
use crate::gl::*;
use crate::objects::slot_index;
use crate::state::uniforms::normalized;
use crate::{Context, Result, VertexArraySlot, limits};

const SETS: usize = limits::MAX_TEXTURE_COORDS as usize;

#[derive(Clone, Copy)]
pub(crate) struct RasterPosition {
    /// It is false if the position was clipped. Nothing is drawn then.
    pub is_valid: bool,
    /// In window coordinates, with the clip coordinate w.
    pub window: [f64; 4],
    pub distance: f64,
    /// The primary and the secondary one.
    pub colors: [[f64; 4]; 2],
    pub texture_coordinates: [[f64; 4]; SETS],
}

impl Default for RasterPosition {
    fn default() -> Self {
        let origin = [0.0, 0.0, 0.0, 1.0];
        Self {
            is_valid: true,
            window: origin,
            distance: 0.0,
            colors: [[1.0; 4], origin],
            texture_coordinates: [origin; SETS],
        }
    }
}

fn xyz([x, y, z, _]: [f64; 4]) -> [f64; 3] {
    [x, y, z]
}

fn dot<const N: usize>(a: [f64; N], b: [f64; N]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

impl Context {
    pub(super) fn current_value(&self, slot: VertexArraySlot) -> [f64; 4] {
        slot_index(slot).map_or([0.0; 4], |index| self.arrays.current[index])
    }

    /// How strongly a light's ambient, diffuse and specular colours reach a point.
    fn light_factors(&self, light: u32, eye: [f64; 3], normal: [f64; 3]) -> [f64; 3] {
        let own = |name| self.legacy.parameter(Owner::Light(light), name);
        let position = own(POSITION);
        let offset = from_fn(|axis| match position[3] {
            0.0 => position[axis],
            w => position[axis] / w - eye[axis],
        });
        let (towards, mut strength) = (normalized(offset), 1.0);
        if position[3] != 0.0 {
            let distance = dot(offset, offset).sqrt();
            let terms = [
                CONSTANT_ATTENUATION,
                LINEAR_ATTENUATION,
                QUADRATIC_ATTENUATION,
            ];
            let powers = [1.0, distance, distance * distance];
            strength /= dot(terms.map(|name| own(name)[0]), powers);
        }
        if own(SPOT_CUTOFF)[0] != 180.0 {
            let cosine = -dot(towards, normalized(xyz(own(SPOT_DIRECTION))));
            strength *= match cosine >= own(SPOT_CUTOFF)[0].to_radians().cos() {
                true => cosine.max(0.0).powf(own(SPOT_EXPONENT)[0]),
                false => 0.0,
            };
        }
        let viewer = match self
            .legacy
            .choice(Owner::LightModel, LIGHT_MODEL_LOCAL_VIEWER)
        {
            0 => [0.0, 0.0, 1.0],
            _ => normalized(eye.map(|part| -part)),
        };
        let halfway = normalized(from_fn(|axis| towards[axis] + viewer[axis]));
        let shininess = self.legacy.parameter(Owner::Material(FRONT), SHININESS)[0];
        let diffuse = dot(normal, towards).max(0.0);
        let specular = f64::from(diffuse > 0.0) * dot(normal, halfway).max(0.0).powf(shininess);
        [1.0, diffuse, specular].map(|factor| factor * strength)
    }

    /// The front colours of a lit point, by the equation of OpenGL 2.1, section 2.14.1. It is the
    /// one that the fixed-function vertex stage has in GLSL.
    fn lit_colors(&self, eye: [f64; 3]) -> [[f64; 4]; 2] {
        let (legacy, [x, y, z, _]) = (&self.legacy, self.current_value(VertexArraySlot::Normal));
        let mut normal = xyz(legacy.matrix(MODELVIEW).apply_to_plane([x, y, z, 0.0]));
        if self.state.is_on(NORMALIZE) || self.state.is_on(RESCALE_NORMAL) {
            normal = normalized(normal);
        }
        let material = |name| legacy.parameter(Owner::Material(FRONT), name);
        let ambient = legacy.parameter(Owner::LightModel, LIGHT_MODEL_AMBIENT);
        let mut colors = [material(EMISSION), [0.0, 0.0, 0.0, 1.0]];
        (0..3).for_each(|c| colors[0][c] += ambient[c] * material(AMBIENT)[c]);
        colors[0][3] = material(DIFFUSE)[3];
        let control = legacy.choice(Owner::LightModel, LIGHT_MODEL_COLOR_CONTROL);
        for light in (LIGHT0..=LIGHT7).filter(|&light| self.state.is_on(light)) {
            let factors = self.light_factors(light, eye, normal);
            for (name, factor) in [AMBIENT, DIFFUSE, SPECULAR].into_iter().zip(factors) {
                let is_separate = name == SPECULAR && control == SEPARATE_SPECULAR_COLOR;
                let color = &mut colors[usize::from(is_separate)];
                let own = legacy.parameter(Owner::Light(light), name);
                (0..3).for_each(|c| color[c] += factor * own[c] * material(name)[c]);
            }
        }
        colors
    }

    /// A valid position with the current colours and texture coordinates, as they are.
    fn untransformed(&self, [x, y, depth]: [f64; 3], distance: f64) -> RasterPosition {
        use VertexArraySlot::{Color, FogCoord, SecondaryColor, TexCoord};
        let [near, far] = self.state.viewports[0].depth_range;
        RasterPosition {
            is_valid: true,
            window: [x, y, near + depth.clamp(0.0, 1.0) * (far - near), 1.0],
            distance: match self.legacy.choice(Owner::Fog, FOG_COORD_SRC) {
                FOG_COORD => self.current_value(FogCoord)[0],
                _ => distance,
            },
            colors: [Color, SecondaryColor].map(|slot| self.current_value(slot)),
            texture_coordinates: from_fn(|set| self.current_value(TexCoord(set as u32))),
        }
    }

    fn store_raster_position(&mut self, mut position: RasterPosition) {
        if self.state.clamp_vertex_color {
            position.colors = (position.colors).map(|color| color.map(|c| c.clamp(0.0, 1.0)));
        }
        self.legacy.attributes.raster_position = position;
    }

    /// `glWindowPos*`.
    pub fn window_position(&mut self, position: [f64; 4]) -> Result {
        self.check_outside_begin()?;
        self.store_raster_position(self.untransformed(xyz(position), 0.0));
        Ok(())
    }

    /// `glRasterPos*`.
    pub fn raster_position(&mut self, position: [f64; 4]) -> Result {
        self.check_outside_begin()?;
        let generates = |set| (S..=Q).any(|coordinate| self.generates(set, coordinate));
        ensure!(
            self.stage_program(Stage::Vertex).is_none() && !(0..SETS as u32).any(generates),
            INVALID_OPERATION,
            "a raster position from a vertex shader or generated coordinates is not implemented"
        );
        let eye = self.legacy.matrix(MODELVIEW).apply(position);
        let [x, y, z, w] = self.legacy.matrix(PROJECTION).apply(eye);
        let mut planes = (CLIP_PLANE0..).zip(self.legacy.attributes.clip_planes);
        let is_cut = planes.any(|(own, plane)| self.state.is_on(own) && dot(plane, eye) < 0.0);
        let is_deep = z.abs() > w && !self.state.is_on(DEPTH_CLAMP);
        let is_inside = w > 0.0 && x.abs() <= w && y.abs() <= w;
        if is_cut || is_deep || !is_inside {
            self.legacy.attributes.raster_position.is_valid = false;
            return Ok(());
        }
        let [left, bottom, width, height] = self.state.viewports[0].area.map(f64::from);
        let [x, y, z] = [x, y, z].map(|clip| (clip / w + 1.0) / 2.0);
        let distance = dot(xyz(eye), xyz(eye)).sqrt();
        let mut new = self.untransformed([left + x * width, bottom + y * height, z], distance);
        new.window[3] = w;
        if self.state.is_on(LIGHTING) {
            new.colors = self.lit_colors(xyz(eye));
        }
        for (stack, coordinates) in (TEXTURE0..).zip(&mut new.texture_coordinates) {
            *coordinates = self.legacy.matrix(stack).apply(*coordinates);
        }
        self.store_raster_position(new);
        Ok(())
    }
}
