//! Vector code: the host's operations, on any number of values, with labels and jumps.
//!
//! A pass runs the lanes of a few vectors at once, to hide latency. As it is built, a value stands
//! for one *copy* for each vector, unless all lanes share it. `expand` then writes the copies out,
//! and `schedule` interleaves them.

mod build;
mod dependences;
mod expand;
mod known;
mod lifetimes;
mod masks;
mod schedule;
mod signs;
mod timing;

pub use build::Builder;
use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{PrimaryMap, entity_impl};
pub use lifetimes::{Lifetimes, NEVER};

use super::x86::Opcode;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Value(u32);
entity_impl!(Value);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Label(pub u32);

/// How many lanes a pass runs.
#[derive(Clone, Copy, Debug)]
pub struct Width {
    /// The lanes of a vector: 8 or 16.
    pub vector: usize,
    pub copies: usize,
}

impl Width {
    /// A whole wave in the narrowest vectors.
    pub const MAX_COPIES: usize = 8;

    pub fn lanes(self) -> usize {
        self.vector * self.copies
    }

    pub fn vector_bytes(self) -> usize {
        4 * self.vector
    }
}

/// Where a value is while it has no register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Home {
    /// A vector of the constant pool.
    Constant(u32),
    /// A vector that is filled before the first pass of a run.
    Invariant(u32),
    /// A row of the wave.
    Input(u16),
    /// A slot of the pass's frame.
    Frame,
}

#[derive(Clone, Copy)]
pub struct ValueData {
    pub home: Home,
    /// One copy serves for all vectors.
    pub shared: bool,
    /// It may be written more than once.
    pub variable: bool,
    /// Which copy it is, once they are written out.
    pub copy: u8,
}

impl ValueData {
    /// One that is written once, and differs between lanes.
    const TEMPORARY: Self = Self {
        home: Home::Frame,
        shared: false,
        variable: false,
        copy: 0,
    };
}

/// Words that the code indexes. Every index must be in range, in idle lanes too.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Memory {
    /// The pass's own: the first word of each lane, then the second, and so on.
    Scratch,
    /// One of the run's table of addresses.
    Bound(u32),
    /// What the last `Choose` named.
    Chosen,
}

/// Lanes that a pass keeps as bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum LaneSet {
    Active,
    Helpers,
    Discarded,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    Move,
    /// One host instruction, with its immediate byte if it takes one.
    Host(Opcode, u8),
    /// `(a, b, c)`: `±(a * b) ± c`.
    Fma {
        double: bool,
        negate_product: bool,
        negate_addend: bool,
    },
    /// `(mask, if set, if clear)`.
    Select,
    /// A comparison of 32-bit elements into the host's mask registers, one for each copy.
    Test(Opcode, u8),
    /// `(if set, if clear)`: selects by the last `Test`.
    Blend,
    /// Packs words that are below 2^16 into the lower half.
    Narrow,
    /// The bits of a set in every lane, from that of the vector's first lane on.
    LaneBits(LaneSet),
    /// Each lane's number in its pass.
    LaneNumber,
    /// `(mask)`: names the lanes of the `Discard`, `Scatter`, `AtomicAdd` or `Call` that follows at once.
    TakeLanes,
    /// Adds the lanes to the helpers and to the discarded.
    Discard,
    Output(u16),
    ReadOutput(u16),
    /// `(index)`: for each lane, the word that lies this many after its index.
    Gather(Memory, u8),
    /// `(index, [skip])`: the two words at each index, for the first or the second half of the lanes
    /// as [`Builder::interleave`] parts them. Those `skip` words further on go to that half's `Result`.
    GatherPairs(Memory, u8),
    /// `(index)`: the four words at the index of this lane of each quad.
    GatherQuads(Memory, u8),
    /// `(index, start, place)`: like `Gather`. If every place is below the lanes of a vector, the
    /// words are at those places in the vector that begins at the first lane's start.
    GatherNear(Memory),
    /// `(number)`, which all lanes share: chooses the address that lies `number` after this one.
    Choose(u32),
    /// `(index)`, which all lanes share.
    Broadcast(Memory),
    /// `(word)`, which all lanes share: that word of each lane's scratch memory.
    LoadScratch,
    /// `(word, value)`.
    StoreScratch,
    /// `(index, value)`: stores a whole vector from its first lane's index on.
    StoreVector(Memory),
    /// Stores so many words, from argument 1 on, at the indices of argument 0.
    Scatter(Memory, u8),
    /// Adds argument 1 to the words at the indices of argument 0, lane by lane, and leaves
    /// the old words as result 0. With `true`, other threads may do so at the same time.
    AtomicAdd(Memory, bool),
    /// `(value)`: fills a row that `Call`, `Scatter` or `AtomicAdd` reads.
    Argument(u8),
    /// Runs the unit with this number. With `false`, it runs in all lanes.
    Call(u32, bool),
    /// `([pairs])`: a row that the last `Call` or `AtomicAdd` wrote, or the `GatherPairs` that gave `pairs`.
    Result(u8),
    Label(Label),
    /// A label that later code jumps back to, up to `EndLoop`.
    Loop(Label),
    EndLoop,
    Jump(Label),
    /// `(mask)`, of which only the signs count.
    JumpIfNone(Label),
    JumpIfAny(Label),
    /// For the loop that ends at this machine instruction, takes so many steps of the budget.
    Step(u32, u32),
    /// Leaves the code, which goes on from here when it is entered again.
    Barrier,
}

