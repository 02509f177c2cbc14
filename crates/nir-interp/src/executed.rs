//! A tracer's view of an instruction that the interpreter has computed itself.

use nir_core::{Function, Inst, Intrinsic, Mode, Op, Space};

use crate::frame::Frame;
use crate::lane_set::LaneSet;
use crate::memory::space_of;
use crate::{Group, Word};

/// The place in a shader's inputs or buffers that a load reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Origin {
    /// This byte of the lane's input words.
    Input(u32),
    /// A uniform buffer's slot, and a byte in it.
    Uniform(u32, u32),
    /// A storage buffer's slot, and a byte in it.
    Storage(u32, u32),
}

/// An instruction that has just run in some lanes; see [`Tracer::review`](crate::Tracer::review).
pub struct Executed<'e, 'g, 'f> {
    /// The function that is running.
    pub function: &'f Function,
    /// The instruction.
    pub inst: Inst,
    pub(crate) group: &'e Group<'g>,
    pub(crate) frame: &'e mut Frame<'f>,
    pub(crate) lanes: &'e LaneSet,
}

impl<'e, 'g, 'f> Executed<'e, 'g, 'f> {
    /// The lanes that have run it.
    pub fn lanes(&self) -> impl Iterator<Item = usize> + use<'e, 'g, 'f> {
        self.lanes.iter()
    }

    /// Whether a lane has run it.
    pub fn has_run(&self, lane: usize) -> bool {
        self.lanes.contains(lane)
    }

    /// Whether a lane has dropped its fragment.
    pub fn has_discarded(&self, lane: usize) -> bool {
        self.group.discarded.contains(lane)
    }

    /// One component of an operand, or of the result.
    pub fn word(&self, value: Inst, component: u8, lane: usize) -> Word {
        self.frame.word(value, component, lane)
    }

    /// Replaces one component of the result.
    pub fn set_result(&mut self, component: u8, lane: usize, word: Word) {
        self.frame.set_word(self.inst, component, lane, word);
    }

    /// For a `deref_index`, how many elements there are, unless the buffer decides that.
    pub fn element_count(&self) -> Option<u32> {
        let parent = self.function.argument(self.inst, 0);
        self.frame.pointers.get(&parent)?.place.ty.length()
    }

    /// For a load or an atomic on inputs or buffers, where one component comes from.
    pub fn origin(&self, component: u8, lane: usize) -> Option<Origin> {
        let Op::Intrinsic(intrinsic) = self.function[self.inst].op else {
            return None;
        };
        let operand = |index| {
            let value = self.function.argument(self.inst, index);
            self.frame.get(value, 0, lane)
        };
        match (intrinsic, space_of(intrinsic)) {
            (Intrinsic::LoadInput(word), _) => Some(Origin::Input(4 * u32::from(word))),
            (Intrinsic::LoadDeref { .. } | Intrinsic::AtomicDeref(_), _) => {
                let pointer = &self.frame.pointers[&self.function.argument(self.inst, 0)];
                let data = &self.group.shader.variables[pointer.variable];
                data.qualifiers.placement?;
                let step = u32::from(component) * pointer.place.component_stride();
                let (slot, offset) = ((operand(0) >> 32) as u32, operand(0) as u32);
                let offset = offset.wrapping_add(step);
                match data.mode {
                    Mode::Input => Some(Origin::Input(offset)),
                    Mode::Uniform | Mode::UniformBlock => Some(Origin::Uniform(slot, offset)),
                    Mode::StorageBlock => Some(Origin::Storage(slot, offset)),
                    _ => None,
                }
            }
            (_, Some(Space::Uniform)) => {
                Some(Origin::Uniform(operand(0) as u32, operand(1) as u32))
            }
            (_, Some(Space::Storage)) => {
                Some(Origin::Storage(operand(0) as u32, operand(1) as u32))
            }
            _ => None,
        }
    }
}
