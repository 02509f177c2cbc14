//! Changes to control flow: new constructs, and extracting, reinserting and deleting code.
//!
//! When a block is split, the first half keeps its handle and its phis; when two are merged, the
//! first one survives. The successors' phis follow either change by themselves.

use hashbrown::HashMap;

use crate::{
    Block, Construct, ConstructData, ConstructKind, Cursor, Editor, Function, Inst, IntoSource,
    Region, Span, User, Value,
};

/// Code that has been taken out of a function, and must be reinserted or deleted.
#[must_use]
#[derive(Debug)]
pub struct Fragment(Span);

impl Function {
    fn span_mut(&mut self, region: Region) -> &mut Span {
        let Some(owner) = region.owner() else {
            return &mut self.body;
        };
        match (&mut self.constructs[owner].kind, region) {
            (ConstructKind::If { otherwise, .. }, Region::Else(_)) => otherwise,
            (ConstructKind::If { then: span, .. } | ConstructKind::Loop { body: span }, _) => span,
        }
    }

    fn empty_span(&mut self, region: Region) -> Span {
        let block = self.new_block(Some(region));
        Span {
            first: block,
            last: block,
        }
    }

    fn set_region(&mut self, first: Block, region: Option<Region>) {
        let mut next = Some(first);
        while let Some(block) = next {
            self.blocks[block].region = region;
            next = self
                .construct_after(block)
                .map(|construct| self[construct].after);
        }
    }

    /// Appends `first` and the instructions after it to the block `to`.
    fn move_tail(&mut self, first: Option<Inst>, to: Block) {
        let Some(first) = first else { return };
        let from = self.block_of(first);
        let last = self[from].last;
        self.chain(from, self.previous_inst(first), None);
        self.chain(to, self.last_inst(to), Some(first));
        self.blocks[to].last = last;
        let mut next = Some(first);
        while let Some(inst) = next {
            self.insts[inst].block = to.into();
            next = self.next_inst(inst);
        }
    }

    /// Lets `to` be followed by what followed `from`.
    fn hand_over_sequel(&mut self, from: Block, to: Block) {
        let next = self.blocks[from].next.take();
        self.blocks[to].next = next.into();
        match (next, self[from].region) {
            (Some(construct), _) => self.constructs[construct].before = to,
            (None, Some(region)) if self.span(region).last == from => {
                self.span_mut(region).last = to
            }
            (None, _) => {}
        }
    }

    fn swap_exits(&mut self, a: Block, b: Block) {
        let (exit_a, exit_b) = (self[a].exit, self[b].exit);
        (self.blocks[a].exit, self.blocks[b].exit) = (exit_b, exit_a);
        (self.exits[exit_a], self.exits[exit_b]) = (b, a);
    }

    /// Cuts a region in two at a cursor, and gives the blocks on either side of the cut.
    fn split(&mut self, cursor: Cursor) -> (Block, Block) {
        let (head, _, next) = self.neighbours(cursor);
        let tail = self.new_block(self[head].region);
        self.move_tail(next, tail);
        self.hand_over_sequel(head, tail);
        if self.jump_of(head).is_none() {
            self.swap_exits(head, tail);
        }
        (head, tail)
    }

    /// Joins a block that nothing follows to one that follows nothing.
    fn merge(&mut self, head: Block, tail: Block) {
        if self.jump_of(head).is_none() {
            self.swap_exits(head, tail);
        }
        self.move_tail(self.first_inst(tail), head);
        self.hand_over_sequel(tail, head);
        self.blocks[tail].region = None;
    }
}

