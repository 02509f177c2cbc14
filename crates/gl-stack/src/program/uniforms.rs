//! Setting and reading uniforms and block bindings.

use nir_core::{Scalar, Type};
use nir_link::{Member, type_name};

use super::Linked;
use crate::error::{below, ensure, error};
use crate::gl::*;
use crate::objects::lock;
use crate::{Context, Result, State, limits};
use sim_device::texels::{decode_scalar, encode_scalar};

/// The numbers that a call passes, in the type that its name ends with.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub enum Values<'a> {
    Floats(&'a [f32]),
    Doubles(&'a [f64]),
    Ints(&'a [i32]),
    Uints(&'a [u32]),
    Longs(&'a [i64]),
    Ulongs(&'a [u64]),
}

impl Values<'_> {
    pub(crate) fn len(self) -> usize {
        match self {
            Self::Floats(values) => values.len(),
            Self::Doubles(values) => values.len(),
            Self::Ints(values) => values.len(),
            Self::Uints(values) => values.len(),
            Self::Longs(values) => values.len(),
            Self::Ulongs(values) => values.len(),
        }
    }

    fn scalar(self) -> Scalar {
        match self {
            Self::Floats(_) => Scalar::F32,
            Self::Doubles(_) => Scalar::F64,
            Self::Ints(_) => Scalar::I32,
            Self::Uints(_) => Scalar::U32,
            Self::Longs(_) => Scalar::I64,
            Self::Ulongs(_) => Scalar::U64,
        }
    }

    /// The bits of one of them, or 0 past the end.
    pub(crate) fn bits(self, index: usize) -> u64 {
        match self {
            Self::Floats(values) => values.get(index).map_or(0, |value| value.to_bits().into()),
            Self::Doubles(values) => values.get(index).map_or(0, |value| value.to_bits()),
            Self::Ints(values) => values.get(index).map_or(0, |&value| (value as u32).into()),
            Self::Uints(values) => values.get(index).map_or(0, |&value| value.into()),
            Self::Longs(values) => values.get(index).map_or(0, |&value| value as u64),
            Self::Ulongs(values) => values.get(index).copied().unwrap_or(0),
        }
    }

    pub(crate) fn number(self, index: usize) -> f64 {
        decode_scalar(self.scalar(), self.bits(index))
    }
}

/// What one element of a `glUniform*` call is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct UniformShape {
    /// 1, unless it is a matrix.
    pub columns: u8,
    /// The components of the vector, or of each column.
    pub rows: u8,
    /// A matrix is given row by row.
    pub transpose: bool,
}

/// The scalar type, columns and rows that the API sets a uniform with.
fn api_type(ty: &Type) -> (Scalar, u8, u8) {
    match *ty {
        Type::Vector(scalar, rows) => (scalar, 1, rows),
        Type::Matrix(matrix) => (matrix.scalar, matrix.columns, matrix.rows),
        _ => (Scalar::I32, 1, 1),
    }
}

impl Linked {
    fn uniform_at(&self, location: i32) -> Result<(&Member, u32)> {
        let found = self.resources().uniform_at(location as u32);
        found.ok_or_else(|| error!(INVALID_OPERATION, "no uniform has the location {location}"))
    }

    /// Lends the units of a sampler or image uniform from one element on, and their limit.
    fn with_units<R>(
        &self,
        member: &Member,
        element: u32,
        work: impl FnOnce(&mut [u32], u32) -> R,
    ) -> Option<R> {
        let mut units = lock(&self.units);
        let (units, limit) = match member.ty {
            Type::Sampler(_) => (
                &mut units.samplers,
                limits::MAX_COMBINED_TEXTURE_IMAGE_UNITS,
            ),
            Type::Image(_) => (&mut units.images, limits::MAX_IMAGE_UNITS),
            _ => return None,
        };
        let handle = self.resources().initial_words[(member.offset / 4 + element) as usize];
        Some(work(&mut units[handle as usize..], limit))
    }
}

impl Context {
    /// `glProgramUniform*`, or without a program `glUniform*`.
    pub fn set_uniform(
        &mut self,
        program: Option<u32>,
        location: i32,
        shape: UniformShape,
        values: Values,
    ) -> Result {
        let linked = program.map_or_else(|| self.active_program(), |name| self.linked(name))?;
        if location == -1 {
            return Ok(());
        }
        let (member, element) = linked.uniform_at(location)?;
        let ((scalar, columns, rows), given) = (api_type(&member.ty), values.scalar());
        let converts = (scalar == Scalar::BOOL && given != Scalar::F64)
            || (scalar.base == given.base && scalar.bits < 32 && given.bits == 32);
        ensure!(
            (scalar == given || converts) && (columns, rows) == (shape.columns, shape.rows),
            INVALID_OPERATION,
            "the uniform `{}` has the type {}",
            member.name,
            type_name(&member.ty)
        );
        let (columns, rows) = (usize::from(columns), usize::from(rows));
        let size = columns * rows;
        let count = values.len() / size;
        ensure!(
            count <= 1 || member.array_length.is_some(),
            INVALID_OPERATION,
            "`{}` is not an array",
            member.name
        );
        let count = count.min((member.array_length.unwrap_or(1) - element) as usize);
        let set_units = |units: &mut [u32], limit| {
            (0..count)
                .try_for_each(|index| below("unit", values.bits(index) as u32, limit).map(drop))?;
            (0..count).for_each(|index| units[index] = values.bits(index) as u32);
            Ok(())
        };
        if let Some(result) = linked.with_units(member, element, set_units) {
            return result;
        }
        let (start, width) = (
            member.offset + element * member.array_stride,
            scalar.packed_size(),
        );
        for index in 0..count * size {
            let (column, row) = (index % size / rows, index % rows);
            let source = if shape.transpose {
                index - index % size + row * columns + column
            } else {
                index
            };
            let bits = if converts {
                encode_scalar(scalar, values.number(source))
            } else {
                values.bits(source)
            };
            linked
                .words
                .all()
                .store(start + index as u32 * width, 8 * width as u8, bits);
        }
        Ok(())
    }

    /// `glGetUniform*`.
    pub fn uniform(&self, program: u32, location: i32) -> Result<State> {
        let (scalar, all) = self.uniform_bits(program, location)?;
        Ok(all
            .into_iter()
            .map(|bits| decode_scalar(scalar, bits))
            .collect())
    }

    /// `glGetUniformi64vARB` and its unsigned form, for which a float has too few digits.
    pub fn uniform_longs(&self, program: u32, location: i32) -> Result<Vec<i64>> {
        match self.uniform_bits(program, location)? {
            (Scalar::I64 | Scalar::U64, all) => Ok(all.into_iter().map(u64::cast_signed).collect()),
            _ => Ok(self.uniform(program, location)?.integers().collect()),
        }
    }

    fn uniform_bits(&self, program: u32, location: i32) -> Result<(Scalar, Vec<u64>)> {
        let linked = self.linked(program)?;
        let (member, element) = linked.uniform_at(location)?;
        if let Some(unit) = linked.with_units(member, element, |units, _| units[0]) {
            return Ok((Scalar::U32, vec![unit.into()]));
        }
        let (scalar, ..) = api_type(&member.ty);
        let (start, width) = (
            member.offset + element * member.array_stride,
            scalar.packed_size(),
        );
        let bits = |index| (linked.words.all()).load(start + index * width, 8 * width as u8);
        Ok((scalar, (0..member.ty.scalar_count()).map(bits).collect()))
    }

    /// `glUniformBlockBinding` or `glShaderStorageBlockBinding`, as the interface says.
    pub fn set_block_binding(
        &mut self,
        program: u32,
        interface: u32,
        block: u32,
        binding: u32,
    ) -> Result {
        let linked = self.linked(program)?;
        {
            let mut units = lock(&linked.units);
            let (bindings, limit) = match interface {
                UNIFORM_BLOCK => (
                    &mut units.uniform_blocks,
                    limits::MAX_UNIFORM_BUFFER_BINDINGS,
                ),
                _ => (
                    &mut units.storage_blocks,
                    limits::MAX_SHADER_STORAGE_BUFFER_BINDINGS,
                ),
            };
            let block = below("block", block, bindings.len() as u32)?;
            bindings[block] = below("binding", binding, limit)? as u32;
        }
        lock(&linked.listed).remove(&interface);
        Ok(())
    }
}
