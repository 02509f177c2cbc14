//! Whether the two sides of an instance agree as far as the rule's freedoms demand.

use nir_core::{Division, Evaluation, FlrpFormula, Freedoms, Target, float};
use nir_float_check::{Ball, BallStep, Computed, Ideal, Manner, Verdict, Word};
use nir_passes::rules::Rule;

use super::circuit::{Circuit, Function};
use super::inputs;

/// What a rule that may round must meet.
#[derive(Clone, Copy, PartialEq)]
pub enum Standard {
    /// It is an identity of the real numbers. All built-in rules are.
    #[cfg(test)]
    Identity,
    /// That, or it stays within the error that the specifications permit.
    PermittedError,
}

/// IEEE arithmetic, then all else that a profile can change, and last flushing.
fn targets() -> [Target; 3] {
    let mut other = Target::IEEE.with_ffma(&[]);
    other.division = Division::Reciprocal;
    other.float32.native_flrp = Some(FlrpFormula::Fast);
    let mut flushing = Target::IEEE;
    for traits in [
        &mut flushing.float16,
        &mut flushing.float32,
        &mut flushing.float64,
    ] {
        traits.flush_subnormals = true;
    }
    [Target::IEEE, other, flushing]
}

pub fn compare(rule: &Rule, circuit: &Circuit, standard: Standard) -> Result<(), String> {
    let (sizes, floats) = (&circuit.sizes[..circuit.variables], circuit.float_wires());
    let integers = (0..circuit.variables).any(|wire| !floats.contains(&wire) && sizes[wire] > 1);
    if !rule.needs.is_exact() {
        return compare_unrounded(rule, circuit, standard, inputs::some(sizes, integers, 1200));
    }
    let uses_floats = circuit
        .gates
        .iter()
        .any(|gate| matches!(gate.function, Function::Operation(op, _) if op.is_float()));
    let count = if uses_floats {
        3 - usize::from(rule.skips_flush)
    } else {
        1
    };
    targets()[..count].iter().try_for_each(|target| {
        if inputs::can_exhaust(sizes) {
            let tables = if sizes.iter().sum::<u8>() > 16 {
                circuit.tables(target)
            } else {
                Vec::new()
            };
            inputs::all(sizes)
                .try_for_each(|columns| compare_bits(rule, circuit, target, &tables, columns))
        } else {
            compare_bits(
                rule,
                circuit,
                target,
                &[],
                inputs::some(sizes, integers, 8000),
            )
        }
    })
}

fn describe(circuit: &Circuit, columns: &[Vec<u64>], row: usize) -> String {
    let variables: Vec<String> = (0..circuit.variables)
        .map(|wire| format!("{:#x}:{}", columns[wire][row], circuit.sizes[wire]))
        .collect();
    let [old, new] = [circuit.pattern_end - 1, circuit.replacement].map(|wire| columns[wire][row]);
    format!("for {} ({old:#x}, then {new:#x})", variables.join(", "))
}

pub fn compare_bits(
    rule: &Rule,
    circuit: &Circuit,
    target: &Target,
    tables: &[Option<Vec<u64>>],
    mut columns: Vec<Vec<u64>>,
) -> Result<(), String> {
    circuit.run(target, tables, &mut columns);
    let (root, floats) = (circuit.pattern_end - 1, circuit.float_wires());
    let (old, new) = (&columns[root], &columns[circuit.replacement]);
    if old == new {
        return Ok(());
    }
    let is_float = circuit.sizes[root] >= 16 && !floats.is_empty();
    let is_excused = |row: usize| {
        let value = |wire: usize| float::decode(columns[wire][row], circuit.sizes[wire]);
        let (old, new) = (value(root), value(circuit.replacement));
        (is_float && old.is_nan() && new.is_nan())
            || (is_float && rule.needs.contains(Freedoms::SIGNED_ZERO) && old == 0.0 && new == 0.0)
            || (rule.needs.contains(Freedoms::NAN)
                && floats.iter().any(|&wire| value(wire).is_nan()))
            || (rule.needs.contains(Freedoms::INFINITY)
                && floats.iter().any(|&wire| value(wire).is_infinite()))
    };
    let fails = |&row: &usize| {
        old[row] != new[row]
            && circuit.tests.iter().all(|&test| columns[test][row] != 0)
            && !is_excused(row)
    };
    (0..old.len()).find(fails).map_or(Ok(()), |row| {
        Err(format!(
            "the bits differ {}",
            describe(circuit, &columns, row)
        ))
    })
}

