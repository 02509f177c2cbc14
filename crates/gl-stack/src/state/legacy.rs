//! The compatibility profile's matrices, clip planes, lights, materials and fog.

use std::collections::BTreeMap;

use super::Matrix;
use crate::error::{bad_enum, ensure, one_of};
use crate::gl::*;
use crate::{Api, Context, Result, VertexArraySlot, limits};

#[derive(Default)]
pub(crate) struct Legacy {
    matrix_mode: Option<u32>,
    /// By mode, or by `GL_TEXTURE0` and so on. A stack that is absent holds the identity.
    stacks: BTreeMap<u32, Vec<Matrix>>,
    /// In eye coordinates.
    pub clip_planes: [[f64; 4]; limits::MAX_CLIP_DISTANCES as usize],
    /// Those that have been set, by their light, face, `GL_FOG` or `GL_LIGHTING` and their name.
    parameters: BTreeMap<(u32, u32), [f64; 4]>,
    pub(super) client_texture_unit: u32,
    /// The units whose texture replaces the colour, and does not modulate it.
    pub replacing_units: std::collections::BTreeSet<u32>,
    pub(super) immediate: Option<super::immediate::Immediate>,
}

/// The first value of a parameter, and how many numbers it has.
fn initial(owner: u32, name: u32) -> Option<([f64; 4], usize)> {
    let grey = |level| ([level, level, level, 1.0], 4);
    let number = |value| ([value, 0.0, 0.0, 0.0], 1);
    Some(match (owner, name) {
        (LIGHT0, DIFFUSE | SPECULAR) => grey(1.0),
        (LIGHT0..=LIGHT7, AMBIENT | DIFFUSE | SPECULAR) | (FRONT | BACK, SPECULAR | EMISSION) => {
            grey(0.0)
        }
        (LIGHT0..=LIGHT7, POSITION) => ([0.0, 0.0, 1.0, 0.0], 4),
        (LIGHT0..=LIGHT7, SPOT_DIRECTION) => ([0.0, 0.0, -1.0, 0.0], 3),
        (LIGHT0..=LIGHT7, SPOT_CUTOFF) => number(180.0),
        (LIGHT0..=LIGHT7, CONSTANT_ATTENUATION) | (FOG, FOG_DENSITY | FOG_END) => number(1.0),
        (LIGHT0..=LIGHT7, SPOT_EXPONENT | LINEAR_ATTENUATION | QUADRATIC_ATTENUATION)
        | (FRONT | BACK, SHININESS)
        | (FOG, FOG_START) => number(0.0),
        (FRONT | BACK, AMBIENT) | (LIGHTING, LIGHT_MODEL_AMBIENT) => grey(0.2),
        (FRONT | BACK, DIFFUSE) => grey(0.8),
        (FOG, FOG_INDEX) => number(0.0),
        (FOG, FOG_MODE) => number(EXP.into()),
        (FOG, FOG_COLOR) => ([0.0; 4], 4),
        _ => return None,
    })
}

impl Legacy {
    pub fn matrix_mode(&self) -> u32 {
        self.matrix_mode.unwrap_or(MODELVIEW)
    }

    pub fn matrix(&self, stack: u32) -> Matrix {
        *self
            .stacks
            .get(&stack)
            .and_then(|stack| stack.last())
            .unwrap_or(&Matrix::IDENTITY)
    }

    pub fn parameter(&self, owner: u32, name: u32) -> [f64; 4] {
        let set = self.parameters.get(&(owner, name)).copied();
        set.or(initial(owner, name).map(|(value, _)| value))
            .unwrap_or_default()
    }
}

impl Context {
    /// Fails unless it is a compatibility context.
    pub fn check_legacy(&self) -> Result {
        ensure!(
            self.api == Api::Compatibility,
            INVALID_OPERATION,
            "the call needs a compatibility context"
        );
        Ok(())
    }

    fn matrix_stack(&mut self) -> Result<&mut Vec<Matrix>> {
        self.check_legacy()?;
        let stack = match self.legacy.matrix_mode() {
            TEXTURE => TEXTURE0 + self.textures.active_unit,
            mode => mode,
        };
        Ok(self
            .legacy
            .stacks
            .entry(stack)
            .or_insert_with(|| vec![Matrix::IDENTITY]))
    }

    /// `glMatrixMode`.
    pub fn matrix_mode(&mut self, mode: u32) -> Result {
        self.check_legacy()?;
        self.legacy.matrix_mode = Some(one_of(
            "a matrix mode",
            mode,
            &[MODELVIEW, PROJECTION, TEXTURE],
        )?);
        Ok(())
    }

    /// `glLoadMatrix*` and `glLoadIdentity`.
    pub fn load_matrix(&mut self, matrix: Matrix) -> Result {
        self.matrix_stack()?
            .last_mut()
            .into_iter()
            .for_each(|top| *top = matrix);
        Ok(())
    }

    /// `glMultMatrix*`, and every call that multiplies by a [`Matrix`].
    pub fn multiply_matrix(&mut self, matrix: Matrix) -> Result {
        self.matrix_stack()?
            .last_mut()
            .into_iter()
            .for_each(|top| *top = *top * matrix);
        Ok(())
    }

