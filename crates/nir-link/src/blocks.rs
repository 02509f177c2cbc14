//! Gives uniform and storage blocks their slots.

use nir_core::limits::gl::*;
use nir_core::limits::recurse;
use nir_core::{Mode, Packing, Placement, Shader, Stage, StructType, Type};

use crate::flatten::{Flattener, is_aggregate};
use crate::merge::{Global, merge};
use crate::types::{element_count, strip_arrays};
use crate::{Block, Checked, ErrorKind, Member, Resources, check_limit};

/// What differs between uniform and storage blocks.
struct Kind {
    name: &'static str,
    mode: Mode,
    first_slot: u32,
    max_in_stage: u32,
    max_in_program: u32,
    max_bindings: u32,
    max_bytes: u32,
}

const UNIFORM: Kind = Kind {
    name: "uniform",
    mode: Mode::UniformBlock,
    first_slot: 1,
    max_in_stage: MAX_UNIFORM_BLOCKS,
    max_in_program: MAX_COMBINED_UNIFORM_BLOCKS,
    max_bindings: MAX_UNIFORM_BUFFER_BINDINGS,
    max_bytes: MAX_UNIFORM_BLOCK_SIZE,
};

const STORAGE: Kind = Kind {
    name: "storage",
    mode: Mode::StorageBlock,
    first_slot: 0,
    max_in_stage: MAX_SHADER_STORAGE_BLOCKS,
    max_in_program: MAX_COMBINED_SHADER_STORAGE_BLOCKS,
    max_bindings: MAX_SHADER_STORAGE_BUFFER_BINDINGS,
    max_bytes: MAX_SHADER_STORAGE_BLOCK_SIZE,
};

pub(crate) fn place(shaders: &mut [Shader], resources: &mut Resources) -> Checked {
    resources.uniform_blocks = UNIFORM.place(shaders, &mut resources.uniforms)?;
    resources.storage_blocks = STORAGE.place(shaders, &mut resources.buffer_variables)?;
    Ok(())
}

impl Kind {
    fn place(&self, shaders: &mut [Shader], members: &mut Vec<Member>) -> Checked<Vec<Block>> {
        let kind = self.name;
        let mut blocks = Vec::new();
        for global in merge(shaders, self.mode)? {
            // Only a packed block may go unlisted when nothing uses it.
            if global.is_used() || global.data.qualifiers.packing != Some(Packing::Packed) {
                let slot = self.first_slot + blocks.len() as u32;
                global.set_placement(shaders, Placement { slot, offset: 0 });
                self.add(&global, &mut blocks, members)?;
            }
        }
        let mut uses = 0;
        for &stage in Stage::ALL {
            let count = blocks.iter().filter(|b| b.stages.contains(stage)).count();
            let what = format_args!("{kind} blocks in the {stage} shader");
            check_limit(what, count as u32, self.max_in_stage)?;
            uses += count as u32;
        }
        check_limit(
            format_args!("{kind} blocks in all stages"),
            uses,
            self.max_in_program,
        )?;
        Ok(blocks)
    }

    fn add(&self, global: &Global, blocks: &mut Vec<Block>, members: &mut Vec<Member>) -> Checked {
        let (kind, name) = (self.name, &global.data.name);
        let (ty, dimensions) = strip_arrays(&global.data.ty);
        let Type::Struct(fields) = ty else {
            return Err(
                ErrorKind::Declaration.of(name, format!("{kind} block `{name}` is not a struct"))
            );
        };
        let (first, count) = (blocks.len() as u32, element_count(&dimensions));
        let total = first.saturating_add(count);
        check_limit(format_args!("{kind} blocks"), total, self.max_in_program)?;
        check_limit(
            format_args!("{kind} blocks in one array"),
            count,
            self.max_in_stage,
        )?;
        let size = extent(ty);
        check_limit(
            format_args!("bytes in {kind} block `{name}`"),
            size,
            self.max_bytes,
        )
        .map_err(|error| error.naming(name))?;
        let binding = global.data.qualifiers.binding;
        if binding.is_some_and(|binding| binding.saturating_add(count) > self.max_bindings) {
            let limit = self.max_bindings;
            return Err(ErrorKind::Limit.of(
                name,
                format!("{kind} block `{name}` is past the limit of {limit} bindings"),
            ));
        }
        let start = members.len();
        self.add_members(global, fields, first, members)?;
        blocks.extend((0..count).map(|element| Block {
            name: format!("{name}{}", subscripts(element, &dimensions)),
            binding: binding.map_or(0, |binding| binding + element),
            slot: self.first_slot + first + element,
            size: size.next_multiple_of(16),
            members: start..members.len(),
            stages: global.stages,
        }));
        Ok(())
    }

    fn add_members(
        &self,
        global: &Global,
        block: &StructType,
        index: u32,
        members: &mut Vec<Member>,
    ) -> Checked {
        for (position, field) in block.fields.iter().enumerate() {
            let mut name = match global.data.qualifiers.instanced {
                true => format!("{}.{}", global.data.name, field.name),
                false => field.name.clone(),
            };
            let (mut ty, mut top_level_array) = (&field.ty, (1, 0));
            // Of a storage block's array of aggregates, GL lists only the first element.
            if let Type::Array(array) = ty
                && self.mode == Mode::StorageBlock
                && is_aggregate(&array.element)
            {
                top_level_array = (array.length.unwrap_or(0), array.stride.unwrap_or(0));
                name.push_str("[0]");
                ty = &array.element;
            }
            let mut flattener = Flattener {
                members,
                block: Some(index),
                stages: global.stages,
                top_level_array,
            };
            flattener.add(name, ty, block.field_offset(position))?;
        }
        Ok(())
    }
}

/// The subscripts of the element with this number, as in `[1][0]`.
fn subscripts(mut element: u32, dimensions: &[u32]) -> String {
    let mut text = String::new();
    for length in dimensions.iter().rev() {
        text = format!("[{}]{text}", element % length);
        element /= length;
    }
    text
}

/// The bytes up to the end of a type in an explicit layout.
fn extent(ty: &Type) -> u32 {
    recurse(|| match ty {
        Type::Array(array) => {
            let stride = array.stride.unwrap_or(array.element.packed_size());
            stride.saturating_mul(array.length.unwrap_or(1))
        }
        Type::Struct(members) => (members.fields.iter().enumerate())
            .map(|(index, field)| {
                members
                    .field_offset(index)
                    .saturating_add(extent(&field.ty))
            })
            .max()
            .unwrap_or(0),
        Type::Matrix(matrix) => {
            let vectors = if matrix.row_major {
                matrix.rows
            } else {
                matrix.columns
            };
            (matrix.stride).map_or(ty.packed_size(), |stride| {
                stride.saturating_mul(vectors.into())
            })
        }
        Type::Vector(scalar, count) if scalar.bits > 1 => u32::from(scalar.bits / 8 * count),
        _ => ty.packed_size(),
    })
}
