//! Emits a rule's replacement, and works out the bit sizes that the rule leaves open.

use nir_core::{Class, Editor, Function, Swizzled};
use smallvec::SmallVec;

use super::matcher::Match;
use super::rule::{Kind, Rule, Size};

/// Emits the replacement of a root of this size. `None` if the rule leaves a size open, or has a
/// number that cannot have its size.
pub fn replacement(editor: &mut Editor, rule: &Rule, found: &Match, bits: u8) -> Option<Swizzled> {
    Builder { rule, found }.emit(editor, 0, bits)
}

struct Builder<'a> {
    rule: &'a Rule,
    found: &'a Match,
}

/// The one size that rules know for a class, if there is just one.
fn fixed_size(class: Class) -> Option<u8> {
    match class {
        Class::Truth => Some(1),
        Class::Word => Some(32),
        Class::Long => Some(64),
        _ => None,
    }
}

impl Builder<'_> {
    /// A node's size, if that does not depend on where it stands.
    fn own_size(&self, function: &Function, index: u8) -> Option<u8> {
        let node = self.rule.replacement[usize::from(index)];
        match (node.size, node.kind) {
            (Size::Bits(bits), _) => Some(bits),
            (Size::Like(matched), _) | (_, Kind::Known(matched)) => Some(
                function[self.found.0[usize::from(matched)].value]
                    .shape
                    .bits,
            ),
            (_, Kind::Operation { op, operands, .. }) if op.result().has_main_size() => {
                self.main_size(function, op.operands(), operands)
            }
            (_, Kind::Operation { op, .. }) => fixed_size(op.result()),
            _ => None,
        }
    }

    fn main_size(&self, function: &Function, classes: &[Class], operands: [u8; 3]) -> Option<u8> {
        let sizing = classes
            .iter()
            .zip(operands)
            .filter(|(class, _)| class.has_main_size());
        sizing
            .into_iter()
            .find_map(|(_, operand)| self.own_size(function, operand))
    }

    fn emit(&self, b: &mut Editor, index: u8, bits: u8) -> Option<Swizzled> {
        let value = match self.rule.replacement[usize::from(index)].kind {
            Kind::Known(matched) => return Some(self.found.0[usize::from(matched)]),
            Kind::Variable { .. } => unreachable!("only a pattern brings in variables"),
            Kind::Literal(literal) => b.constant_bits(bits, &[literal.at(bits)?]),
            Kind::Operation { op, operands, .. } => {
                let main = if op.result().has_main_size() {
                    Some(bits)
                } else {
                    self.main_size(b, op.operands(), operands)
                };
                let emit = |(&class, operand)| self.emit(b, operand, fixed_size(class).or(main)?);
                let sources = op.operands().iter().zip(operands).map(emit);
                let sources: SmallVec<[Swizzled; 3]> = sources.collect::<Option<_>>()?;
                b.alu_sized(op, &sources, bits)
            }
        };
        Some(value.component(0))
    }
}
