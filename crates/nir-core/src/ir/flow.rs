//! Structured control flow: regions of blocks, with an `if` or a loop between each two.

use cranelift_entity::entity_impl;
use cranelift_entity::packed_option::PackedOption;

use crate::{Function, Inst, Jump, Op, Position, Use, Value};

/// A run of instructions.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Block(u32);
entity_impl!(Block, "block");

/// An `if` or a loop.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Construct(u32);
entity_impl!(Construct, "construct");

/// The end of a block. Phis name their predecessors by it, and it travels with that end when
/// blocks are split or merged, so neither has to search the successors' phis.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Exit(u32);
entity_impl!(Exit, "exit");

/// A list that begins and ends with a block, and has a construct between each two.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Region {
    /// The function's body.
    Body,
    /// What an `if` runs when its condition is true.
    Then(Construct),
    /// What it runs otherwise.
    Else(Construct),
    /// A loop's body, which repeats until a jump leaves it.
    Loop(Construct),
}

impl Region {
    /// The construct that it is a part of.
    pub fn owner(self) -> Option<Construct> {
        match self {
            Self::Body => None,
            Self::Then(owner) | Self::Else(owner) | Self::Loop(owner) => Some(owner),
        }
    }
}

/// The ends of a region. They are the same block if it holds no construct.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span {
    /// Its first block.
    pub first: Block,
    /// Its last block.
    pub last: Block,
}

/// A block's record.
#[derive(Clone, Debug)]
pub struct BlockData {
    pub(crate) first: PackedOption<Inst>,
    pub(crate) last: PackedOption<Inst>,
    /// `None` once it has been extracted or deleted.
    pub(crate) region: Option<Region>,
    pub(crate) previous: PackedOption<Construct>,
    pub(crate) next: PackedOption<Construct>,
    pub(crate) exit: Exit,
}

/// What a construct is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ConstructKind {
    /// An `if`.
    If {
        /// A truth value of 1 or 32 bits.
        condition: Use,
        /// Runs if it is true.
        then: Span,
        /// Runs if it is false.
        otherwise: Span,
    },
    /// A loop.
    Loop {
        /// Its first block is the loop's header.
        body: Span,
    },
}

/// A construct's record, as `function[construct]` gives it.
#[derive(Clone, Debug)]
pub struct ConstructData {
    /// What it is.
    pub kind: ConstructKind,
    /// The block before it.
    pub before: Block,
    /// The block after it.
    pub after: Block,
    /// Where in the source it came from.
    pub position: Position,
}

impl Function {
    /// The ends of a region.
    pub fn span(&self, region: Region) -> Span {
        let Some(owner) = region.owner() else {
            return self.body;
        };
        match (self[owner].kind, region) {
            (ConstructKind::If { otherwise, .. }, Region::Else(_)) => otherwise,
            (ConstructKind::If { then: span, .. } | ConstructKind::Loop { body: span }, _) => span,
        }
    }

    /// The regions of a construct, in order.
    pub fn regions(&self, construct: Construct) -> impl Iterator<Item = Region> + use<> {
        let regions = match self[construct].kind {
            ConstructKind::If { .. } => {
                [Some(Region::Then(construct)), Some(Region::Else(construct))]
            }
            ConstructKind::Loop { .. } => [Some(Region::Loop(construct)), None],
        };
        regions.into_iter().flatten()
    }

    /// The condition of an `if`; `None` for a loop.
    #[inline]
    pub fn condition(&self, construct: Construct) -> Option<Value> {
        match self[construct].kind {
            ConstructKind::If { condition, .. } => Some(self.value(condition)),
            ConstructKind::Loop { .. } => None,
        }
    }

    /// The function's first block.
    pub fn entry_block(&self) -> Block {
        self.body.first
    }

    /// The region that a block is in; `None` if it has been taken out of the function.
    pub fn region_of(&self, block: Block) -> Option<Region> {
        self[block].region
    }

    /// The construct that follows a block in its region.
    #[inline]
    pub fn construct_after(&self, block: Block) -> Option<Construct> {
        self[block].next.expand()
    }

    /// The construct that comes before a block in its region.
    pub fn construct_before(&self, block: Block) -> Option<Construct> {
        self[block].previous.expand()
    }

    /// The regions around a block, innermost first.
    pub fn enclosing_regions(&self, block: Block) -> impl Iterator<Item = Region> {
        std::iter::successors(self[block].region, |region| {
            self[self[region.owner()?].before].region
        })
    }

    /// The next block in program order: an `if`'s branches come between its neighbours.
    #[inline]
    pub fn next_block(&self, block: Block) -> Option<Block> {
        if let Some(construct) = self.construct_after(block) {
            return Some(self.span(Region::Then(construct)).first);
        }
        match self[block].region? {
            Region::Body => None,
            Region::Then(owner) => Some(self.span(Region::Else(owner)).first),
            Region::Else(owner) | Region::Loop(owner) => Some(self[owner].after),
        }
    }

    /// All blocks, in program order.
    pub fn blocks(&self) -> impl Iterator<Item = Block> {
        self.blocks_in(self.body)
    }

    /// The blocks of a span, nested ones included, in program order.
    pub fn blocks_in(&self, span: Span) -> impl Iterator<Item = Block> {
        std::iter::successors(Some(span.first), move |&block| {
            if block == span.last {
                None
            } else {
                self.next_block(block)
            }
        })
    }

    /// The blocks inside a construct, in program order.
    pub fn blocks_within(&self, construct: Construct) -> impl Iterator<Item = Block> {
        self.regions(construct)
            .flat_map(|region| self.blocks_in(self.span(region)))
    }

    /// A block and those that follow it in its own region, without the nested ones.
    pub fn siblings_from(&self, first: Block) -> impl Iterator<Item = Block> {
        std::iter::successors(Some(first), |&block| {
            Some(self[self.construct_after(block)?].after)
        })
    }

    /// All constructs, outer ones before those inside them.
    pub fn constructs(&self) -> impl Iterator<Item = Construct> {
        self.blocks()
            .filter_map(|block| self.construct_after(block))
    }

    /// The jump that ends a block.
    #[inline]
    pub fn jump_of(&self, block: Block) -> Option<Jump> {
        match self[self.last_inst(block)?].op {
            Op::Jump(jump) => Some(jump),
            _ => None,
        }
    }

    /// Where control can go from the end of a block, given the innermost loop around it.
    pub(crate) fn successors_in(
        &self,
        block: Block,
        innermost: Option<Construct>,
    ) -> [Option<Block>; 2] {
        let header = |construct| self.span(Region::Loop(construct)).first;
        let only = match (self.jump_of(block), self.construct_after(block)) {
            (Some(Jump::Break), _) => innermost.map(|construct| self[construct].after),
            (Some(Jump::Continue), _) => innermost.map(header),
            (Some(Jump::Return | Jump::Halt), _) => None,
            (None, Some(construct)) => match self[construct].kind {
                ConstructKind::If {
                    then, otherwise, ..
                } => return [Some(then.first), Some(otherwise.first)],
                ConstructKind::Loop { body } => Some(body.first),
            },
            (None, None) => match self[block].region {
                Some(Region::Then(owner) | Region::Else(owner)) => Some(self[owner].after),
                Some(Region::Loop(owner)) => Some(header(owner)),
                Some(Region::Body) | None => None,
            },
        };
        [only, None]
    }
}
