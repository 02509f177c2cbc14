//! Matches a pattern, trying both orders of each commutative operation.

use nir_core::{Class, Freedoms, Function, Inst, Op, Swizzled};

use super::rule::{Kind, MAX_NODES, Rule, Size};

/// The scalar that stands at each node of the pattern.
pub struct Match(pub [Swizzled; MAX_NODES]);

impl Match {
    fn operations<'a>(&'a self, rule: &'a Rule) -> impl Iterator<Item = Inst> + 'a {
        let nodes = rule.pattern.iter().zip(&self.0);
        nodes
            .filter(|(node, _)| matches!(node.kind, Kind::Operation { .. }))
            .map(|(_, view)| view.value)
    }

    /// The freedoms that all matched operations have.
    pub fn freedoms(&self, function: &Function, rule: &Rule) -> Freedoms {
        self.operations(rule).fold(Freedoms::all(), |common, inst| {
            common & function[inst].freedoms
        })
    }

    /// The sizes of the matched values that may be floats.
    pub fn float_sizes<'a>(
        &'a self,
        function: &'a Function,
        rule: &Rule,
    ) -> impl Iterator<Item = u8> + 'a {
        let sizes = self.0[..rule.pattern.len()]
            .iter()
            .map(|view| function[view.value].shape.bits);
        sizes.filter(|&bits| bits >= 16)
    }
}

pub fn find(function: &Function, rule: &Rule, root: Inst) -> Option<Match> {
    let mut found = Match([root.component(0); MAX_NODES]);
    match_from(function, rule, &mut found, 0).then_some(found)
}

/// Matches the nodes from `index` on. Each has been given its value by its parent.
fn match_from(function: &Function, rule: &Rule, found: &mut Match, index: usize) -> bool {
    let Some(node) = rule.pattern.get(index) else {
        return is_acceptable(function, rule, found);
    };
    let view = found.0[index];
    let data = &function[view.value];
    let fits = match node.kind {
        Kind::Variable { is_constant } => !is_constant || matches!(data.op, Op::Const(_)),
        Kind::Known(first) => is_same(function, view, found.0[usize::from(first)]),
        Kind::Literal(literal) => function
            .splat_constant(view)
            .is_some_and(|raw| literal.at(data.shape.bits) == Some(raw)),
        Kind::Operation {
            op,
            operands,
            used_once,
        } => {
            if data.op != Op::Alu(op)
                || data.shape.components != 1
                || (used_once && !function.is_used_once(view.value))
            {
                return false;
            }
            for (&node, operand) in operands.iter().zip(function.operands(view.value)) {
                found.0[usize::from(node)] = function.source(operand);
            }
            if op.is_commutative() {
                if match_from(function, rule, found, index + 1) {
                    return true;
                }
                found.0.swap(operands[0].into(), operands[1].into());
            }
            true
        }
    };
    fits && match_from(function, rule, found, index + 1)
}

fn is_same(function: &Function, a: Swizzled, b: Swizzled) -> bool {
    a == b
        || function.splat_constant(a).is_some_and(|raw| {
            function.splat_constant(b) == Some(raw)
                && function[a.value].shape.bits == function[b.value].shape.bits
        })
}

/// The sizes and the conditions. Rules know only truths of 1 bit.
fn is_acceptable(function: &Function, rule: &Rule, found: &Match) -> bool {
    let view = |node: u8| found.0[usize::from(node)];
    let bits = |node: u8| function[view(node).value].shape.bits;
    let sizes_fit = (0..).zip(&rule.pattern).all(|(index, node)| {
        let truths_fit = match node.kind {
            Kind::Operation { op, operands, .. } => {
                (op.result() != Class::Truth || bits(index) == 1)
                    && (op.operands()[0] != Class::Truth || bits(operands[0]) == 1)
            }
            _ => true,
        };
        truths_fit
            && match node.size {
                Size::Free => true,
                Size::Bits(wanted) => bits(index) == wanted,
                Size::Like(other) => bits(index) == bits(other),
            }
    });
    sizes_fit
        && rule
            .conditions
            .iter()
            .all(|&(condition, [a, b])| condition.holds(function, view(a), view(b)))
}
