//! Where in the list of instructions each virtual register is needed, in two passes and no sets.
//!
//! A value lives from its definition to its last use, or to the end of the outermost loop that
//! holds that use but not the definition. Lanes never see each other's writes, which leaves the three
//! kinds of hole that coalescing needs: between a phi's copies and its block, in the first branch of
//! an `if` whose second has the last use, and after the last `break` of a loop that the value leaves.

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use super::select::{Virtuals, Writer};
use crate::isa::{Code, Operation, Virtual};

/// From one point up to another. Instruction `i` reads at point `2i` and writes at `2i + 1`.
pub type Range = (u32, u32);

/// Each value's ranges, which do not overlap. A value that lives only in a flag has none.
pub type LiveRanges = SecondaryMap<Virtual, SmallVec<[Range; 2]>>;

#[derive(Clone, Copy, Default)]
struct Life {
    /// Where it is defined, or a phi's block begins.
    start: Option<u32>,
    end: u32,
    /// The hole, and the point at which the `if` that holds it ends.
    hole: Option<(Range, u32)>,
}

/// An open region: the points at which its construct begins, it begins and it ends.
#[derive(Clone, Copy)]
struct Open {
    construct: u32,
    start: u32,
    end: u32,
}

pub fn live_ranges(code: &Code, values: &Virtuals) -> LiveRanges {
    let ends = code.region_ends();
    let (joins, exits) = (join_points(code, &ends), loop_exits(code));
    let mut lives = SecondaryMap::<Virtual, Life>::with_capacity(values.len());
    let mut ranges = LiveRanges::with_capacity(values.len());
    let (mut loops, mut branches) = (Vec::<Open>::new(), Vec::<Open>::new());
    for (index, instruction) in code.iter().enumerate() {
        let written = 2 * index as u32 + 1;
        for value in instruction
            .sources
            .iter()
            .filter_map(|source| source.as_virtual())
        {
            let (life, writer) = (&mut lives[value], values[value].writer);
            while let Some((last_break, end)) =
                life.start.and_then(|start| exits[start as usize / 2])
                && end < written
                && writer != Writer::Register
            {
                life.end = life.end.max(last_break);
                // A `break` in the first branch takes the value out of the loop, so it is needed there.
                life.hole = life.hole.filter(|&((from, _), _)| last_break <= from);
                life.add_to(&mut ranges[value], writer);
                *life = Life {
                    start: Some(end),
                    end,
                    hole: None,
                };
            }
            life.extend(written, &loops, branches.last());
        }
        for value in instruction
            .results
            .iter()
            .filter_map(|result| result.as_virtual())
        {
            let life = &mut lives[value];
            match values[value].writer {
                Writer::Phi => {
                    life.start = Some(joins[index]);
                    ranges[value].push((written, written + 1));
                }
                Writer::Once | Writer::Register => {
                    life.start.get_or_insert(written);
                    life.extend(written + 1, &loops, None);
                }
            }
        }
        let open = Open {
            construct: written,
            start: written,
            end: 2 * ends[index] + 1,
        };
        match instruction.operation {
            Operation::Loop => loops.push(open),
            Operation::EndLoop => drop(loops.pop()),
            Operation::If => branches.push(open),
            Operation::Else => {
                let construct = branches.pop().expect("regions nest").construct;
                branches.push(Open { construct, ..open });
            }
            Operation::EndIf => drop(branches.pop()),
            _ => {}
        }
    }
    for (value, life) in lives.iter() {
        life.add_to(&mut ranges[value], values[value].writer);
    }
    ranges
}

impl Life {
    fn add_to(&self, ranges: &mut SmallVec<[Range; 2]>, writer: Writer) {
        let Some(start) = self.start.filter(|&start| start < self.end) else {
            return;
        };
        let pieces = match self
            .hole
            .filter(|&(_, limit)| self.end <= limit && writer != Writer::Register)
        {
            Some(((from, to), _)) => &[(start, from), (to, self.end)][..],
            None => &[(start, self.end)],
        };
        // A loop's phi may still be live at the copy that ends the loop's body.
        ranges.retain(|copy| {
            !pieces
                .iter()
                .any(|piece| (piece.0..piece.1).contains(&copy.0))
        });
        ranges.extend(pieces.iter().copied().filter(|piece| piece.0 < piece.1));
    }

    fn extend(&mut self, to: u32, loops: &[Open], branch: Option<&Open>) {
        let start = self.start.expect("a value is written before it is read");
        if let Some(&Open {
            construct,
            start: second,
            end,
        }) = branch
            && start < construct
            && construct < second
            && self.end < second
        {
            self.hole = Some(((self.end.max(construct), second), end));
        }
        let outermost = loops.get(loops.partition_point(|open| open.start <= start));
        self.end = self.end.max(outermost.map_or(to, |open| open.end));
    }
}

/// For what follows each instruction, the points of the innermost loop's last `break` and of its end.
fn loop_exits(code: &Code) -> Vec<Option<Range>> {
    let (mut exits, mut loops) = (vec![None; code.len()], Vec::<Range>::new());
    for index in (0..code.len()).rev() {
        exits[index] = loops.last().copied();
        let point = 2 * index as u32 + 1;
        match (code.get(index).operation, loops.last_mut()) {
            (Operation::EndLoop, _) => loops.push((0, point)),
            (Operation::Break, Some(open)) => open.0 = open.0.max(point),
            (Operation::Loop, _) => drop(loops.pop()),
            _ => {}
        }
    }
    exits
}

/// For each instruction that a jump or the edge of a region follows, where control goes next.
fn join_points(code: &Code, ends: &[u32]) -> Vec<u32> {
    let (mut joins, mut loops) = (vec![0; code.len()], Vec::new());
    for (index, instruction) in code.iter().enumerate() {
        let innermost = loops.last().copied().unwrap_or(0);
        let target = match instruction.operation {
            Operation::Loop => {
                loops.push(index);
                index
            }
            Operation::EndLoop => loops.pop().expect("regions nest"),
            Operation::Continue => innermost,
            Operation::Break => ends[innermost] as usize,
            Operation::Else => ends[index] as usize,
            _ => index,
        };
        if index > 0 {
            joins[index - 1] = 2 * target as u32 + 1;
        }
    }
    joins
}
