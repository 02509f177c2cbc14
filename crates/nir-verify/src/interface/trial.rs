//! One set of inputs, and how it is laid out for each shader.

use nir_core::Stage;
use nir_float_check::Sample;
use sim_runtime::{Bindings, Buffer, LANES, Row, TextureUnit, Wave};

use super::{Class, Interface, QUAD, Role, Slot, System, Texels};

/// The values of all inputs for a quad of fragments, four vertices or a workgroup.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Trial {
    pub(crate) cells: Vec<u64>,
    /// Chooses the bits of undefined values.
    pub(crate) seed: u64,
    /// The loop iterations that a run may take.
    pub(crate) step_budget: u64,
}

/// The waves and buffers of one side.
struct Memory {
    waves: Vec<Wave>,
    uniform: Vec<Buffer>,
    storage: Vec<Buffer>,
}

impl Interface {
    /// The invocations of a trial.
    pub(crate) fn lane_count(&self) -> usize {
        match self.stage {
            Stage::Compute => self.workgroup_size.iter().product::<u32>().max(1) as usize,
            Stage::Vertex if self.writes_memory => 1,
            _ => QUAD,
        }
    }

    /// Only one fragment writes memory, so that the four do not race.
    fn helpers(&self) -> u64 {
        match self.stage == Stage::Fragment && self.writes_memory {
            true => 0b1110,
            false => 0,
        }
    }

    pub(crate) fn local_id(&self, lane: usize, axis: usize) -> u64 {
        let below: u32 = self.workgroup_size[..axis].iter().product();
        (lane as u32 / below.max(1) % self.workgroup_size[axis].max(1)).into()
    }

    /// The cell of the workgroup's number along an axis, or from 3 on of their count.
    pub(crate) fn dispatch_cell(&self, index: usize) -> usize {
        self.slots[self.workgroup + index].first
    }

    /// The workgroup that a trial runs, and the size of its dispatch.
    pub fn dispatch(&self, trial: &Trial) -> Option<[[u64; 3]; 2]> {
        let cell = |index| trial.cells[self.dispatch_cell(index)];
        (self.stage == Stage::Compute).then(|| {
            let axes = [0, 1, 2];
            [
                axes.map(cell),
                axes.map(|axis| cell(3 + axis).max(cell(axis) + 1)),
            ]
        })
    }

    pub(crate) fn slot_value(&self, trial: &Trial, slot: &Slot, side: usize, lane: usize) -> u64 {
        let dispatch = || self.dispatch(trial).unwrap_or([[0; 3], [1; 3]]);
        let size = |axis: usize| u64::from(self.workgroup_size[axis]);
        match slot.role {
            Role::Texture(..) => slot.handle.into(),
            Role::Fixed(words) => words[side].into(),
            Role::System(System::LocalId(axis)) => self.local_id(lane, axis),
            Role::System(System::LocalIndex) => lane as u64,
            Role::System(System::GlobalId(axis)) => {
                dispatch()[0][axis] * size(axis) + self.local_id(lane, axis)
            }
            Role::System(System::WorkgroupId(axis)) => dispatch()[0][axis],
            Role::System(System::WorkgroupCount(axis)) => dispatch()[1][axis],
            Role::System(System::WorkgroupSize(axis)) => size(axis),
            Role::System(System::IsHelper) => self.helpers() >> (lane % LANES) & 1,
            _ => trial.cells[slot.cell(lane)],
        }
    }

    /// What one side's port holds in a lane, if it is an input that the shader uses.
    pub fn value(&self, trial: &Trial, (side, port): (usize, usize), lane: usize) -> Option<u64> {
        let slot = &self.slots[self.port_slots[side][port]? as usize];
        Some(self.slot_value(trial, slot, side, lane))
    }

    /// The textures and images of a trial, by their handles.
    pub fn texels(&self, trial: &Trial) -> Vec<Texels> {
        let slots = self
            .resources
            .iter()
            .map(|&slot| &self.slots[slot as usize]);
        slots
            .filter_map(|slot| match slot.role {
                Role::Texture(kind, format) => {
                    Some(Texels::new(kind, format, &trial.cells[slot.cells()]))
                }
                _ => None,
            })
            .collect()
    }

