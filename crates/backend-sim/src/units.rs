//! The functional units, lane by lane. They compute an instruction's result words from its source
//! words. The portable engine runs on them, and the JIT calls them for what it does not expand.

use nir_core::{
    AluOp, AtomicOp, Derivative, Evaluation, RayQuery, Reduction, Space, Subgroup, float,
};
use sim_runtime::{
    Bindings, BufferRange, LANES, RayQueryState, Row, SubgroupInstruction, SubgroupLanes,
    TextureInstruction, field_in_word, lanes,
};

use crate::isa::{Instruction, Operand, Operation, Place, Program};

/// The most words that an instruction reads: a cube array's lookup with gradients and an offset.
pub const MAX_SOURCE_ROWS: usize = 16;
/// The most words that an instruction writes.
pub const MAX_RESULT_ROWS: usize = 4;

/// What all lanes of a run share.
pub struct Resources<'a> {
    pub program: &'a Program,
    pub bindings: &'a Bindings<'a>,
    pub shared: BufferRange<'a>,
}

impl<'a> Resources<'a> {
    /// The memory of any space but scratch.
    #[inline]
    pub fn memory(&self, space: Space, slot: u32) -> BufferRange<'a> {
        match space {
            Space::Shared => self.shared,
            Space::Constant => self.program.constants.all(),
            _ => self.bindings.buffer(space, slot),
        }
    }
}

/// The scratch memory of some lanes: the first word of each, then the second, and so on.
pub struct Scratch<'a> {
    pub words: &'a mut [u32],
    pub lanes: usize,
}

impl<'a> Scratch<'a> {
    pub fn of_rows(rows: &'a mut [Row]) -> Self {
        Self {
            words: zerocopy::transmute_mut!(rows),
            lanes: LANES,
        }
    }

    fn word(&mut self, lane: usize, offset: u32, word: usize) -> Option<&mut u32> {
        self.words
            .get_mut((offset as usize / 4 + word) * self.lanes + lane)
    }

    fn load(&mut self, lane: usize, offset: u32, bits: u8) -> u64 {
        let [low, high] = [0, 1].map(|word| self.word(lane, offset, word).map_or(0, |word| *word));
        let (shift, mask) = field_in_word(offset, bits.min(32));
        u64::from((low & mask) >> shift) | if bits == 64 { u64::from(high) << 32 } else { 0 }
    }

    fn store(&mut self, lane: usize, offset: u32, bits: u8, value: u64) {
        let (shift, mask) = field_in_word(offset, bits.min(32));
        if let Some(low) = self.word(lane, offset, 0) {
            *low = *low & !mask | (value as u32) << shift & mask;
        }
        if let Some(high) = self.word(lane, offset, 1).filter(|_| bits == 64) {
            *high = (value >> 32) as u32;
        }
    }
}

/// An arithmetic operation with its sizes. A source that it lacks has no bits.
#[derive(Clone, Copy, Debug)]
pub struct Arithmetic {
    pub op: AluOp,
    pub bits: [u8; 3],
    pub result_bits: u8,
    pub saturate: bool,
}

/// An instruction without its places.
#[derive(Clone, Copy, Debug)]
pub enum Unit {
    Alu(Arithmetic),
    Derivative(Derivative, u8),
    /// With the bytes that are added to the address.
    Load(Space, u8, u32),
    Store(Space, u8),
    Atomic(Space, AtomicOp, u8),
    Subgroup(Subgroup, u8),
    RayQuery(RayQuery),
    IsHelper,
    BufferSize,
    Texture(TextureInstruction),
}

impl Unit {
    /// The unit that runs an instruction, unless it only moves words or steers lanes.
    pub fn of(instruction: Instruction) -> Option<Self> {
        let Instruction {
            operation,
            results,
            sources,
            ..
        } = instruction;
        Some(match operation {
            Operation::Alu { op, saturate } => {
                let bits =
                    std::array::from_fn(|index| sources.get(index).map_or(0, |source| source.bits));
                Self::Alu(Arithmetic {
                    op,
                    bits,
                    result_bits: results[0].bits,
                    saturate,
                })
            }
            Operation::Derivative(derivative) => Self::Derivative(derivative, results[0].bits),
            Operation::Load(space) => {
                let displacement = match sources.get(1 + usize::from(space.has_slots())) {
                    Some(&Operand {
                        place: Place::Immediate([bytes, _]),
                        ..
                    }) => bytes,
                    _ => 0,
                };
                Self::Load(space, results[0].bits, displacement)
            }
            Operation::Store(space) => Self::Store(space, sources.last()?.bits),
            Operation::Atomic(space, op) => Self::Atomic(space, op, results[0].bits),
            Operation::Subgroup(op) => Self::Subgroup(op, results.first()?.bits),
            Operation::RayQuery(op) => Self::RayQuery(op),
            Operation::IsHelper => Self::IsHelper,
            Operation::BufferSize => Self::BufferSize,
            Operation::Texture(texture) => Self::Texture(TextureInstruction::new(texture)),
            _ => return None,
        })
    }

