//! The names that the older introspection calls have for the properties of a [`Resource`].

use super::Resource;
use crate::Result;
use crate::error::bad_enum;
use crate::gl::*;

impl Resource {
    /// The property that `glGetActiveUniformsiv`, `glGetActiveUniformBlockiv` or
    /// `glGetActiveAtomicCounterBufferiv` means by a name, as the interface says.
    pub fn property_for(interface: u32, name: u32) -> Result<u32> {
        Ok(match (interface, name) {
            (UNIFORM, UNIFORM_TYPE) => TYPE,
            (UNIFORM, UNIFORM_SIZE) => ARRAY_SIZE,
            (UNIFORM, UNIFORM_BLOCK_INDEX) => BLOCK_INDEX,
            (UNIFORM, UNIFORM_OFFSET) => OFFSET,
            (UNIFORM, UNIFORM_ARRAY_STRIDE) => ARRAY_STRIDE,
            (UNIFORM, UNIFORM_MATRIX_STRIDE) => MATRIX_STRIDE,
            (UNIFORM, UNIFORM_IS_ROW_MAJOR) => IS_ROW_MAJOR,
            (UNIFORM, UNIFORM_ATOMIC_COUNTER_BUFFER_INDEX) => ATOMIC_COUNTER_BUFFER_INDEX,
            (UNIFORM, UNIFORM_NAME_LENGTH) | (UNIFORM_BLOCK, UNIFORM_BLOCK_NAME_LENGTH) => {
                NAME_LENGTH
            }
            (UNIFORM_BLOCK, UNIFORM_BLOCK_BINDING)
            | (ATOMIC_COUNTER_BUFFER, ATOMIC_COUNTER_BUFFER_BINDING) => BUFFER_BINDING,
            (UNIFORM_BLOCK, UNIFORM_BLOCK_DATA_SIZE)
            | (ATOMIC_COUNTER_BUFFER, ATOMIC_COUNTER_BUFFER_DATA_SIZE) => BUFFER_DATA_SIZE,
            (UNIFORM_BLOCK, UNIFORM_BLOCK_ACTIVE_UNIFORMS)
            | (ATOMIC_COUNTER_BUFFER, ATOMIC_COUNTER_BUFFER_ACTIVE_ATOMIC_COUNTERS) => {
                NUM_ACTIVE_VARIABLES
            }
            (UNIFORM_BLOCK, UNIFORM_BLOCK_ACTIVE_UNIFORM_INDICES)
            | (ATOMIC_COUNTER_BUFFER, ATOMIC_COUNTER_BUFFER_ACTIVE_ATOMIC_COUNTER_INDICES) => {
                ACTIVE_VARIABLES
            }
            (UNIFORM_BLOCK, UNIFORM_BLOCK_REFERENCED_BY_VERTEX_SHADER)
            | (ATOMIC_COUNTER_BUFFER, ATOMIC_COUNTER_BUFFER_REFERENCED_BY_VERTEX_SHADER) => {
                REFERENCED_BY_VERTEX_SHADER
            }
            (UNIFORM_BLOCK, UNIFORM_BLOCK_REFERENCED_BY_FRAGMENT_SHADER)
            | (ATOMIC_COUNTER_BUFFER, ATOMIC_COUNTER_BUFFER_REFERENCED_BY_FRAGMENT_SHADER) => {
                REFERENCED_BY_FRAGMENT_SHADER
            }
            (UNIFORM_BLOCK, UNIFORM_BLOCK_REFERENCED_BY_COMPUTE_SHADER)
            | (ATOMIC_COUNTER_BUFFER, ATOMIC_COUNTER_BUFFER_REFERENCED_BY_COMPUTE_SHADER) => {
                REFERENCED_BY_COMPUTE_SHADER
            }
            (UNIFORM_BLOCK, UNIFORM_BLOCK_REFERENCED_BY_GEOMETRY_SHADER)
            | (ATOMIC_COUNTER_BUFFER, ATOMIC_COUNTER_BUFFER_REFERENCED_BY_GEOMETRY_SHADER) => {
                REFERENCED_BY_GEOMETRY_SHADER
            }
            (UNIFORM_BLOCK, UNIFORM_BLOCK_REFERENCED_BY_TESS_CONTROL_SHADER)
            | (ATOMIC_COUNTER_BUFFER, ATOMIC_COUNTER_BUFFER_REFERENCED_BY_TESS_CONTROL_SHADER) => {
                REFERENCED_BY_TESS_CONTROL_SHADER
            }
            (UNIFORM_BLOCK, UNIFORM_BLOCK_REFERENCED_BY_TESS_EVALUATION_SHADER)
            | (ATOMIC_COUNTER_BUFFER, ATOMIC_COUNTER_BUFFER_REFERENCED_BY_TESS_EVALUATION_SHADER) => {
                REFERENCED_BY_TESS_EVALUATION_SHADER
            }
            _ => return Err(bad_enum("such a property", name)),
        })
    }

    /// The interfaces of a type of shader's subroutines, and of its subroutine uniforms.
    pub fn subroutine_interfaces(shader_type: u32) -> Result<[u32; 2]> {
        Ok(match shader_type {
            VERTEX_SHADER => [VERTEX_SUBROUTINE, VERTEX_SUBROUTINE_UNIFORM],
            FRAGMENT_SHADER => [FRAGMENT_SUBROUTINE, FRAGMENT_SUBROUTINE_UNIFORM],
            COMPUTE_SHADER => [COMPUTE_SUBROUTINE, COMPUTE_SUBROUTINE_UNIFORM],
            GEOMETRY_SHADER => [GEOMETRY_SUBROUTINE, GEOMETRY_SUBROUTINE_UNIFORM],
            TESS_CONTROL_SHADER => [TESS_CONTROL_SUBROUTINE, TESS_CONTROL_SUBROUTINE_UNIFORM],
            TESS_EVALUATION_SHADER => [
                TESS_EVALUATION_SUBROUTINE,
                TESS_EVALUATION_SUBROUTINE_UNIFORM,
            ],
            _ => return Err(bad_enum("a type of shader", shader_type)),
        })
    }
}
