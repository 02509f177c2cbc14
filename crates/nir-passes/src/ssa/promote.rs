//! Turns loads and stores of scalar *slots* into SSA values, in one walk over the tree.
//!
//! The walk knows what each slot holds. Where paths meet it notes a phi, but emits it only when a
//! load needs it, so no dead phi is ever made.

use cranelift_entity::SecondaryMap;
use hashbrown::HashMap;
use nir_core::limits::recurse;
use nir_core::{Block, Construct, Editor, Inst, Jump, Region, Shape, Swizzled, Value};
use smallvec::SmallVec;

use crate::opt::copy_prop::look_through_copies;

/// A load or store of consecutive slots, one for each component.
#[derive(Clone, Copy)]
pub struct Access {
    pub first_slot: u32,
    /// The components that a store writes from its operand 1; `None` for a load.
    pub store_mask: Option<u8>,
}

/// What a slot holds before its first store.
#[derive(Clone, Copy, PartialEq)]
pub enum Initially {
    Zero,
    Undefined,
}

#[derive(Clone, Copy, PartialEq)]
enum Content {
    Initial,
    Value(Swizzled),
    /// An index into [`Promotion::merges`].
    Merge(u32),
}

/// A phi that may never be needed.
struct Merge {
    block: Block,
    sources: SmallVec<[(Block, Content); 2]>,
    phi: Option<Value>,
}

/// The slots that a loop writes, and what they hold on each edge out of its body.
struct OpenLoop {
    slots: Vec<u32>,
    breaks: Vec<(Block, Vec<Content>)>,
    repeats: Vec<(Block, Vec<Content>)>,
}

struct Promotion {
    accesses: SecondaryMap<Inst, Option<Access>>,
    initially: Initially,
    contents: Vec<Content>,
    /// The slots that some block reads before it writes them. The others need no phi.
    crosses_blocks: Vec<bool>,
    /// Each change to such a slot, with what it held before.
    undo: Vec<(u32, Content)>,
    /// The block number and slot of each store, in program order.
    stores: Vec<(u32, u32)>,
    merges: Vec<Merge>,
    /// The merges whose phis have no sources yet.
    unfinished: Vec<u32>,
    loops: Vec<OpenLoop>,
    initial_values: HashMap<u8, Value>,
}

fn touched(editor: &Editor, inst: Inst, access: Access) -> impl Iterator<Item = (u8, u32)> + use<> {
    let mask = access
        .store_mask
        .unwrap_or(editor[inst].shape.component_mask());
    (0..4)
        .filter(move |c| mask >> c & 1 == 1)
        .map(move |c| (c, access.first_slot + u32::from(c)))
}

/// Removes the given accesses, which are in program order and are all that touch their slots.
pub fn promote(
    editor: &mut Editor,
    slot_count: u32,
    accesses: &[(Inst, Access)],
    initially: Initially,
) {
    if accesses.is_empty() {
        return;
    }
    let mut promotion = Promotion {
        accesses: SecondaryMap::with_capacity(editor.inst_capacity()),
        initially,
        contents: vec![Content::Initial; slot_count as usize],
        crosses_blocks: vec![false; slot_count as usize],
        undo: Vec::new(),
        stores: Vec::new(),
        merges: Vec::new(),
        unfinished: Vec::new(),
        loops: Vec::new(),
        initial_values: HashMap::new(),
    };
    let mut last_written = vec![u32::MAX; slot_count as usize];
    for &(inst, access) in accesses {
        promotion.accesses[inst] = Some(access);
        let block = editor.graph().number(editor.block_of(inst));
        for (_, slot) in touched(editor, inst, access) {
            if access.store_mask.is_some() {
                last_written[slot as usize] = block;
                promotion.stores.push((block, slot));
            } else if last_written[slot as usize] != block {
                promotion.crosses_blocks[slot as usize] = true;
            }
        }
    }
    promotion
        .stores
        .retain(|&(_, slot)| promotion.crosses_blocks[slot as usize]);
    promotion.walk(editor, Region::Body);
    promotion.finish_phis(editor);
}

impl Promotion {
    fn set(&mut self, slot: u32, content: Content) {
        let old = std::mem::replace(&mut self.contents[slot as usize], content);
        if self.crosses_blocks[slot as usize] {
            self.undo.push((slot, old));
        }
    }

    /// Undoes the changes since the log had this length, and gives what they came to, by slot.
    fn rewind(&mut self, mark: usize) -> Vec<(u32, Content)> {
        let mut changes: Vec<_> = self.undo[mark..]
            .iter()
            .map(|&(slot, _)| (slot, self.contents[slot as usize]))
            .collect();
        changes.sort_unstable_by_key(|&(slot, _)| slot);
        changes.dedup();
        for (slot, old) in self.undo.drain(mark..).rev() {
            self.contents[slot as usize] = old;
        }
        changes
    }

    fn new_merge(&mut self, block: Block, sources: SmallVec<[(Block, Content); 2]>) -> Content {
        self.merges.push(Merge {
            block,
            sources,
            phi: None,
        });
        Content::Merge(self.merges.len() as u32 - 1)
    }

    /// Sets a slot to what it holds where these edges meet.
    fn join(&mut self, slot: u32, block: Block, sources: SmallVec<[(Block, Content); 2]>) {
        let Some(&(_, first)) = sources.first() else {
            return;
        };
        let agree = sources.iter().all(|&(_, content)| content == first);
        let content = if agree {
            first
        } else {
            self.new_merge(block, sources)
        };
        self.set(slot, content);
    }

