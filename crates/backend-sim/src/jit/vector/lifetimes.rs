//! Dead code, the span of each value, its slot in the frame, and the distance to each next use.

use cranelift_entity::SecondaryMap;

use super::{Home, Inst, Op, Value, VectorCode};

/// The next use of a value that has none.
pub const NEVER: u32 = u32::MAX;

#[derive(Clone, Copy)]
pub struct Life {
    /// The first and the last position at which it is needed. They enclose each loop that it crosses.
    pub first: u32,
    pub last: u32,
    /// Its place in the frame, counted in vectors, if that is its home.
    pub slot: u32,
}

pub struct Lifetimes {
    pub lives: SecondaryMap<Value, Life>,
    /// For each instruction, where its three sources and its result are next read.
    pub next_uses: Vec<[u32; 4]>,
    /// Where each value is first read or written.
    pub first_uses: SecondaryMap<Value, u32>,
    /// The variable that each value is moved to.
    pub assigned_to: SecondaryMap<Value, Option<Value>>,
    /// The position of each label, and for a loop's label that of its end.
    pub labels: Vec<(u32, u32)>,
    /// The size of the frame, in vectors.
    pub frame: u32,
}

impl VectorCode {
    /// Drops the instructions whose results nothing reads, and gives each value's number of reads.
    pub fn remove_dead_code(&mut self) -> SecondaryMap<Value, u32> {
        let mut reads = SecondaryMap::<Value, u32>::with_capacity(self.values.len());
        for source in self
            .prologue
            .iter()
            .chain(&self.body)
            .flat_map(Inst::sources)
        {
            reads[source] += 1;
        }
        for list in [&mut self.body, &mut self.prologue] {
            list.reverse();
            list.retain(|inst| {
                let dead = inst
                    .result
                    .expand()
                    .is_some_and(|result| reads[result] == 0);
                if dead {
                    inst.sources().for_each(|source| reads[source] -= 1);
                }
                !dead
            });
            list.reverse();
        }
        reads
    }
}

impl Lifetimes {
    pub fn of(code: &VectorCode, insts: &[Inst]) -> Self {
        let mut lifetimes = Self {
            lives: SecondaryMap::with_default(Life {
                first: NEVER,
                last: 0,
                slot: 0,
            }),
            next_uses: vec![[NEVER; 4]; insts.len()],
            first_uses: SecondaryMap::with_default(NEVER),
            labels: vec![(0, 0); code.labels as usize],
            assigned_to: SecondaryMap::new(),
            frame: 0,
        };
        lifetimes.lives.resize(code.values.len());
        lifetimes.first_uses.resize(code.values.len());
        lifetimes.find_labels(insts);
        lifetimes.find_spans(code, insts);
        lifetimes.find_next_uses(code, insts);
        lifetimes.assign_slots(code, insts.len());
        lifetimes
    }

    fn find_labels(&mut self, insts: &[Inst]) {
        let mut open = Vec::new();
        for (at, inst) in (0..).zip(insts) {
            match inst.op {
                Op::Label(label) => self.labels[label.0 as usize] = (at, at),
                Op::Move if !open.is_empty() => {
                    self.assigned_to[inst.sources[0].unwrap()] = inst.result.expand()
                }
                Op::Loop(label) => open.push((label, at)),
                Op::EndLoop => {
                    let (label, start) = open.pop().expect("loops nest");
                    self.labels[label.0 as usize] = (start, at);
                }
                _ => {}
            }
        }
    }

    fn find_spans(&mut self, code: &VectorCode, insts: &[Inst]) {
        // Each loop's bounds and the loop around it, and the innermost loop at each position.
        let (mut loops, mut innermost) = (
            Vec::<(u32, u32, Option<usize>)>::new(),
            Vec::with_capacity(insts.len()),
        );
        let mut open = Vec::<usize>::new();
        for (at, inst) in (0..).zip(insts) {
            match inst.op {
                Op::Loop(label) => {
                    loops.push((at, self.labels[label.0 as usize].1, open.last().copied()));
                    open.push(loops.len() - 1);
                }
                Op::EndLoop => drop(open.pop()),
                _ => {}
            }
            innermost.push(open.last().copied());
            for value in inst.sources().chain(inst.result.expand()) {
                let life = &mut self.lives[value];
                life.first = life.first.min(at);
                let crossed =
                    open.get(open.partition_point(|&number| loops[number].0 <= life.first));
                life.last = life.last.max(crossed.map_or(at, |&number| loops[number].1));
            }
        }
        // A variable keeps the values of lanes that have left a loop while the others go round.
        for (value, life) in self.lives.iter_mut() {
            let mut around = innermost.get(life.first as usize).copied().flatten();
            while let Some((start, end, outer)) = around.map(|number| loops[number])
                && code.values[value].variable
                && end < life.last
            {
                (life.first, around) = (start, outer);
            }
        }
    }

    fn find_next_uses(&mut self, code: &VectorCode, insts: &[Inst]) {
        // The position of the next write of each value, if no read comes before it.
        let mut next_writes = SecondaryMap::<Value, u32>::with_default(NEVER);
        next_writes.resize(code.values.len());
        let mut block_end = NEVER;
        for (at, inst) in insts.iter().enumerate().rev() {
            let position = at as u32;
            if matches!(
                inst.op,
                Op::Label(_) | Op::Loop(_) | Op::Jump(_) | Op::JumpIfNone(_) | Op::JumpIfAny(_)
            ) {
                block_end = position;
            }
            let next =
                |lifetimes: &Self, value: Value, next_write: u32| match lifetimes.lives[value].last
                {
                    last if last == position || next_write < block_end => NEVER,
                    last => lifetimes.first_uses[value].min(last),
                };
            if let Some(result) = inst.result.expand() {
                self.next_uses[at][3] = next(self, result, next_writes[result]);
                next_writes[result] = position;
            }
            for (index, source) in inst.sources().enumerate() {
                self.next_uses[at][index] = next(self, source, next_writes[source]);
            }
            for source in inst.sources() {
                (self.first_uses[source], next_writes[source]) = (position, NEVER);
            }
        }
    }

    fn assign_slots(&mut self, code: &VectorCode, length: usize) {
        // Lists of the values that begin and end at each position, linked through `links`.
        let mut heads = vec![[None::<Value>; 2]; length];
        let mut links = SecondaryMap::<Value, [Option<Value>; 2]>::with_capacity(code.values.len());
        for (value, life) in self.lives.iter() {
            if life.first != NEVER && code.values[value].home == Home::Frame {
                links[value] = [
                    heads[life.first as usize][0].replace(value),
                    heads[life.last as usize][1].replace(value),
                ];
            }
        }
        let mut free = Vec::new();
        for [beginning, ending] in heads {
            for value in std::iter::successors(beginning, |&value| links[value][0]) {
                self.lives[value].slot = free.pop().unwrap_or_else(|| {
                    self.frame += 1;
                    self.frame - 1
                });
            }
            let ended = std::iter::successors(ending, |&value| links[value][1]);
            free.extend(ended.map(|value| self.lives[value].slot));
        }
    }
}
