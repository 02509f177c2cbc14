//! An independent proof that allocated code computes what the selected code does.
//!
//! It knows nothing of live ranges. It runs the allocated code on symbols, following every path,
//! and tracks which virtual register each place holds. Each selected instruction must find its
//! sources in the places that it reads.

use std::rc::Rc;

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use crate::isa::{Code, Instruction, Operand, Operation, Place, Usage, Virtual};
use crate::{Error, Profile};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Content {
    Unknown,
    Constant(u32),
    /// The low or high word of a virtual register's present value.
    Word(Virtual, u8),
}

const PAGE: usize = 32;

/// What every place holds. Paths share the pages that neither has written.
#[derive(Clone, PartialEq, Eq)]
struct State(Vec<Rc<[Content; PAGE]>>);

impl State {
    fn get(&self, index: usize) -> Content {
        self.0[index / PAGE][index % PAGE]
    }

    fn set(&mut self, index: usize, content: Content) {
        Rc::make_mut(&mut self.0[index / PAGE])[index % PAGE] = content;
    }
}

/// What holds on both of two paths. `None` is a path that cannot be taken.
fn meet(a: Option<State>, b: Option<State>) -> Option<State> {
    let (mut a, b) = match (a, b) {
        (Some(a), Some(b)) => (a, b),
        (a, b) => return a.or(b),
    };
    for (page, other) in
        a.0.iter_mut()
            .zip(&b.0)
            .filter(|(page, other)| !Rc::ptr_eq(page, other))
    {
        *page = Rc::new(std::array::from_fn(|at| {
            if page[at] == other[at] {
                page[at]
            } else {
                Content::Unknown
            }
        }));
    }
    Some(a)
}

pub fn check(
    selected: &Code,
    allocated: &Code,
    usage: Usage,
    profile: &Profile,
) -> Result<(), Error> {
    let mut checker = Checker {
        usage,
        profile,
        headers: Vec::new(),
        holders: SecondaryMap::new(),
    };
    while checker.pass(selected, allocated)? {}
    Ok(())
}

struct Checker<'a> {
    usage: Usage,
    profile: &'a Profile,
    /// What is known at the top of each loop, in their order. It only shrinks from pass to pass.
    headers: Vec<Option<State>>,
    /// The places that each virtual register has ever been put in.
    holders: SecondaryMap<Virtual, SmallVec<[u32; 2]>>,
}

struct OpenLoop {
    number: usize,
    continued: Option<State>,
    left: Option<State>,
}

