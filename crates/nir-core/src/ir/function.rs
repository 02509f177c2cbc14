//! Functions: the arenas that hold the code, and the order of instructions.

use std::ops::Index;

use cranelift_entity::PrimaryMap;
use smallvec::SmallVec;

use crate::analysis::Analyses;
use crate::ir::flow::Exit;
use crate::ir::uses::UseData;
use crate::{
    AluOp, Block, BlockData, Construct, ConstructData, Freedoms, Inst, InstData, Op, Region, Shape,
    Span, Swizzled, Use, Value, Variable,
};

/// A function. It is read here, and changed through an [`Editor`](crate::Editor).
///
/// Handles stay valid for the function's life and are never reused; a clone has the same ones.
#[derive(Clone, Debug)]
pub struct Function {
    /// Its name, which need not be unique.
    pub name: String,
    /// The variables that stand for the caller's derefs.
    pub parameters: Vec<Variable>,
    pub(crate) body: Span,
    pub(crate) insts: PrimaryMap<Inst, InstData>,
    pub(crate) uses: PrimaryMap<Use, UseData>,
    pub(crate) blocks: PrimaryMap<Block, BlockData>,
    pub(crate) constructs: PrimaryMap<Construct, ConstructData>,
    pub(crate) exits: PrimaryMap<Exit, Block>,
    pub(crate) constants: Vec<u64>,
    pub(crate) analyses: Analyses,
}

/// A copy of all that an ALU instruction says.
#[derive(Clone, Copy, Debug)]
pub struct Alu {
    /// The instruction.
    pub inst: Inst,
    /// Its operation.
    pub op: AluOp,
    /// The shape of its result.
    pub shape: Shape,
    /// The operation's main size.
    pub bits: u8,
    /// What passes may do to it.
    pub freedoms: Freedoms,
    sources: [Swizzled; 3],
}

impl Alu {
    /// Its operands, each with as many components as the result.
    #[inline]
    pub fn operands(&self) -> &[Swizzled] {
        &self.sources[..self.op.operands().len()]
    }
}

impl Function {
    /// A function of one empty block.
    pub fn new(name: impl Into<String>, parameters: Vec<Variable>) -> Self {
        let first = Block::from_u32(0);
        let mut function = Self {
            name: name.into(),
            parameters,
            body: Span { first, last: first },
            insts: PrimaryMap::new(),
            uses: PrimaryMap::new(),
            blocks: PrimaryMap::new(),
            constructs: PrimaryMap::new(),
            exits: PrimaryMap::new(),
            constants: Vec::new(),
            analyses: Analyses::default(),
        };
        function.new_block(Some(Region::Body));
        function
    }

    pub(crate) fn new_block(&mut self, region: Option<Region>) -> Block {
        let exit = self.exits.push(self.blocks.next_key());
        self.blocks.push(BlockData {
            first: None.into(),
            last: None.into(),
            region,
            previous: None.into(),
            next: None.into(),
            exit,
        })
    }

    /// A bound on the indices of instructions, removed ones included.
    #[inline]
    pub fn inst_capacity(&self) -> usize {
        self.insts.len()
    }

    /// Whether an instruction has not been removed.
    #[inline]
    pub fn is_live(&self, inst: Inst) -> bool {
        self[inst].block.is_some()
    }

    /// The block that a live instruction is in.
    #[inline]
    pub fn block_of(&self, inst: Inst) -> Block {
        self[inst].block.expect("the instruction has been removed")
    }

    /// A block's first instruction.
    #[inline]
    pub fn first_inst(&self, block: Block) -> Option<Inst> {
        self[block].first.expand()
    }

    /// A block's last instruction.
    #[inline]
    pub fn last_inst(&self, block: Block) -> Option<Inst> {
        self[block].last.expand()
    }

    /// The next instruction in the same block.
    #[inline]
    pub fn next_inst(&self, inst: Inst) -> Option<Inst> {
        self[inst].next.expand()
    }

    /// The previous instruction in the same block.
    #[inline]
    pub fn previous_inst(&self, inst: Inst) -> Option<Inst> {
        self[inst].previous.expand()
    }

    /// A block's instructions, in order.
    #[inline]
    pub fn insts(&self, block: Block) -> impl Iterator<Item = Inst> {
        std::iter::successors(self.first_inst(block), |&inst| self.next_inst(inst))
    }

    /// All instructions, in program order. Only a loop header's phis read later ones.
    pub fn all_insts(&self) -> impl Iterator<Item = Inst> {
        self.blocks().flat_map(|block| self.insts(block))
    }

    /// A block's phis.
    #[inline]
    pub fn phis(&self, block: Block) -> impl Iterator<Item = Inst> {
        self.insts(block)
            .take_while(|&inst| self[inst].op == Op::Phi)
    }

    /// An instruction as arithmetic, if it is that.
    #[inline]
    pub fn as_alu(&self, inst: Inst) -> Option<Alu> {
        let InstData {
            op: Op::Alu(op),
            shape,
            freedoms,
            ..
        } = self[inst]
        else {
            return None;
        };
        let mut sources = [inst.component(0); 3];
        for (source, operand) in sources.iter_mut().zip(self.operands(inst)) {
            *source = self.source(operand);
        }
        let bits = self[sources[op.sizing_operand()].value].shape.bits;
        Some(Alu {
            inst,
            op,
            shape,
            bits,
            freedoms,
            sources,
        })
    }

    /// The bits of a constant's components.
    #[inline]
    pub fn constant(&self, value: Value) -> Option<&[u64]> {
        let Op::Const(start) = self[value].op else {
            return None;
        };
        Some(&self.constants[start.0 as usize..][..self[value].shape.components.into()])
    }

    /// The bits of the components that a view of a constant reads.
    pub fn constant_components(&self, source: Swizzled) -> Option<SmallVec<[u64; 4]>> {
        let bits = self.constant(source.value)?;
        Some(
            source
                .components()
                .iter()
                .map(|&c| bits[usize::from(c)])
                .collect(),
        )
    }

    /// The bits that a view of a constant has in every component, if they are all the same.
    #[inline]
    pub fn splat_constant(&self, source: impl crate::IntoSource) -> Option<u64> {
        let source = source.into_source(self);
        let bits = self.constant(source.value)?;
        let mut read = source.components().iter().map(|&c| bits[usize::from(c)]);
        let first = read.next()?;
        read.all(|other| other == first).then_some(first)
    }
}

impl Index<Inst> for Function {
    type Output = InstData;

    #[inline]
    fn index(&self, inst: Inst) -> &InstData {
        &self.insts[inst]
    }
}

impl Index<Block> for Function {
    type Output = BlockData;

    #[inline]
    fn index(&self, block: Block) -> &BlockData {
        &self.blocks[block]
    }
}

impl Index<Construct> for Function {
    type Output = ConstructData;

    #[inline]
    fn index(&self, construct: Construct) -> &ConstructData {
        &self.constructs[construct]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn records_stay_small() {
        assert_eq!(size_of::<Op>(), 8);
        assert_eq!(size_of::<InstData>(), 44);
        assert_eq!(size_of::<UseData>(), 20);
        assert_eq!(size_of::<BlockData>(), 28);
    }
}