impl Op {
    /// Whether it ends a block, so that nothing moves past it.
    pub fn is_control(self) -> bool {
        use Op::*;
        matches!(
            self,
            TakeLanes
                | Discard
                | Choose(_)
                | Scatter(..)
                | AtomicAdd(..)
                | Call(..)
                | Label(_)
                | Loop(_)
                | EndLoop
                | Jump(_)
                | JumpIfNone(_)
                | JumpIfAny(_)
                | Step(..)
                | Barrier
        )
    }

    /// Whether it reads or writes more of its own vector than values: rows, scratch memory or a mask register.
    fn has_private_state(self) -> bool {
        use Op::*;
        self.memory() == Some(Memory::Scratch)
            || matches!(
                self,
                Test(..)
                    | Blend
                    | Output(_)
                    | ReadOutput(_)
                    | GatherPairs(..)
                    | LoadScratch
                    | StoreScratch
                    | Argument(_)
                    | Result(_)
            )
    }

    /// The memory that each copy indexes by itself.
    pub fn memory(self) -> Option<Memory> {
        use Op::*;
        match self {
            Gather(memory, _)
            | GatherPairs(memory, _)
            | GatherQuads(memory, _)
            | GatherNear(memory)
            | Broadcast(memory)
            | StoreVector(memory) => Some(memory),
            _ => None,
        }
    }
}

type Sources = [PackedOption<Value>; 3];

fn pack(sources: &[Value]) -> Sources {
    std::array::from_fn(|index| sources.get(index).copied().into())
}

#[derive(Clone, Copy)]
pub struct Inst {
    pub op: Op,
    pub result: PackedOption<Value>,
    pub sources: Sources,
    /// It runs for one vector, and not for each.
    pub once: bool,
    /// The vector that it is for, once the copies are written out.
    pub copy: u8,
}

impl Inst {
    fn new(op: Op, result: Option<Value>, sources: &[Value], once: bool) -> Self {
        Self {
            op,
            result: result.into(),
            sources: pack(sources),
            once,
            copy: 0,
        }
    }

    pub fn sources(&self) -> impl Iterator<Item = Value> {
        self.sources.iter().map_while(|source| source.expand())
    }
}

/// The words of the widest vector.
pub type Words = [u32; 16];

pub struct VectorCode {
    pub width: Width,
    pub values: PrimaryMap<Value, ValueData>,
    /// Computes the invariants, once for each run.
    pub prologue: Vec<Inst>,
    pub body: Vec<Inst>,
    pub constants: Vec<Words>,
    pub invariants: u32,
    pub labels: u32,
    /// One call of the body makes all the passes of a wave.
    pub repeats: bool,
}

impl VectorCode {
    /// Whether more copies would pay for the registers and the code that they take. They do in a
    /// small loop, whose iterations wait for each other, and if many instructions need the result of
    /// the one before. Gathers outside a loop keep the host busy anyway.
    pub fn is_bound_by_latency(&self) -> bool {
        let follows = |pair: &&[Inst]| {
            pair[1]
                .sources()
                .any(|source| pair[0].result == source.into())
        };
        let has = |test: fn(Op) -> bool| self.body.iter().any(|inst| test(inst.op));
        let gathers = |op| {
            matches!(
                op,
                Op::GatherPairs(..) | Op::GatherQuads(..) | Op::Gather(_, 1..)
            )
        };
        match self.body.len() {
            ..700 if has(|op| matches!(op, Op::Loop(_))) => true,
            _ if has(gathers) => false,
            ..50 => true,
            length @ ..2000 => 3 * self.body.windows(2).filter(follows).count() > length,
            _ => false,
        }
    }
}
