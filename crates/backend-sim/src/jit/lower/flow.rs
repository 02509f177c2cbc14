//! Control flow. A branch on which the lanes agree is a jump. Any other region has a mask of its own,
//! and is skipped when that is empty.

use super::Lowerer;
use crate::isa::{Code, Operation};
use crate::jit::vector::{Builder, Label, LaneSet, Op, Value};

/// A branch of plain arithmetic up to this long costs less than a test that might be mispredicted.
const SHORT_BRANCH: usize = 6;

/// A region with a mask of its own.
#[derive(Clone, Copy)]
struct Scope {
    /// The variable that holds the executing lanes.
    mask: Value,
    /// Where to go when there are none.
    end: Label,
}

enum OpenIf {
    Uniform {
        next: Label,
    },
    /// `other` holds the lanes of the branch that is not running.
    Divergent {
        start: usize,
        other: Value,
    },
}

#[derive(Clone, Copy)]
struct OpenLoop {
    start: usize,
    top: Label,
    bottom: Label,
    exit: Label,
    /// The lanes that wait for the next iteration, if any can.
    continued: Option<Value>,
    /// The number of scopes in its body, outside every `if`.
    depth: usize,
    has_scope: bool,
}

pub struct Flow {
    scopes: Vec<Scope>,
    branches: Vec<OpenIf>,
    loops: Vec<OpenLoop>,
    /// The lanes that have ended.
    ended: Value,
    /// Some active lanes may have ended.
    may_have_ended: bool,
}

/// A set of lanes as a mask.
pub fn mask_of(b: &mut Builder, set: LaneSet) -> Value {
    let bits = b.in_place(Op::LaneBits(set), &[], false);
    spread(b, bits)
}

/// Likewise, for one that no instruction changes.
pub fn steady_mask_of(b: &mut Builder, set: LaneSet) -> Value {
    let bits = b.reused(Op::LaneBits(set), &[], false);
    spread(b, bits)
}

fn spread(b: &mut Builder, bits: Value) -> Value {
    let own = b.table(|lane| 1 << lane);
    let chosen = b.and(bits, own);
    b.equal(chosen, own)
}

impl Flow {
    pub fn new(b: &mut Builder, code: &Code) -> Self {
        let (mask, ended, active) = (
            b.variable(false),
            b.variable(false),
            mask_of(b, LaneSet::Active),
        );
        b.assign(mask, active);
        if code.iter().any(|instruction| {
            matches!(instruction.operation, Operation::Halt | Operation::Discard)
        }) {
            b.assign(ended, 0);
        }
        Self {
            scopes: vec![Scope {
                mask,
                end: b.label(),
            }],
            branches: Vec::new(),
            loops: Vec::new(),
            ended,
            may_have_ended: false,
        }
    }

    fn scope(&self) -> Scope {
        *self.scopes.last().expect("the program is a scope")
    }

    pub fn executing(&self) -> Value {
        self.scope().mask
    }

    /// The innermost loop's exit, if the executing lanes are all that the loop has left.
    fn direct_exit(&self) -> Option<Label> {
        let open = self.loops.last()?;
        (open.depth == self.scopes.len() && open.continued.is_none()).then_some(open.exit)
    }

    /// Whether every active lane is sure to be executing.
    pub fn is_whole(&self) -> bool {
        self.scopes.len() == 1 && !self.may_have_ended
    }
}