    /// `glPushMatrix`.
    pub fn push_matrix(&mut self) -> Result {
        let stack = self.matrix_stack()?;
        ensure!(
            stack.len() < limits::MAX_MATRIX_STACK_DEPTH as usize,
            STACK_OVERFLOW,
            "the matrix stack is full"
        );
        stack.extend_from_within(stack.len() - 1..);
        Ok(())
    }

    /// `glPopMatrix`.
    pub fn pop_matrix(&mut self) -> Result {
        let stack = self.matrix_stack()?;
        ensure!(stack.len() > 1, STACK_UNDERFLOW, "no matrix was pushed");
        stack.pop();
        Ok(())
    }

    /// `glClipPlane`.
    pub fn clip_plane(&mut self, plane: u32, equation: [f64; 4]) -> Result {
        self.check_legacy()?;
        let in_eye = self.legacy.matrix(MODELVIEW).apply_to_plane(equation);
        let stored = self
            .legacy
            .clip_planes
            .get_mut(plane.wrapping_sub(CLIP_PLANE0) as usize);
        *stored.ok_or_else(|| bad_enum("a clip plane", plane))? = in_eye;
        Ok(())
    }

    /// `glLight*`, `glMaterial*`, `glFog*` and `glLightModel*`, whose owner is a light, a face,
    /// `GL_FOG` or `GL_LIGHTING`. `value` gives each number that the parameter has.
    pub fn set_legacy_parameter(
        &mut self,
        owner: u32,
        name: u32,
        value: &dyn Fn(usize) -> f64,
    ) -> Result {
        self.check_legacy()?;
        let parts = match (owner, name) {
            (
                LIGHTING,
                LIGHT_MODEL_LOCAL_VIEWER | LIGHT_MODEL_TWO_SIDE | LIGHT_MODEL_COLOR_CONTROL,
            ) => return self.set_unused_state(name, value(0).into()),
            (FRONT_AND_BACK, _) => [(FRONT, name), (BACK, name)],
            (FRONT | BACK, AMBIENT_AND_DIFFUSE) => [(owner, AMBIENT), (owner, DIFFUSE)],
            _ => {
                let (mut numbers, count) =
                    initial(owner, name).ok_or_else(|| bad_enum("such a parameter", name))?;
                (0..count).for_each(|index| numbers[index] = value(index));
                if matches!(name, POSITION | SPOT_DIRECTION) {
                    numbers = self.legacy.matrix(MODELVIEW).apply(numbers);
                }
                self.legacy.parameters.insert((owner, name), numbers);
                return Ok(());
            }
        };
        parts
            .into_iter()
            .try_for_each(|(owner, name)| self.set_legacy_parameter(owner, name, value))
    }

    /// `glTexEnv*`. The modes `GL_MODULATE` and `GL_REPLACE` are implemented, and the initial values of
    /// the other parameters.
    pub fn texture_environment(&mut self, target: u32, name: u32, values: &[f32]) -> Result {
        self.check_legacy()?;
        let (units, unit) = (&mut self.legacy.replacing_units, self.textures.active_unit);
        match (
            target,
            name,
            values.first().map_or(NONE, |&mode| mode as u32),
        ) {
            (TEXTURE_ENV, TEXTURE_ENV_MODE, MODULATE) => drop(units.remove(&unit)),
            (TEXTURE_ENV, TEXTURE_ENV_MODE, REPLACE) => drop(units.insert(unit)),
            // Only the mode `GL_COMBINE` reads these.
            (
                TEXTURE_ENV,
                COMBINE_RGB | COMBINE_ALPHA | RGB_SCALE | ALPHA_SCALE | SRC0_RGB..=OPERAND2_ALPHA,
                _,
            ) => {}
            (TEXTURE_ENV, TEXTURE_ENV_COLOR, _)
            | (TEXTURE_FILTER_CONTROL, TEXTURE_LOD_BIAS, _)
            | (POINT_SPRITE, COORD_REPLACE, _) => {
                ensure!(
                    values.iter().all(|&value| value == 0.0),
                    INVALID_OPERATION,
                    "changing {} is not implemented",
                    name_of(name)
                );
            }
            (.., mode) => return Err(bad_enum("a texture environment that is implemented", mode)),
        }
        Ok(())
    }

    /// `glClientActiveTexture`.
    pub fn client_active_texture(&mut self, unit: u32) -> Result {
        self.check_legacy()?;
        let number = unit
            .checked_sub(TEXTURE0)
            .filter(|&number| number < limits::MAX_TEXTURE_COORDS);
        self.legacy.client_texture_unit =
            number.ok_or_else(|| bad_enum("a texture coordinate set", unit))?;
        Ok(())
    }

    /// The slot of a legacy array, as `glEnableClientState` names it.
    pub fn legacy_array(&self, array: u32) -> Result<VertexArraySlot> {
        self.check_legacy()?;
        Ok(match array {
            VERTEX_ARRAY => VertexArraySlot::Position,
            NORMAL_ARRAY => VertexArraySlot::Normal,
            COLOR_ARRAY => VertexArraySlot::Color,
            SECONDARY_COLOR_ARRAY => VertexArraySlot::SecondaryColor,
            FOG_COORD_ARRAY => VertexArraySlot::FogCoord,
            TEXTURE_COORD_ARRAY => VertexArraySlot::TexCoord(self.legacy.client_texture_unit),
            _ => return Err(bad_enum("a client array", array)),
        })
    }
}
