//! The values of one running function.

use cranelift_entity::SecondaryMap;
use hashbrown::HashMap;
use nir_core::{Function, Intrinsic, Op, Place, Value, Variable};
use sim_runtime::LANES;

use crate::Word;
use crate::lane_set::LaneSet;

/// The part of a deref that all lanes share. Each lane's value holds the rest: a buffer slot in
/// the high half, and a byte offset in the low one.
#[derive(Clone, Debug)]
pub struct Pointer {
    pub variable: Variable,
    pub place: Place,
}

pub struct Frame<'a> {
    pub function: &'a Function,
    pub pointers: HashMap<Value, Pointer>,
    /// What each parameter stands for, with each lane's address.
    pub arguments: HashMap<Variable, (Pointer, Vec<u64>)>,
    /// The lanes that have returned.
    pub returned: LaneSet,
    lanes: usize,
    /// Where each value's first component starts in `bits`.
    starts: SecondaryMap<Value, usize>,
    bits: Vec<u64>,
    /// One for each of `bits` in a traced run, and otherwise none.
    tags: Vec<u32>,
}

impl<'a> Frame<'a> {
    /// It holds the first `lanes` lanes, and the others of their quads.
    pub fn new(function: &'a Function, lanes: usize, is_traced: bool) -> Self {
        // A subgroup operation may read any lane of its wave.
        let is_subgroup_op =
            |inst: Value| matches!(function[inst].op, Op::Intrinsic(Intrinsic::Subgroup(_)));
        let lanes = match function.all_insts().any(is_subgroup_op) {
            true => lanes.next_multiple_of(LANES),
            false => lanes.next_multiple_of(4),
        };
        let (mut starts, mut end) = (SecondaryMap::with_capacity(function.inst_capacity()), 0);
        for inst in function.all_insts() {
            starts[inst] = end;
            end += lanes * usize::from(function[inst].shape.components);
        }
        Self {
            function,
            pointers: HashMap::new(),
            arguments: HashMap::new(),
            returned: LaneSet::default(),
            lanes,
            starts,
            bits: vec![0; end],
            tags: vec![0; if is_traced { end } else { 0 }],
        }
    }

    fn start(&self, value: Value, component: u8) -> usize {
        self.starts[value] + usize::from(component) * self.lanes
    }

    /// One component of a value, in every lane.
    pub fn column(&self, value: Value, component: u8) -> &[u64] {
        &self.bits[self.start(value, component)..][..self.lanes]
    }

    pub fn get(&self, value: Value, component: u8, lane: usize) -> u64 {
        self.bits[self.start(value, component) + lane]
    }

    pub fn set(&mut self, value: Value, component: u8, lane: usize, bits: u64) {
        let start = self.start(value, component);
        self.bits[start + lane] = bits;
    }

    pub fn word(&self, value: Value, component: u8, lane: usize) -> Word {
        let index = self.start(value, component) + lane;
        Word {
            bits: self.bits[index],
            tag: self.tags.get(index).copied().unwrap_or(0),
        }
    }

    pub fn set_word(&mut self, value: Value, component: u8, lane: usize, word: Word) {
        let index = self.start(value, component) + lane;
        self.bits[index] = word.bits;
        if let Some(tag) = self.tags.get_mut(index) {
            *tag = word.tag;
        }
    }

    /// Like [`Frame::define`], with tags.
    pub fn define_words(
        &mut self,
        value: Value,
        lanes: &LaneSet,
        mut compute: impl FnMut(&Self, u8, usize) -> Word,
    ) {
        for component in 0..self.function[value].shape.components {
            for lane in lanes.iter() {
                self.set_word(value, component, lane, compute(self, component, lane));
            }
        }
    }

    pub fn copy(&mut self, to: Value, from: Value, lanes: &LaneSet) {
        self.define(to, lanes, |frame, component, lane| {
            frame.get(from, component, lane)
        });
    }

    /// Sets one component of a value to a pure function of up to three others. A lane with the
    /// operands of the one before it takes that one's result.
    pub fn derive(
        &mut self,
        (value, component): (Value, u8),
        sources: impl Iterator<Item = (Value, u8)>,
        lanes: &LaneSet,
        compute: impl Fn(&Self, [u64; 3], usize) -> u64,
    ) {
        let (start, mut columns) = (self.start(value, component), [None; 3]);
        for (column, (source, component)) in columns.iter_mut().zip(sources) {
            *column = Some(self.start(source, component));
        }
        let mut last: Option<([u64; 3], u64)> = None;
        lanes.iter().for_each(|lane| {
            let read = |index: usize| columns[index].map_or(0, |column| self.bits[column + lane]);
            let (a, b, c) = (read(0), read(1), read(2));
            let result = match last {
                Some((known, result)) if (known[0], known[1], known[2]) == (a, b, c) => result,
                _ => last.insert(([a, b, c], compute(self, [a, b, c], lane))).1,
            };
            self.bits[start + lane] = result;
        });
    }

    /// Sets each component of a value in each lane to what `compute(frame, component, lane)` gives.
    pub fn define(
        &mut self,
        value: Value,
        lanes: &LaneSet,
        mut compute: impl FnMut(&Self, u8, usize) -> u64,
    ) {
        for component in 0..self.function[value].shape.components {
            let start = self.start(value, component);
            lanes
                .iter()
                .for_each(|lane| self.bits[start + lane] = compute(self, component, lane));
        }
    }
}