impl Lowerer<'_> {
    /// Lowers a control-flow instruction, and tells how many that has dealt with.
    pub(super) fn steer(&mut self, index: usize, condition: Option<Value>) -> usize {
        match (self.program.code.get(index).operation, condition) {
            (Operation::If, Some(condition)) => return self.open_if(index, condition),
            (Operation::Else, _) => self.open_else(index),
            (Operation::EndIf, _) => self.close_if(),
            (Operation::Loop, _) => self.open_loop(index),
            (Operation::EndLoop, _) => self.close_loop(index),
            (jump, _) => self.jump(jump),
        }
        1
    }

    pub(super) fn finish_flow(&mut self) {
        self.close_scope();
    }

    fn close_scope(&mut self) -> Value {
        let scope = self.flow.scopes.pop().expect("regions nest");
        self.b.effect(Op::Label(scope.end), &[]);
        scope.mask
    }

    fn new_mask(&mut self, lanes: Value) -> Value {
        let mask = self.b.variable(false);
        self.b.assign(mask, lanes);
        mask
    }

    fn include(&mut self, mask: Value, lanes: Value) {
        let union = self.b.or(mask, lanes);
        self.b.assign(mask, union);
    }

    /// Sets the executing lanes, and leaves the scope if there are none.
    fn go_on_with(&mut self, lanes: Value) {
        let Scope { mask, mut end } = self.flow.scope();
        self.b.assign(mask, lanes);
        if let Some(open) = self.flow.loops.last()
            && open.bottom == end
            && open.continued.is_none()
        {
            end = open.exit;
        }
        self.b.effect(Op::JumpIfNone(end), &[mask]);
    }

    fn open_branch(&mut self, index: usize, mask: Value) {
        let end = self.b.label();
        self.flow.scopes.push(Scope { mask, end });
        let mut body = index + 1..self.ends[index] as usize;
        let is_plain = |at| {
            use Operation::*;
            matches!(
                self.program.code.get(at).operation,
                Alu { .. } | Move | Swap | Break | Continue | Discard
            )
        };
        if body.len() > SHORT_BRANCH || !body.all(is_plain) {
            self.b.effect(Op::JumpIfNone(end), &[mask]);
        }
    }

    fn open_if(&mut self, index: usize, condition: Value) -> usize {
        use Operation::{Break, Else, EndIf};
        let code = &self.program.code;
        let next = [1, 2, 3]
            .map(|step| (index + step < code.len()).then(|| code.get(index + step).operation));
        // If all that it does is to break: for which truth of the condition, and its length.
        let breaks = match next {
            [Some(Break), Some(EndIf), _] => Some((true, 3)),
            [Some(Else), Some(Break), Some(EndIf)] => Some((false, 4)),
            _ => None,
        };
        if !self.divergence.constructs[index].divergent {
            if let Some(((when, length), exit)) = breaks.zip(self.flow.direct_exit()) {
                let jump = if when { Op::JumpIfAny } else { Op::JumpIfNone };
                self.b.effect(jump(exit), &[condition]);
                return length;
            }
            let next = self.b.label();
            self.b.effect(Op::JumpIfNone(next), &[condition]);
            self.flow.branches.push(OpenIf::Uniform { next });
            return 1;
        }
        let executing = self.flow.executing();
        let (taken, others) = (
            self.b.and(condition, executing),
            self.b.and_not(condition, executing),
        );
        let Some((when, length)) = breaks else {
            let (taken, other) = (self.new_mask(taken), self.new_mask(others));
            self.flow.branches.push(OpenIf::Divergent {
                start: index,
                other,
            });
            self.open_branch(index, taken);
            return 1;
        };
        let staying = if when { others } else { taken };
        self.go_on_with(staying);
        length
    }

    fn open_else(&mut self, index: usize) {
        match self.flow.branches.pop().expect("regions nest") {
            OpenIf::Uniform { next: second } => {
                let next = self.b.label();
                self.b.effect(Op::Jump(next), &[]);
                self.b.effect(Op::Label(second), &[]);
                self.flow.branches.push(OpenIf::Uniform { next });
            }
            OpenIf::Divergent {
                start,
                other: second,
            } => {
                let other = self.close_scope();
                self.flow.branches.push(OpenIf::Divergent { start, other });
                self.open_branch(index, second);
            }
        }
    }

    fn close_if(&mut self) {
        match self.flow.branches.pop().expect("regions nest") {
            OpenIf::Uniform { next } => self.b.effect(Op::Label(next), &[]),
            OpenIf::Divergent { start, other } => {
                let (last, construct) = (self.close_scope(), self.divergence.constructs[start]);
                if construct.jumps_out || construct.halts {
                    let arrived = self.b.or(last, other);
                    self.go_on_with(arrived);
                }
            }
        }
    }

    fn open_loop(&mut self, start: usize) {
        let construct = self.divergence.constructs[start];
        let [top, bottom, exit] = [(); 3].map(|()| self.b.label());
        let has_scope = construct.divergent || construct.halts;
        if has_scope {
            let mask = self.new_mask(self.flow.executing());
            self.flow.scopes.push(Scope { mask, end: bottom });
        }
        self.flow.may_have_ended |= construct.halts;
        self.b.effect(Op::Loop(top), &[]);
        let continued = construct.divergent_continue.then(|| {
            let none = self.b.word(0);
            self.new_mask(none)
        });
        let depth = self.flow.scopes.len();
        self.flow.loops.push(OpenLoop {
            start,
            top,
            bottom,
            exit,
            continued,
            depth,
            has_scope,
        });
    }

    fn close_loop(&mut self, index: usize) {
        let open = self.flow.loops.pop().expect("regions nest");
        let mask = self.flow.executing();
        self.b.effect(Op::Label(open.bottom), &[]);
        if let Some(continued) = open.continued {
            self.include(mask, continued);
        }
        if self.divergence.discards {
            let discarded = mask_of(&mut self.b, LaneSet::Discarded);
            let (ending, staying) = (self.b.and(discarded, mask), self.b.and_not(discarded, mask));
            self.include(self.flow.ended, ending);
            self.b.assign(mask, staying);
        }
        // Otherwise whatever empties the mask has jumped to the exit.
        if open.continued.is_some() || self.divergence.discards {
            self.b.effect(Op::JumpIfNone(open.exit), &[mask]);
        }
        let cost = self.program.step_costs[index];
        self.b.effect(Op::Step(index as u32, cost), &[]);
        self.b.effect(Op::Jump(open.top), &[]);
        self.b.effect(Op::EndLoop, &[]);
        self.b.effect(Op::Label(open.exit), &[]);
        if open.has_scope {
            self.flow.scopes.pop();
        }
        if self.divergence.constructs[open.start].halts {
            let alive = self.b.and_not(self.flow.ended, self.flow.executing());
            self.go_on_with(alive);
        }
    }

    /// A `break`, `continue` or `halt` of all the executing lanes.
    fn jump(&mut self, jump: Operation) {
        let Scope { mask, end } = self.flow.scope();
        let open = self.flow.loops.last().copied();
        let in_body = open.filter(|open| open.depth == self.flow.scopes.len());
        if jump == Operation::Halt {
            self.flow.may_have_ended = true;
            self.include(self.flow.ended, mask);
        }
        let target = match (jump, in_body, self.flow.direct_exit()) {
            (Operation::Continue, Some(open), _) => open.bottom,
            (.., Some(exit)) => exit,
            _ => {
                if let (Operation::Continue, Some(continued)) =
                    (jump, open.and_then(|open| open.continued))
                {
                    self.include(continued, mask);
                }
                self.b.assign(mask, 0);
                end
            }
        };
        self.b.effect(Op::Jump(target), &[]);
    }
}