impl Checker<'_> {
    /// Goes through the code once, and tells whether it assumed too much at the top of a loop.
    fn pass(&mut self, selected: &Code, allocated: &Code) -> Result<bool, Error> {
        let unknown = Rc::new([Content::Unknown; PAGE]);
        let mut state = Some(State(vec![unknown; self.usage.words().div_ceil(PAGE)]));
        let (mut branches, mut loops) = (Vec::new(), Vec::<OpenLoop>::new());
        let (mut originals, mut loop_count, mut changed) = (selected.iter(), 0, false);
        for instruction in allocated.iter() {
            let inserted = matches!(instruction.operation, Operation::Move | Operation::Swap);
            let original = if inserted { None } else { originals.next() };
            let outcome =
                self.check_encoding(instruction)
                    .and_then(|()| match (&mut state, original) {
                        (None, _) => Ok(()),
                        (Some(state), Some(original)) => self.execute(state, instruction, original),
                        (Some(state), None) if inserted => {
                            self.transfer(state, instruction);
                            Ok(())
                        }
                        (Some(_), None) => Err("it was not selected".into()),
                    });
            outcome.map_err(|message| fault(instruction, message))?;
            match (instruction.operation, loops.last_mut()) {
                (Operation::If, _) => branches.push(state.clone()),
                (Operation::Else, _) => {
                    std::mem::swap(&mut state, branches.last_mut().expect("regions nest"))
                }
                (Operation::EndIf, _) => state = meet(state, branches.pop().flatten()),
                (Operation::Loop, _) => {
                    self.headers
                        .resize(self.headers.len().max(loop_count + 1), None);
                    state = meet(state, self.headers[loop_count].take());
                    self.headers[loop_count].clone_from(&state);
                    loops.push(OpenLoop {
                        number: loop_count,
                        continued: None,
                        left: None,
                    });
                    loop_count += 1;
                }
                (Operation::Break, Some(open)) => open.left = meet(open.left.take(), state.take()),
                (Operation::Continue, Some(open)) => {
                    open.continued = meet(open.continued.take(), state.take())
                }
                (Operation::EndLoop, Some(open)) => {
                    let header = &mut self.headers[open.number];
                    let known = meet(header.clone(), meet(open.continued.take(), state));
                    changed |= known != *header;
                    *header = known;
                    state = loops.pop().and_then(|open| open.left);
                }
                (Operation::Halt, _) => state = None,
                _ => {}
            }
        }
        match originals.next() {
            Some(lost) => Err(fault(lost, "it is missing from the allocated code".into())),
            None => Ok(changed),
        }
    }

    /// Whether the machine has this form of the instruction.
    fn check_encoding(&self, instruction: Instruction) -> Result<(), String> {
        let Instruction {
            operation,
            results,
            sources,
            ..
        } = instruction;
        let is_flag = |operand: &Operand| matches!(operand.place, Place::Flag(_));
        let legal = |operand: &Operand| {
            let width = operand.word_count() as u32;
            match operand.place {
                Place::Register(number) => {
                    number % width == 0 && number + width <= self.profile.registers
                }
                Place::Flag(number) => operand.bits == 1 && number < self.profile.flags,
                Place::Slot(number) => number % width == 0 && operation.reaches_slots(),
                Place::Immediate(_) => true,
                Place::Virtual(_) => false,
            }
        };
        let problem = if !instruction.operands().all(legal) {
            "it names a place that it cannot reach"
        } else if operation.tests_flag() && !sources.first().is_none_or(is_flag) {
            "its condition is not in a flag"
        } else if operation.is_comparison() && results[0].bits == 1 && !is_flag(&results[0]) {
            "a comparison must write a flag"
        } else if operation == Operation::Copy && results != sources {
            "the copy has not been made"
        } else {
            return Ok(());
        };
        Err(problem.into())
    }

    fn read(&self, state: &State, operand: Operand, word: usize) -> Content {
        match operand.word(word) {
            Place::Immediate([value, _]) => Content::Constant(value),
            Place::Virtual(value) => Content::Word(value, word as u8),
            place => state.get(self.usage.index(place)),
        }
    }

    fn write(&mut self, state: &mut State, place: Place, content: Content) {
        let index = self.usage.index(place);
        state.set(index, content);
        if let Content::Word(value, _) = content
            && !self.holders[value]
                .iter()
                .rev()
                .take(8)
                .any(|&holder| holder == index as u32)
        {
            self.holders[value].push(index as u32);
        }
    }

    fn transfer(&mut self, state: &mut State, instruction: Instruction) {
        let mut writes = SmallVec::<[_; 2]>::new();
        for (&result, &source) in instruction.results.iter().zip(instruction.sources) {
            writes.extend(
                (0..result.word_count())
                    .map(|word| (result.word(word), self.read(state, source, word))),
            );
        }
        for (place, content) in writes {
            self.write(state, place, content);
        }
    }

    fn execute(
        &mut self,
        state: &mut State,
        instruction: Instruction,
        original: Instruction,
    ) -> Result<(), String> {
        let form = |operand: &Operand| (operand.bits, operand.absolute, operand.negate);
        if instruction.operation != original.operation
            || !instruction
                .operands()
                .map(form)
                .eq(original.operands().map(form))
        {
            return Err(format!("`{original}` was selected"));
        }
        for (number, (&source, &wanted)) in
            instruction.sources.iter().zip(original.sources).enumerate()
        {
            for word in 0..source.word_count() {
                let (found, wanted) = (
                    self.read(state, source, word),
                    self.read(state, wanted, word),
                );
                if found != wanted {
                    return Err(format!("source {number} holds {found:?}, not {wanted:?}"));
                }
            }
        }
        // Copies of a register's earlier value are stale from here on.
        for value in original
            .results
            .iter()
            .filter_map(|result| result.as_virtual())
        {
            for &holder in &self.holders[value] {
                if matches!(state.get(holder as usize), Content::Word(held, _) if held == value) {
                    state.set(holder as usize, Content::Unknown);
                }
            }
        }
        for (&result, &defined) in instruction.results.iter().zip(original.results) {
            for word in 0..result.word_count() {
                self.write(state, result.word(word), self.read(state, defined, word));
            }
        }
        Ok(())
    }
}

