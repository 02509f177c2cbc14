//! Instruction selection. Constants, vectors, moves, negations and most saturations cost nothing.

use cranelift_entity::{PrimaryMap, SecondaryMap};
use nir_core::{
    Alu, AluOp, Block, Class, Construct, Function, Intrinsic, Jump, Op, Position, Region, Shape,
    Swizzled, Target, User, Value,
};
use smallvec::SmallVec;

use crate::isa::{Code, Operand, Operation, Place, Virtual};
use crate::{Error, Profile};

/// What writes a virtual register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Writer {
    /// One instruction, which comes before every use.
    Once,
    /// A copy at the end of each predecessor.
    Phi,
    /// Any copies, the first of them at the top of the program.
    Register,
}

#[derive(Clone, Copy, Debug)]
pub struct VirtualData {
    pub bits: u8,
    pub writer: Writer,
}

pub type Virtuals = PrimaryMap<Virtual, VirtualData>;

/// Code on virtual registers.
pub struct Selected {
    pub code: Code,
    pub values: Virtuals,
}

type Operands = SmallVec<[Operand; 4]>;

pub fn select(function: &Function, profile: &Profile) -> Result<Selected, Error> {
    let mut selector = Selector {
        function,
        profile,
        code: Code::default(),
        values: Virtuals::new(),
        first_component: SecondaryMap::with_capacity(function.inst_capacity()),
        components: Vec::new(),
        saturable: SecondaryMap::new(),
        phi_copies: SecondaryMap::new(),
        left_by_break: false,
    };
    selector.declare_phis();
    selector.region(Region::Body)?;
    Ok(Selected {
        code: selector.code,
        values: selector.values,
    })
}

struct Selector<'a> {
    function: &'a Function,
    profile: &'a Profile,
    code: Code,
    values: Virtuals,
    /// Where each IR value's operands begin in `components`.
    first_component: SecondaryMap<Value, u32>,
    components: Vec<Operand>,
    /// The instruction that writes a virtual register, if it could saturate it.
    saturable: SecondaryMap<Virtual, Option<u32>>,
    /// The phis that each block feeds, with what it feeds them.
    phi_copies: SecondaryMap<Block, Vec<(Value, Value)>>,
    /// Whether the innermost loop has had a `break` that can be reached.
    left_by_break: bool,
}

