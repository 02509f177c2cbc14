//! What `GL_KHR_vulkan_glsl` adds: descriptors, push constants and specialization constants.

use nir_core::limits::{DEFAULT_DESCRIPTOR_COUNT, MAX_PUSH_CONSTANT_BYTES};
use nir_core::{Mode, Position, Scalar, TextureKind, Type, float};

use super::Checker;
use super::qualifier::{Class, Declared};
use crate::error::{Result, bail, ensure};
use crate::extension::Extensions as X;
use crate::tree::{ExpressionId, Kind, Operands, Operation, Variable};
use crate::types::{self, Name};

impl Checker<'_> {
    /// Whether a uniform block may be `std430`.
    pub(super) fn allows_tight_uniforms(&self) -> bool {
        self.language.extensions.contains(X::SCALAR_LAYOUT)
    }

    fn specialization(&self, id: Option<u32>) -> Option<u64> {
        let given = self
            .specializations
            .iter()
            .rfind(|(own, _)| Some(*own) == id);
        given.map(|&(_, bits)| bits)
    }

    /// In Vulkan's GLSL, a second declaration may add to the first.
    pub(super) fn specialized_local_size(&self, declared: &Declared) -> [u32; 3] {
        let earlier = self
            .tree
            .settings
            .local_size
            .filter(|_| self.language.is_vulkan());
        std::array::from_fn(|axis| {
            let given = self
                .specialization(declared.local_size_ids[axis])
                .map(|bits| bits as u32);
            (given.or(declared.local_size[axis])).unwrap_or(earlier.map_or(1, |size| size[axis]))
        })
    }

    /// A constant's initializer, or the value that the API has given it.
    pub(super) fn specialize(
        &mut self,
        variable: &mut Variable,
        declared: &Declared,
        initializer: ExpressionId,
    ) -> Result<ExpressionId> {
        let Some(word) = declared.find(Class::CONSTANT_ID) else {
            return Ok(initializer);
        };
        let (&Type::Vector(scalar, 1), true) = (&variable.ty, variable.constant && variable.global)
        else {
            bail!(word.at, "{word} needs a global constant that is a scalar")
        };
        let Some(bits) = self.specialization(declared.constant_id) else {
            return Ok(initializer);
        };
        let bits = if scalar == Scalar::BOOL {
            u64::from(bits != 0)
        } else {
            bits & float::mask(scalar.bits)
        };
        let value = self.constant(variable.ty.clone(), [bits].into(), variable.at);
        variable.initializer = Some(value);
        Ok(value)
    }

    /// Gives a resource its set and binding, and an open array of them a length for the linker to change.
    pub(super) fn place_descriptor(&self, variable: &mut Variable) -> Result<()> {
        let element = types::innermost(&variable.ty);
        ensure!(
            variable.mode != Mode::Uniform
                || (element.is_handle() && *element != Type::AtomicCounter),
            variable.at,
            "in Vulkan's GLSL, a uniform of the type `{}` must be in a block",
            Name(&variable.ty)
        );
        let facts = &mut variable.qualifiers;
        (facts.set, facts.binding) = (facts.set.or(Some(0)), facts.binding.or(Some(0)));
        facts.runtime_sized =
            self.language.extensions.contains(X::NONUNIFORM) && types::is_unsized(&variable.ty);
        if facts.runtime_sized {
            variable.least_length = DEFAULT_DESCRIPTOR_COUNT;
        }
        Ok(())
    }

    pub(super) fn check_push_constants(&mut self, block: &Variable) -> Result<()> {
        let is_first = self
            .tree
            .variables
            .values()
            .all(|other| other.pushed_as.is_none());
        ensure!(
            is_first,
            block.at,
            "a shader has at most one block of push constants"
        );
        ensure!(
            block.mode == Mode::UniformBlock && !types::is_array(&block.ty),
            block.at,
            "push constants are one `uniform` block"
        );
        ensure!(
            nir_builtins::memory::push_offsets(&self.layouts.explicit_type(block)?).is_some(),
            block.at,
            "the push constants pass the limit of {MAX_PUSH_CONSTANT_BYTES} bytes"
        );
        Ok(())
    }

    /// A constructor such as `sampler2D(t, s)`.
    pub(super) fn combine(
        &mut self,
        kind: TextureKind,
        operands: Operands,
        at: Position,
    ) -> Result<ExpressionId> {
        let (ty, texture) = (
            Type::Sampler(kind),
            Type::Texture(TextureKind {
                shadow: false,
                ..kind
            }),
        );
        let fits = matches!(operands[..], [first, second]
            if *self.type_of(first) == texture && matches!(self.type_of(second), Type::SamplerState { .. }));
        ensure!(
            fits,
            at,
            "`{}` is made from a `{}` and a sampler",
            Name(&ty),
            Name(&texture)
        );
        let id = self.push(
            Kind::Pure(Operation::Combine, operands.clone()),
            ty,
            at,
            &operands,
        );
        Ok(self.with_precision(id, self.node(operands[0]).precision))
    }
}
