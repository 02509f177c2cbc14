//! The instructions inside a block.

use nir_builtins::{Annotation, Location, Term};
use nir_core::{
    Base, Derivative, Freedoms, IntoSource, Intrinsic, Mode, Position, Scalar, Shape, Type, Value,
};
use rspirv::spirv::{GlslStd450Op, Op, Scope};

use super::memory::Pointer;
use super::{Translator, blocks, group};
use crate::compute::{self, Data, vectors};
use crate::error::{Result, bail, ensure};
use crate::module::Declared;
use crate::read::Instruction;

impl<'a> Translator<'a, '_> {
    pub(super) fn instruction(&mut self, instruction: &'a Instruction) -> Result<()> {
        let (id, module) = (instruction.result(), self.module);
        let ty = instruction.result_type().unwrap_or(0);
        let data = match instruction.op() {
            Op::FunctionCall => self.call(instruction)?,
            Op::ExtInst
                if module
                    .strings
                    .get(&instruction.id(0)?)
                    .is_some_and(|set| set.starts_with("NonSemantic.")) =>
            {
                None
            }
            _ if instruction.result_type().is_none() => self.effect(instruction).map(|()| None)?,
            op if matches!(module.declared(ty)?, Declared::Pointer(..))
                && (!module.is_address(ty) || blocks::is_pointer(op)) =>
            {
                self.define_pointer(instruction).map(|()| None)?
            }
            _ => {
                let start = self.b.inst_capacity();
                let data = self.evaluate(instruction, module.value_type(ty)?)?;
                Some(self.relax(id, start, data))
            }
        };
        data.map_or(Ok(()), |data| self.define(id, data))
    }

    /// An instruction without a result.
    fn effect(&mut self, instruction: &Instruction) -> Result<()> {
        let intrinsic = match instruction.op() {
            Op::Nop | Op::SelectionMerge | Op::LoopMerge => return Ok(()),
            Op::NoLine => {
                self.b.position = Position::default();
                return Ok(());
            }
            Op::Line => return self.locate(instruction),
            Op::Store | Op::CopyMemory => {
                let source = instruction.id(1)?;
                let value = if instruction.op() == Op::Store {
                    self.value(source)?
                } else {
                    self.load(&self.pointer(source)?)?
                };
                return self.store(&self.pointer(instruction.id(0)?)?, &value);
            }
            Op::AtomicStore => return self.atomic(instruction).map(drop),
            Op::ImageWrite => return self.image(instruction).map(drop),
            Op::ControlBarrier
                if self.module.constant_word(instruction.id(0)?)? == Scope::Subgroup as u32 =>
            {
                Intrinsic::Subgroup(nir_core::Subgroup::Barrier)
            }
            Op::ControlBarrier => Intrinsic::Barrier,
            _ if instruction.name().starts_with("RayQuery") => {
                return self.ray_query(instruction).map(drop);
            }
            Op::MemoryBarrier => Intrinsic::MemoryBarrier,
            Op::EmitVertex => Intrinsic::EmitVertex(0),
            Op::EndPrimitive => Intrinsic::EndPrimitive(0),
            op @ (Op::EmitStreamVertex | Op::EndStreamPrimitive) => {
                let stream = self.module.constant_word(instruction.id(0)?)?;
                let stream = u8::try_from(stream).unwrap_or(u8::MAX);
                match op {
                    Op::EmitStreamVertex => Intrinsic::EmitVertex(stream),
                    _ => Intrinsic::EndPrimitive(stream),
                }
            }
            Op::DemoteToHelperInvocation => Intrinsic::Discard,
            _ => bail!("this instruction is not supported"),
        };
        self.b.intrinsic(intrinsic, &[], Shape::NONE);
        Ok(())
    }

    fn locate(&mut self, line: &Instruction) -> Result<()> {
        let Some(&file) = self.module.files.get(&line.id(0)?) else {
            bail!("the file must be an OpString")
        };
        self.b.position = Position {
            file,
            line: line.literal(0),
            column: line.literal(1).clamp(1, u16::MAX.into()) as u16,
        };
        Ok(())
    }

    fn define_pointer(&mut self, instruction: &'a Instruction) -> Result<()> {
        let (id, module) = (instruction.result(), self.module);
        let pointer = match (
            instruction.op(),
            module.declared(instruction.result_type().unwrap_or(0))?,
        ) {
            (Op::Variable, &Declared::Pointer(_, pointee)) => {
                let variable = self.temporary(
                    module.annotations.of(id).name,
                    module.value_type(pointee)?.clone(),
                );
                self.annotator.unwritten(&mut self.b, variable);
                let pointer = self.pointer_to(variable);
                if let Some(initializer) = instruction.ids().next() {
                    let value = self.value(initializer)?;
                    self.store(&pointer, &value)?;
                }
                pointer
            }
            (Op::AccessChain | Op::InBoundsAccessChain | Op::CopyObject, _) => {
                self.access_chain(instruction)?
            }
            (Op::ImageTexelPointer, _) => {
                self.texels.insert(id, instruction);
                return Ok(());
            }
            _ => bail!(
                "a pointer of this storage class cannot be a value, or the capability for that is missing"
            ),
        };
        self.pointers.insert(id, pointer);
        Ok(())
    }

    /// Where a phi's predecessors leave their values.
    pub(super) fn incoming(&mut self, phi: &Instruction) -> Result<Pointer> {
        if !self.incoming.contains_key(&phi.result()) {
            let variable = self.temporary(
                "phi",
                self.module
                    .value_type(phi.result_type().unwrap_or(0))?
                    .clone(),
            );
            self.incoming.insert(phi.result(), variable);
        }
        Ok(self.pointer_to(self.incoming[&phi.result()]))
    }

    fn evaluate(&mut self, instruction: &Instruction, ty: &Type) -> Result<Data> {
        use Derivative::*;
        self.module.spend(ty.scalar_count())?;
        self.b.freedoms = self
            .module
            .controls(instruction.result(), ty, &[])?
            .freedoms;
        let [in_x, in_y] = Derivative::pair(self.module.target.expansions.derivatives);
        let value = match instruction.op() {
            Op::Undef => {
                let zeros = self.compute(|machine| Data::zero(machine, ty))?;
                return Ok(self.undefined(zeros));
            }
            Op::Phi => {
                return self
                    .incoming(instruction)
                    .and_then(|pointer| self.load(&pointer));
            }
            Op::Load => {
                let loaded = self.load(&self.pointer(instruction.id(0)?)?)?;
                ensure!(
                    vectors(&loaded.ty) == vectors(ty),
                    "{} cannot be loaded as {ty}",
                    loaded.ty
                );
                return Ok(Data {
                    ty: ty.clone(),
                    ..loaded
                });
            }
            Op::ExtInst => return self.extended(instruction, ty),
            Op::Image => {
                self.extracted_images.insert(instruction.result());
                self.whole(instruction.id(0)?)?
            }
            Op::SampledImage => {
                let is_own = !self.extracted_images.contains(&instruction.id(0)?);
                ensure!(
                    is_own,
                    "the image of a sampled image cannot get another sampler here"
                );
                let (texture, sampler) = (
                    self.whole(instruction.id(0)?)?,
                    self.whole(instruction.id(1)?)?,
                );
                self.b.iadd(texture, sampler)
            }
            Op::IsHelperInvocationEXT => self.b.intrinsic(Intrinsic::IsHelper, &[], Shape::BOOL),
            Op::PtrAccessChain
            | Op::InBoundsPtrAccessChain
            | Op::PtrEqual
            | Op::PtrNotEqual
            | Op::PtrDiff
            | Op::ConvertUToPtr
            | Op::ConvertPtrToU => self.pointer_arithmetic(instruction, ty)?,
            _ if group::is_group_instruction(instruction) => self.group(instruction)?,
            _ if instruction.name().starts_with("RayQuery") => {
                let columns = self.ray_query(instruction)?;
                let shapes = vectors(ty)
                    .into_iter()
                    .map(|(scalar, count)| Shape::new(scalar.bits, count));
                ensure!(
                    columns
                        .iter()
                        .map(|&column| self.b[column].shape)
                        .eq(shapes),
                    "the result cannot have the type {ty}"
                );
                let components = |&column: &Value| {
                    (0..self.b[column].shape.components).map(move |index| column.component(index))
                };
                return Ok(Data {
                    ty: ty.clone(),
                    scalars: columns.iter().flat_map(components).collect(),
                });
            }
            Op::ArrayLength => {
                let mut array = self.pointer(instruction.id(0)?)?;
                array.enter(instruction.literal(0))?;
                let array = self.deref(&array)?;
                self.b
                    .intrinsic(Intrinsic::ArrayLength, &[array], Shape::WORD)
            }
            Op::DPdx => self.derivatives(instruction, &[in_x])?,
            Op::DPdy => self.derivatives(instruction, &[in_y])?,
            Op::Fwidth => self.derivatives(instruction, &[in_x, in_y])?,
            Op::DPdxFine => self.derivatives(instruction, &[XFine])?,
            Op::DPdyFine => self.derivatives(instruction, &[YFine])?,
            Op::DPdxCoarse => self.derivatives(instruction, &[XCoarse])?,
            Op::DPdyCoarse => self.derivatives(instruction, &[YCoarse])?,
            Op::FwidthFine => self.derivatives(instruction, &[XFine, YFine])?,
            Op::FwidthCoarse => self.derivatives(instruction, &[XCoarse, YCoarse])?,
            _ if instruction.name().starts_with("Atomic") && !instruction.operands().is_empty() => {
                self.atomic(instruction)?
            }
            _ if instruction.name().starts_with("Image") => {
                let texel = self.image(instruction)?;
                let count = self.b[texel]
                    .shape
                    .components
                    .min(ty.scalar_count().min(4) as u8);
                self.b.materialize(nir_core::Swizzled::new(
                    texel,
                    &[0, 1, 2, 3][..count.max(1).into()],
                ))
            }
            _ => {
                let operands = instruction
                    .ids()
                    .map(|id| self.value(id))
                    .collect::<Result<Vec<_>>>()?;
                let controls = self.module.controls(instruction.result(), ty, &operands)?;
                self.b.freedoms = match instruction.op() {
                    // Its rounding, its overflow and its NaN are its whole purpose.
                    Op::QuantizeToF16 => Freedoms::empty(),
                    _ => controls.freedoms,
                };
                return self.compute(|machine| {
                    controls.compute(machine, (instruction, None), ty, &operands)
                });
            }
        };
        self.typed(value, ty)
    }

    fn derivative(&mut self, derivative: Derivative, of: Value) -> Value {
        self.b
            .intrinsic(Intrinsic::Derivative(derivative), &[of], self.b[of].shape)
    }

    /// One derivative, or the sum of the magnitudes of two.
    fn derivatives(&mut self, instruction: &Instruction, kinds: &[Derivative]) -> Result<Value> {
        let value = self.whole(instruction.id(0)?)?;
        let is_free = matches!(instruction.op(), Op::DPdx | Op::DPdy | Op::Fwidth);
        let slopes: Vec<Value> = kinds
            .iter()
            .map(|&kind| self.derivative(kind, value))
            .collect();
        for &slope in slopes.iter().filter(|_| is_free) {
            self.annotator.add(Annotation::FreeDerivative(slope));
        }
        let [first, second] = slopes[..] else {
            return Ok(slopes[0]);
        };
        let (first, second) = (self.b.fabs(first), self.b.fabs(second));
        Ok(self.b.fadd(first, second))
    }

    fn extended(&mut self, instruction: &Instruction, ty: &Type) -> Result<Data> {
        let set = self
            .module
            .strings
            .get(&instruction.id(0)?)
            .copied()
            .unwrap_or("");
        ensure!(
            set == "GLSL.std.450",
            "the instruction set `{set}` is not supported"
        );
        let Some(op) = GlslStd450Op::from_u32(instruction.literal(0)) else {
            bail!("{set} has no instruction {}", instruction.literal(0))
        };
        let mut ids: Vec<_> = instruction.ids().skip(1).collect();
        let output = match op {
            GlslStd450Op::InterpolateAtCentroid
            | GlslStd450Op::InterpolateAtSample
            | GlslStd450Op::InterpolateAtOffset => {
                return self.interpolate(op, instruction, ty);
            }
            GlslStd450Op::Modf | GlslStd450Op::Frexp => {
                ids.pop().map(|id| self.pointer(id)).transpose()?
            }
            _ => None,
        };
        let operands = ids
            .into_iter()
            .map(|id| self.value(id))
            .collect::<Result<Vec<_>>>()?;
        let controls = self.module.controls(instruction.result(), ty, &operands)?;
        self.b.freedoms = controls.freedoms & self.module.target.freedoms_in_builtins();
        let Some(output) = output else {
            return self.compute(|machine| {
                controls.compute(machine, (instruction, Some(op)), ty, &operands)
            });
        };
        let (result, second) = self.compute(|machine| {
            let mut terms = compute::extended(machine, op, &operands)?;
            let second = Data::from_terms(&output.ty, terms.pop().as_slice())?;
            Data::from_terms(ty, &terms).map(|result| (result, second))
        })?;
        self.store(&output, &second)?;
        Ok(result)
    }

    fn interpolate(
        &mut self,
        op: GlslStd450Op,
        instruction: &Instruction,
        ty: &Type,
    ) -> Result<Data> {
        let pointer = self.pointer(instruction.id(2)?)?;
        let deref = self.deref(&pointer)?;
        let mode = self.b.variables()[self.b.deref_variable(deref)].mode;
        let scalar = match pointer.ty {
            Type::Vector(scalar, _) if scalar.base == Base::Float && mode == Mode::Input => scalar,
            _ => bail!("only a float input can be interpolated"),
        };
        let location = if op == GlslStd450Op::InterpolateAtCentroid {
            Location::Centroid
        } else {
            let at = self.value(instruction.id(3)?)?;
            match (op, &at.ty) {
                (
                    GlslStd450Op::InterpolateAtSample,
                    &Type::Vector(Scalar::I32 | Scalar::U32, 1),
                ) => Location::Sample(at.scalars[0]),
                (GlslStd450Op::InterpolateAtOffset, &Type::Vector(scalar, 2))
                    if scalar.base == Base::Float =>
                {
                    Location::Offset(self.b.vec(&at.scalars).into_source(&self.b), scalar)
                }
                _ => bail!("the operands' types do not fit"),
            }
        };
        let value = nir_builtins::interpolate(&mut self.b, deref, location);
        self.compute(|machine| Data::from_terms(ty, &[Term::new(machine, value, scalar)]))
    }

    fn call(&mut self, instruction: &Instruction) -> Result<Option<Data>> {
        let signature = &self.signatures[&instruction.id(0)?];
        let mut derefs = Vec::new();
        for argument in instruction.ids().skip(1) {
            let pointer =
                if self.is_known_pointer(argument) && self.module.pointee(argument)?.is_none() {
                    self.pointer(argument)?
                } else {
                    let value = self.value(argument)?;
                    let copy = self.temporary("argument", value.ty.clone());
                    self.store(&self.pointer_to(copy), &value)?;
                    self.pointer_to(copy)
                };
            derefs.push(self.deref(&pointer)?);
        }
        let result = signature
            .parameters
            .last()
            .filter(|_| signature.returns)
            .map(|&result| self.temporary("result", self.b.variables()[result].ty.clone()));
        derefs.extend(result.map(|result| self.b.deref(result)));
        self.b.call(signature.id, &derefs);
        result
            .map(|result| self.load(&self.pointer_to(result)))
            .transpose()
    }
}
