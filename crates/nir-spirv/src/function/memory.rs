//! Pointers, loads, stores and atomics.

use nir_builtins::memory;
use nir_core::limits::{MAX_VARIABLE_BYTES, recurse};
use nir_core::{AtomicOp, Intrinsic, Scalar, Shape, Space, Swizzled, Type, Value, Variable};
use rspirv::spirv::Op;

use super::Translator;
use crate::compute::{Data, part};
use crate::error::{Result, bail, ensure};
use crate::module::{Pointee, Root};
use crate::read::{Id, Instruction};

/// Where an atomic counter's handle keeps the slot of its buffer.
const COUNTER_SLOT_SHIFT: u32 = 24;

/// The type of a pointer that is a value.
pub(super) const ADDRESS: Type = Type::Vector(Scalar::U64, 1);

#[derive(Clone, Copy)]
enum Step {
    Field(u32),
    Element(u32),
    Dynamic(Id),
}

#[derive(Clone)]
pub(super) struct Pointer {
    root: Root,
    steps: Vec<Step>,
    /// What it points at.
    pub ty: Type,
}

impl Pointer {
    /// Steps into a part with a known number. An array's index may be out of range.
    pub fn enter(&mut self, index: u32) -> Result<()> {
        let (step, ty) = match self.ty.element() {
            Some(element) => (Step::Element(index), element),
            None => (Step::Field(index), part(&self.ty, index)?.0),
        };
        self.steps.push(step);
        self.ty = ty;
        Ok(())
    }
}

impl Translator<'_, '_> {
    pub(super) fn pointer_to(&self, variable: Variable) -> Pointer {
        Pointer {
            root: Root::Variable(variable),
            steps: Vec::new(),
            ty: self.b.variables()[variable].ty.clone(),
        }
    }

    pub(super) fn pointer(&self, id: Id) -> Result<Pointer> {
        match (self.pointers.get(&id), self.module.variables.get(&id)) {
            (Some(pointer), _) => self
                .module
                .spend(pointer.steps.len() as u32)
                .map(|()| pointer.clone()),
            (_, Some((root, ty))) => Ok(Pointer {
                root: root.clone(),
                steps: Vec::new(),
                ty: ty.clone(),
            }),
            _ => match self.module.pointee(id)? {
                Some(pointee) => Ok(Pointer {
                    root: Root::Address(id),
                    steps: Vec::new(),
                    ty: pointee.ty,
                }),
                None => bail!("%{id} is not a pointer into one variable"),
            },
        }
    }

    /// Whether it is a variable or an access chain, and not a value.
    pub(super) fn is_known_pointer(&self, id: Id) -> bool {
        self.pointers.contains_key(&id) || self.module.variables.contains_key(&id)
    }

    fn address(&mut self, id: Id) -> Result<(Value, Pointee)> {
        let Some(pointee) = self.module.pointee(id)? else {
            bail!("%{id} is not a variable pointer or a buffer address")
        };
        let address = self.whole(id)?;
        ensure!(
            self.b[address].shape == Shape::new(64, 1),
            "%{id} is not an address"
        );
        Ok((address, pointee))
    }

    fn follow(&mut self, address: Value, Pointee { mode, id, ty, .. }: Pointee) -> Value {
        let name = self.module.annotations.of(id).name;
        let view = *(self.views.entry((id, mode)))
            .or_insert_with(|| self.b.add_variable(memory::view(name, mode, ty)));
        memory::follow_pointer(&mut self.b, view, address)
    }

