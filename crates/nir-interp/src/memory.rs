//! Derefs, loads, stores and atomics.

use cranelift_entity::SecondaryMap;
use nir_core::{
    Function, Inst, Intrinsic, Mode, Op, Place, RayQuery, ShaderInfo, Space, Variable,
    VariableData, float,
};
use sim_runtime::{Buffer, BufferRange, LANES, RayQueryState, Row};

use crate::Group;
use crate::frame::{Frame, Pointer};
use crate::lane_set::LaneSet;

/// The memory that lives as long as a group runs.
pub struct Memory {
    lanes: usize,
    scratch: Buffer,
    shared: Buffer,
    /// The variables that are not in the bindings or the inputs, once a deref has named them.
    variables: SecondaryMap<Variable, Option<Buffer>>,
}

fn zeroed(bytes: usize) -> Buffer {
    Buffer::zeroed(bytes).expect("the size of a shader's memory is limited")
}

/// One lane's share of a buffer that has `bytes` for each.
fn share(buffer: &Buffer, bytes: u32, lane: usize) -> BufferRange<'_> {
    let bytes = bytes.next_multiple_of(4) as usize;
    buffer.range(lane * bytes, bytes)
}

impl Memory {
    pub fn new(info: &ShaderInfo, waves: usize) -> Self {
        let lanes = waves * LANES;
        Self {
            lanes,
            scratch: zeroed(info.scratch_bytes.next_multiple_of(4) as usize * lanes),
            shared: zeroed(info.shared_bytes as usize),
            variables: SecondaryMap::new(),
        }
    }

    fn allocate(&mut self, variable: Variable, data: &VariableData) {
        let bytes = data.ty.packed_size() as usize;
        if self.variables[variable].is_none() {
            self.variables[variable] = match data.mode {
                Mode::Private | Mode::Output => Some(zeroed(bytes * self.lanes)),
                Mode::Shared if !data.qualifiers.view => Some(zeroed(bytes)),
                Mode::Constant => Some(Buffer::from_words(&data.initial_words())),
                _ => None,
            };
        }
    }
}

/// What an access reaches.
pub enum Store<'a> {
    Buffer(BufferRange<'a>),
    Words(&'a [u32]),
    Inputs(&'a [Row], usize),
}

impl Store<'_> {
    pub fn load(&self, offset: u32, bits: u8) -> u64 {
        let word = |index: usize| match *self {
            Self::Buffer(buffer) => buffer.word(index),
            Self::Words(words) => words.get(index).copied().unwrap_or(0),
            Self::Inputs(rows, lane) => rows.get(index).map_or(0, |row| row.0[lane]),
        };
        let index = offset as usize / 4;
        match bits {
            1 => (word(index) != 0).into(),
            64 => u64::from(word(index)) | u64::from(word(index + 1)) << 32,
            _ => {
                u64::from(word(index) >> sim_runtime::field_in_word(offset, bits).0)
                    & float::mask(bits)
            }
        }
    }

    /// Where a byte of writable memory lies in the host's, which tells it from all others.
    pub fn host_address(&self, offset: u32) -> Option<usize> {
        let word = self.writable().words().get(offset as usize / 4)?;
        Some(word.as_ptr().addr() + offset as usize % 4)
    }

    fn writable(&self) -> BufferRange<'_> {
        match *self {
            Self::Buffer(buffer) => buffer,
            Self::Words(_) | Self::Inputs(..) => BufferRange::default(),
        }
    }
}

/// The memory that an access by address reaches.
pub fn space_of(intrinsic: Intrinsic) -> Option<Space> {
    match intrinsic {
        Intrinsic::Load { space, .. } | Intrinsic::Store(space) | Intrinsic::Atomic(space, _) => {
            Some(space)
        }
        _ => None,
    }
}

/// Whether an instruction loads a uniform from a constant address, so that all lanes get one value.
pub fn reads_fixed_uniform(function: &Function, inst: Inst) -> bool {
    matches!(function[inst].op, Op::Intrinsic(load) if space_of(load) == Some(Space::Uniform))
        && (function.arguments(inst)).all(|value| function.constant(value).is_some())
}

fn address(slot: u32, offset: u32) -> u64 {
    u64::from(slot) << 32 | u64::from(offset)
}

fn advance(from: u64, slots: u32, bytes: u32) -> u64 {
    address(
        ((from >> 32) as u32).wrapping_add(slots),
        (from as u32).wrapping_add(bytes),
    )
}