impl Selector<'_> {
    fn fresh(&mut self, bits: u8, writer: Writer) -> Operand {
        Operand::new(
            Place::Virtual(self.values.push(VirtualData { bits, writer })),
            bits,
        )
    }

    fn bind(&mut self, value: Value, operands: &[Operand]) {
        self.first_component[value] = self.components.len() as u32;
        self.components.extend_from_slice(operands);
    }

    /// Gives each of a value's components a new virtual register.
    fn define(&mut self, value: Value, writer: Writer) -> Operands {
        let shape = self.function[value].shape;
        let operands: Operands = (0..shape.components)
            .map(|_| self.fresh(shape.bits, writer))
            .collect();
        self.bind(value, &operands);
        operands
    }

    fn whole(&self, value: Value) -> &[Operand] {
        let count = self.function[value].shape.components;
        &self.components[self.first_component[value] as usize..][..count.into()]
    }

    fn component(&self, source: Swizzled, index: usize) -> Operand {
        self.whole(source.value)[usize::from(source.components()[index])]
    }

    fn zeros(&self, value: Value) -> Operands {
        let shape = self.function[value].shape;
        Operands::from_elem(Operand::immediate(0, shape.bits), shape.components.into())
    }

    fn lacks(&self, what: impl Into<String>, position: Position) -> Error {
        Error::Unsupported {
            gpu: self.profile.name.clone(),
            what: what.into(),
            position,
        }
    }

    /// A phi of one source is just another name for it.
    fn declare_phis(&mut self) {
        let function = self.function;
        for phi in function.blocks().flat_map(|block| function.phis(block)) {
            if function.operands(phi).len() > 1 {
                self.define(phi, Writer::Phi);
                for (predecessor, source) in function.phi_sources(phi) {
                    self.phi_copies[predecessor].push((phi, source));
                }
            }
        }
    }

    /// Selects the part of a region that can be reached, and tells whether its end can.
    fn region(&mut self, region: Region) -> Result<bool, Error> {
        let function = self.function;
        for block in function.siblings_from(function.span(region).first) {
            if !self.block(block)? {
                return Ok(false);
            }
            if let Some(construct) = function.construct_after(block)
                && !nir_core::limits::recurse(|| self.construct(construct))?
            {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn construct(&mut self, construct: Construct) -> Result<bool, Error> {
        let position = self.function[construct].position;
        let Some(condition) = self.function.condition(construct) else {
            let outer = std::mem::take(&mut self.left_by_break);
            self.code.push(Operation::Loop, &[], &[], position);
            self.region(Region::Loop(construct))?;
            self.code.push(Operation::EndLoop, &[], &[], position);
            return Ok(std::mem::replace(&mut self.left_by_break, outer));
        };
        let condition = self.truth(self.whole(condition)[0], position);
        self.code.push(Operation::If, &[], &[condition], position);
        let then = self.region(Region::Then(construct))?;
        self.code.push(Operation::Else, &[], &[], position);
        let otherwise = self.region(Region::Else(construct))?;
        self.code.push(Operation::EndIf, &[], &[], position);
        Ok(then || otherwise)
    }

    /// A truth value as one bit.
    fn truth(&mut self, operand: Operand, position: Position) -> Operand {
        if operand.bits == 1 {
            return operand;
        }
        let result = self.fresh(1, Writer::Once);
        let compare = Operation::Alu {
            op: AluOp::INe,
            saturate: false,
        };
        self.code.push(
            compare,
            &[result],
            &[operand, Operand::immediate(0, 32)],
            position,
        );
        result
    }

    fn block(&mut self, block: Block) -> Result<bool, Error> {
        let function = self.function;
        for inst in function.insts(block) {
            self.instruction(inst)?;
        }
        let copies = std::mem::take(&mut self.phi_copies[block]);
        if let Some(&(first, _)) = copies.first() {
            let results: Operands = copies
                .iter()
                .flat_map(|&(phi, _)| self.whole(phi))
                .copied()
                .collect();
            let sources: Operands = copies
                .iter()
                .flat_map(|&(_, source)| self.whole(source))
                .copied()
                .collect();
            self.code.push(
                Operation::Copy,
                &results,
                &sources,
                function[first].position,
            );
        }
        let (Some(jump), Some(last)) = (function.jump_of(block), function.last_inst(block)) else {
            return Ok(true);
        };
        let operation = match jump {
            Jump::Break => Operation::Break,
            Jump::Continue => Operation::Continue,
            Jump::Halt => Operation::Halt,
            Jump::Return => return Err(self.lacks("return", function[last].position)),
        };
        self.left_by_break |= jump == Jump::Break;
        self.code.push(operation, &[], &[], function[last].position);
        Ok(false)
    }

    fn instruction(&mut self, inst: Value) -> Result<(), Error> {
        let function = self.function;
        let (bits, position) = (function[inst].shape.bits, function[inst].position);
        let operands = match function[inst].op {
            Op::Const(_) => {
                let components = function.constant(inst).unwrap_or_default();
                components
                    .iter()
                    .map(|&raw| Operand::immediate(raw, bits))
                    .collect()
            }
            Op::Undef => self.zeros(inst),
            Op::Phi if function.operands(inst).len() == 0 => self.zeros(inst),
            Op::Phi if function.operands(inst).len() == 1 => {
                self.whole(function.argument(inst, 0)).into()
            }
            Op::Phi | Op::Jump(_) => return Ok(()),
            Op::Vec => function
                .operands(inst)
                .map(|operand| self.component(function.source(operand), 0))
                .collect(),
            Op::Alu(AluOp::IAdd) if let Some((base, _)) = self.displaced(inst) => {
                Operands::from_elem(self.component(base, 0), 1)
            }
            Op::Alu(_) => {
                let alu = function.as_alu(inst).expect("it is arithmetic");
                if !is_native(alu.op, alu.bits, &self.profile.target) {
                    return Err(self.lacks(format!("{}-bit {}", alu.bits, alu.op), position));
                }
                (0..alu.shape.components.into())
                    .map(|index| self.alu(&alu, index))
                    .collect()
            }
            Op::Intrinsic(intrinsic) => return self.intrinsic(inst, intrinsic),
            Op::Texture(texture) => {
                self.direct(inst, Operation::Texture(texture));
                return Ok(());
            }
            Op::Call(_) => return Err(self.lacks("call", position)),
            Op::DerefVariable(_) | Op::DerefIndex | Op::DerefField(_) => {
                return Err(self.lacks("deref", position));
            }
        };
        self.bind(inst, &operands);
        Ok(())
    }

    fn alu(&mut self, alu: &Alu, index: usize) -> Operand {
        let position = self.function[alu.inst].position;
        let mut sources: Operands = alu
            .operands()
            .iter()
            .map(|&source| self.component(source, index))
            .collect();
        if alu.op.operands()[0] == Class::Truth {
            sources[0] = self.truth(sources[0], position);
        }
        let first = sources[0];
        match alu.op {
            AluOp::Mov => return first,
            AluOp::FNeg if self.takes_modifiers(alu.inst) => {
                return Operand {
                    negate: !first.negate,
                    ..first
                };
            }
            AluOp::FAbs if self.takes_modifiers(alu.inst) => {
                return Operand {
                    absolute: true,
                    ..first.plain()
                };
            }
            AluOp::FSat if self.saturate_in_place(alu.operands()[0].value, first) => return first,
            _ => {}
        }
        let result = self.fresh(alu.shape.bits, Writer::Once);
        if let (Some(value), Class::Float | Class::Narrow | Class::NewFloat) =
            (result.as_virtual(), alu.op.result())
        {
            self.saturable[value] = self.has_one_use(alu).then_some(self.code.len() as u32);
        }
        self.code.push(
            Operation::Alu {
                op: alu.op,
                saturate: false,
            },
            &[result],
            &sources,
            position,
        );
        result
    }

    fn has_one_use(&self, alu: &Alu) -> bool {
        alu.shape.components == 1 && self.function.is_used_once(alu.inst)
    }

    /// Whether every use of a value is a source that can have modifiers.
    fn takes_modifiers(&self, value: Value) -> bool {
        let function = self.function;
        function.uses(value).all(|operand| {
            let User::Inst(user) = function.user(operand) else {
                return false;
            };
            let Op::Alu(op) = function[user].op else {
                return false;
            };
            let index = function.operands(user).position(|other| other == operand);
            index.is_some_and(|index| {
                op.operands()[index].is_float() || (op == AluOp::Bcsel && index > 0)
            })
        })
    }

    /// Makes the instruction that gives `value` saturate, if nothing else sees its result.
    fn saturate_in_place(&mut self, value: Value, operand: Operand) -> bool {
        let Some(index) = operand
            .as_virtual()
            .and_then(|register| self.saturable[register])
        else {
            return false;
        };
        let Operation::Alu { op, .. } = self.code.get(index as usize).operation else {
            return false;
        };
        // Through a move or another folded instruction, `value` could be one of several names.
        let direct = self.function[value].op == Op::Alu(op) && op != AluOp::FSat;
        if direct {
            self.code
                .set_operation(index as usize, Operation::Alu { op, saturate: true });
        }
        direct
    }

    fn intrinsic(&mut self, inst: Value, intrinsic: Intrinsic) -> Result<(), Error> {
        let function = self.function;
        let position = function[inst].position;
        let argument =
            |selector: &Self, index| Operands::from(selector.whole(function.argument(inst, index)));
        match intrinsic {
            Intrinsic::DeclareRegister => {
                let (zeros, register) = (self.zeros(inst), self.define(inst, Writer::Register));
                self.code.push(Operation::Copy, &register, &zeros, position);
            }
            Intrinsic::LoadRegister => {
                let (register, results) = (argument(self, 0), self.define(inst, Writer::Once));
                self.code
                    .push(Operation::Copy, &results, &register, position);
            }
            Intrinsic::StoreRegister => {
                self.code.push(
                    Operation::Copy,
                    &argument(self, 0),
                    &argument(self, 1),
                    position,
                );
            }
            Intrinsic::Derivative(derivative) => {
                for (source, result) in argument(self, 0)
                    .into_iter()
                    .zip(self.define(inst, Writer::Once))
                {
                    self.code.push(
                        Operation::Derivative(derivative),
                        &[result],
                        &[source],
                        position,
                    );
                }
            }
            Intrinsic::LoadInput(word) => self.direct(inst, Operation::LoadInput(word)),
            Intrinsic::StoreOutput(word) => self.direct(inst, Operation::StoreOutput(word)),
            Intrinsic::Load { space, .. } => {
                let mut sources = self.sources(inst);
                let address = function.argument(inst, space.has_slots().into());
                let displacement = self.displaced(address).map(|(_, bytes)| bytes);
                sources.extend(displacement.map(|bytes| Operand::immediate(bytes, 32)));
                let results = self.define(inst, Writer::Once);
                self.code
                    .push(Operation::Load(space), &results, &sources, position);
            }
            Intrinsic::Store(space) => self.direct(inst, Operation::Store(space)),
            Intrinsic::Atomic(space, op) => self.direct(inst, Operation::Atomic(space, op)),
            Intrinsic::BufferSize => self.direct(inst, Operation::BufferSize),
            Intrinsic::Discard | Intrinsic::DiscardIf => self.direct(inst, Operation::Discard),
            Intrinsic::IsHelper => self.direct(inst, Operation::IsHelper),
            Intrinsic::Subgroup(op) => self.direct(inst, Operation::Subgroup(op)),
            Intrinsic::RayQuery(op) => self.direct(inst, Operation::RayQuery(op)),
            Intrinsic::Barrier => self.direct(inst, Operation::Barrier),
            // The machine finishes each access before it begins the next.
            Intrinsic::MemoryBarrier => {}
            Intrinsic::EmitVertex(_) | Intrinsic::EndPrimitive(_) => {
                return Err(self.lacks("vertex stream", position));
            }
            Intrinsic::LoadDeref { .. }
            | Intrinsic::StoreDeref { .. }
            | Intrinsic::AtomicDeref(_)
            | Intrinsic::AddressOf
            | Intrinsic::ArrayLength => {
                return Err(self.lacks("deref", position));
            }
        }
        Ok(())
    }

    /// The two sides of a sum with a constant that is nothing but the address of loads. Those add
    /// the constant themselves.
    fn displaced(&self, value: Value) -> Option<(Swizzled, u64)> {
        let function = self.function;
        let sum = function.as_alu(value).filter(|alu| alu.op == AluOp::IAdd)?;
        let is_address = |operand| match function.user(operand) {
            User::Inst(user)
                if let Op::Intrinsic(Intrinsic::Load { space, .. }) = function[user].op =>
            {
                function.operands(user).nth(space.has_slots().into()) == Some(operand)
            }
            _ => false,
        };
        let sides = |constant: usize| {
            let bytes = function.splat_constant(sum.operands()[constant])?;
            Some((sum.operands()[1 - constant], bytes))
        };
        (sides(1).or_else(|| sides(0)))
            .filter(|_| sum.shape == Shape::WORD && function.uses(value).all(is_address))
    }

    /// All the components of all operands.
    fn sources(&self, inst: Value) -> Operands {
        let arguments = self.function.arguments(inst);
        arguments
            .flat_map(|value| self.whole(value))
            .copied()
            .collect()
    }

    /// One instruction that takes those.
    fn direct(&mut self, inst: Value, operation: Operation) {
        let sources = self.sources(inst);
        let results = self.define(inst, Writer::Once);
        self.code
            .push(operation, &results, &sources, self.function[inst].position);
    }
}

fn is_native(op: AluOp, bits: u8, target: &Target) -> bool {
    let traits = target.float(bits);
    match op {
        AluOp::FFma => traits.ffma,
        AluOp::FLrp => traits.native_flrp.is_some(),
        AluOp::FrexpSig | AluOp::FrexpExp => traits.native_frexp,
        AluOp::FDiv => !target.divides_by_reciprocal(bits),
        _ => true,
    }
}
