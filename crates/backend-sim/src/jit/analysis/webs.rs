//! Splits each register, flag and slot into webs: the writes that meet at some read, with those reads.
//!
//! This is SSA construction in which the operands of each live phi share one name. Unrelated values
//! that the allocator put in one register come apart again, so most writes need no mask.

use cranelift_entity::{EntityRef, PrimaryMap, entity_impl};

use crate::isa::{Operand, Operation, Place, Program};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct WebId(u32);
entity_impl!(WebId);

#[derive(Clone, Copy)]
pub struct Web {
    /// The first and the last instruction at which some lane needs it.
    pub first: u32,
    pub last: u32,
    pub writes: u32,
}

pub struct Webs {
    pub all: PrimaryMap<WebId, Web>,
    /// The web of each word of each operand. An immediate has none.
    names: Vec<Option<WebId>>,
    /// Where in `names` each instruction's sources begin, and then its results.
    bounds: Vec<u32>,
}

impl Webs {
    pub fn of(program: &Program) -> Self {
        let words = program.usage.words();
        let mut walk = Walk {
            nodes: vec![Node::write(0); words],
            edges: Vec::new(),
            current: (0..words as u32).collect(),
            overwritten: Vec::new(),
            reachable: true,
            names: Vec::with_capacity(3 * program.code.len()),
            bounds: Vec::with_capacity(2 * program.code.len() + 1),
        };
        walk.run(program);
        walk.finish()
    }

    pub fn sources(&self, instruction: usize) -> &[Option<WebId>] {
        self.part(2 * instruction)
    }

    pub fn results(&self, instruction: usize) -> impl Iterator<Item = WebId> {
        self.part(2 * instruction + 1).iter().flatten().copied()
    }

    fn part(&self, index: usize) -> &[Option<WebId>] {
        &self.names[self.bounds[index] as usize..self.bounds[index + 1] as usize]
    }
}

/// A write, or a phi.
#[derive(Clone, Copy)]
struct Node {
    web: Web,
    /// A phi's latest operand, in `edges`.
    edge: Option<u32>,
}

impl Node {
    fn write(at: u32) -> Self {
        let web = Web {
            first: at,
            last: at,
            writes: 1,
        };
        Self { web, edge: None }
    }
}

/// Words and the nodes that they hold, sorted by word.
type Changes = Vec<(u32, u32)>;

struct OpenIf {
    /// The length of `overwritten` at its start.
    mark: usize,
    /// What the first branch wrote, once it has ended, and whether its end can be reached.
    first: Option<(Changes, bool)>,
}

struct OpenLoop {
    written: Vec<u32>,
    /// The first of the phis at its top, one for each word of `written`. Those of its exit follow.
    phis: u32,
}

struct Walk {
    nodes: Vec<Node>,
    /// A phi's operand, and its previous edge.
    edges: Vec<(u32, Option<u32>)>,
    /// The node that each word holds.
    current: Vec<u32>,
    overwritten: Changes,
    reachable: bool,
    names: Vec<Option<u32>>,
    bounds: Vec<u32>,
}

fn places(operands: &[Operand]) -> impl Iterator<Item = Place> {
    operands
        .iter()
        .flat_map(|operand| (0..operand.word_count()).map(|word| operand.word(word)))
}

/// The words that each loop writes, with the first loop last.
fn written_in_loops(program: &Program) -> Vec<Vec<u32>> {
    let (mut done, mut open) = (Vec::new(), Vec::<Vec<u32>>::new());
    for instruction in (0..program.code.len())
        .rev()
        .map(|index| program.code.get(index))
    {
        match instruction.operation {
            Operation::EndLoop => open.push(Vec::new()),
            Operation::Loop => {
                let mut words = open.pop().expect("regions nest");
                words.sort_unstable();
                words.dedup();
                if let Some(outer) = open.last_mut() {
                    outer.extend(&words);
                }
                done.push(words);
            }
            _ => {
                if let Some(words) = open.last_mut() {
                    words.extend(
                        places(instruction.results).map(|place| program.usage.index(place) as u32),
                    );
                }
            }
        }
    }
    done
}

impl Walk {
    fn run(&mut self, program: &Program) {
        let mut written = written_in_loops(program);
        let (mut branches, mut loops) = (Vec::<OpenIf>::new(), Vec::<OpenLoop>::new());
        for (at, instruction) in (0..).zip(program.code.iter()) {
            self.bounds.push(self.names.len() as u32);
            for place in places(instruction.sources) {
                let node = (!matches!(place, Place::Immediate(_)))
                    .then(|| self.current[program.usage.index(place)]);
                if let Some(node) = node {
                    self.nodes[node as usize].web.last = at;
                }
                self.names.push(node);
            }
            self.bounds.push(self.names.len() as u32);
            for place in places(instruction.results) {
                self.names.push(Some(self.nodes.len() as u32));
                self.set(program.usage.index(place) as u32, self.nodes.len() as u32);
                self.nodes.push(Node::write(at));
            }
            match (instruction.operation, loops.last()) {
                (Operation::If, _) => branches.push(OpenIf {
                    mark: self.overwritten.len(),
                    first: None,
                }),
                (Operation::Else, _) => {
                    let open = branches.last_mut().expect("regions nest");
                    open.first = Some(self.undo(open.mark));
                }
                (Operation::EndIf, _) => self.join(branches.pop().expect("regions nest"), at),
                (Operation::Loop, _) => {
                    loops.push(self.open_loop(written.pop().unwrap_or_default(), at))
                }
                (Operation::Continue, Some(open)) => self.jump(&open.written, open.phis),
                (Operation::Break, Some(open)) => {
                    self.jump(&open.written, open.phis + open.written.len() as u32)
                }
                (Operation::EndLoop, _) => self.close_loop(&loops.pop().expect("regions nest"), at),
                (Operation::Halt, _) => self.reachable = false,
                _ => {}
            }
        }
        self.bounds.push(self.names.len() as u32);
    }

