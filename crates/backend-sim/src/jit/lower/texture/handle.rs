//! From an instruction's handle to its texture.
//!
//! A handle that is known before the run costs nothing. One that is computed costs a look in a
//! [`Catalogue`], and if the lanes disagree on it, a lookup for each distinct value.

use nir_core::{Texture, TextureOp};
use sim_runtime::LookupPlan;

use super::{Level, Lookup};
use crate::isa::Instruction;
use crate::jit::catalogue::{ADDRESS_WORD, Catalogue, ENTRY_WORDS, PLAN_WORD};
use crate::jit::lower::{Lowerer, Words};
use crate::jit::supply::{Binding, Handle, Property, Region, Supply};
use crate::jit::vector::{Memory, Op, Value};
use crate::jit::x86::opcodes as x86;
use crate::units::Resources;

/// Where the sizes and addresses of a texture come from.
#[derive(Clone, Copy)]
pub enum Texels {
    /// Its number among the textures that the code samples by itself.
    Known(usize),
    /// A catalogue's table, and the first word of its entry.
    Listed(Memory, Value),
}

/// An instruction whose handle is computed.
#[derive(Clone, Copy)]
struct Computed<'a> {
    instruction: Instruction<'a>,
    texture: Texture,
    sources: &'a [Value],
    catalogue: usize,
    /// The variables that take the results.
    results: &'a [Value],
}

