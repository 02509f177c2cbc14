//! Proves a rule on integers and truths for all operands, with the solver.

use std::time::Duration;

use nir_core::{Target, float};
use nir_passes::rules::{BitTest, Condition, Rule};

use super::RuleStanding;
use super::circuit::{Circuit, Function};
use super::verdict::compare_bits;
use crate::Solver;
use crate::proof::Answer;
use crate::proof::terms::{Script, constant, is_exact};

const TIME_LIMIT: Duration = Duration::from_secs(1);

fn test_term(test: BitTest, [a, b]: [&str; 2], size: u8) -> Option<String> {
    let number = |value: u64| constant(value, size);
    let zero = number(0);
    Some(match test {
        BitTest::SignClear => format!("(bvult {a} {})", number(float::sign_bit(size))),
        BitTest::Fits24Bits => format!("(bvule {a} {})", number(float::mask(24))),
        BitTest::Disjoint => format!("(= (bvand {a} {b}) {zero})"),
        BitTest::Within => format!("(= (bvand {a} {b}) {a})"),
        BitTest::Below => format!("(bvult {a} {b})"),
        BitTest::AtMost => format!("(bvule {a} {b})"),
        BitTest::PowerOfTwo => {
            format!("(and (distinct {a} {zero}) (= (bvand {a} (bvneg {a})) {a}))")
        }
        BitTest::SumBelow32 if size >= 8 => {
            format!(
                "(and (bvult {a} {0}) (bvult {b} {0}) (bvult (bvadd {a} {b}) {0}))",
                number(32)
            )
        }
        _ => return None,
    })
}

/// Adds an instance's terms. Gives the condition under which it is wrong, unless it has floats.
fn violation(circuit: &Circuit, variables: &[String], script: &mut Script) -> Option<String> {
    let mut wires = variables.to_vec();
    for (wire, gate) in (circuit.variables..).zip(&circuit.gates) {
        let [a, b, c] = gate.operands.map(|operand| wires[operand].as_str());
        let sizes = [0, 1].map(|index| circuit.sizes[gate.operands[index]]);
        wires.push(match gate.function {
            Function::Constant(bits) => constant(bits, circuit.sizes[wire]),
            Function::Operation(op, size) if is_exact(op) && !op.is_float() => {
                script.operation(op, (size, circuit.sizes[wire]), [a, b, c])
            }
            Function::Test(
                Condition::Bits(test) | Condition::Bound(test) | Condition::Constants(test),
            ) if sizes[0] == sizes[1] => test_term(test, [a, b], sizes[0])?,
            _ => return None,
        });
    }
    let tests: Vec<&str> = circuit
        .tests
        .iter()
        .map(|&test| wires[test].as_str())
        .collect();
    let (old, new) = (&wires[circuit.pattern_end - 1], &wires[circuit.replacement]);
    Some(format!(
        "(and true {} (distinct {old} {new}))",
        tests.join(" ")
    ))
}

pub fn prove(rule: &Rule, circuits: &[Circuit], solver: &Solver) -> Result<RuleStanding, String> {
    let (mut script, mut variables, mut violations) = (Script::default(), Vec::new(), Vec::new());
    for circuit in circuits {
        let first = variables.len();
        for &size in &circuit.sizes[..circuit.variables] {
            variables.push(format!("operand{}", variables.len()));
            script.declare(&variables[variables.len() - 1], size);
        }
        violations.extend(violation(circuit, &variables[first..], &mut script));
    }
    if violations.is_empty() {
        return Ok(RuleStanding::Tested);
    }
    script.assert(&format!("(or false {})", violations.join(" ")));
    match solver.check(&script.text, &variables, TIME_LIMIT) {
        Answer::Unsatisfiable if violations.len() == circuits.len() => {
            return Ok(RuleStanding::Proved);
        }
        // The opcode table has the last word.
        Answer::Satisfied(values) => {
            let mut columns = values.into_iter().map(|value| vec![value]);
            for circuit in circuits {
                let own = columns.by_ref().take(circuit.variables).collect();
                compare_bits(rule, circuit, &Target::IEEE, &[], own)?;
            }
        }
        _ => {}
    }
    Ok(RuleStanding::Tested)
}