impl Editor<'_> {
    fn begin(&mut self, kind: impl FnOnce(&mut Function, Construct) -> ConstructKind) -> Construct {
        let (cursor, position) = (self.cursor, self.position);
        let function = self.structure();
        let (before, after) = function.split(cursor);
        let construct = function.constructs.next_key();
        let kind = kind(function, construct);
        function.constructs.push(ConstructData {
            kind,
            before,
            after,
            position,
        });
        function.blocks[before].next = construct.into();
        function.blocks[after].previous = construct.into();
        self.cursor = Cursor::End(self.span(Region::Then(construct)).first);
        construct
    }

    /// Inserts an empty `if` at the cursor, and moves the cursor into its first branch.
    pub fn begin_if(&mut self, condition: impl IntoSource) -> Construct {
        let condition = self.materialize(condition);
        self.begin(|function, construct| ConstructKind::If {
            condition: function.new_use(User::If(construct), condition, [0; 4]),
            then: function.empty_span(Region::Then(construct)),
            otherwise: function.empty_span(Region::Else(construct)),
        })
    }

    /// Moves the cursor to the end of an `if`'s second branch.
    pub fn begin_else(&mut self, construct: Construct) {
        self.cursor = Cursor::End(self.span(Region::Else(construct)).last);
    }

    /// Inserts an empty loop at the cursor, and moves the cursor into it.
    pub fn begin_loop(&mut self) -> Construct {
        self.begin(|function, construct| ConstructKind::Loop {
            body: function.empty_span(Region::Loop(construct)),
        })
    }

    /// Moves the cursor to just after a construct.
    pub fn end(&mut self, construct: Construct) {
        self.cursor = self.after_phis(self[construct].after);
    }

    /// A phi after an `if` whose branches both reach their ends.
    pub fn merge_branches(&mut self, construct: Construct, then: Value, otherwise: Value) -> Value {
        let last = |region| self.span(region).last;
        let sources = [
            (last(Region::Then(construct)), then),
            (last(Region::Else(construct)), otherwise),
        ];
        self.phi(self[construct].after, self[then].shape, &sources)
    }

    /// Gives an `if` another condition.
    pub fn set_condition(&mut self, construct: Construct, value: Value) {
        if let ConstructKind::If { condition, .. } = self[construct].kind {
            self.set_value(condition, value);
        }
    }

    /// Lets the branches of an `if` change places.
    pub fn swap_branches(&mut self, construct: Construct) {
        let function = self.structure();
        if let ConstructKind::If {
            then, otherwise, ..
        } = &mut function.constructs[construct].kind
        {
            std::mem::swap(then, otherwise);
        }
        for region in function.regions(construct) {
            function.set_region(function.span(region).first, Some(region));
        }
    }

    /// Takes out the code between two cursors of one region, and leaves the cursor in the gap.
    /// Neither may stand before a phi that is to stay.
    pub fn extract(&mut self, from: Cursor, to: Cursor) -> Fragment {
        let function = self.structure();
        let from_block = function.block_at(from);
        let (last, tail) = function.split(to);
        let (head, first) = function.split(if from == to {
            Cursor::End(from_block)
        } else {
            from
        });
        let last = if last == head { first } else { last };
        function.set_region(first, None);
        let gap = function
            .first_inst(tail)
            .map_or(Cursor::End(head), Cursor::Before);
        function.merge(head, tail);
        self.cursor = gap;
        self.phis_need_mending = true;
        Fragment(Span { first, last })
    }

    /// Takes out all that a region holds.
    pub fn extract_region(&mut self, region: Region) -> Fragment {
        let span = self.span(region);
        self.extract(self.start(span.first), Cursor::End(span.last))
    }

    /// Puts extracted code back, and leaves the cursor after it. If it ends in a jump, no
    /// instruction may follow that place in its block.
    pub fn reinsert(&mut self, Fragment(Span { first, last }): Fragment, cursor: Cursor) {
        let function = self.structure();
        let (head, tail) = function.split(cursor);
        let sequel = function.first_inst(tail);
        function.set_region(first, function[head].region);
        function.merge(last, tail);
        function.merge(head, first);
        self.cursor = sequel.map_or(
            Cursor::End(if first == last { head } else { last }),
            Cursor::Before,
        );
    }

    /// Deletes extracted code. What still uses its values gets undefined ones.
    pub fn delete(&mut self, Fragment(span): Fragment) {
        let blocks: Vec<Block> = self.blocks_in(span).collect();
        let insts: Vec<Inst> = blocks.iter().flat_map(|&block| self.insts(block)).collect();
        for &inst in &insts {
            self.remove(inst);
        }
        for block in blocks {
            if let Some(construct) = self.construct_after(block)
                && let ConstructKind::If { condition, .. } = self[construct].kind
            {
                self.function.unlink(condition);
            }
            self.function.blocks[block].region = None;
        }
        for inst in insts {
            if !self.is_unused(inst) {
                let undefined = self.undef(self[inst].shape);
                self.rewrite_uses(inst, undefined);
            }
        }
    }

    /// Deletes a construct that no phi follows, and leaves the cursor in its place.
    pub fn delete_construct(&mut self, construct: Construct) {
        let ConstructData { before, after, .. } = self[construct];
        let fragment = self.extract(Cursor::End(before), self.start(after));
        self.delete(fragment);
    }

    /// After code has been extracted, drops the phi sources whose edges are gone, and gives new
    /// edges undefined ones. The editor does this by itself when it is dropped.
    pub fn mend_phis(&mut self) {
        if !std::mem::take(&mut self.phis_need_mending) {
            return;
        }
        for phi in self
            .blocks()
            .flat_map(|block| self.phis(block))
            .collect::<Vec<_>>()
        {
            let predecessors = self.graph().predecessors(self.block_of(phi)).to_vec();
            let in_order = self
                .phi_sources(phi)
                .map(|(block, _)| block)
                .eq(predecessors.iter().copied());
            if in_order && self.operands(phi).len() == predecessors.len() {
                continue;
            }
            let known: HashMap<Block, Value> = self.phi_sources(phi).collect();
            let mut sources = Vec::new();
            for block in predecessors {
                let value = known.get(&block).copied();
                sources.push((block, value.unwrap_or_else(|| self.undef(self[phi].shape))));
            }
            self.set_phi_sources(phi, &sources);
        }
    }
}