impl Lowerer<'_> {
    pub(super) fn look_up(
        &mut self,
        resources: &Resources,
        instruction: Instruction,
        texture: Texture,
        sources: &[Value],
    ) -> Option<Words> {
        let is_image = matches!(texture.op, TextureOp::ImageLoad | TextureOp::ImageStore);
        let dimension = texture.kind.dimension;
        let supplied = self.supplies.iter().find(|entry| entry.0 == sources[0]);
        let known = (self.b.as_word(sources[0]).map(Handle::Constant))
            .or(supplied.map(|entry| Handle::Supplied(entry.2)));
        let Some(handle) = known else {
            let catalogue = Catalogue::new(is_image, dimension, resources);
            return Some(self.look_up_computed(catalogue, instruction, texture, sources));
        };
        let binding = Binding {
            handle,
            is_image,
            dimension,
        };
        let assumption = (binding, binding.find(resources).map(|(_, plan)| plan));
        if !self.assumptions.contains(&assumption) {
            self.assumptions.push(assumption);
        }
        let mut planned = self.assumptions.iter().filter(|other| other.1.is_some());
        let texels = Texels::Known(planned.position(|&other| other == assumption)?);
        self.expand_lookup(Lookup::new(texture, sources, texels, assumption.1?))
    }

    fn look_up_computed(
        &mut self,
        catalogue: Catalogue,
        instruction: Instruction,
        texture: Texture,
        sources: &[Value],
    ) -> Words {
        let count = self.supply(Supply::Handles(catalogue.is_image));
        let known = self.catalogues.iter().position(|own| *own == catalogue);
        let catalogue = known.unwrap_or_else(|| {
            self.catalogues.push(catalogue);
            self.catalogues.len() - 1
        });
        // A size that all lanes share must stay shared.
        let is_shared =
            texture.op == TextureOp::Size && sources.iter().all(|&own| self.b.is_shared(own));
        let words = instruction.results.iter().map(|own| own.word_count()).sum();
        let results: Words = (0..words).map(|_| self.b.variable(is_shared)).collect();
        let computed = Computed {
            instruction,
            texture,
            sources,
            catalogue,
            results: &results,
        };
        let handle = self.b.min_unsigned(sources[0], count);
        if self.b.is_shared(handle) {
            self.each_plan(computed, handle, None);
        } else {
            results.iter().for_each(|&result| self.b.assign(result, 0));
            self.each_value([handle; 2], None, |this, handle, [lanes, _], _| {
                this.each_plan(computed, handle, Some(lanes))
            });
        }
        results
    }

    /// Branches to the code for the plan of a handle that `lanes` share.
    fn each_plan(&mut self, computed: Computed, handle: Value, lanes: Option<Value>) {
        let Computed {
            instruction,
            texture,
            sources,
            results,
            ..
        } = computed;
        let keep = |this: &mut Self, words: Words| {
            for (&result, word) in results.iter().zip(words) {
                let chosen = lanes.map_or(word, |lanes| this.b.select(lanes, word, result));
                this.b.assign(result, chosen);
            }
        };
        let table = self.bind(Region::Table(computed.catalogue));
        let entry = self.b.shift_left(handle, ENTRY_WORDS.ilog2() as u8);
        let (number, done) = (self.entry_word(table, entry, PLAN_WORD), self.b.label());
        for (case, plan) in (0..).zip(self.catalogues[computed.catalogue].plans.clone()) {
            let (is_case, next) = (self.b.equal(number, case), self.b.label());
            self.b.effect(Op::JumpIfNone(next), &[is_case]);
            let lookup = Lookup::new(texture, sources, Texels::Listed(table, entry), plan);
            if let Some(words) = self.expand_lookup(Lookup { lanes, ..lookup }) {
                keep(self, words);
                self.b.effect(Op::Jump(done), &[]);
            }
            self.b.effect(Op::Label(next), &[]);
            self.spans.clear();
        }
        // A lookup needs its neighbours for the derivatives.
        let callers = lanes.filter(|_| texture.has_effect());
        let words = self.call(
            instruction,
            sources,
            callers.unwrap_or(self.flow.executing()),
        );
        keep(self, words);
        self.b.effect(Op::Label(done), &[]);
    }

    fn entry_word(&mut self, table: Memory, entry: Value, word: u32) -> Value {
        let index = if word == 0 {
            entry
        } else {
            self.b.add(entry, word)
        };
        self.b.pure(Op::Broadcast(table), &[index])
    }

    pub(super) fn property(&mut self, lookup: &Lookup, property: Property) -> Value {
        match lookup.texels {
            Texels::Known(number) => self.supply(Supply::Texture(number, property)),
            Texels::Listed(table, entry) => self.entry_word(table, entry, property.place()),
        }
    }

    pub(super) fn base_level(&mut self, lookup: &Lookup) -> Level {
        let memory = match lookup.texels {
            Texels::Known(number) => self.bind(Region::Level(number, 0)),
            Texels::Listed(table, entry) => {
                let first = self.entry_word(table, entry, ADDRESS_WORD);
                self.b.effect(Op::Choose(0), &[first]);
                Memory::Chosen
            }
        };
        Level {
            memory,
            size: [0, 1, 2].map(|axis| self.property(lookup, Property::Size(axis))),
            lanes: lookup.lanes,
        }
    }

    /// The level with a number that all lanes share, which the texture must have.
    pub(super) fn choose_level(&mut self, lookup: &Lookup, base: Level, number: Value) -> Level {
        match lookup.texels {
            Texels::Known(texture) => {
                let levels: [_; LookupPlan::MAX_LEVELS] =
                    std::array::from_fn(|level| Region::Level(texture, level));
                let known = (self.regions.windows(levels.len())).position(|run| run == levels);
                let first = known.unwrap_or_else(|| {
                    self.regions.extend(levels);
                    self.regions.len() - levels.len()
                });
                self.b.effect(Op::Choose(first as u32), &[number]);
            }
            Texels::Listed(table, entry) => {
                let first = self.entry_word(table, entry, ADDRESS_WORD);
                let address = self.b.add(first, number);
                self.b.effect(Op::Choose(0), &[address]);
            }
        }
        Level {
            memory: Memory::Chosen,
            size: self.level_size(lookup, base, number),
            ..base
        }
    }

    pub(super) fn level_size(&mut self, lookup: &Lookup, base: Level, number: Value) -> [Value; 3] {
        let mut size = base.size;
        for size in &mut size[..lookup.axes()] {
            let halved = self.b.binary(x86::SHIFT_RIGHT_BY, *size, number);
            *size = self.b.max_signed(halved, 1);
        }
        size
    }

    /// Runs `body` for each number that an executing lane among `lanes` has in one of two words, of
    /// which the second is no less. It is given the number, the lanes of each word, and those of both.
    pub(super) fn each_value(
        &mut self,
        words: [Value; 2],
        lanes: Option<Value>,
        body: impl FnOnce(&mut Self, Value, [Value; 2], Value),
    ) {
        let (executing, b) = (lanes.unwrap_or(self.flow.executing()), &mut self.b);
        let (number, [top, skip, exit]) = (b.variable(true), [(); 3].map(|()| b.label()));
        let idle = b.not(executing);
        let [lower, upper] = words.map(|word| b.or(word, idle));
        b.assign(number, u32::MAX);

        b.effect(Op::Loop(top), &[]);
        let remaining = b.greater(upper, number);
        b.effect(Op::JumpIfNone(exit), &[remaining]);
        let next = b.add(number, 1);
        b.assign(number, next);
        let needs = [b.equal(lower, number), b.equal(upper, number)];
        let any = b.or(needs[0], needs[1]);
        b.effect(Op::JumpIfNone(skip), &[any]);
        body(self, number, needs, any);
        let b = &mut self.b;
        b.effect(Op::Label(skip), &[]);
        b.effect(Op::Jump(top), &[]);
        b.effect(Op::EndLoop, &[]);
        b.effect(Op::Label(exit), &[]);
    }
}
