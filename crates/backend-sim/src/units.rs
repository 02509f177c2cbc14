//! The functional units, lane by lane. They compute an instruction's result words from its source
//! words. The portable engine runs on them, and the JIT calls them for what it does not expand.

use nir_core::{AluOp, AtomicOp, Derivative, Evaluation, Space, float};
use sim_runtime::{Bindings, BufferRange, LANES, Row, TextureInstruction, field_in_word, lanes};

use crate::isa::{Instruction, Operation, Program};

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
    Load(Space, u8),
    Store(Space, u8),
    Atomic(Space, AtomicOp),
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
            Operation::Load(space) => Self::Load(space, results[0].bits),
            Operation::Store(space) => Self::Store(space, sources.last()?.bits),
            Operation::Atomic(space, op) => Self::Atomic(space, op),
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
            Self::Load(Space::Scratch, bits) => each_lane(results, executing, |lane| {
                scratch.load(lane, sources[0].0[lane], bits)
            }),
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
            Self::Load(space, bits) => {
                let (slots, rest) = address(space);
                each_lane(results, executing, |lane| {
                    resources
                        .memory(space, slots[lane])
                        .load(rest[0].0[lane], bits)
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
            // One thread runs a whole workgroup.
            Self::Atomic(Space::Shared, op) => {
                results[0] = Row::ZERO;
                for lane in lanes(executing & !helpers) {
                    let [offset, data, expected] = [0, 1, 2].map(|index| sources[index].0[lane]);
                    let old = resources.shared.load(offset, 32) as u32;
                    resources
                        .shared
                        .store(offset, 32, op.apply(old, data, expected).into());
                    results[0].0[lane] = old;
                }
            }
            Self::Atomic(space, op) => {
                let (slots, rest) = address(space);
                results[0] = Row::ZERO;
                each_lane(results, executing & !helpers, |lane| {
                    let [offset, data, expected] = [0, 1, 2].map(|index| rest[index].0[lane]);
                    resources
                        .memory(space, slots[lane])
                        .atomic(op, offset, data, expected)
                        .into()
                });
            }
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