impl Group<'_> {
    pub(crate) fn deref(&mut self, frame: &mut Frame, inst: Inst, lanes: &LaneSet) {
        let function = frame.function;
        let pointer = if let Op::DerefVariable(variable) = function[inst].op {
            self.root(frame, inst, variable, lanes)
        } else {
            let parent = function.argument(inst, 0);
            let mut pointer = frame.pointers[&parent].clone();
            if let Op::DerefField(field) = function[inst].op {
                let offset = pointer.place.enter_field(field);
                frame.define(inst, lanes, |frame, _, lane| {
                    advance(frame.get(parent, 0, lane), 0, offset)
                });
            } else {
                let step = pointer.place.enter_element();
                frame.define(inst, lanes, |frame, _, lane| {
                    let index = (frame.get(function.argument(inst, 1), 0, lane) as u32)
                        .min(step.last.unwrap_or(u32::MAX));
                    advance(
                        frame.get(parent, 0, lane),
                        index.wrapping_mul(step.slot_stride),
                        index.wrapping_mul(step.stride),
                    )
                });
            }
            pointer
        };
        frame.pointers.insert(inst, pointer);
    }

    fn root(
        &mut self,
        frame: &mut Frame,
        inst: Inst,
        variable: Variable,
        lanes: &LaneSet,
    ) -> Pointer {
        if let Some((pointer, addresses)) = frame.arguments.get(&variable).cloned() {
            frame.define(inst, lanes, |_, _, lane| addresses[lane]);
            return pointer;
        }
        let data = &self.shader.variables[variable];
        self.memory.allocate(variable, data);
        let placement = data
            .qualifiers
            .placement
            .filter(|_| data.mode != Mode::Output)
            .unwrap_or_default();
        frame.define(inst, lanes, |_, _, _| {
            address(placement.slot, placement.offset)
        });
        Pointer {
            variable,
            place: Place::of(data),
        }
    }

    fn space(&self, space: Space, slot: u32, lane: usize) -> Store<'_> {
        match space {
            Space::Uniform | Space::Storage => Store::Buffer(self.bindings.buffer(space, slot)),
            Space::Shared => Store::Buffer(self.memory.shared.all()),
            Space::Scratch => Store::Buffer(share(
                &self.memory.scratch,
                self.shader.info.scratch_bytes,
                lane,
            )),
            Space::Constant => Store::Words(&self.shader.info.constant_words),
        }
    }

    fn inputs(&self, lane: usize) -> Store<'_> {
        Store::Inputs(&self.waves[lane / LANES].inputs, lane % LANES)
    }

    /// What an access's operands address in one lane, and the byte offset there.
    pub(crate) fn locate(
        &self,
        frame: &Frame,
        inst: Inst,
        space: Option<Space>,
        lane: usize,
    ) -> (Store<'_>, u32) {
        let operand = |index| frame.get(frame.function.argument(inst, index), 0, lane);
        if let Some(space) = space {
            return (
                self.space(space, operand(0) as u32, lane),
                operand(space.has_slots().into()) as u32,
            );
        }
        let variable = frame.pointers[&frame.function.argument(inst, 0)].variable;
        let (data, slot) = (&self.shader.variables[variable], (operand(0) >> 32) as u32);
        let store = match (&self.memory.variables[variable], data.mode) {
            (Some(_), Mode::Private | Mode::Output) => self.own_copy(variable, lane),
            (Some(buffer), _) => Store::Buffer(buffer.all()),
            (None, Mode::Shared) => self.space(Space::Shared, 0, lane),
            _ if data.qualifiers.placement.is_none() => Store::Words(&[]),
            (None, Mode::Input) => self.inputs(lane),
            (None, Mode::StorageBlock) => self.space(Space::Storage, slot, lane),
            (None, _) => self.space(Space::Uniform, slot, lane),
        };
        (store, operand(0) as u32)
    }

    pub(crate) fn is_helper(&self, lane: usize) -> bool {
        self.waves[lane / LANES].helpers >> (lane % LANES) & 1 == 1
    }

    pub(crate) fn access(
        &mut self,
        frame: &mut Frame,
        inst: Inst,
        intrinsic: Intrinsic,
        lanes: &LaneSet,
    ) {
        let function = frame.function;
        let bits = function[inst].shape.bits;
        let count = intrinsic.operand_count();
        let argument = |index| function.argument(inst, index);
        let space = space_of(intrinsic);
        let pointer = function
            .arguments(inst)
            .next()
            .and_then(|first| frame.pointers.get(&first))
            .cloned();
        let stride = || {
            pointer
                .as_ref()
                .map_or(0, |pointer| pointer.place.component_stride())
        };
        let mode = pointer
            .as_ref()
            .map(|pointer| self.shader.variables[pointer.variable].mode);
        let is_private =
            space == Some(Space::Scratch) || matches!(mode, Some(Mode::Private | Mode::Output));
        match intrinsic {
            Intrinsic::LoadInput(word) => frame.define(inst, lanes, |_, _, lane| {
                self.inputs(lane).load(4 * u32::from(word), bits)
            }),
            Intrinsic::StoreOutput(word) => {
                let (values, bits) = (
                    frame.column(argument(0), 0),
                    function[argument(0)].shape.bits,
                );
                for lane in lanes.iter() {
                    let (value, rows) = (values[lane], &mut self.waves[lane / LANES].outputs);
                    for half in 0..usize::from(bits.div_ceil(32)) {
                        rows[usize::from(word) + half].0[lane % LANES] =
                            (value >> (32 * half)) as u32;
                    }
                }
            }
            Intrinsic::Load {
                space: Space::Uniform,
                ..
            } => {
                let address = function.arguments(inst).map(|operand| (operand, 0));
                frame.derive((inst, 0), address, lanes, |frame, _, lane| {
                    let (store, offset) = self.locate(frame, inst, space, lane);
                    store.load(offset, bits)
                })
            }
            Intrinsic::LoadDeref { .. } | Intrinsic::Load { .. } => {
                frame.define(inst, lanes, |frame, component, lane| {
                    let (store, offset) = self.locate(frame, inst, space, lane);
                    store.load(offset.wrapping_add(u32::from(component) * stride()), bits)
                })
            }
            Intrinsic::StoreDeref { .. } | Intrinsic::Store(_) => {
                let mask = if let Intrinsic::StoreDeref { mask } = intrinsic {
                    mask
                } else {
                    1
                };
                let value = argument(count - 1);
                let bits = if function[value].shape.bits == 1 {
                    32
                } else {
                    function[value].shape.bits
                };
                for component in (0..4).filter(|component| mask >> component & 1 == 1) {
                    for lane in lanes
                        .iter()
                        .filter(|&lane| is_private || !self.is_helper(lane))
                    {
                        let (store, offset) = self.locate(frame, inst, space, lane);
                        store.writable().store(
                            offset.wrapping_add(u32::from(component) * stride()),
                            bits,
                            frame.get(value, component, lane),
                        );
                    }
                }
            }
            Intrinsic::AtomicDeref(op) | Intrinsic::Atomic(_, op) => {
                frame.define(inst, lanes, |frame, _, lane| {
                    let [data, expected] = [count - op.operand_count(), count - 1]
                        .map(|index| frame.get(argument(index), 0, lane));
                    let (store, offset) = self.locate(frame, inst, space, lane);
                    if self.is_helper(lane) {
                        0
                    } else {
                        store.writable().atomic(op, offset, bits, [data, expected])
                    }
                })
            }
            Intrinsic::BufferSize => frame.define(inst, lanes, |frame, _, lane| {
                self.bindings
                    .buffer(Space::Storage, frame.get(argument(0), 0, lane) as u32)
                    .size()
                    .into()
            }),
            Intrinsic::ArrayLength => {
                let stride = pointer
                    .expect("the operand is a deref")
                    .place
                    .enter_element()
                    .stride;
                frame.define(inst, lanes, |frame, _, lane| {
                    let (store, offset) = self.locate(frame, inst, space, lane);
                    (store.writable().size().saturating_sub(offset) / stride.max(1)).into()
                });
            }
            _ => unreachable!("`{intrinsic}` touches no memory"),
        }
    }

    pub(crate) fn ray_query(&self, frame: &mut Frame, inst: Inst, op: RayQuery, lanes: &LaneSet) {
        let function = frame.function;
        let space = (!function[function.argument(inst, 0)].op.is_deref()).then_some(Space::Scratch);
        let operands: Vec<_> = (function.arguments(inst).skip(1))
            .flat_map(|value| {
                (0..function[value].shape.components).map(move |component| (value, component))
            })
            .collect();
        for lane in lanes.iter() {
            let (store, start) = self.locate(frame, inst, space, lane);
            let offset = |word: usize| start.saturating_add(4 * word as u32);
            let mut state = RayQueryState::load(|word| store.load(offset(word), 32) as u32);
            let operand =
                |index: usize| frame.get(operands[index].0, operands[index].1, lane) as u32;
            let result = state.execute(op, operand, self.bindings);
            for (word, value) in state.words().into_iter().enumerate() {
                store.writable().store(offset(word), 32, value.into());
            }
            for (component, word) in (0..op.result().components).zip(result) {
                frame.set(inst, component, lane, word.into());
            }
        }
    }

    /// One lane's copy of a private or output variable.
    pub(crate) fn own_copy(&self, variable: Variable, lane: usize) -> Store<'_> {
        let buffer = self.memory.variables[variable]
            .as_ref()
            .expect("a deref has named it");
        Store::Buffer(share(
            buffer,
            self.shader.variables[variable].ty.packed_size(),
            lane,
        ))
    }

    /// Hands on the output variables that the code has named.
    pub(crate) fn write_output_variables(&mut self, lanes: &LaneSet) {
        let mut tracing = self.tracing.take();
        for (variable, data) in &self.shader.variables {
            let (Mode::Output, Some(placement), Some(_)) = (
                data.mode,
                data.qualifiers.placement,
                &self.memory.variables[variable],
            ) else {
                continue;
            };
            let first = placement.offset / 4;
            for lane in lanes.iter() {
                for index in 0..data.ty.packed_size() / 4 {
                    let word = self.own_copy(variable, lane).load(4 * index, 32) as u32;
                    self.waves[lane / LANES].outputs[(first + index) as usize].0[lane % LANES] =
                        word;
                }
                if let Some(tracing) = &mut tracing {
                    self.trace_output_variable(tracing, variable, first as u16, lane);
                }
            }
        }
        self.tracing = tracing;
    }
}