    fn memory(&self, trial: &Trial, side: usize) -> Memory {
        let lanes = self.lane_count();
        let rows =
            |class| vec![Row::ZERO; self.buffer_size(side, class, 0).min(1 << 18) as usize / 4 + 2];
        let wave = |first: usize| Wave {
            inputs: rows(Class::Input),
            outputs: rows(Class::Output),
            active: u64::MAX >> (LANES - (lanes - first).min(LANES)),
            helpers: self.helpers(),
        };
        let buffers = |class| {
            let slots = self.ports[side].sizes.range((class, 0)..(class, 1 << 10));
            let count = slots.last().map_or(0, |(key, _)| key.1 + 1);
            let buffer = |slot| match self.buffer_size(side, class, slot) {
                0 => Buffer::default(),
                size => Buffer::zeroed(size as usize).expect("its size is limited"),
            };
            (0..count).map(buffer).collect()
        };
        let mut memory = Memory {
            waves: (0..lanes).step_by(LANES).map(wave).collect(),
            uniform: buffers(Class::Uniform),
            storage: buffers(Class::Storage),
        };
        for slot in &self.slots {
            let Some((buffer, offset)) = slot.places[side] else {
                continue;
            };
            let size = if slot.scalar.bits == 1 {
                32
            } else {
                slot.scalar.bits
            };
            let buffers = match slot.class {
                Class::Uniform => &memory.uniform,
                Class::Storage => &memory.storage,
                _ => {
                    for lane in 0..lanes {
                        let bits = self.slot_value(trial, slot, side, lane);
                        let rows = memory.waves[lane / LANES].inputs.iter_mut();
                        for (row, half) in rows.skip(offset as usize / 4).zip(0..size.div_ceil(32))
                        {
                            row.0[lane % LANES] = (bits >> (32 * half)) as u32;
                        }
                    }
                    continue;
                }
            };
            if let Some(buffer) = buffers.get(buffer as usize) {
                buffer
                    .all()
                    .store(offset, size, self.slot_value(trial, slot, side, 0));
            }
        }
        memory
    }

    /// Shows `look` a trial as each side sees it.
    pub fn with_samples<R>(
        &self,
        trial: &Trial,
        unread_outputs: &[u16],
        look: impl FnOnce([&Sample; 2]) -> R,
    ) -> R {
        let texels = self.texels(trial);
        let textures: Vec<TextureUnit> = texels.iter().map(Texels::unit).collect();
        let is_image =
            |&slot: &u32| matches!(self.slots[slot as usize].role, Role::Texture(_, Some(_)));
        let images: Vec<_> = (texels.iter().zip(&self.resources))
            .map(|(texels, slot)| is_image(slot).then(|| texels.levels[0].view()))
            .collect();
        let sides = if self.has_same_places { 1 } else { 2 };
        let mut memories: Vec<Memory> = (0..sides).map(|side| self.memory(trial, side)).collect();
        let waves: Vec<_> = (memories.iter_mut())
            .map(|own| std::mem::take(&mut own.waves))
            .collect();
        let ranges: Vec<_> = (memories.iter())
            .map(|own| {
                [&own.uniform, &own.storage]
                    .map(|all| all.iter().map(Buffer::all).collect::<Vec<_>>())
            })
            .collect();
        let mut samples = Vec::new();
        for (waves, [uniform_buffers, storage_buffers]) in waves.into_iter().zip(&ranges) {
            let bindings = Bindings {
                uniform_buffers,
                storage_buffers,
                textures: &textures,
                images: &images,
                step_budget: trial.step_budget,
            };
            let mut sample = Sample::new(waves, &bindings);
            (sample.unread_outputs, sample.seed) = (unread_outputs, trial.seed);
            samples.push(sample);
        }
        look([&samples[0], &samples[sides - 1]])
    }

    /// Gives all lanes the inputs of one.
    pub(crate) fn flatten(&self, trial: &mut Trial, lane: usize) {
        for slot in self.slots.iter().filter(|slot| slot.is_per_lane) {
            if !matches!(slot.role, Role::Pixel(..) | Role::System(_)) {
                let value = trial.cells[slot.cell(lane)];
                trial.cells[slot.cells()].fill(value);
            }
        }
    }
}
