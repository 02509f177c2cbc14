//! `glBegin` and `glEnd`, which collect vertices and draw them as client arrays.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::sync::Arc;

use sim_device::memory;

use crate::error::{ensure, error};
use crate::gl::*;
use crate::objects::{Handle, Source, VertexArray, slot_index};
use crate::{AttributeClass, AttributeFormat, Context, Draw, Result, VertexArraySlot};

/// What has been given since `glBegin`.
pub(crate) struct Immediate {
    mode: u32,
    vertices: usize,
    /// For each slot that has been set, its value at each vertex.
    arrays: BTreeMap<usize, Vec<[f64; 4]>>,
}

impl Context {
    /// `glBegin`.
    pub fn begin(&mut self, mode: u32) -> Result {
        self.check_legacy()?;
        ensure!(
            self.legacy.immediate.is_none(),
            INVALID_OPERATION,
            "glEnd has not been called"
        );
        // A draw of nothing makes all the checks.
        self.draw(&Draw::arrays(mode, 0, 0))?;
        self.legacy.immediate = Some(Immediate {
            mode,
            vertices: 0,
            arrays: BTreeMap::new(),
        });
        Ok(())
    }

    /// `glVertexAttrib*`, `glColor*` and their like. After `glBegin` a position ends a vertex.
    pub fn set_current_attribute(&mut self, slot: VertexArraySlot, value: [f64; 4]) -> Result {
        let is_position = matches!(
            slot,
            VertexArraySlot::Position | VertexArraySlot::Generic(0)
        );
        let current = &mut self.arrays.current;
        let Some(immediate) = &mut self.legacy.immediate else {
            current[slot_index(slot)?] = value;
            return Ok(());
        };
        let slot = if is_position { 0 } else { slot_index(slot)? };
        let before = std::mem::replace(&mut current[slot], value);
        if let Entry::Vacant(entry) = immediate.arrays.entry(slot) {
            entry
                .insert(memory::with_capacity(immediate.vertices)?)
                .resize(immediate.vertices, before);
        }
        if is_position {
            for array in immediate.arrays.values_mut() {
                memory::reserve(array, 1)?;
            }
            immediate.vertices += 1;
            for (&slot, array) in &mut immediate.arrays {
                array.push(current[slot]);
            }
        }
        Ok(())
    }

    /// `glEnd`.
    pub fn end(&mut self) -> Result {
        let immediate = self.legacy.immediate.take();
        let immediate =
            immediate.ok_or_else(|| error!(INVALID_OPERATION, "glBegin has not been called"))?;
        let mut array = VertexArray::default();
        for (slot, values) in immediate.arrays {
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
        let drawn = self.draw(&Draw::arrays(immediate.mode, 0, immediate.vertices as i32));
        self.arrays.bound = bound;
        drawn
    }
}