    /// The instructions that compute with addresses.
    pub(super) fn pointer_arithmetic(
        &mut self,
        instruction: &Instruction,
        ty: &Type,
    ) -> Result<Value> {
        let bits = ty.shape().map_or(64, |shape| shape.bits.max(8));
        if instruction.op() == Op::ConvertUToPtr {
            let number = self.whole(instruction.id(0)?)?;
            return Ok(self.b.u2u(number, 64));
        }
        let (address, pointee) = self.address(instruction.id(0)?)?;
        if instruction.op() == Op::ConvertPtrToU {
            return Ok(self.b.u2u(address, bits));
        }
        let (other, stride) = (
            self.whole(instruction.id(1)?)?,
            self.b.int(64, pointee.stride.into()),
        );
        Ok(match instruction.op() {
            Op::PtrEqual => self.b.ieq(address, other),
            Op::PtrNotEqual => self.b.ine(address, other),
            Op::PtrDiff => {
                let bytes = self.b.isub(address, other);
                let elements = self.b.idiv(bytes, stride);
                self.b.i2i(elements, bits)
            }
            _ => {
                let elements = self.b.i2i(other, 64);
                let bytes = self.b.imul(elements, stride);
                let start = self.b.iadd(address, bytes);
                let base = Pointer {
                    root: Root::Address(0),
                    steps: Vec::new(),
                    ty: pointee.ty.clone(),
                };
                let (steps, deref) = (
                    self.enter_all(base, instruction.ids().skip(2))?.steps,
                    self.follow(start, pointee),
                );
                let deref = self.take_steps(deref, steps)?;
                memory::pointer_to(&mut self.b, deref)
            }
        })
    }

    pub(super) fn access_chain(&self, instruction: &Instruction) -> Result<Pointer> {
        self.enter_all(self.pointer(instruction.id(0)?)?, instruction.ids().skip(1))
    }

    fn enter_all(
        &self,
        mut pointer: Pointer,
        indices: impl Iterator<Item = Id>,
    ) -> Result<Pointer> {
        for index in indices {
            match pointer.ty.element() {
                Some(element) if !self.module.constants.contains_key(&index) => {
                    pointer.steps.push(Step::Dynamic(index));
                    pointer.ty = element;
                }
                _ => pointer.enter(self.module.constant_word(index)?)?,
            }
        }
        Ok(pointer)
    }

    pub(super) fn deref(&mut self, Pointer { root, steps, .. }: &Pointer) -> Result<Value> {
        self.module.spend(4 * steps.len() as u32 + 4)?;
        let mut steps = steps.clone();
        let variable = match *root {
            Root::Variable(variable) => variable,
            Root::Member(variable) => {
                steps.insert(0, Step::Field(0));
                variable
            }
            Root::Split(dimensions, ref members) => {
                let Some(&Step::Field(member)) = steps.get(dimensions) else {
                    bail!("a pointer to a whole input or output block cannot be used here")
                };
                steps.remove(dimensions);
                members[member as usize]
            }
            Root::Address(id) => {
                let (address, pointee) = self.address(id)?;
                let deref = self.follow(address, pointee);
                return self.take_steps(deref, steps);
            }
        };
        self.b.variable_mut(variable).qualifiers.unused = false;
        let deref = self.b.deref(variable);
        self.take_steps(deref, steps)
    }

    fn take_steps(&mut self, mut deref: Value, steps: Vec<Step>) -> Result<Value> {
        for step in steps {
            let index = match step {
                Step::Field(field) => {
                    deref = self.b.deref_field(deref, field);
                    continue;
                }
                Step::Element(index) => self.b.word(index),
                Step::Dynamic(index) => self.whole(index)?,
            };
            let index = if self.b.bits_of(index) == 32 {
                index
            } else {
                self.b.i2i(index, 32)
            };
            deref = self.b.deref_index(deref, index);
        }
        Ok(deref)
    }

    /// Visits the deref and the shape of each vector that a pointer points at.
    fn for_each_leaf(
        &mut self,
        pointer: &mut Pointer,
        visit: &mut impl FnMut(&mut Self, Value, Shape),
    ) -> Result<()> {
        let (ty, count) = match &pointer.ty {
            ty if let Some(shape) = ty.shape() => {
                return self.deref(pointer).map(|deref| visit(self, deref, shape));
            }
            ty @ Type::Struct(members) => (ty.clone(), Some(members.fields.len() as u32)),
            ty => (ty.clone(), ty.length()),
        };
        let Some(count) = count.filter(|_| ty.packed_size() <= MAX_VARIABLE_BYTES) else {
            bail!("{ty} is too large to be a value")
        };
        for index in 0..count {
            pointer.enter(index)?;
            recurse(|| self.for_each_leaf(pointer, visit))?;
            pointer.steps.pop();
            pointer.ty = ty.clone();
        }
        Ok(())
    }