fn fault(instruction: Instruction, message: String) -> Error {
    Error::Allocation {
        instruction: instruction.to_string(),
        position: instruction.position,
        message,
    }
}

#[cfg(test)]
mod tests {
    use nir_core::{Shader, Source};

    use super::*;
    use crate::compile::{place, select};

    /// Two values exchange places in a loop, while more than the registers can hold wait for its end.
    const SHADER: &str = "nir 1 vertex function @main() {
        entry: %a: 32 = load_input.0  %b: 32 = load_input.1  %c: 64 = load_input.2  %d: 64 = load_input.4
        %e: 64 = load_input.6
        loop {
            %x: 32 = phi entry: %a, bottom: %y
            %y: 32 = phi entry: %b, bottom: %z
            %done: 1 = ilt %x, %y
            if %done { break }
            bottom: %z: 32 = isub %x, %a
        }
        %sum: 64 = fadd %c, %d  store_output.0 %sum  store_output.2 %x  store_output.4 %e
    }";

    type Parts = (Operation, Vec<Operand>, Vec<Operand>);

    /// Plants a fault in each instruction that `plant` accepts, one at a time, and gives the messages.
    fn messages(plant: impl Fn(&mut Parts) -> bool) -> Vec<String> {
        let profile = Profile {
            registers: 8,
            flags: 1,
            ..Profile::default()
        };
        let shader = Shader::parse(&Source::new("test.nir", SHADER)).unwrap();
        let selected = select::select(shader.entry(), &profile).unwrap();
        let (code, usage, spills) = place(&selected, &profile);
        assert!(spills > 0);
        assert_eq!(check(&selected.code, &code, usage, &profile), Ok(()));
        let planted_at = |victim: usize| {
            let mut faulty = Code::default();
            for (index, instruction) in code.iter().enumerate() {
                let mut parts = (
                    instruction.operation,
                    instruction.results.to_vec(),
                    instruction.sources.to_vec(),
                );
                if index == victim && !plant(&mut parts) {
                    return None;
                }
                faulty.push(parts.0, &parts.1, &parts.2, instruction.position);
            }
            Some(
                check(&selected.code, &faulty, usage, &profile)
                    .expect_err(&faulty.to_string())
                    .to_string(),
            )
        };
        let messages: Vec<_> = (0..code.len()).filter_map(planted_at).collect();
        assert!(!messages.is_empty());
        messages
    }

    fn assert_caught(expected: &str, plant: impl Fn(&mut Parts) -> bool) {
        for message in messages(plant) {
            assert!(message.contains(expected), "{message}");
        }
    }

    fn is_arithmetic(parts: &Parts) -> bool {
        matches!(parts.0, Operation::Alu { .. })
    }

    #[test]
    fn a_lost_spill_is_caught() {
        assert_caught("holds", |parts| {
            parts.0 == Operation::Move && matches!(parts.1.remove(0).place, Place::Slot(_))
        });
    }

    #[test]
    fn a_wrong_register_is_caught() {
        assert_caught("holds", |parts| {
            match parts.2.first_mut().map(|source| &mut source.place) {
                Some(Place::Register(number)) if matches!(parts.0, Operation::Alu { .. }) => {
                    *number = if *number == 0 { 2 } else { 0 };
                    true
                }
                _ => false,
            }
        });
    }

    #[test]
    fn swapped_operands_are_caught() {
        assert_caught("source 0 holds", |parts| {
            parts.2.reverse();
            is_arithmetic(parts)
        });
    }

    #[test]
    fn a_changed_modifier_is_caught() {
        assert_caught("was selected", |parts| {
            parts.2.iter_mut().for_each(|source| source.negate = true);
            is_arithmetic(parts)
        });
    }

    #[test]
    fn places_that_the_machine_lacks_are_caught() {
        for place in [Place::Register(8), Place::Slot(0), Place::Flag(1)] {
            assert_caught("cannot reach", |parts| {
                parts.2.iter_mut().for_each(|source| source.place = place);
                is_arithmetic(parts)
            });
        }
        assert_caught("not in a flag", |parts| {
            parts
                .2
                .iter_mut()
                .for_each(|source| source.place = Place::Register(0));
            parts.0 == Operation::If
        });
    }
}
