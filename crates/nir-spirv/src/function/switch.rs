//! Turns `OpSwitch` into one `if` for each case, side by side.

use hashbrown::{HashMap, HashSet};
use nir_core::{Jump, Scalar, Type, Value};

use super::Translator;
use super::flow::Enclosure;
use crate::error::{Result, ensure};
use crate::read::{Id, Instruction};

/// Where the blocks of a case lead, not counting those inside further constructs.
#[derive(Default)]
struct Outline {
    falls_into: Option<Id>,
    /// It ends with a plain branch to the switch's merge block.
    ends_with_break: bool,
}

impl Translator<'_, '_> {
    pub(super) fn switch(&mut self, switch: &Instruction, merge: Id) -> Result<()> {
        let (selector, default) = (self.whole(switch.id(0)?)?, switch.id(1)?);
        let (mut targets, mut labels) = (Vec::new(), HashMap::<Id, Vec<u64>>::new());
        for (target, label) in switch
            .ids()
            .skip(2)
            .zip(switch.literals().map(Some))
            .chain([(default, None)])
        {
            targets.extend((target != merge && !labels.contains_key(&target)).then_some(target));
            labels.entry(target).or_default().extend(label);
        }
        let mut outlines = HashMap::new();
        for &target in &targets {
            outlines.insert(target, self.outline(target, merge, &labels)?);
        }
        let plain_breaks = outlines
            .values()
            .filter(|outline| outline.ends_with_break)
            .count()
            + usize::from(labels.contains_key(&merge));
        let wrapper = (plain_breaks < self.blocks.predecessor_count(merge)).then(|| {
            let pending = ["breaks", "continues"]
                .map(|name| self.temporary(name, Type::Vector(Scalar::BOOL, 1)));
            pending
                .into_iter()
                .for_each(|flag| self.set_flag(flag, false));
            self.enclosures
                .push(Enclosure::WrappedSwitch { merge, pending });
            (self.b.begin_loop(), pending)
        });
        let fallen_into: HashSet<Id> = outlines
            .values()
            .filter_map(|outline| outline.falls_into)
            .collect();
        let mut emitted = 0;
        for &first in targets
            .iter()
            .filter(|&target| !fallen_into.contains(target))
        {
            let mut falling = None;
            for target in std::iter::successors(Some(first), |target| outlines[target].falls_into) {
                emitted += 1;
                ensure!(emitted <= targets.len(), "two cases fall into one");
                let runs = if target == default {
                    let others = switch
                        .ids()
                        .skip(2)
                        .zip(switch.literals())
                        .filter(|&(other, _)| other != default);
                    let other = self.matches(selector, others.map(|(_, label)| label));
                    self.b.inot(other)
                } else {
                    self.matches(selector, labels[&target].iter().copied())
                };
                let runs =
                    *falling.insert(falling.map_or(runs, |earlier| self.b.ior(earlier, runs)));
                let test = self.b.begin_if(runs);
                self.walk_within(
                    Enclosure::Branch(outlines[&target].falls_into.unwrap_or(merge)),
                    target,
                )?;
                self.b.end(test);
            }
        }
        ensure!(
            emitted == targets.len(),
            "cases fall into each other in a circle"
        );
        if let Some((once, pending)) = wrapper {
            self.b.jump(Jump::Break);
            self.b.end(once);
            self.enclosures.pop();
            let in_loop = self
                .enclosures
                .iter()
                .any(|enclosure| matches!(enclosure, Enclosure::Loop { .. }));
            for (flag, jump) in pending
                .into_iter()
                .zip([Jump::Break, Jump::Continue])
                .filter(|_| in_loop)
            {
                let flag = self.b.deref(flag);
                let flag = self.b.load(flag);
                let test = self.b.begin_if(flag);
                self.leave_iteration(jump);
                self.b.end(test);
            }
        }
        Ok(())
    }

    fn matches(&mut self, selector: Value, labels: impl Iterator<Item = u64>) -> Value {
        let never = self.b.boolean(false);
        labels.fold(never, |any, label| {
            let label = self.b.int_like(selector, label as i64);
            let equal = self.b.ieq(selector, label);
            if any == never {
                equal
            } else {
                self.b.ior(any, equal)
            }
        })
    }

    fn outline(&self, first: Id, merge: Id, cases: &HashMap<Id, Vec<u64>>) -> Result<Outline> {
        let mut label = first;
        loop {
            self.module.spend(1)?;
            let block = self.blocks.get(label)?;
            let is_inside = |&next: &Id| next != merge && !self.leaves_loop_body(next);
            let Some(next) = block.merge.or_else(|| block.successors().find(is_inside)) else {
                return Ok(Outline {
                    falls_into: None,
                    ends_with_break: block.successors().eq([merge]),
                });
            };
            if cases.contains_key(&next) {
                return Ok(Outline {
                    falls_into: Some(next).filter(|&next| next != merge),
                    ends_with_break: false,
                });
            }
            label = next;
        }
    }

    fn leaves_loop_body(&self, to: Id) -> bool {
        let exits = self
            .enclosures
            .iter()
            .rev()
            .find_map(|enclosure| match *enclosure {
                Enclosure::Loop {
                    header,
                    continue_target,
                    merge,
                } => Some([header, continue_target, merge]),
                _ => None,
            });
        exits.is_some_and(|exits| exits.contains(&to))
    }
}
