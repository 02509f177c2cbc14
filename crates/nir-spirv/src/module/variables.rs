//! Variables outside functions.

use std::rc::Rc;

use hashbrown::HashSet;
use nir_builtins::memory;
use nir_core::limits::gl::MAX_COMPUTE_SHARED_MEMORY_SIZE;
use nir_core::limits::{DEFAULT_DESCRIPTOR_COUNT, MAX_PUSH_CONSTANT_BYTES};
use nir_core::{Membership, Mode, Qualifiers, Shader, Type, Variable, VariableData};
use rspirv::spirv::{BuiltIn, ImageFormat, StorageClass};

use super::types::{DataType, map_innermost};
use super::{Declared, Module};
use crate::compute::vectors;
use crate::error::{Result, bail, ensure};
use crate::read::{Id, Instruction};

/// Where a pointer starts.
#[derive(Clone)]
pub(crate) enum Root {
    Variable(Variable),
    /// An input or output block inside this many array dimensions. Each member is a variable.
    Split(usize, Rc<[Variable]>),
    /// The one member of a view of shared memory.
    Member(Variable),
    /// Where the value with this id points.
    Address(Id),
}

/// It is `None` for one that no supported stage has.
fn built_in(builtin: BuiltIn, mode: Mode) -> Option<nir_core::BuiltIn> {
    use nir_core::BuiltIn as Own;
    macro_rules! table {
        ($($same:ident)*; $($theirs:ident => $ours:ident,)*) => {
            match builtin {
                BuiltIn::SampleMask if mode == Mode::Input => Some(Own::SampleMaskIn),
                $(BuiltIn::$same => Some(Own::$same),)*
                $(BuiltIn::$theirs => Some(Own::$ours),)*
                _ => None,
            }
        };
    }
    table! {
        Position PointSize ClipDistance CullDistance VertexId VertexIndex InstanceId InstanceIndex
        BaseVertex BaseInstance FragCoord FrontFacing PointCoord PrimitiveId Layer ViewportIndex
        InvocationId TessCoord TessLevelOuter TessLevelInner
        HelperInvocation SampleId SamplePosition SampleMask FragDepth LocalInvocationId
        GlobalInvocationId LocalInvocationIndex SubgroupSize SubgroupId NumSubgroups SubgroupEqMask
        SubgroupGeMask SubgroupGtMask SubgroupLeMask SubgroupLtMask;
        DrawIndex => DrawId,
        PatchVertices => PatchVerticesIn,
        NumWorkgroups => NumWorkGroups,
        WorkgroupSize => WorkGroupSize,
        WorkgroupId => WorkGroupId,
        SubgroupLocalInvocationId => SubgroupInvocationId,
    }
}

/// The variables of other entry points are private ones, and may be any.
fn builtin_name(builtin: BuiltIn, mode: Mode) -> Result<String> {
    match built_in(builtin, mode) {
        Some(own) => Ok(own.name().to_owned()),
        None if mode == Mode::Private => Ok(format!("{builtin:?}")),
        None => bail!("the built-in variable {builtin:?} is not supported"),
    }
}

/// The IR's formats have the names of SPIR-V's, but for underscores.
fn image_format(format: ImageFormat) -> Option<nir_core::ImageFormat> {
    let name = format!("{format:?}").to_lowercase();
    (nir_core::ImageFormat::ALL.iter().copied()).find(|own| own.name().replace('_', "") == name)
}

fn dimensions(ty: &Type) -> impl Iterator<Item = u32> + use<> {
    std::iter::successors(Some(ty.clone()), Type::element)
        .take_while(|ty| matches!(ty, Type::Array(_)))
        .filter_map(|ty| ty.length())
}