    fn walk(&mut self, editor: &mut Editor, region: Region) {
        let mut block = editor.span(region).first;
        loop {
            let mut next = editor.first_inst(block);
            while let Some(inst) = next {
                next = editor.next_inst(inst);
                if let Some(access) = self.accesses[inst] {
                    self.rewrite(editor, inst, access);
                }
            }
            let sequel = editor.construct_after(block);
            let wraps = sequel.is_none() && matches!(region, Region::Loop(_));
            if let Some(jump @ (Jump::Break | Jump::Continue)) =
                editor.jump_of(block).or(wraps.then_some(Jump::Continue))
                && let Some(open) = self.loops.last_mut()
            {
                let contents = open
                    .slots
                    .iter()
                    .map(|&slot| self.contents[slot as usize])
                    .collect();
                if jump == Jump::Break {
                    &mut open.breaks
                } else {
                    &mut open.repeats
                }
                .push((block, contents));
            }
            let Some(construct) = sequel else { return };
            recurse(|| match editor.condition(construct) {
                Some(_) => self.walk_if(editor, construct),
                None => self.walk_loop(editor, construct),
            });
            block = editor[construct].after;
        }
    }

    fn walk_if(&mut self, editor: &mut Editor, construct: Construct) {
        let mark = self.undo.len();
        let mut branches = SmallVec::<[_; 2]>::new();
        for region in editor.regions(construct) {
            self.walk(editor, region);
            let (last, changes) = (editor.span(region).last, self.rewind(mark));
            if editor.jump_of(last).is_none() {
                branches.push((last, changes));
            }
        }
        let mut slots: Vec<u32> = branches
            .iter()
            .flat_map(|(_, changes)| changes)
            .map(|&(slot, _)| slot)
            .collect();
        slots.sort_unstable();
        slots.dedup();
        for slot in slots {
            let held = |changes: &[(u32, Content)]| {
                let found = changes.binary_search_by_key(&slot, |&(slot, _)| slot);
                found.map_or(self.contents[slot as usize], |index| changes[index].1)
            };
            let sources = branches
                .iter()
                .map(|(last, changes)| (*last, held(changes)))
                .collect();
            self.join(slot, editor[construct].after, sources);
        }
    }

    fn walk_loop(&mut self, editor: &mut Editor, construct: Construct) {
        let (before, header) = (
            editor[construct].before,
            editor.span(Region::Loop(construct)).first,
        );
        let inside = editor.graph().numbers_within(editor, construct);
        let [start, end] = [inside.start, inside.end]
            .map(|bound| self.stores.partition_point(|&(block, _)| block < bound));
        let mut slots: Vec<u32> = self.stores[start..end]
            .iter()
            .map(|&(_, slot)| slot)
            .collect();
        slots.sort_unstable();
        slots.dedup();

        let (mark, first_merge) = (self.undo.len(), self.merges.len());
        for &slot in &slots {
            let entry = editor
                .jump_of(before)
                .is_none()
                .then_some((before, self.contents[slot as usize]));
            let merge = self.new_merge(header, entry.into_iter().collect());
            self.set(slot, merge);
        }
        self.loops.push(OpenLoop {
            slots,
            breaks: Vec::new(),
            repeats: Vec::new(),
        });
        self.walk(editor, Region::Loop(construct));
        let open = self.loops.pop().expect("it was pushed above");
        self.rewind(mark);

        for (index, &slot) in open.slots.iter().enumerate() {
            let on_edge = |(block, contents): &(Block, Vec<Content>)| (*block, contents[index]);
            self.merges[first_merge + index]
                .sources
                .extend(open.repeats.iter().map(on_edge));
            self.join(
                slot,
                editor[construct].after,
                open.breaks.iter().map(on_edge).collect(),
            );
        }
    }

    fn rewrite(&mut self, editor: &mut Editor, inst: Inst, access: Access) {
        editor.stand_in_for(inst);
        if access.store_mask.is_some() {
            let value = editor.argument(inst, 1);
            for (component, slot) in touched(editor, inst, access) {
                self.set(
                    slot,
                    Content::Value(look_through_copies(editor, value.component(component))),
                );
            }
            editor.remove(inst);
        } else {
            let bits = editor[inst].shape.bits;
            let slots = touched(editor, inst, access);
            let parts: SmallVec<[Swizzled; 4]> = slots
                .map(|(_, slot)| self.realize(editor, self.contents[slot as usize], bits))
                .collect();
            let value = editor.vec(&parts);
            editor.replace(inst, value);
        }
    }

    fn realize(&mut self, editor: &mut Editor, content: Content, bits: u8) -> Swizzled {
        let shape = Shape::new(bits, 1);
        let value =
            match content {
                Content::Value(view) => return view,
                Content::Initial => *self.initial_values.entry(bits).or_insert_with(|| match self
                    .initially
                {
                    Initially::Zero => {
                        editor.at(editor.start(editor.entry_block()), |b| b.zero(shape))
                    }
                    Initially::Undefined => editor.undef(shape),
                }),
                Content::Merge(index) => {
                    let merge = &mut self.merges[index as usize];
                    *merge.phi.get_or_insert_with(|| {
                        self.unfinished.push(index);
                        editor.phi(merge.block, shape, &[])
                    })
                }
            };
        value.component(0)
    }

    fn finish_phis(&mut self, editor: &mut Editor) {
        while let Some(index) = self.unfinished.pop() {
            let merge = &mut self.merges[index as usize];
            let (phi, contents) = (
                merge.phi.expect("it has been emitted"),
                std::mem::take(&mut merge.sources),
            );
            editor.position = editor[phi].position;
            let mut sources = SmallVec::<[_; 2]>::new();
            for (block, content) in contents {
                let view = self.realize(editor, content, editor[phi].shape.bits);
                sources.push((
                    block,
                    editor.at(editor.before_jump(block), |b| b.materialize(view)),
                ));
            }
            editor.set_phi_sources(phi, &sources);
        }
    }
}
