//! Use lists. A value has one, which holds its uses by instructions and by `if` conditions alike.

use cranelift_entity::entity_impl;
use cranelift_entity::packed_option::PackedOption;

use crate::ir::flow::Exit;
use crate::{Block, Construct, Function, Inst, Intrinsic, Op, Swizzled, Value};

/// One operand of an instruction, or the condition of an `if`.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Use(u32);
entity_impl!(Use, "use");

/// Whose operand a [`Use`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum User {
    /// An instruction's.
    Inst(Inst),
    /// The condition of an `if`.
    If(Construct),
}

/// A [`User`] in one word: the top bit marks an `if`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct PackedUser(u32);

impl From<User> for PackedUser {
    fn from(user: User) -> Self {
        match user {
            User::Inst(inst) => Self(inst.as_u32()),
            User::If(construct) => Self(construct.as_u32() | 1 << 31),
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct UseData {
    pub value: Value,
    pub user: PackedUser,
    pub previous: PackedOption<Use>,
    pub next: PackedOption<Use>,
    /// A swizzle, padded with [`UseData::UNREAD`]; or, for a phi, the predecessor's [`Exit`].
    pub detail: [u8; 4],
}

impl UseData {
    const UNREAD: u8 = u8::MAX;

    pub fn swizzle_detail(source: Swizzled) -> [u8; 4] {
        std::array::from_fn(|index| {
            source
                .components()
                .get(index)
                .copied()
                .unwrap_or(Self::UNREAD)
        })
    }
}

impl Function {
    /// An instruction's operands, in order.
    #[inline]
    pub fn operands(
        &self,
        inst: Inst,
    ) -> impl ExactSizeIterator<Item = Use> + DoubleEndedIterator + Clone + use<> {
        let data = &self[inst];
        (data.first_operand..data.first_operand + data.operand_count).map(Use::from_u32)
    }

    /// One of an instruction's operands.
    #[inline]
    pub fn operand(&self, inst: Inst, index: usize) -> Use {
        debug_assert!(index < self[inst].operand_count as usize);
        Use::from_u32(self[inst].first_operand + index as u32)
    }

    /// The value that one of an instruction's operands reads.
    #[inline]
    pub fn argument(&self, inst: Inst, index: usize) -> Value {
        self.value(self.operand(inst, index))
    }

    /// The values that an instruction's operands read.
    #[inline]
    pub fn arguments(&self, inst: Inst) -> impl ExactSizeIterator<Item = Value> {
        self.operands(inst).map(|operand| self.value(operand))
    }

    /// The value that a use reads.
    #[inline]
    pub fn value(&self, operand: Use) -> Value {
        self.uses[operand].value
    }

    /// The value that a use reads, with its swizzle.
    #[inline]
    pub fn source(&self, operand: Use) -> Swizzled {
        let UseData { value, detail, .. } = self.uses[operand];
        match self.user(operand) {
            User::Inst(inst) if self[inst].op.takes_swizzles() => {
                Swizzled::from_padded(value, detail)
            }
            _ => crate::IntoSource::into_source(value, self),
        }
    }

    /// Whose operand a use is.
    #[inline]
    pub fn user(&self, operand: Use) -> User {
        match self.uses[operand].user.0 {
            word if word >> 31 == 0 => User::Inst(Inst::from_u32(word)),
            word => User::If(Construct::from_u32(word & !(1 << 31))),
        }
    }

    /// All uses of a value, in no particular order.
    #[inline]
    pub fn uses(&self, value: Value) -> impl Iterator<Item = Use> {
        std::iter::successors(self[value].first_use.expand(), |&operand| {
            self.uses[operand].next.expand()
        })
    }

    /// The uses by instructions.
    pub fn inst_uses(&self, value: Value) -> impl Iterator<Item = (Inst, Use)> {
        self.uses(value)
            .filter_map(|operand| match self.user(operand) {
                User::Inst(inst) => Some((inst, operand)),
                User::If(_) => None,
            })
    }

    /// The `if`s whose condition it is.
    pub fn if_uses(&self, value: Value) -> impl Iterator<Item = Construct> {
        self.uses(value)
            .filter_map(|operand| match self.user(operand) {
                User::Inst(_) => None,
                User::If(construct) => Some(construct),
            })
    }

    /// Where a use happens: a phi's in its predecessor, and an `if`'s in the block before it.
    pub fn use_block(&self, operand: Use) -> Block {
        match self.user(operand) {
            User::If(construct) => self[construct].before,
            User::Inst(inst) if self[inst].op == Op::Phi => self.exits[self.phi_exit(operand)],
            User::Inst(inst) => self.block_of(inst),
        }
    }

    pub(crate) fn phi_exit(&self, operand: Use) -> Exit {
        Exit::from_u32(u32::from_ne_bytes(self.uses[operand].detail))
    }

    /// Each predecessor that a phi names, with the value that comes from it.
    #[inline]
    pub fn phi_sources(&self, phi: Inst) -> impl Iterator<Item = (Block, Value)> {
        self.operands(phi).filter_map(|operand| {
            let exit = self.phi_exit(operand);
            let block = self.exits[exit];
            (self[block].exit == exit).then(|| (block, self.value(operand)))
        })
    }

    /// The value that a phi takes from a predecessor.
    pub fn phi_source(&self, phi: Inst, predecessor: Block) -> Option<Value> {
        self.phi_sources(phi)
            .find(|&(block, _)| block == predecessor)
            .map(|(_, value)| value)
    }

    /// Whether nothing uses a value.
    #[inline]
    pub fn is_unused(&self, value: Value) -> bool {
        self[value].first_use.is_none()
    }

    /// Whether a value has just one use, be it an instruction's or an `if`'s.
    #[inline]
    pub fn is_used_once(&self, value: Value) -> bool {
        self.uses(value).take(2).count() == 1
    }

    /// Whether a value is the condition of some `if`.
    pub fn used_by_if(&self, value: Value) -> bool {
        self.if_uses(value).next().is_some()
    }

    /// One bit for each component of a value that some use reads.
    pub fn components_read(&self, value: Value) -> u8 {
        self.uses(value).fold(0, |read, operand| {
            read | match self.user(operand) {
                User::Inst(inst)
                    if let Op::Intrinsic(Intrinsic::StoreDeref { mask }) = self[inst].op
                        && operand == self.operand(inst, 1) =>
                {
                    mask
                }
                _ => self
                    .source(operand)
                    .components()
                    .iter()
                    .fold(0, |mask, c| mask | 1 << c),
            }
        })
    }
}
