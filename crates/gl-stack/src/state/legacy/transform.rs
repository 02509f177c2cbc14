//! The matrix stacks and the clip planes.

use crate::error::{bad_enum, ensure, one_of};
use crate::gl::*;
use crate::{Context, Matrix, Result, limits};

impl Context {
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
        self.legacy.attributes.matrix_mode = Some(one_of(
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
            .attributes
            .clip_planes
            .get_mut(plane.wrapping_sub(CLIP_PLANE0) as usize);
        *stored.ok_or_else(|| bad_enum("a clip plane", plane))? = in_eye;
        Ok(())
    }

    /// `glGetClipPlane`, in eye coordinates.
    pub fn clip_plane_equation(&self, plane: u32) -> Result<[f64; 4]> {
        self.check_legacy()?;
        let planes = &self.legacy.attributes.clip_planes;
        let found = planes.get(plane.wrapping_sub(CLIP_PLANE0) as usize);
        found
            .copied()
            .ok_or_else(|| bad_enum("a clip plane", plane))
    }
}
