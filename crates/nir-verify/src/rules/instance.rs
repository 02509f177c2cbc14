//! A rule's pattern as IR, at one choice of sizes, beside what the rule makes of it.

use nir_core::{AluOp, Class, Editor, Freedoms, Op, Shader, Shape, Stage, Value};
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};

use super::inputs::interesting;
use nir_passes::rules::{self, Condition, Kind, Rule, RuleSet};

/// How many sets of operands are tried to meet a rule's conditions.
const ATTEMPTS: usize = 2000;

pub struct Instance {
    pub shader: Shader,
    /// The value at each node of the pattern.
    pub values: Vec<Value>,
    /// `None` if the rule leaves a size open.
    pub replacement: Option<Value>,
    /// The pass would come to this rule: no other takes the root, or a part of it, first.
    pub is_reached: bool,
}

impl Instance {
    pub fn all(rule: &Rule, set: &RuleSet) -> Result<Vec<Self>, String> {
        let unconditional = Rule {
            conditions: Vec::new(),
            ..rule.clone()
        };
        let mut random = SmallRng::seed_from_u64(1);
        let mut instances = Vec::new();
        for sizes in [1, 8, 16, 32, 64]
            .into_iter()
            .flat_map(|root| size_choices(rule, 0, root, vec![0; rule.pattern.len()]))
        {
            if Self::new(&unconditional, set, &sizes, &mut random).is_none() {
                continue;
            }
            let mut found = None;
            for instance in (0..ATTEMPTS)
                .filter_map(|_| Self::new(rule, set, &sizes, &mut random))
                .take(64)
            {
                if found.insert(instance).is_reached {
                    break;
                }
            }
            instances.extend(found);
        }
        for instance in &instances {
            let replacement = instance.replacement.ok_or("the size of a part of the replacement is open, or does not fit a number; write `op:32`")?;
            nir_validate::validate(&instance.shader)
                .map_err(|violation| format!("the replacement is not valid: {violation}"))?;
            let function = instance.shader.entry();
            if function[replacement].shape != function[instance.values[0]].shape {
                return Err("the replacement is not valid, as it has another size".to_owned());
            }
        }
        Ok(instances)
    }

    /// The pattern alone, at the sizes of this instance, with other constants.
    #[cfg(test)]
    pub fn redraw(&self, rule: &Rule, random: &mut SmallRng) -> Option<(Shader, Value)> {
        let sizes: Vec<u8> = self
            .values
            .iter()
            .map(|&value| self.shader.entry()[value].shape.bits)
            .collect();
        let mut shader = Shader::new(Stage::Fragment);
        let mut b = shader.edit(Shader::ENTRY);
        b.freedoms = rule.needs;
        let root = emit_pattern(
            &mut b,
            rule,
            0,
            &sizes,
            &mut vec![None; sizes.len()],
            random,
        )?;
        let user = b.inot(root);
        rules::find(&b, rule, root)?;
        drop(b);
        Some((shader, user))
    }

    fn new(rule: &Rule, set: &RuleSet, sizes: &[u8], random: &mut SmallRng) -> Option<Self> {
        let mut shader = Shader::new(Stage::Fragment);
        let mut b = shader.edit(Shader::ENTRY);
        let mut values = vec![None; sizes.len()];
        let root = emit_pattern(&mut b, rule, 0, sizes, &mut values, random)?;
        let values: Vec<Value> = values.into_iter().flatten().collect();
        b.inot(root);
        let found = rules::find(&b, rule, root)?;
        let first_rule = |value: Value| {
            let Op::Alu(op) = b[value].op else {
                return None;
            };
            let applies = |other: &&Rule| {
                rule.needs.contains(other.needs) && rules::find(&b, other, value).is_some()
            };
            set.rooted_at(op)
                .iter()
                .find(applies)
                .map(|other| other.name)
        };
        let mut operations = rule
            .pattern
            .iter()
            .zip(&values)
            .filter(|(node, _)| matches!(node.kind, Kind::Operation { .. }));
        let is_reached = operations.all(|(_, &value)| {
            first_rule(value) == (value == root).then_some(rule.name)
                && b.arguments(value)
                    .any(|operand| b.constant(operand).is_none())
        });
        b.freedoms = Freedoms::all();
        let replacement = rules::replacement(&mut b, rule, &found, sizes[0]).map(|view| view.value);
        drop(b);
        // The matcher may have taken commutative operands in another order.
        let values = found.0[..values.len()]
            .iter()
            .map(|view| view.value)
            .collect();
        Some(Self {
            shader,
            values,
            replacement,
            is_reached,
        })
    }
}