impl Module<'_> {
    pub(super) fn variable(
        &mut self,
        instruction: &Instruction,
        interface: &HashSet<Id>,
        shader: &mut Shader,
    ) -> Result<()> {
        let id = instruction.result();
        let &Declared::Pointer(class, pointee) =
            self.declared(instruction.result_type().unwrap_or(0))?
        else {
            bail!("a variable's type must be a pointer")
        };
        let (declared, facts) = (self.data_type(pointee)?, self.annotations.of(id));
        let element = self.annotations.of(declared.innermost);
        if class == StorageClass::Workgroup && (element.is_block || self.is_addressed(class)) {
            return self.shared_view(id, (declared.clone(), element.is_block), shader);
        }
        let of_subgroup = (facts.builtin.and_then(|own| built_in(own, Mode::Input)))
            .filter(|&own| nir_builtins::is_subgroup_variable(own) && interface.contains(&id));
        let mode = match class {
            StorageClass::Input if of_subgroup.is_some() => Mode::Private,
            // Those of other entry points.
            StorageClass::Input | StorageClass::Output if !interface.contains(&id) => Mode::Private,

            StorageClass::Input => Mode::Input,
            StorageClass::Output => Mode::Output,
            StorageClass::UniformConstant
            | StorageClass::AtomicCounter
            | StorageClass::PushConstant => Mode::Uniform,
            StorageClass::Uniform if !element.is_buffer_block => Mode::UniformBlock,
            StorageClass::Uniform | StorageClass::StorageBuffer => Mode::StorageBlock,
            StorageClass::Workgroup => Mode::Shared,
            StorageClass::Private => Mode::Private,
            _ => bail!("the storage class {class:?} is not supported"),
        };
        let (ty, runtime_sized) = match &declared.explicit {
            Type::Array(array) if array.length.is_none() && facts.qualifiers.binding.is_some() => (
                Type::array(array.element.clone(), Some(DEFAULT_DESCRIPTOR_COUNT), None),
                true,
            ),
            _ => (self.stored_type(class, pointee)?, false),
        };
        let mut data = VariableData::new(facts.name, mode, ty);
        data.qualifiers = Qualifiers {
            unused: mode != Mode::Private,
            format: declared.format.and_then(image_format),
            runtime_sized,
            set: facts.qualifiers.binding.and(facts.qualifiers.set),
            ..facts.qualifiers.clone()
        };
        if mode == Mode::Output {
            data.qualifiers.xfb_offset = data.qualifiers.offset.take();
        }
        if matches!(mode, Mode::UniformBlock | Mode::StorageBlock) {
            ensure!(element.is_block, "a buffer must be a block");
            (data.name, data.qualifiers.instanced) =
                (element.name.to_owned(), !facts.name.is_empty());
        } else if let Some(builtin) = facts.builtin {
            data.name = builtin_name(builtin, mode)?;
        } else if class == StorageClass::PushConstant {
            ensure!(
                matches!(data.ty, Type::Struct(_)),
                "push constants must be a block"
            );
            let Some(offsets) = memory::push_offsets(&declared.explicit) else {
                bail!("the push constants pass the limit of {MAX_PUSH_CONSTANT_BYTES} bytes")
            };
            let name = [facts.name, element.name]
                .into_iter()
                .find(|name| !name.is_empty());
            (data.name, data.qualifiers.push_offsets) =
                (name.unwrap_or("push_constants").to_owned(), offsets);
        }
        let initializer = instruction.ids().next();
        // Shared memory can start only as zeros, which it does anyway.
        if matches!(mode, Mode::Uniform | Mode::Shared) {
            data.qualifiers.initializer = initializer
                .map(|constant| self.constant_bits(constant))
                .transpose()?;
        }
        let ty = data.ty.clone();
        let root = if element.is_block && matches!(mode, Mode::Input | Mode::Output) {
            self.split(&data, declared.innermost, shader)?
        } else {
            Root::Variable(shader.variables.push(data))
        };
        if let (Some(own), &Root::Variable(variable)) = (of_subgroup, &root) {
            self.subgroup_variables.push((own, variable));
        }
        self.initialized.extend(
            initializer
                .filter(|_| !matches!(mode, Mode::Uniform | Mode::Shared))
                .map(|constant| (id, constant)),
        );
        self.variables.insert(id, (root, ty));
        Ok(())
    }

    /// A shared variable that has an address. Blocks all lie over each other, and others follow each other.
    fn shared_view(
        &mut self,
        id: Id,
        (declared, is_block): (DataType, bool),
        shader: &mut Shader,
    ) -> Result<()> {
        let ty = declared.explicit;
        ensure!(
            !declared.is_open && ty.scalar_count() <= MAX_COMPUTE_SHARED_MEMORY_SIZE,
            "the variable is too large for shared memory"
        );
        self.spend(ty.scalar_count())?;
        let used = &mut shader.info.shared_bytes;
        let offset = if is_block {
            0
        } else {
            (*used).min(1 << 30).next_multiple_of(8)
        };
        let mut view = VariableData::new(
            self.annotations.of(id).name,
            Mode::Shared,
            memory::at_offset(ty.clone(), offset),
        );
        view.qualifiers.view = true;
        *used = memory::extent(&view.ty)
            .min(1 << 30)
            .next_multiple_of(4)
            .max(*used);
        self.variables
            .insert(id, (Root::Member(shader.variables.push(view)), ty));
        Ok(())
    }

    /// Makes a variable of each member of an input or output block.
    fn split(&self, block: &VariableData, struct_id: Id, shader: &mut Shader) -> Result<Root> {
        let Type::Struct(members) = &self.data_type(struct_id)?.packed else {
            bail!("a block must be a struct")
        };
        let dimensions: Vec<u32> = dimensions(&block.ty).collect();
        self.spend(
            block
                .ty
                .scalar_count()
                .saturating_add((members.fields.len() * dimensions.len()) as u32),
        )?;
        let (outer, mut next_location, mut variables) =
            (&block.qualifiers, block.qualifiers.location, Vec::new());
        for (index, field) in (0..).zip(&members.fields) {
            let facts = self.annotations.of_member(struct_id, index);
            let (own, location) = (
                &facts.qualifiers,
                facts.qualifiers.location.or(next_location),
            );
            let slots = vectors(&field.ty)
                .iter()
                .map(|(scalar, count)| 1 + u32::from(scalar.bits == 64 && *count > 2))
                .sum();
            next_location = location.map(|first| first.saturating_add(slots));
            variables.push(shader.variables.push(VariableData {
                name: facts.builtin.map_or_else(
                    || Ok(field.name.clone()),
                    |builtin| builtin_name(builtin, block.mode),
                )?,
                mode: block.mode,
                ty: map_innermost(&block.ty, &|_| field.ty.clone()),
                qualifiers: Qualifiers {
                    location,
                    component: own.component,
                    interpolation: own.interpolation.or(outer.interpolation),
                    centroid: own.centroid || outer.centroid,
                    sample: own.sample || outer.sample,
                    patch: own.patch || outer.patch,
                    stream: own.stream.max(outer.stream),
                    invariant: own.invariant || outer.invariant,
                    precision: own.precision.or(outer.precision),
                    xfb_buffer: own.xfb_buffer.or(outer.xfb_buffer),
                    xfb_stride: own.xfb_stride.or(outer.xfb_stride),
                    xfb_offset: own.offset.filter(|_| block.mode == Mode::Output),
                    member_of: Some(Membership {
                        block: members.name.clone(),
                        index,
                        dimensions: dimensions.clone(),
                    }),
                    unused: true,
                    ..Qualifiers::default()
                },
            }));
        }
        Ok(Root::Split(dimensions.len(), variables.into()))
    }
}
