//! Variables outside functions.

use std::rc::Rc;

use hashbrown::HashSet;
use nir_core::{Membership, Mode, Qualifiers, Scalar, Shader, Type, Variable, VariableData};
use rspirv::spirv::{BuiltIn, ImageFormat, StorageClass};

use super::types::map_innermost;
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
}

fn builtin_name(builtin: BuiltIn, mode: Mode) -> String {
    let name = format!("gl_{builtin:?}").replace("Workgroup", "WorkGroup");
    match builtin {
        BuiltIn::SampleMask if mode == Mode::Input => name + "In",
        BuiltIn::DrawIndex => "gl_DrawID".to_owned(),
        _ => name
            .strip_suffix("Id")
            .map_or_else(|| name.clone(), |stem| format!("{stem}ID")),
    }
}

/// The name of a format in GLSL.
fn format_name(format: ImageFormat) -> Option<String> {
    match format {
        ImageFormat::Unknown => None,
        ImageFormat::R11fG11fB10f => Some("r11f_g11f_b10f".to_owned()),
        _ => Some(
            format!("{format:?}")
                .to_lowercase()
                .replace("snorm", "_snorm")
                .replace("10a2", "10_a2"),
        ),
    }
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
        let (element, element_type) = (
            self.annotations.of(declared.innermost),
            &self.data_type(declared.innermost)?.packed,
        );
        let is_separate_sampler =
            *element_type == Type::Vector(Scalar::BOOL, 1) && facts.qualifiers.binding.is_some();
        let mode = match class {
            // Those of other entry points.
            StorageClass::Input | StorageClass::Output if !interface.contains(&id) => Mode::Private,
            StorageClass::UniformConstant if is_separate_sampler => Mode::Private,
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
        let mut data = VariableData::new(facts.name, mode, self.stored_type(class, pointee)?);
        data.qualifiers = Qualifiers {
            unused: mode != Mode::Private,
            format: declared.format.and_then(format_name),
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
            data.name = builtin_name(builtin, mode);
        }
        let initializer = instruction.ids().next();
        if mode == Mode::Uniform {
            data.qualifiers.initializer = initializer
                .map(|constant| self.constant_bits(constant))
                .transpose()?;
        }
        let resource = match element_type {
            Type::Sampler(_) => "sampler",
            Type::Image(_) => "image",
            _ => mode.name(),
        };
        let (ty, set, binding) = (
            data.ty.clone(),
            facts.descriptor_set,
            data.qualifiers.binding.filter(|_| mode != Mode::Private),
        );
        let root = if element.is_block && matches!(mode, Mode::Input | Mode::Output) {
            self.split(&data, declared.innermost, shader)?
        } else {
            Root::Variable(shader.variables.push(data))
        };
        if let Some(binding) = binding {
            let owner = *self.bindings.entry((resource, binding)).or_insert(set);
            ensure!(
                owner == set,
                "the descriptor sets {owner} and {set} both use the binding {binding}, and are one set here"
            );
        }
        self.initialized.extend(
            initializer
                .filter(|_| mode != Mode::Uniform)
                .map(|constant| (id, constant)),
        );
        self.variables.insert(id, (root, ty));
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
                    || field.name.clone(),
                    |builtin| builtin_name(builtin, block.mode),
                ),
                mode: block.mode,
                ty: map_innermost(&block.ty, &|_| field.ty.clone()),
                qualifiers: Qualifiers {
                    location,
                    component: own.component,
                    interpolation: own.interpolation.or(outer.interpolation),
                    centroid: own.centroid || outer.centroid,
                    sample: own.sample || outer.sample,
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