/// Whether the replacement's float lies within the pattern's permitted error, or that is too wide to say.
fn is_within_error(circuit: &Circuit, columns: &[Vec<u64>], row: usize) -> bool {
    let ball = |wire: usize| Ball::of_bits(columns[wire][row], circuit.sizes[wire].max(16));
    let mut balls: Vec<Option<Ball>> = (0..circuit.variables).map(ball).collect();
    let mut is_decided = true;
    for (wire, gate) in (circuit.variables..).zip(&circuit.gates) {
        balls.push(match gate.function {
            Function::Operation(op, bits) if op.is_float() => {
                let evaluation = Evaluation {
                    target: &Target::IEEE,
                    bits,
                    result_bits: circuit.sizes[wire],
                };
                let mut step = BallStep::new(Manner::default(), bits.max(16));
                let operands = gate
                    .operands
                    .map(|operand| balls[operand].unwrap_or(Ball::exact(0.0)));
                let computed = step.compute(
                    op,
                    &evaluation,
                    operands,
                    gate.operands.map(|operand| columns[operand][row]),
                );
                is_decided &= step.is_decided || wire >= circuit.pattern_end;
                match computed {
                    Computed::Float(ball) => Some(ball),
                    _ => None,
                }
            }
            _ => ball(wire),
        });
    }
    let (root, news) = (
        circuit.pattern_end - 1,
        [balls[circuit.replacement], ball(circuit.replacement)],
    );
    let is_near = |old: Ball| {
        news.iter()
            .flatten()
            .any(|new| (new.value - old.value).abs() <= old.radius + old.noise + new.noise)
    };
    !is_decided || (circuit.float_wires().contains(&root) && balls[root].is_some_and(is_near))
}

fn compare_unrounded(
    rule: &Rule,
    circuit: &Circuit,
    standard: Standard,
    mut columns: Vec<Vec<u64>>,
) -> Result<(), String> {
    circuit.run(&Target::IEEE, &[], &mut columns);
    let (root, floats) = (circuit.pattern_end - 1, circuit.float_wires());
    let mut proven = 0;
    for row in (0..columns[0].len())
        .filter(|&row| circuit.tests.iter().all(|&test| columns[test][row] != 0))
    {
        let mut ideal = Ideal::default();
        let mut words: Vec<Word> = columns[..circuit.variables]
            .iter()
            .map(|column| Word {
                bits: column[row],
                tag: 0,
            })
            .collect();
        for (wire, gate) in (circuit.variables..).zip(&circuit.gates) {
            words.push(match gate.function {
                Function::Operation(op, bits) => {
                    let evaluation = Evaluation {
                        target: &Target::IEEE,
                        bits,
                        result_bits: circuit.sizes[wire],
                    };
                    ideal.evaluate(
                        op,
                        rule.needs,
                        &evaluation,
                        gate.operands.map(|operand| words[operand]),
                    )
                }
                _ => Word {
                    bits: columns[wire][row],
                    tag: 0,
                },
            });
        }
        let value = |wire: usize| float::decode(columns[wire][row], circuit.sizes[wire]);
        let (old, new) = (value(root), value(circuit.replacement));
        let turns_zero = old == 0.0
            && new == 0.0
            && old.to_bits() != new.to_bits()
            && floats.iter().all(|&wire| value(wire).is_finite());
        if turns_zero && !rule.needs.contains(Freedoms::SIGNED_ZERO) {
            return Err(format!(
                "the sign of a zero changes {}",
                describe(circuit, &columns, row)
            ));
        }
        let is_nan =
            |bits| floats.contains(&root) && float::decode(bits, circuit.sizes[root]).is_nan();
        // Larger values may overflow when they are regrouped, which the rule's freedoms allow.
        if floats.iter().all(|&wire| {
            value(wire).abs() <= 16.0 && ideal.value(words[wire], circuit.sizes[wire]).is_finite()
        }) && is_nan(columns[circuit.replacement][row])
            && is_nan(words[circuit.replacement].bits)
        {
            return Err(format!(
                "a defined result becomes NaN {}",
                describe(circuit, &columns, row)
            ));
        }
        match Ideal::compare(
            (&ideal, words[root]),
            (&ideal, words[circuit.replacement]),
            circuit.sizes[root],
        ) {
            Verdict::Miscompile
                if standard == Standard::PermittedError
                    && is_within_error(circuit, &columns, row) =>
            {
                proven += 1
            }
            Verdict::Miscompile => {
                return Err(format!(
                    "it is no identity {}",
                    describe(circuit, &columns, row)
                ));
            }
            Verdict::Permitted => {
                proven += u32::from(floats.iter().all(|&wire| value(wire).is_finite()))
            }
            _ => {}
        }
    }
    if proven < 10 {
        Err("too few finite operands meet its conditions".to_owned())
    } else {
        Ok(())
    }
}
