//! Puts the allocated places into the code, with the moves that spills and copies need.

use hashbrown::HashMap;
use nir_core::Position;
use smallvec::SmallVec;

use super::allocate::Allocation;
use crate::isa::{Code, Instruction, Operand, Operation, Place, Usage};

type Operands = SmallVec<[Operand; 4]>;

/// Each `Copy` stays behind its moves, from each result to itself, for the checker to see.
pub fn rewrite(code: &Code, allocation: &Allocation) -> (Code, Usage) {
    let mut out = Code::sized_like(code);
    let place = |operands: &[Operand]| -> Operands {
        let placed = |operand: &Operand| match operand.as_virtual() {
            Some(value) => operand.at(allocation.places[value].expect("every value has a place")),
            None => *operand,
        };
        operands.iter().map(placed).collect()
    };
    for Instruction {
        operation,
        results,
        sources,
        position,
    } in code.iter()
    {
        let (results, mut sources) = (place(results), place(sources));
        if operation == Operation::Copy {
            sequence_copies(&mut out, &results, &sources, position);
            out.push(operation, &results, &results, position);
            continue;
        }
        if allocation.spills == 0 || operation.reaches_slots() {
            out.push(operation, &results, &sources, position);
            continue;
        }
        reload(&mut out, &mut sources, allocation.first_temporary, position);
        match results[..] {
            [result] if matches!(result.place, Place::Slot(_)) => {
                let temporary = result.at(Place::Register(allocation.first_temporary));
                out.push(operation, &[temporary], &sources, position);
                out.push(Operation::Move, &[result], &[temporary], position);
            }
            _ => out.push(operation, &results, &sources, position),
        }
    }
    let usage = usage(&out);
    (out, usage)
}

fn reload(out: &mut Code, sources: &mut [Operand], mut next: u32, position: Position) {
    for index in 0..sources.len() {
        let source = sources[index];
        if let Place::Slot(_) = source.place {
            let width = source.word_count() as u32;
            let temporary = Place::Register(next.next_multiple_of(width));
            next = next.next_multiple_of(width) + width;
            out.push(
                Operation::Move,
                &[source.plain().at(temporary)],
                &[source.plain()],
                position,
            );
            for same in sources
                .iter_mut()
                .filter(|other| other.place == source.place)
            {
                same.place = temporary;
            }
        }
    }
}

/// Orders the words of a parallel copy so that none is overwritten before it is read.
fn sequence_copies(out: &mut Code, results: &[Operand], sources: &[Operand], position: Position) {
    let words = |(result, source): (&Operand, &Operand)| {
        let (result, source) = (*result, *source);
        (0..result.word_count())
            .map(move |word| (result.word(word), source.word(word), result.bits.min(32)))
    };
    let moves: Vec<_> = results
        .iter()
        .zip(sources)
        .flat_map(words)
        .filter(|(to, from, _)| to != from)
        .collect();
    let mut pending: HashMap<Place, (Place, u8)> = moves
        .iter()
        .map(|&(to, from, bits)| (to, (from, bits)))
        .collect();
    let mut readers = HashMap::<Place, u32>::new();
    for &(_, from, _) in &moves {
        *readers.entry(from).or_default() += 1;
    }
    for &(mut to, ..) in &moves {
        while readers.get(&to).is_none_or(|&count| count == 0)
            && let Some((from, bits)) = pending.remove(&to)
        {
            out.push(
                Operation::Move,
                &[Operand::new(to, bits)],
                &[Operand::new(from, bits)],
                position,
            );
            *readers.entry(from).or_default() -= 1;
            to = from;
        }
    }
    // Only cycles are left. Each swap settles one place, and hands the first value on.
    for &(first, ..) in &moves {
        let mut to = first;
        while let Some((from, _)) = pending.remove(&to)
            && from != first
        {
            let [a, b] = [to, from].map(|place| Operand::new(place, 32));
            out.push(Operation::Swap, &[a, b], &[b, a], position);
            to = from;
        }
    }
}

fn usage(code: &Code) -> Usage {
    let mut usage = Usage::default();
    for operand in code.iter().flat_map(Instruction::operands) {
        let (count, number) = match operand.place {
            Place::Register(number) => (&mut usage.registers, number),
            Place::Flag(number) => (&mut usage.flags, number),
            Place::Slot(number) => (&mut usage.slots, number),
            Place::Virtual(_) | Place::Immediate(_) => continue,
        };
        *count = (*count).max(number + operand.word_count() as u32);
    }
    usage
}