/// Every way to give sizes to the nodes from `index` down, if that node has `bits`.
fn size_choices(rule: &Rule, index: usize, bits: u8, mut sizes: Vec<u8>) -> Vec<Vec<u8>> {
    sizes[index] = bits;
    let Kind::Operation { op, operands, .. } = rule.pattern[index].kind else {
        return vec![sizes];
    };
    let options = |class: Class| {
        if class == Class::Truth {
            &[1]
        } else {
            class.sizes()
        }
    };
    let sizing = op.operands()[op.sizing_operand()];
    let mains = options(sizing)
        .iter()
        .filter(|&&main| !op.result().has_main_size() || main == bits);
    let with_main = |&main: &u8| {
        op.operands()
            .iter()
            .zip(operands)
            .fold(vec![sizes.clone()], |so_far, (&class, operand)| {
                let bits = if class.has_main_size() {
                    main
                } else {
                    options(class)[0]
                };
                so_far
                    .into_iter()
                    .flat_map(|sizes| size_choices(rule, operand.into(), bits, sizes))
                    .collect()
            })
    };
    mains
        .filter(|_| options(op.result()).contains(&bits))
        .flat_map(with_main)
        .collect()
}

fn emit_pattern(
    b: &mut Editor,
    rule: &Rule,
    index: usize,
    sizes: &[u8],
    values: &mut [Option<Value>],
    random: &mut SmallRng,
) -> Option<Value> {
    let bits = sizes[index];
    let value = match rule.pattern[index].kind {
        Kind::Operation { op, operands, .. } => {
            let operands = operands[..op.operands().len()]
                .iter()
                .map(|&operand| emit_pattern(b, rule, operand.into(), sizes, values, random));
            let operands: Vec<Value> = operands.collect::<Option<_>>()?;
            b.alu_sized(op, &operands, bits)
        }
        Kind::Known(first) => {
            values[usize::from(first)].filter(|&value| b[value].shape.bits == bits)?
        }
        Kind::Literal(literal) => b.constant_bits(bits, &[literal.at(bits)?]),
        Kind::Variable { is_constant: true } => {
            b.constant_bits(bits, &[*interesting(bits, true).choose(random)?])
        }
        Kind::Variable { is_constant: false } => {
            let is_about_it = |(condition, nodes): &(Condition, [u8; 2])| {
                nodes.contains(&(index as u8))
                    && !matches!(condition, Condition::Place(_) | Condition::NotBothConst)
            };
            if rule.conditions.iter().any(is_about_it) && bits > 1 {
                something_known(b, bits, random)
            } else {
                b.undef(Shape::new(bits, 1))
            }
        }
    };
    values[index] = Some(value);
    Some(value)
}

/// A value of which the analyses know something.
fn something_known(b: &mut Editor, bits: u8, random: &mut SmallRng) -> Value {
    let (unknown, truth) = (b.undef(Shape::new(bits, 1)), b.undef(Shape::BOOL));
    let [first, second] = [(); 2].map(|()| {
        b.constant_bits(
            bits,
            &[*interesting(bits, true)
                .choose(random)
                .expect("there are some")],
        )
    });
    let float_op = [AluOp::FSat, AluOp::FFract, AluOp::FFloor, AluOp::FAbs]
        .choose(random)
        .copied();
    match (random.random_range(0..4), float_op) {
        (0, Some(op)) if bits >= 16 => b.alu(op, &[unknown]),
        (1, _) => b.umin(unknown, first),
        (2, _) => first,
        _ => b.bcsel(truth, first, second),
    }
}
