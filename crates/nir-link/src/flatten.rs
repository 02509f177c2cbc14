//! Lists the members of a uniform or block as GL's introspection names them.

use nir_core::Type;
use nir_core::limits::gl::MAX_UNIFORM_LOCATIONS;
use nir_core::limits::recurse;

use crate::{Checked, Member, Stages, check_limit};

/// Appends members to a list.
pub(crate) struct Flattener<'a> {
    pub members: &'a mut Vec<Member>,
    pub block: Option<u32>,
    pub stages: Stages,
    pub top_level_array: (u32, u32),
}

impl Flattener<'_> {
    /// Adds all that lies in `ty`. Only an innermost array of vectors, matrices or handles is one
    /// member; other arrays are listed element by element.
    pub fn add(&mut self, name: String, ty: &Type, offset: u32) -> Checked {
        recurse(|| match ty {
            Type::Struct(members) => {
                for (index, field) in members.fields.iter().enumerate() {
                    let offset = offset.saturating_add(members.field_offset(index));
                    self.add(format!("{name}.{}", field.name), &field.ty, offset)?;
                }
                Ok(())
            }
            Type::Array(array) => {
                let stride = array.stride.unwrap_or(array.element.packed_size());
                if !is_aggregate(&array.element) {
                    let length = array.length.unwrap_or(0);
                    return self.push(name, &array.element, offset, Some(length), stride);
                }
                for index in 0..array.length.unwrap_or(1) {
                    let offset = offset.saturating_add(stride.saturating_mul(index));
                    self.add(format!("{name}[{index}]"), &array.element, offset)?;
                }
                Ok(())
            }
            _ => self.push(name, ty, offset, None, 0),
        })
    }

    fn push(
        &mut self,
        name: String,
        ty: &Type,
        offset: u32,
        array_length: Option<u32>,
        array_stride: u32,
    ) -> Checked {
        self.members.push(Member {
            name,
            ty: ty.clone(),
            array_length,
            array_stride,
            offset,
            block: self.block,
            location: None,
            top_level_array: self.top_level_array,
            stages: self.stages,
        });
        let count = self.members.len() as u32;
        check_limit(
            "uniforms or buffer variables",
            count,
            4 * MAX_UNIFORM_LOCATIONS,
        )
    }
}

pub(crate) fn is_aggregate(ty: &Type) -> bool {
    matches!(ty, Type::Array(_) | Type::Struct(_))
}
