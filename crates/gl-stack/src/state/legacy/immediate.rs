//! `glBegin` and `glEnd`, which collect vertices and draw them as client arrays.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::sync::Arc;

use nir_core::Stage;
use sim_device::memory;

use super::{MATERIALS, Owner, VertexSource};
use crate::error::error;
use crate::gl::*;
use crate::objects::{Handle, Source, VertexArray, slot_index};
use crate::{AttributeClass, AttributeFormat, Context, Draw, Result, VertexArraySlot};

/// For each thing that has changed since `glBegin`, its value at each vertex.
type Columns = BTreeMap<usize, Vec<[f64; 4]>>;

/// Room is made for so many vertices at a time.
const GROWTH: usize = 64;

/// What has been given since `glBegin`.
pub(super) struct Immediate {
    mode: u32,
    vertices: usize,
    /// By slot.
    arrays: Columns,
    /// A bit for each of those.
    slots: u64,
    /// By index in [`MATERIALS`].
    materials: Columns,
}

/// Starts a column, unless it exists. The vertices so far had the value `before`.
fn start(columns: &mut Columns, key: usize, vertices: usize, before: [f64; 4]) -> Result {
    if let Entry::Vacant(entry) = columns.entry(key) {
        let column = entry.insert(memory::with_capacity(vertices + GROWTH)?);
        column.resize(vertices, before);
    }
    Ok(())
}

impl Context {
    /// `glBegin`.
    pub fn begin(&mut self, mode: u32) -> Result {
        self.check_outside_begin()?;
        // A draw of nothing makes all the checks.
        self.draw_columns(mode, 0, Columns::new())?;
        self.legacy.immediate = Some(Immediate {
            mode,
            vertices: 0,
            arrays: Columns::new(),
            slots: 0,
            materials: Columns::new(),
        });
        Ok(())
    }

    fn material(&self, index: usize) -> Option<[f64; 4]> {
        let &(face, name) = MATERIALS.get(index)?;
        Some(self.legacy.parameter(Owner::Material(face), name))
    }

    /// Lets the vertices so far keep one of [`MATERIALS`].
    pub(super) fn before_material_changes(&mut self, index: usize) -> Result {
        match (self.material(index), &mut self.legacy.immediate) {
            (Some(before), Some(own)) if own.vertices > 0 => {
                start(&mut own.materials, index, own.vertices, before)
            }
            _ => Ok(()),
        }
    }

    /// `glVertexAttrib*`, `glColor*` and their like. After `glBegin` a position ends a vertex.
    pub fn set_current_attribute(&mut self, slot: VertexArraySlot, value: [f64; 4]) -> Result {
        use VertexArraySlot::{Color, Generic, Position};
        let legacy = &mut *self.legacy;
        let Some(immediate) = &mut legacy.immediate else {
            self.arrays.current[slot_index(slot)?] = value;
            return match slot {
                Color => self.track_color(),
                _ => Ok(()),
            };
        };
        let current = &mut self.arrays.current;
        let is_position = matches!(slot, Position | Generic(0));
        let slot = if is_position { 0 } else { slot_index(slot)? };
        let before = std::mem::replace(&mut current[slot], value);
        if immediate.slots >> slot & 1 == 0 {
            start(&mut immediate.arrays, slot, immediate.vertices, before)?;
            immediate.slots |= 1 << slot;
        }
        if !is_position {
            return Ok(());
        }
        if immediate.vertices.is_multiple_of(GROWTH) {
            for column in (immediate.arrays.values_mut()).chain(immediate.materials.values_mut()) {
                memory::reserve(column, GROWTH)?;
            }
        }
        immediate.vertices += 1;
        for (&slot, column) in &mut immediate.arrays {
            column.push(current[slot]);
        }
        for (&index, column) in &mut immediate.materials {
            let ((face, name), all) = (MATERIALS[index], &legacy.attributes.parameters);
            column.push(all.get(Owner::Material(face), name));
        }
        Ok(())
    }

    /// `glEnd`.
    pub fn end(&mut self) -> Result {
        let immediate = self.legacy.immediate.take();
        let mut immediate =
            immediate.ok_or_else(|| error!(INVALID_OPERATION, "glBegin has not been called"))?;
        self.track_color()?;
        if self.stage_program(Stage::Vertex).is_none() {
            let changing = immediate.materials.keys().copied().collect();
            self.legacy.vertex_source = VertexSource::WithMaterials(changing);
            // Generic array 0 is the position.
            let shifted = |(index, column)| (index + 1, column);
            (immediate.arrays).extend(immediate.materials.into_iter().map(shifted));
        }
        let drawn = self.draw_columns(immediate.mode, immediate.vertices, immediate.arrays);
        self.legacy.vertex_source = VertexSource::Client;
        drawn
    }

    /// Draws from these arrays, by slot, and from no other.
    pub(crate) fn draw_columns(&mut self, mode: u32, vertices: usize, columns: Columns) -> Result {
        let mut array = VertexArray::default();
        for (slot, values) in columns {
            array.attributes[slot].enabled = true;
            array.attributes[slot].format = AttributeFormat {
                size: 4,
                ty: DOUBLE,
                class: AttributeClass::Double,
            };
            array.bindings[slot].stride = size_of::<[f64; 4]>();
            array.bindings[slot].source = Some(Source::Client(Arc::new(values)));
        }
        let bound = std::mem::replace(&mut self.arrays.bound, Handle::new(0, array));
        let drawn = self.draw(&Draw::arrays(mode, 0, vertices as i32));
        self.arrays.bound = bound;
        drawn
    }
}
