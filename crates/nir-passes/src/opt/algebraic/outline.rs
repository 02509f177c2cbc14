//! A summary of the top of an expression, which rules out most patterns without matching them.

use nir_core::{Function, Inst, Op, float};

use super::rule::{Kind, Literal, Node};

/// How far below the root an outline looks.
const DEPTH: usize = 2;

/// A hashed set of the operations and constants at each depth, in whatever order they stand.
#[derive(Clone, Copy, Default)]
pub struct Outline([u64; DEPTH]);

const CONSTANT: u64 = 1;

/// Any bit but that of [`CONSTANT`].
fn bit(key: u64) -> u64 {
    2 << ((key.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) % 63)
}

fn float_bit(value: f64) -> u64 {
    bit(!value.to_bits().rotate_left(20))
}

impl Outline {
    pub fn of_pattern(pattern: &[Node]) -> Self {
        let mut outline = Self::default();
        outline.add_nodes(pattern, 0, 0);
        outline
    }

    fn add_nodes(&mut self, pattern: &[Node], parent: u8, depth: usize) {
        let Kind::Operation { op, operands, .. } = pattern[usize::from(parent)].kind else {
            return;
        };
        for &operand in &operands[..op.operands().len()] {
            self.0[depth] |= match pattern[usize::from(operand)].kind {
                Kind::Operation { op, .. } => bit(op as u64),
                // Such a number is the same at every size.
                Kind::Literal(Literal::Float(value))
                    if float::decode(float::encode(value, 16), 16) == value =>
                {
                    float_bit(value)
                }
                Kind::Literal(_) | Kind::Variable { is_constant: true } => CONSTANT,
                Kind::Variable { .. } | Kind::Known(_) => 0,
            };
            if depth + 1 < DEPTH {
                self.add_nodes(pattern, operand, depth + 1);
            }
        }
    }

    pub fn of_inst(function: &Function, root: Inst) -> Self {
        let mut outline = Self::default();
        outline.add_operands(function, root, 0);
        outline
    }

    fn add_operands(&mut self, function: &Function, inst: Inst, depth: usize) {
        for value in function.arguments(inst) {
            match function[value].op {
                Op::Alu(op) => {
                    self.0[depth] |= bit(op as u64);
                    if depth + 1 < DEPTH {
                        self.add_operands(function, value, depth + 1);
                    }
                }
                Op::Const(_) => {
                    let (components, bits) = (
                        function.constant(value).unwrap_or_default(),
                        function[value].shape.bits,
                    );
                    self.0[depth] |= components.iter().fold(CONSTANT, |set, &raw| {
                        set | float_bit(float::decode(raw, bits))
                    });
                }
                _ => {}
            }
        }
    }

    /// Whether an instruction with this outline could match the pattern.
    pub fn covers(self, pattern: Self) -> bool {
        self.0
            .iter()
            .zip(pattern.0)
            .all(|(has, needs)| needs & !has == 0)
    }
}