    /// Runs in the lanes of `executing`. The other lanes of `results` hold anything afterwards.
    pub fn execute(
        &self,
        resources: &Resources,
        sources: &[Row],
        results: &mut [Row],
        mut scratch: Scratch,
        executing: u64,
        helpers: u64,
    ) {
        let target = &resources.program.target;
        // An access has a slot first if its space has slots. Otherwise the slot is ignored.
        let address = |space: Space| (&sources[0].0, &sources[usize::from(space.has_slots())..]);
        match *self {
            Self::Alu(arithmetic) => arithmetic.execute(resources, sources, results, executing),
            Self::Derivative(derivative, bits) => each_lane(results, executing, |lane| {
                let (first, second) = derivative.lanes(lane);
                let operands = [read(sources, first, bits), read(sources, second, bits), 0];
                let both = executing >> first & executing >> second & 1 == 1;
                if both {
                    AluOp::FSub.evaluate(
                        &Evaluation {
                            target,
                            bits,
                            result_bits: bits,
                        },
                        operands,
                    )
                } else {
                    0
                }
            }),
            Self::Load(Space::Scratch, bits, displacement) => {
                each_lane(results, executing, |lane| {
                    scratch.load(lane, sources[0].0[lane].wrapping_add(displacement), bits)
                })
            }
            Self::Store(Space::Scratch, bits) => {
                lanes(executing).for_each(|lane| {
                    scratch.store(
                        lane,
                        sources[0].0[lane],
                        bits,
                        read(&sources[1..], lane, bits),
                    )
                });
            }
            Self::Load(space, bits, displacement) => {
                let (slots, rest) = address(space);
                each_lane(results, executing, |lane| {
                    resources
                        .memory(space, slots[lane])
                        .load(rest[0].0[lane].wrapping_add(displacement), bits)
                });
            }
            Self::Store(space, bits) => {
                let (slots, rest) = address(space);
                for lane in lanes(executing & !helpers) {
                    resources.memory(space, slots[lane]).store(
                        rest[0].0[lane],
                        bits,
                        read(&rest[1..], lane, bits),
                    );
                }
            }
            Self::Atomic(Space::Storage, op, 32) => storage_atomics(
                op,
                resources.bindings,
                (sources, &mut results[0]),
                executing & !helpers,
            ),
            Self::Atomic(space, op, bits) => {
                let (slots, rest) = address(space);
                results[..2].fill(Row::ZERO);
                each_lane(results, executing & !helpers, |lane| {
                    let (memory, offset) = (resources.memory(space, slots[lane]), rest[0].0[lane]);
                    let [data, expected] =
                        [1, 1 + usize::from(bits / 32)].map(|row| read(&rest[row..], lane, bits));
                    if space != Space::Shared {
                        return memory.atomic(op, offset, bits, [data, expected]);
                    }
                    // One thread runs a whole workgroup.
                    let old = memory.load(offset, bits);
                    memory.store(offset, bits, op.apply(bits, old, data, expected));
                    old
                });
            }
            Self::Subgroup(op, bits) => {
                let evaluation = Evaluation {
                    target,
                    bits,
                    result_bits: bits,
                };
                let instruction = SubgroupInstruction {
                    op,
                    bits,
                    size: target.subgroup_size,
                };
                instruction.execute(
                    &mut SubgroupRows {
                        sources,
                        results,
                        evaluation,
                    },
                    executing,
                    helpers,
                );
            }
            Self::RayQuery(op) => lanes(executing).for_each(|lane| {
                let offset = sources[0].0[lane];
                let mut state = RayQueryState::load(|word| {
                    scratch.word(lane, offset, word).map_or(0, |word| *word)
                });
                let mut result =
                    state.execute(op, |index| sources[1 + index].0[lane], resources.bindings);
                if !matches!(op, RayQuery::Read { .. }) {
                    for (index, value) in state.words().into_iter().enumerate() {
                        scratch
                            .word(lane, offset, index)
                            .into_iter()
                            .for_each(|word| *word = value);
                    }
                }
                if op.result().bits == 1 {
                    result[0] = result[0].wrapping_neg();
                }
                results
                    .iter_mut()
                    .zip(result)
                    .for_each(|(row, word)| row.0[lane] = word);
            }),
            Self::IsHelper => each_lane(results, executing, |lane| {
                (helpers >> lane & 1).wrapping_neg()
            }),
            Self::BufferSize => {
                each_lane(results, executing, |lane| {
                    resources
                        .memory(Space::Storage, sources[0].0[lane])
                        .size()
                        .into()
                });
            }
            Self::Texture(ref texture) => {
                let texture = texture.with_sampling(target.sampling);
                texture.execute(sources, results, executing, helpers, resources.bindings)
            }
        }
    }
}

