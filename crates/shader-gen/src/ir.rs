//! Builds IR directly, to reach what GLSL cannot say: every opcode at every size, phis, registers,
//! indices out of range, and `halt`. All float arithmetic is exact.

use nir_core::{
    AluOp, Base, Class, Editor, Freedoms, FunctionId, Intrinsic, Jump, Mode, Reduction, Scalar,
    Shader, Shape, Space, Stage, Subgroup, Swizzled, Type, Value, Variable, VariableData,
};

use crate::dice::Dice;
use crate::setting::{LANE_WORD, STORAGE_WORDS, WORDS};

const SIZES: [u8; 7] = [1, 8, 16, 32, 32, 32, 64];
const MAX_DEPTH: usize = 5;

struct Builder<'d, 'e> {
    b: Editor<'e>,
    dice: &'d mut Dice,
    /// The values that dominate the cursor, and whether each may be a NaN with any payload.
    values: Vec<(Value, bool)>,
    registers: Vec<Value>,
    variables: Vec<Variable>,
    /// Each takes a deref of one variable's type.
    callees: &'d [(FunctionId, Type)],
    depth: usize,
    loops: usize,
    budget: usize,
}

pub(crate) fn generate(seed: u64, divisor: usize) -> Shader {
    let (mut dice, mut shader) = (Dice::new(seed), Shader::new(Stage::Vertex));
    let mut globals = Vec::new();
    for _ in 0..1 + dice.below(4) {
        let bits = dice.pick(&SIZES);
        let mut ty = Type::Vector(
            Scalar {
                base: if bits == 1 { Base::Bool } else { Base::Uint },
                bits,
            },
            dice.pick(&[1, 1, 2, 4]),
        );
        for _ in 0..dice.below(3) {
            ty = Type::array(ty, Some(dice.pick(&[1, 2, 3, 7])), None);
        }
        globals.push(
            shader
                .variables
                .push(VariableData::new("global", Mode::Private, ty)),
        );
    }
    let mut callees = Vec::new();
    for remaining in (0..=dice.below(3)).rev() {
        let (mut variables, ty) = (
            globals.clone(),
            shader.variables[dice.pick(&globals)].ty.clone(),
        );
        let (mut id, mut budget) = (Shader::ENTRY, (10 + dice.below(70)) / divisor);
        if remaining > 0 {
            let parameter =
                shader
                    .variables
                    .push(VariableData::new("parameter", Mode::Parameter, ty.clone()));
            variables.push(parameter);
            (id, budget) = (shader.add_function("callee", vec![parameter]), budget / 3);
        }
        let b = shader.edit(id);
        Builder {
            b,
            dice: &mut dice,
            values: Vec::new(),
            registers: Vec::new(),
            variables,
            callees: &callees,
            depth: 0,
            loops: 0,
            budget,
        }
        .function();
        callees.push((id, ty));
    }
    shader
}

impl Builder<'_, '_> {
    fn function(&mut self) {
        self.b.freedoms = Freedoms::empty();
        for _ in 0..3 {
            let shape = self.shape();
            self.registers.push(self.b.register(shape));
        }
        self.statements(usize::MAX);
        for _ in 0..6 {
            self.read_cell();
            self.observe(self.values[self.values.len() - 1]);
            let other = self.dice.pick(&self.values);
            self.observe(other);
        }
    }

    fn shape(&mut self) -> Shape {
        Shape::new(self.dice.pick(&SIZES), self.dice.pick(&[1, 1, 1, 2, 3, 4]))
    }

    /// The value with each NaN replaced by zero.
    fn settled(&mut self, (value, may_be_nan): (Value, bool)) -> Value {
        if !may_be_nan {
            return value;
        }
        let (is_nan, zero) = (self.b.fneu(value, value), self.b.float_like(value, 0.0));
        self.b.bcsel(is_nan, zero, value)
    }

    fn fresh(&mut self, bits: u8) -> Value {
        let word = 1 + self.dice.below(usize::from(WORDS) - 2) as u16;
        let input = if self.dice.one_in(4) {
            let (slot, offset) = (self.b.word(0), self.b.word(4 * u32::from(word)));
            self.b.intrinsic(
                Intrinsic::Load {
                    space: Space::Uniform,
                    reorder: true,
                },
                &[slot, offset],
                Shape::new(bits.max(32), 1),
            )
        } else {
            self.b
                .intrinsic(Intrinsic::LoadInput(word), &[], Shape::new(bits.max(32), 1))
        };
        let value = match bits {
            1 => {
                let limit = self.b.word(3);
                self.b.ilt(input, limit)
            }
            8 | 16 => self.b.u2u(input, bits),
            _ => input,
        };
        self.values.push((value, false));
        value
    }

