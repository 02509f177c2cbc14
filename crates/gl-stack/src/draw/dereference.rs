//! Reads the vertex arrays on the host, for `glArrayElement` and for draws in display lists.

use sim_device::{Extent, memory};

use super::resources::Kept;
use super::vertices::vertex_format;
use crate::error::{ensure, error, not_negative};
use crate::objects::{Source, VertexArray, slot_index};
use crate::{Context, Draw, Result, VertexArraySlot, limits};

/// Vertices that no longer depend on the arrays that they came from.
pub struct Vertices {
    /// The primitive of each run. A single element has none.
    mode: Option<u32>,
    /// The enabled arrays. The position is the last, as it ends a vertex.
    slots: Vec<VertexArraySlot>,
    /// Between restarts: a value for each slot of each vertex.
    runs: Vec<Vec<[f64; 4]>>,
}

fn enabled_slots(arrays: &VertexArray) -> Vec<VertexArraySlot> {
    use VertexArraySlot::*;
    let sets = (0..limits::MAX_TEXTURE_COORDS).map(TexCoord);
    let generic = (1..limits::MAX_VERTEX_ATTRIBS).map(Generic);
    let others = [
        Normal,
        Color,
        SecondaryColor,
        FogCoord,
        EdgeFlag,
        ColorIndex,
        Position,
    ];
    let is_enabled = |slot: &_| slot_index(*slot).is_ok_and(|own| arrays.feeding(own).is_some());
    (sets.chain(generic).chain(others).filter(is_enabled)).collect()
}

impl Context {
    fn element(&self, arrays: &VertexArray, slot: VertexArraySlot, index: u32) -> Result<[f64; 4]> {
        let missing = || error!(INVALID_OPERATION, "an array is enabled, but has no data");
        let array = arrays.feeding(slot_index(slot)?).ok_or_else(missing)?;
        let binding = &arrays.bindings[array.binding];
        // These vertices are all of instance 0.
        let index = if binding.divisor == 0 { index } else { 0 };
        let start = (binding.offset)
            .saturating_add(array.relative_offset as usize + index as usize * binding.stride);
        let mut layout = sim_device::VertexArray {
            buffer: Default::default(),
            offset: start.min(isize::MAX as usize / 2) as i64,
            stride: 0,
            divisor: 0,
            format: vertex_format(array.format),
        };
        match binding.source.as_ref().ok_or_else(missing)? {
            Source::Buffer(buffer) => {
                let store = buffer.lock().unmapped()?;
                Ok(layout.element(&*self.device().buffer(store.all().buffer)?, 0))
            }
            Source::Client(pointer) => {
                let bytes = pointer.bytes(start + array.format.bytes());
                let bytes = bytes.and_then(|all| all.get(start..)).ok_or_else(missing)?;
                layout.offset = 0;
                Ok(layout.element(&sim_runtime::Buffer::from_bytes(bytes), 0))
            }
        }
    }

    fn vertices<'a>(
        &self,
        mode: Option<u32>,
        runs: impl Iterator<Item = &'a [u32]>,
        base: u32,
    ) -> Result<Vertices> {
        let arrays = self.arrays.bound.lock();
        let slots = enabled_slots(&arrays);
        let read = |run: &[u32]| {
            let mut values = memory::with_capacity(run.len() * slots.len())?;
            for index in run {
                for &slot in &slots {
                    values.push(self.element(&arrays, slot, index.wrapping_add(base))?);
                }
            }
            Ok(values)
        };
        let runs = runs.map(read).collect::<Result<_>>()?;
        Ok(Vertices { mode, slots, runs })
    }

    /// The vertex that `glArrayElement` gives.
    pub fn dereference_element(&self, index: i32) -> Result<Vertices> {
        self.check_legacy()?;
        let run = [not_negative("index", index)? as u32];
        self.vertices(None, [&run[..]].into_iter(), 0)
    }

    /// The vertices of a draw.
    pub fn dereference(&self, draw: &Draw) -> Result<Vertices> {
        self.topology(draw.mode)?;
        ensure!(
            (draw.instances, draw.base_instance) == (1, 0),
            INVALID_OPERATION,
            "a display list cannot hold an instanced draw"
        );
        let extent = Extent {
            first: 0,
            count: not_negative("count", draw.count)? as u32,
            base_vertex: 0,
            instances: 1,
            base_instance: 0,
        };
        extent.check_limit()?;
        let mut kept = Kept::default();
        let (numbers, restart) = match draw.indices {
            Some((ty, pointer)) => {
                let indices = self.indices(ty, pointer, extent, &mut kept)?;
                (indices.read(self.device(), extent)?, indices.restart)
            }
            None => {
                not_negative("first vertex", draw.first)?;
                (Vec::from_iter(0..extent.count), None)
            }
        };
        let runs = numbers.split(|&index| Some(index) == restart);
        self.vertices(Some(draw.mode), runs, draw.first as u32)
    }

    /// Gives vertices as `glBegin`, `glColor*`, `glVertex*` and `glEnd` would.
    pub fn give_vertices(&mut self, vertices: &Vertices) -> Result {
        for run in &vertices.runs {
            vertices.mode.map_or(Ok(()), |mode| self.begin(mode))?;
            for (&slot, &value) in vertices.slots.iter().cycle().zip(run) {
                self.set_current_attribute(slot, value)?;
            }
            vertices.mode.map_or(Ok(()), |_| self.end())?;
        }
        Ok(())
    }
}
