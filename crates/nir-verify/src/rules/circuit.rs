//! Both sides of an instance as a row of gates over the rule's variables.

use nir_core::{AluOp, Evaluation, Target, Value};

use nir_passes::rules::{Condition, Facts, Kind, Rule};

use super::instance::Instance;

#[derive(Clone, Copy)]
pub enum Function {
    Constant(u64),
    Operation(AluOp, u8),
    /// Whether the operands meet a condition of the rule.
    Test(Condition),
}

pub struct Gate {
    pub function: Function,
    /// The wires of its operands. Those that it lacks are wire 0.
    pub operands: [usize; 3],
}

/// The first wires carry the variables, and each gate adds one.
pub struct Circuit {
    pub variables: usize,
    pub gates: Vec<Gate>,
    /// Of each wire.
    pub sizes: Vec<u8>,
    /// The wires below this one belong to the pattern, and the last of them is its root.
    pub pattern_end: usize,
    pub replacement: usize,
    pub tests: Vec<usize>,
}

impl Circuit {
    pub fn new(rule: &Rule, instance: &Instance) -> Self {
        let nodes = rule.pattern.iter().zip(&instance.values);
        let mut wires: Vec<Value> = nodes
            .filter(|(node, _)| matches!(node.kind, Kind::Variable { .. }))
            .map(|(_, &value)| value)
            .collect();
        let sizes = wires
            .iter()
            .map(|&value| instance.shader.entry()[value].shape.bits)
            .collect();
        let mut circuit = Self {
            variables: wires.len(),
            gates: Vec::new(),
            sizes,
            pattern_end: 0,
            replacement: 0,
            tests: Vec::new(),
        };
        circuit.pattern_end = circuit.wire(instance, instance.values[0], &mut wires) + 1;
        circuit.replacement = circuit.wire(
            instance,
            instance.replacement.expect("the instance is valid"),
            &mut wires,
        );
        for &(condition, nodes) in rule.conditions.iter().filter(|(condition, _)| {
            !matches!(condition, Condition::Place(_) | Condition::NotBothConst)
        }) {
            let [a, b] = nodes
                .map(|node| circuit.wire(instance, instance.values[usize::from(node)], &mut wires));
            let test = circuit.add(Function::Test(condition), [a, b, 0], 1);
            circuit.tests.push(test);
        }
        circuit
    }

    fn add(&mut self, function: Function, operands: [usize; 3], bits: u8) -> usize {
        self.gates.push(Gate { function, operands });
        self.sizes.push(bits);
        self.sizes.len() - 1
    }

    fn wire(&mut self, instance: &Instance, value: Value, wires: &mut Vec<Value>) -> usize {
        if let Some(known) = wires.iter().position(|&wired| wired == value) {
            return known;
        }
        let (code, mut operands) = (instance.shader.entry(), [0; 3]);
        for (wire, operand) in operands.iter_mut().zip(code.arguments(value)) {
            *wire = self.wire(instance, operand, wires);
        }
        let function = match code.as_alu(value) {
            Some(alu) => Function::Operation(alu.op, alu.bits),
            None => Function::Constant(code.splat_constant(value).expect("all else is a variable")),
        };
        wires.push(value);
        self.add(function, operands, code[value].shape.bits)
    }

    /// The wires that the pattern's float operations read or write as floats.
    pub fn float_wires(&self) -> Vec<usize> {
        let mut wires = Vec::new();
        for (wire, gate) in (self.variables..self.pattern_end).zip(&self.gates) {
            if let Function::Operation(op, _) = gate.function {
                wires.extend(
                    op.operands()
                        .iter()
                        .zip(gate.operands)
                        .filter(|(class, _)| class.is_float())
                        .map(|(_, operand)| operand),
                );
                wires.extend(op.result().is_float().then_some(wire));
            }
        }
        wires
    }

    pub fn compute(&self, index: usize, target: &Target, operands: [u64; 3]) -> u64 {
        let (gate, [a, b, _]) = (&self.gates[index], operands);
        let size = self.sizes[gate.operands[0]];
        match gate.function {
            Function::Constant(bits) => bits,
            Function::Operation(op, bits) => op.evaluate(
                &Evaluation {
                    target,
                    bits,
                    result_bits: self.sizes[self.variables + index],
                },
                operands,
            ),
            Function::Test(Condition::Float(facts)) => {
                Facts::of_bits(a, size).contains(facts).into()
            }
            Function::Test(
                Condition::Bits(test) | Condition::Bound(test) | Condition::Constants(test),
            ) => test.holds(a, b, size).into(),
            Function::Test(Condition::Place(_) | Condition::NotBothConst) => 1,
        }
    }

    /// For each gate of at most two narrow operands, all its results.
    pub fn tables(&self, target: &Target) -> Vec<Option<Vec<u64>>> {
        let table = |(index, gate): (usize, &Gate)| {
            let is_narrow = gate.operands[..2].iter().all(|&wire| self.sizes[wire] <= 8)
                && !matches!(gate.function, Function::Operation(op, _) if op.operands().len() == 3);
            let [first, second] =
                [0, 1].map(|operand| nir_core::float::mask(self.sizes[gate.operands[operand]]));
            is_narrow.then(|| {
                (0..1 << 16)
                    .map(|both| {
                        self.compute(index, target, [both & 255 & first, both >> 8 & second, 0])
                    })
                    .collect()
            })
        };
        self.gates.iter().enumerate().map(table).collect()
    }

    /// Adds each gate's column to those of the variables.
    pub fn run(&self, target: &Target, tables: &[Option<Vec<u64>>], columns: &mut Vec<Vec<u64>>) {
        for (index, gate) in self.gates.iter().enumerate() {
            let [a, b, c] = gate.operands.map(|wire| &columns[wire]);
            let column = match tables.get(index).and_then(Option::as_ref) {
                Some(table) => a
                    .iter()
                    .zip(b)
                    .map(|(a, b)| table[(a | b << 8) as usize])
                    .collect(),
                None => (0..a.len())
                    .map(|row| self.compute(index, target, [a[row], b[row], c[row]]))
                    .collect(),
            };
            columns.push(column);
        }
    }
}