    pub(super) fn load(&mut self, pointer: &Pointer) -> Result<Data> {
        let mut scalars = Vec::new();
        self.for_each_leaf(&mut pointer.clone(), &mut |this, deref, shape| {
            let vector = this.b.load(deref);
            scalars.extend((0..shape.components).map(|index| vector.component(index)));
        })?;
        Ok(Data {
            ty: pointer.ty.clone(),
            scalars: scalars.into(),
        })
    }

    pub(super) fn store(&mut self, pointer: &Pointer, value: &Data) -> Result<()> {
        ensure!(
            pointer.ty.scalar_count() == value.ty.scalar_count(),
            "{} cannot be stored in {}",
            value.ty,
            pointer.ty
        );
        let mut rest: &[Swizzled] = &value.scalars;
        self.for_each_leaf(&mut pointer.clone(), &mut |this, deref, shape| {
            let vector = this.b.vec(
                rest.split_off(..shape.components.into())
                    .expect("the counts are equal"),
            );
            this.b.store(deref, vector);
        })
    }

    /// Gives the old word.
    pub(super) fn atomic(&mut self, instruction: &Instruction) -> Result<Value> {
        let last = instruction.operands().len() - 1;
        let result = instruction
            .result_type()
            .map(|ty| self.module.value_type(ty))
            .transpose()?;
        let bits = result.and_then(Type::shape).map_or(32, |shape| shape.bits);
        let data = match instruction.op() {
            Op::AtomicLoad => vec![self.b.int(bits, 0)],
            Op::AtomicIIncrement => vec![self.b.int(bits, 1)],
            Op::AtomicIDecrement => vec![self.b.int(bits, -1)],
            Op::AtomicISub => vec![
                self.whole(instruction.id(last)?)
                    .map(|value| self.b.ineg(value))?,
            ],
            Op::AtomicCompareExchange => vec![
                self.whole(instruction.id(last - 1)?)?,
                self.whole(instruction.id(last)?)?,
            ],
            _ => vec![self.whole(instruction.id(last)?)?],
        };
        let op = match instruction.op() {
            Op::AtomicLoad
            | Op::AtomicIIncrement
            | Op::AtomicIDecrement
            | Op::AtomicIAdd
            | Op::AtomicISub => AtomicOp::Add,
            Op::AtomicStore | Op::AtomicExchange => AtomicOp::Exchange,
            Op::AtomicCompareExchange => AtomicOp::CompareExchange,
            Op::AtomicSMin => AtomicOp::IMin,
            Op::AtomicUMin => AtomicOp::UMin,
            Op::AtomicSMax => AtomicOp::IMax,
            Op::AtomicUMax => AtomicOp::UMax,
            Op::AtomicAnd => AtomicOp::And,
            Op::AtomicOr => AtomicOp::Or,
            Op::AtomicXor => AtomicOp::Xor,
            _ => bail!("this instruction is not supported"),
        };
        if let Some(&texel) = self.texels.get(&instruction.id(0)?) {
            return self.image_atomic(texel, op, &data);
        }
        let pointer = self.pointer(instruction.id(0)?)?;
        let deref = self.deref(&pointer)?;
        let (intrinsic, address) = match pointer.ty {
            Type::AtomicCounter => {
                let (handle, shift, mask) = (
                    self.b.load(deref),
                    self.b.word(COUNTER_SLOT_SHIFT),
                    self.b.word((1 << COUNTER_SLOT_SHIFT) - 1),
                );
                (
                    Intrinsic::Atomic(Space::Storage, op),
                    vec![self.b.ushr(handle, shift), self.b.iand(handle, mask)],
                )
            }
            Type::Vector(Scalar { bits: 32 | 64, .. }, 1) => {
                (Intrinsic::AtomicDeref(op), vec![deref])
            }
            ref ty => bail!("atomics on {ty} are not supported"),
        };
        let shape = self.b[data[0]].shape;
        Ok(self
            .b
            .intrinsic(intrinsic, &[address, data].concat(), shape))
    }
}
