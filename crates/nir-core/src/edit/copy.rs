//! Copying code from one function into another, or from a clone into its original.

use hashbrown::HashMap;
use smallvec::SmallVec;

use crate::limits::recurse;
use crate::{Block, Construct, ConstructKind, Editor, Function, Inst, Op, Region, Swizzled, Value};

/// Decides about an instruction before it is copied: `true` if it has been dealt with, after
/// [`Copier::map`] has said what stands for its value.
pub type Hook<'h> = dyn FnMut(&mut Editor, &mut Copier, Inst) -> bool + 'h;

/// Copies code to an editor's cursor. A value or block that is not mapped stands for itself.
pub struct Copier<'a> {
    from: &'a Function,
    values: HashMap<Value, Value>,
    blocks: HashMap<Block, Block>,
    /// The phis whose sources are yet to be set, each with its copy.
    phis: Vec<(Inst, Inst)>,
}

impl<'a> Copier<'a> {
    /// A copier that reads `from`.
    pub fn new(from: &'a Function) -> Self {
        Self {
            from,
            values: HashMap::new(),
            blocks: HashMap::new(),
            phis: Vec::new(),
        }
    }

    /// Lets copies read `new` where the originals read `old`.
    pub fn map(&mut self, old: Value, new: Value) {
        self.values.insert(old, new);
    }

    /// What stands for a value.
    pub fn value(&self, old: Value) -> Value {
        self.values.get(&old).copied().unwrap_or(old)
    }

    /// The block where the copy of a block ends.
    pub fn block(&self, old: Block) -> Block {
        self.blocks.get(&old).copied().unwrap_or(old)
    }

    /// Copies all that a region holds, and then sets the sources of the copied phis.
    pub fn copy_region(&mut self, to: &mut Editor, region: Region, hook: &mut Hook) {
        self.copy_blocks(to, region, hook);
        self.finish_phis(to);
    }

    /// Sets the sources of the phis that have been copied, now that all of them have copies.
    pub fn finish_phis(&mut self, to: &mut Editor) {
        for (old, new) in std::mem::take(&mut self.phis) {
            let mapped = |(block, value)| (self.block(block), self.value(value));
            let sources: SmallVec<[_; 4]> = self.from.phi_sources(old).map(mapped).collect();
            to.set_phi_sources(new, &sources);
        }
    }

    fn copy_blocks(&mut self, to: &mut Editor, region: Region, hook: &mut Hook) {
        let from = self.from;
        for block in from.siblings_from(from.span(region).first) {
            self.copy_block(to, block, hook);
            if let Some(construct) = from.construct_after(block) {
                self.copy_construct(to, construct, hook);
            }
        }
    }

    /// Copies a block's instructions.
    pub fn copy_block(&mut self, to: &mut Editor, block: Block, hook: &mut Hook) {
        for inst in self.from.insts(block) {
            if !hook(to, self, inst) {
                let copy = self.copy_inst(to, inst);
                self.map(inst, copy);
            }
        }
        self.blocks.insert(block, to.current_block());
    }

    /// Copies a construct, and leaves the cursor after it.
    pub fn copy_construct(&mut self, to: &mut Editor, old: Construct, hook: &mut Hook) {
        to.position = self.from[old].position;
        recurse(|| {
            let new = match self.from[old].kind {
                ConstructKind::If { condition, .. } => {
                    let new = to.begin_if(self.value(self.from.value(condition)));
                    self.copy_blocks(to, Region::Then(old), hook);
                    to.begin_else(new);
                    self.copy_blocks(to, Region::Else(old), hook);
                    new
                }
                ConstructKind::Loop { .. } => {
                    let new = to.begin_loop();
                    self.copy_blocks(to, Region::Loop(old), hook);
                    new
                }
            };
            to.end(new);
        });
    }

    fn copy_inst(&mut self, to: &mut Editor, inst: Inst) -> Inst {
        let data = &self.from[inst];
        (to.position, to.freedoms) = (data.position, data.freedoms);
        if let Some(components) = self.from.constant(inst) {
            return to.constant_bits(data.shape.bits, components);
        }
        if data.op == Op::Phi {
            let phi = to.insert(Op::Phi, data.shape);
            self.phis.push((inst, phi));
            return phi;
        }
        let sources = self
            .from
            .operands(inst)
            .map(|operand| self.from.source(operand));
        let mapped: SmallVec<[_; 4]> = sources
            .map(|old| Swizzled::new(self.value(old.value), old.components()))
            .collect();
        to.emit(data.op, &mapped, data.shape)
    }
}