    fn operand(&mut self, Shape { bits, components }: Shape, is_float: bool) -> Swizzled {
        let recent = self
            .values
            .iter()
            .rev()
            .filter(|(value, _)| self.b[*value].shape.bits == bits)
            .take(6);
        let value = match self.dice.among(recent.copied()) {
            _ if self.dice.one_in(4) => {
                let scalars: Vec<u64> = (0..self.dice.pick(&[1, components]))
                    .map(|_| {
                        if is_float {
                            self.dice.float(bits)
                        } else {
                            self.dice.integer(bits)
                        }
                    })
                    .collect();
                self.b.constant_bits(bits, &scalars)
            }
            Some((value, _)) if is_float => value,
            Some(known) if !self.dice.one_in(8) => self.settled(known),
            _ => self.fresh(bits),
        };
        let swizzle: Vec<u8> = (0..components)
            .map(|_| self.dice.below(self.b[value].shape.components.into()) as u8)
            .collect();
        Swizzled::new(value, &swizzle)
    }

    fn whole(&mut self, shape: Shape) -> Value {
        let source = self.operand(shape, false);
        self.b.materialize(source)
    }

    fn arithmetic(&mut self) {
        let (op, components) = (
            self.dice.pick(AluOp::ALL),
            self.dice.pick(&[1, 1, 1, 1, 2, 4]),
        );
        let main = self.dice.pick(op.operands()[op.sizing_operand()].sizes());
        let mut size = |class: Class| match class {
            _ if class.has_main_size() => main,
            Class::Truth => self.dice.pick(&[1, 1, 1, 32]),
            _ => self.dice.pick(class.sizes()),
        };
        let (sizes, bits): (Vec<u8>, _) = (
            op.operands().iter().map(|&class| size(class)).collect(),
            size(op.result()),
        );
        let operands: Vec<_> = op
            .operands()
            .iter()
            .zip(sizes)
            .map(|(class, bits)| self.operand(Shape::new(bits, components), class.is_float()))
            .collect();
        let result = self.b.alu_sized(op, &operands, bits);
        self.values.push((result, op.result().is_float()));
    }

    fn across_lanes(&mut self) {
        let (op, cluster) = (
            self.dice.pick(Reduction::ALL),
            self.dice.pick(&[2, 8, 64, 64]),
        );
        let subgroup = self.dice.pick(&[
            Subgroup::Size,
            Subgroup::Invocation,
            Subgroup::Elect,
            Subgroup::Ballot,
            Subgroup::ReadFirst,
            Subgroup::Shuffle,
            Subgroup::Shuffle,
            Subgroup::Reduce { op, cluster },
            Subgroup::InclusiveScan(op),
            Subgroup::ExclusiveScan(op),
        ]);
        let class = subgroup
            .reduction()
            .map_or(Class::Any, |op| op.alu().result());
        let bits = if subgroup == Subgroup::Ballot {
            1
        } else {
            self.dice.pick(class.sizes())
        };
        let value = self.operand(Shape::new(bits, 1), class.is_float());
        let operands = [self.b.materialize(value), self.whole(Shape::WORD)];
        let result = self
            .b
            .subgroup(subgroup, &operands[..subgroup.operand_count()]);
        self.values.push((result, class.is_float()));
    }

    fn leaf(&mut self) -> (Value, Shape) {
        let variable = self.dice.pick(&self.variables);
        let (mut deref, mut ty) = (
            self.b.deref(variable),
            self.b.variables()[variable].ty.clone(),
        );
        while let Some(element) = ty
            .element()
            .filter(|_| ty.shape().is_none() || self.dice.one_in(4))
        {
            let (mask, any) = (self.b.word(3), self.whole(Shape::WORD));
            let index = if self.dice.one_in(2) {
                self.b.word(self.dice.below(3) as u32)
            } else {
                self.b.iand(any, mask)
            };
            (deref, ty) = (self.b.deref_index(deref, index), element);
        }
        (deref, ty.shape().expect("the loop ends at a vector"))
    }

    fn read_cell(&mut self) {
        let value = if self.dice.one_in(3) {
            self.b.load_register(self.dice.pick(&self.registers))
        } else {
            let (deref, _) = self.leaf();
            self.b.load(deref)
        };
        self.values.push((value, false));
    }

    fn write_cell(&mut self) {
        if self.dice.one_in(3) {
            let register = self.dice.pick(&self.registers);
            let value = self.whole(self.b[register].shape);
            self.b.store_register(register, value);
        } else {
            let (deref, shape) = self.leaf();
            let (value, mask) = (
                self.whole(shape),
                1 + self.dice.below(shape.component_mask().into()),
            );
            self.b.store_masked(deref, value, mask as u8);
        }
    }