    fn set(&mut self, word: u32, node: u32) {
        let old = std::mem::replace(&mut self.current[word as usize], node);
        self.overwritten.push((word, old));
    }

    fn phi(&mut self, at: u32) -> u32 {
        let web = Web {
            first: at,
            last: at,
            writes: 0,
        };
        self.nodes.push(Node { web, edge: None });
        self.nodes.len() as u32 - 1
    }

    fn feed(&mut self, phi: u32, node: u32) {
        let edge = &mut self.nodes[phi as usize].edge;
        if edge.is_none_or(|edge| self.edges[edge as usize].0 != node) {
            let previous = edge.replace(self.edges.len() as u32);
            self.edges.push((node, previous));
        }
    }

    /// Goes back to the start of a branch, and gives what it wrote and whether it reaches its end.
    fn undo(&mut self, mark: usize) -> (Changes, bool) {
        let words = self.overwritten[mark..].iter();
        let mut changes: Changes = words
            .map(|&(word, _)| (word, self.current[word as usize]))
            .collect();
        changes.sort_unstable();
        changes.dedup();
        for (word, old) in self.overwritten.drain(mark..).rev() {
            self.current[word as usize] = old;
        }
        (changes, std::mem::replace(&mut self.reachable, true))
    }

    fn join(&mut self, open: OpenIf, at: u32) {
        let mut branches = vec![
            self.undo(open.mark),
            open.first.unwrap_or((Vec::new(), true)),
        ];
        branches.retain(|(_, reaches)| *reaches);
        self.reachable = !branches.is_empty();
        let mut words: Vec<u32> = branches
            .iter()
            .flat_map(|(changes, _)| changes)
            .map(|change| change.0)
            .collect();
        words.sort_unstable();
        words.dedup();
        for word in words {
            let phi = self.phi(at);
            for (changes, _) in &branches {
                let found = changes.binary_search_by_key(&word, |change| change.0);
                self.feed(
                    phi,
                    found.map_or(self.current[word as usize], |index| changes[index].1),
                );
            }
            self.set(word, phi);
        }
    }

    fn open_loop(&mut self, written: Vec<u32>, at: u32) -> OpenLoop {
        let phis = self.nodes.len() as u32;
        for &word in &written {
            let phi = self.phi(at);
            self.feed(phi, self.current[word as usize]);
            self.set(word, phi);
        }
        for _ in &written {
            self.phi(at);
        }
        OpenLoop { written, phis }
    }

    fn jump(&mut self, words: &[u32], phis: u32) {
        if std::mem::take(&mut self.reachable) {
            for (phi, &word) in (phis..).zip(words) {
                self.feed(phi, self.current[word as usize]);
            }
        }
    }

    fn close_loop(&mut self, open: &OpenLoop, at: u32) {
        self.jump(&open.written, open.phis);
        for (top, &word) in (open.phis..).zip(&open.written) {
            let exit = top + open.written.len() as u32;
            self.nodes[top as usize].web.last = at;
            self.nodes[exit as usize].web = Web {
                first: at + 1,
                last: at + 1,
                writes: 0,
            };
            self.set(word, exit);
        }
        self.reachable = true;
    }

    /// Joins each phi that is read with its operands, and numbers the sets.
    fn finish(mut self) -> Webs {
        let mut parents: Vec<u32> = (0..self.nodes.len() as u32).collect();
        let mut pending: Vec<u32> = Vec::new();
        for &node in self.names.iter().flatten() {
            pending.push(node);
            while let Some(phi) = pending.pop() {
                let mut next = self.nodes[phi as usize].edge.take();
                while let Some((operand, previous)) = next.map(|edge| self.edges[edge as usize]) {
                    let (a, b) = (root(&mut parents, phi), root(&mut parents, operand));
                    parents[a.max(b)] = a.min(b) as u32;
                    pending.push(operand);
                    next = previous;
                }
            }
        }
        // A root is the first node of its set, so it has its number before the others ask for it.
        let mut all = PrimaryMap::<WebId, Web>::with_capacity(self.nodes.len());
        for (index, &Node { web: own, .. }) in self.nodes.iter().enumerate() {
            if parents[index] as usize == index {
                parents[index] = all.push(own).as_u32();
            } else {
                parents[index] = parents[parents[index] as usize];
                let web = &mut all[WebId::new(parents[index] as usize)];
                *web = Web {
                    first: web.first.min(own.first),
                    last: web.last.max(own.last),
                    writes: web.writes + own.writes,
                };
            }
        }
        let name = |node: Option<u32>| node.map(|node| WebId(parents[node as usize]));
        Webs {
            all,
            names: self.names.into_iter().map(name).collect(),
            bounds: self.bounds,
        }
    }
}

fn root(parents: &mut [u32], mut node: u32) -> usize {
    while parents[node as usize] != node {
        parents[node as usize] = parents[parents[node as usize] as usize];
        node = parents[node as usize];
    }
    node as usize
}
