//! The execution mask, and the stack that restores it.

use crate::isa::Operation;

/// An open `if` or loop.
struct Open {
    /// The index of the instruction that ends its present region.
    end: usize,
    kind: Kind,
}

enum Kind {
    /// The lanes that wait for the other branch, or that have finished the first.
    Branch { waiting: u64 },
    /// `outer` is the position on the stack of the loop around this one.
    Loop {
        top: usize,
        continued: u64,
        left: u64,
        outer: usize,
    },
}

/// Where one wave is in its program.
pub struct Flow {
    /// The index of the next instruction.
    pub next: usize,
    pub executing: u64,
    discarded: u64,
    steps_left: u64,
    stack: Vec<Open>,
    /// The position on the stack of the innermost loop.
    innermost: usize,
}

impl Flow {
    pub fn new(active: u64, step_budget: u64) -> Self {
        Self {
            next: 0,
            executing: active,
            discarded: 0,
            steps_left: step_budget,
            stack: Vec::new(),
            innermost: 0,
        }
    }

    pub fn discard(&mut self, lanes: u64) {
        self.discarded |= lanes;
    }

    /// Runs a control-flow instruction whose region, if it opens one, ends at `end`.
    /// It gives `None` if a loop is to go round, and the step budget has less than `cost` left.
    pub fn step(
        &mut self,
        operation: Operation,
        condition: u64,
        end: usize,
        cost: u64,
    ) -> Option<()> {
        let lanes = std::mem::take(&mut self.executing);
        let position = match operation {
            Operation::Else | Operation::EndIf => self.stack.len() - 1,
            _ => self.innermost,
        };
        match (operation, self.stack.get_mut(position)) {
            (Operation::If, _) => {
                self.stack.push(Open {
                    end,
                    kind: Kind::Branch {
                        waiting: lanes & !condition,
                    },
                });
                self.executing = lanes & condition;
            }
            (
                Operation::Else,
                Some(Open {
                    end: region_end,
                    kind: Kind::Branch { waiting },
                }),
            ) => {
                self.executing = std::mem::replace(waiting, lanes);
                *region_end = end;
            }
            (
                Operation::EndIf,
                Some(&mut Open {
                    kind: Kind::Branch { waiting },
                    ..
                }),
            ) => {
                self.executing = lanes | waiting;
                self.stack.pop();
            }
            (Operation::Loop, _) => {
                let outer = std::mem::replace(&mut self.innermost, self.stack.len());
                self.stack.push(Open {
                    end,
                    kind: Kind::Loop {
                        top: self.next,
                        continued: 0,
                        left: 0,
                        outer,
                    },
                });
                self.executing = lanes;
            }
            (
                Operation::Break,
                Some(Open {
                    kind: Kind::Loop { left, .. },
                    ..
                }),
            ) => *left |= lanes,
            (
                Operation::Continue,
                Some(Open {
                    kind: Kind::Loop { continued, .. },
                    ..
                }),
            ) => *continued |= lanes,
            (
                Operation::EndLoop,
                Some(Open {
                    kind:
                        Kind::Loop {
                            top,
                            continued,
                            left,
                            outer,
                        },
                    ..
                }),
            ) => {
                self.executing = (lanes | std::mem::take(continued)) & !self.discarded;
                if self.executing == 0 {
                    (self.executing, self.innermost) = (*left, *outer);
                    self.stack.pop();
                } else {
                    self.steps_left = self.steps_left.checked_sub(cost)?;
                    self.next = *top;
                }
            }
            (Operation::Halt, _) => {}
            _ => unreachable!("regions nest"),
        }
        if self.executing == 0 {
            self.next = self.stack.last().map_or(usize::MAX, |open| open.end);
        }
        Some(())
    }
}
