//! Finds the value that an operation has given already, where that still holds.

use cranelift_entity::SecondaryMap;
use hashbrown::HashMap;

use super::{Inst, Label, Op, Sources, Value};

/// A value from further back would only be spilled and loaded again.
const REACH: usize = 200;

/// Positions are those in the body.
#[derive(Default)]
pub struct KnownValues {
    values: HashMap<(Op, Sources), (Value, usize)>,
    /// The keys of `values`, in the order of their positions.
    log: Vec<((Op, Sources), usize)>,
    first_jumps: HashMap<Label, usize>,
    /// The position after each variable's latest write.
    written: SecondaryMap<Value, usize>,
    /// The latest start or end of a loop. Any variable may change from one iteration to the next, and
    /// one keeps the values of lanes that have left only if it is read after the end.
    latest_loop: usize,
}

impl KnownValues {
    /// The result of the same operation, which is to be repeated at `position`.
    pub fn find(
        &self,
        key: (Op, Sources),
        position: usize,
        is_variable: impl Fn(Value) -> bool,
    ) -> Option<Value> {
        let &(value, origin) = self.values.get(&key)?;
        let is_unchanged =
            |source| !is_variable(source) || origin >= self.written[source].max(self.latest_loop);
        let mut sources = key.1.iter().filter_map(|source| source.expand());
        (position - origin <= REACH && sources.all(is_unchanged)).then_some(value)
    }

    pub fn add(&mut self, key: (Op, Sources), value: Value, position: usize) {
        self.values.insert(key, (value, position));
        self.log.push((key, position));
    }

    /// Takes note of a jump, a label or a write of a variable.
    pub fn pass(&mut self, inst: &Inst, position: usize) {
        match (inst.op, inst.result.expand()) {
            (_, Some(variable)) => self.written[variable] = position + 1,
            (Op::Loop(_) | Op::EndLoop, _) => self.latest_loop = position,
            (Op::Jump(label) | Op::JumpIfAny(label) | Op::JumpIfNone(label), _) => {
                self.first_jumps.entry(label).or_insert(position);
            }
            // What a jump may have skipped is not known at its label.
            (Op::Label(label), _) => {
                let first = self
                    .first_jumps
                    .get(&label)
                    .map_or(position, |&first| first);
                while let Some((key, _)) = self.log.pop_if(|entry| entry.1 > first) {
                    self.values.remove(&key);
                }
            }
            _ => {}
        }
    }
}