    /// Mixes one component into the lane's own storage, or stores it in an output.
    fn observe(&mut self, known: (Value, bool)) {
        let value = self.settled(known);
        let Shape { bits, components } = self.b[value].shape;
        let part = value.component(self.dice.below(components.into()) as u8);
        let word = match bits {
            1 => self.b.b2i(part, 32),
            64 => {
                let (low, high) = (self.b.unpack_64_low(part), self.b.unpack_64_high(part));
                self.b.iadd(low, high)
            }
            32 => self.b.materialize(part),
            _ => self.b.u2u(part, 32),
        };
        if self.dice.one_in(2) {
            self.b.intrinsic(
                Intrinsic::StoreOutput(self.dice.below(WORDS.into()) as u16),
                &[word],
                Shape::NONE,
            );
            return;
        }
        let (lane, stride) = (
            self.b
                .intrinsic(Intrinsic::LoadInput(LANE_WORD), &[], Shape::WORD),
            self.b.word(4 * STORAGE_WORDS),
        );
        let (start, own) = (
            self.b.imul(lane, stride),
            self.b
                .word(4 * self.dice.below(STORAGE_WORDS as usize) as u32),
        );
        let (slot, offset) = (self.b.word(0), self.b.iadd(start, own));
        let old = self.b.intrinsic(
            Intrinsic::Load {
                space: Space::Storage,
                reorder: false,
            },
            &[slot, offset],
            Shape::WORD,
        );
        let sum = self.b.iadd(old, word);
        self.b.intrinsic(
            Intrinsic::Store(Space::Storage),
            &[slot, offset, sum],
            Shape::NONE,
        );
    }

    fn statements(&mut self, most: usize) {
        for _ in 0..most {
            let Some(rest) = self.budget.checked_sub(1) else {
                return;
            };
            self.budget = rest;
            match self.dice.below(24) {
                0..3 if self.depth < MAX_DEPTH => self.branch(),
                3 | 4 if self.depth < MAX_DEPTH && self.loops < 2 => self.repeat(),
                5 | 6 => self.read_cell(),
                7..10 => self.write_cell(),
                10 | 11 if let Some(last) = self.values.last() => self.observe(*last),
                12 if let Some((callee, ty)) = self.dice.among(self.callees.iter()) => {
                    let fitting = self
                        .variables
                        .iter()
                        .filter(|&&variable| self.b.variables()[variable].ty == *ty);
                    let argument = self
                        .dice
                        .among(fitting)
                        .map(|&variable| self.b.deref(variable));
                    self.b.call(*callee, argument.as_slice());
                }
                13 | 14 => self.across_lanes(),
                _ => self.arithmetic(),
            }
        }
    }

    /// Gives a value of the shape, unless the region ends with a jump.
    fn region(&mut self, shape: Shape, may_jump: bool) -> Option<Value> {
        let (outer, count) = (self.values.len(), self.dice.below(7));
        self.depth += 1;
        self.statements(count);
        self.depth -= 1;
        let result = self.whole(shape);
        self.values.truncate(outer);
        let jumps: &[Jump] = if self.loops > 0 {
            &[
                Jump::Break,
                Jump::Break,
                Jump::Continue,
                Jump::Continue,
                Jump::Return,
            ]
        } else {
            &[Jump::Return, Jump::Return, Jump::Halt]
        };
        if may_jump && self.dice.one_in(if self.loops > 0 { 3 } else { 10 }) {
            self.b.jump(self.dice.pick(jumps));
            return None;
        }
        Some(result)
    }

    fn branch(&mut self) {
        let (condition, shape) = (self.operand(Shape::BOOL, false), self.shape());
        let test = self.b.begin_if(condition);
        let then = self.region(shape, true);
        self.b.begin_else(test);
        let otherwise = self.region(shape, true);
        self.b.end(test);
        match (then, otherwise) {
            (Some(then), Some(otherwise)) => self
                .values
                .push((self.b.merge_branches(test, then, otherwise), false)),
            // With one way out, what that branch defines dominates the rest.
            (only, other) => self
                .values
                .extend(only.or(other).map(|value| (value, false))),
        }
    }

    fn repeat(&mut self) {
        let bits = self.dice.pick(&[8, 16, 32, 32, 64]);
        let (counter, start) = (
            self.b.register(Shape::new(bits, 1)),
            self.dice.integer(bits),
        );
        let (step, trips) = (self.dice.pick(&[1, 1, -1, 3]), self.dice.below(5) as i64);
        let (first, end) = (
            self.b.int(bits, start as i64),
            self.b.int(bits, (start as i64).wrapping_add(step * trips)),
        );
        self.b.store_register(counter, first);
        let body = self.b.begin_loop();
        let (now, step) = (self.b.load_register(counter), self.b.int(bits, step));
        let (next, done) = (self.b.iadd(now, step), self.b.ieq(now, end));
        self.b.store_register(counter, next);
        let test = self.b.begin_if(done);
        self.b.jump(Jump::Break);
        self.b.end(test);
        // The header dominates the exit, so this value leaves the loop without a phi.
        self.values.push((now, false));
        self.loops += 1;
        let may_jump = self.dice.one_in(3);
        self.region(Shape::BOOL, may_jump);
        self.loops -= 1;
        self.b.end(body);
    }
}
