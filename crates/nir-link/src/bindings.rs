//! Gives a free binding to each block, sampler and image that declares none.

use std::ops::Range;

use nir_core::limits::recurse;
use nir_core::{Mode, Shader, Type};

use crate::Checked;
use crate::merge::{Global, merge};
use crate::types::{element_count, strip_arrays};

/// How many of the things in a type are of one kind.
fn count(ty: &Type, is_counted: fn(&Type) -> bool) -> u32 {
    let (element, dimensions) = strip_arrays(ty);
    let each = match element {
        _ if is_counted(element) => 1,
        Type::Struct(members) => (members.fields.iter())
            .map(|field| recurse(|| count(&field.ty, is_counted)))
            .fold(0, u32::saturating_add),
        _ => 0,
    };
    each.saturating_mul(element_count(&dimensions))
}

pub(crate) fn assign(shaders: &mut [Shader]) -> Checked {
    assign_kind(shaders, Mode::UniformBlock, |_| true)?;
    assign_kind(shaders, Mode::StorageBlock, |_| true)?;
    assign_kind(shaders, Mode::Uniform, |ty| matches!(ty, Type::Sampler(_)))?;
    assign_kind(shaders, Mode::Uniform, |ty| matches!(ty, Type::Image(_)))
}

fn assign_kind(shaders: &mut [Shader], mode: Mode, is_counted: fn(&Type) -> bool) -> Checked {
    let span = |global: &Global, first: u32| -> Range<u32> {
        first..first.saturating_add(count(&global.data.ty, is_counted))
    };
    let mut globals = merge(shaders, mode)?;
    globals.retain(|global| {
        !span(global, 0).is_empty() && (global.is_used() || mode != Mode::Uniform)
    });
    let declared = |global: &Global| Some(span(global, global.data.qualifiers.binding?));
    let mut taken: Vec<Range<u32>> = globals.iter().filter_map(declared).collect();
    taken.sort_by_key(|range| range.start);
    for global in globals.iter().filter(|global| declared(global).is_none()) {
        let mut own = span(global, 0);
        for range in &taken {
            if own.start < range.end && range.start < own.end {
                own = span(global, range.end);
            }
        }
        for &(shader, variable) in &global.declarations {
            shaders[shader].variables[variable].qualifiers.binding = Some(own.start);
        }
        taken.insert(taken.partition_point(|range| range.start < own.start), own);
    }
    Ok(())
}