#[inline(never)]
fn storage_atomics(
    op: AtomicOp,
    bindings: &Bindings,
    (sources, results): (&[Row], &mut Row),
    executing: u64,
) {
    let [slots, offsets, data, expected] =
        sources.first_chunk().expect("an atomic has its operands");
    *results = Row::ZERO;
    let mut each = std::convert::identity(
        #[inline(always)]
        |op| {
            for lane in lanes(executing) {
                let (memory, index) = (
                    bindings.buffer(Space::Storage, slots.0[lane]),
                    offsets.0[lane] as usize / 4,
                );
                results.0[lane] = memory.atomic_at(op, index, data.0[lane], expected.0[lane]);
            }
        },
    );
    // These seldom change their word, so telling the operation in each lane would be most of their cost.
    match op {
        AtomicOp::UMin => each(AtomicOp::UMin),
        AtomicOp::UMax => each(AtomicOp::UMax),
        AtomicOp::IMin => each(AtomicOp::IMin),
        AtomicOp::IMax => each(AtomicOp::IMax),
        AtomicOp::Or => each(AtomicOp::Or),
        op => each(op),
    }
}

impl Arithmetic {
    fn execute(self, resources: &Resources, sources: &[Row], results: &mut [Row], executing: u64) {
        let Self {
            op,
            bits,
            result_bits,
            saturate,
        } = self;
        let target = &resources.program.target;
        let evaluation = Evaluation {
            target,
            bits: bits[op.sizing_operand()],
            result_bits,
        };
        let saturation = Evaluation {
            bits: result_bits,
            ..evaluation
        };
        let width = |index: usize| 1 + usize::from(bits[index] == 64);
        let starts = [0, width(0), width(0) + width(1)];
        each_lane(results, executing, |lane| {
            let operands =
                [0, 1, 2].map(|index| read(&sources[starts[index]..], lane, bits[index].max(1)));
            match op.evaluate(&evaluation, operands) {
                value if saturate => AluOp::FSat.evaluate(&saturation, [value, 0, 0]),
                value if result_bits == 1 => value.wrapping_neg(),
                value => value,
            }
        });
    }
}

/// The rows of a subgroup operation.
struct SubgroupRows<'a> {
    sources: &'a [Row],
    results: &'a mut [Row],
    evaluation: Evaluation<'a>,
}

impl SubgroupLanes for SubgroupRows<'_> {
    type Value = u64;

    /// A ballot's condition is read at the size of its result, and only its lowest bit counts.
    #[inline]
    fn operand(&self, index: usize, lane: usize) -> u64 {
        match (index, self.evaluation.bits) {
            (0, bits) => read(self.sources, lane, bits),
            (_, bits) => self.sources[usize::from(bits.div_ceil(32))].0[lane].into(),
        }
    }

    fn bits(value: u64) -> u64 {
        value
    }

    fn constant(bits: u64) -> u64 {
        bits
    }

    #[inline]
    fn combine(&mut self, op: Reduction, _: usize, a: u64, b: u64) -> u64 {
        // The commonest one is spared the opcode table's dispatch.
        match op {
            Reduction::IAdd => AluOp::IAdd.evaluate(&self.evaluation, [a, b, 0]),
            _ => op.alu().evaluate(&self.evaluation, [a, b, 0]),
        }
    }

    #[inline]
    fn set_result(&mut self, lane: usize, value: u64) {
        let value = if self.evaluation.bits == 1 {
            value.wrapping_neg()
        } else {
            value
        };
        (self.results[0].0[lane], self.results[1].0[lane]) = (value as u32, (value >> 32) as u32);
    }
}

/// The value that begins in the first of some rows.
#[inline]
fn read(rows: &[Row], lane: usize, bits: u8) -> u64 {
    (u64::from(rows[0].0[lane]) | u64::from(rows[1].0[lane]) << 32) & float::mask(bits)
}

#[inline]
fn each_lane(results: &mut [Row], mask: u64, mut value: impl FnMut(usize) -> u64) {
    for lane in lanes(mask) {
        let value = value(lane);
        (results[0].0[lane], results[1].0[lane]) = (value as u32, (value >> 32) as u32);
    }
}
