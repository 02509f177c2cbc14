//! Inside a branch its condition is a constant, and so it is after an `if` whose other branch jumps.

use hashbrown::HashMap;
use nir_core::limits::recurse;
use nir_core::{AluOp, Construct, ConstructKind, Cursor, Editor, Op, Region, Shape, Use, Value};

use crate::flow::branch;

#[derive(Default)]
struct Known {
    values: HashMap<Value, bool>,
    /// The keys of `values`, oldest first.
    order: Vec<Value>,
}

pub fn use_known_conditions(editor: &mut Editor) {
    Known::default().walk(editor, Region::Body, None);
}

impl Known {
    /// How far it looks into a condition that is made of others.
    const DEPTH: u32 = 4;

    fn assume(&mut self, editor: &Editor, value: Value, truth: bool, depth: u32) {
        let is_news = editor[value].shape == Shape::BOOL
            && editor.constant(value).is_none()
            && !self.values.contains_key(&value);
        if !is_news {
            return;
        }
        self.values.insert(value, truth);
        self.order.push(value);
        let implied = match editor[value].op {
            Op::Alu(AluOp::INot) => !truth,
            Op::Alu(AluOp::IAnd) if truth => true,
            Op::Alu(AluOp::IOr) if !truth => false,
            _ => return,
        };
        if depth > 0 {
            editor
                .arguments(value)
                .for_each(|part| self.assume(editor, part, implied, depth - 1));
        }
    }

    fn substitute(&self, editor: &mut Editor, operand: Use, cursor: Cursor) {
        let value = editor.value(operand);
        if editor[value].shape == Shape::BOOL
            && let Some(&truth) = self.values.get(&value)
        {
            let constant = editor.at(cursor, |b| b.boolean(truth));
            editor.set_value(operand, constant);
        }
    }

    fn walk(&mut self, editor: &mut Editor, region: Region, premise: Option<(Value, bool)>) {
        let mark = self.order.len();
        if let Some((condition, truth)) = premise {
            self.assume(editor, condition, truth, Self::DEPTH);
        }
        let mut block = editor.span(region).first;
        loop {
            let mut next = editor.first_inst(block).filter(|_| !self.order.is_empty());
            while let Some(inst) = next {
                // A phi reads at the end of a predecessor, where less may be known.
                if editor[inst].op != Op::Phi {
                    editor
                        .operands(inst)
                        .for_each(|operand| self.substitute(editor, operand, Cursor::Before(inst)));
                }
                next = editor.next_inst(inst);
            }
            let Some(construct) = editor.construct_after(block) else {
                break;
            };
            recurse(|| self.walk_construct(editor, construct));
            block = editor[construct].after;
        }
        for value in self.order.drain(mark..) {
            self.values.remove(&value);
        }
    }

    fn walk_construct(&mut self, editor: &mut Editor, construct: Construct) {
        let ConstructKind::If { condition, .. } = editor[construct].kind else {
            return self.walk(editor, Region::Loop(construct), None);
        };
        self.substitute(
            editor,
            condition,
            editor.before_jump(editor[construct].before),
        );
        let condition = editor.value(condition);
        for truth in [true, false] {
            self.walk(editor, branch(construct, truth), Some((condition, truth)));
        }
        let jumps = |&truth: &bool| {
            editor
                .jump_of(editor.span(branch(construct, truth)).last)
                .is_some()
        };
        if let Some(truth) = [true, false].into_iter().find(jumps) {
            self.assume(editor, condition, !truth, Self::DEPTH);
        }
    }
}
