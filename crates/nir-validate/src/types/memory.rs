//! Derefs and intrinsics.

use nir_core::limits::gl::MAX_VERTEX_STREAMS;
use nir_core::{Intrinsic, Mode, Op, Shape, Space, Stage, Type};

use super::Inspection;
use crate::violation::{Checked, reject, require};

impl Inspection<'_> {
    /// What an operand that must be a deref points at.
    pub(super) fn pointee(self, index: usize) -> Checked<(Type, Mode)> {
        let Self {
            shader,
            function,
            inst,
        } = self;
        let deref = function.argument(inst, index);
        require!(
            function[deref].op.is_deref(),
            inst,
            "operand {index} is not a deref"
        );
        let ty = function
            .deref_type(&shader.variables, deref)
            .expect("the deref has been checked");
        Ok((ty, shader.variables[function.deref_variable(deref)].mode))
    }

    /// Whether operand 0, which is a deref, points into a view.
    fn is_in_view(self) -> bool {
        let variable = self
            .function
            .deref_variable(self.function.argument(self.inst, 0));
        self.shader.variables[variable].qualifiers.view
    }

    pub(super) fn deref(self) -> Checked {
        let Self {
            shader,
            function,
            inst,
        } = self;
        match function[inst].op {
            Op::DerefVariable(variable) => {
                self.operand_count(0)?;
                let Some(data) = shader.variables.get(variable) else {
                    reject!(inst, "a deref names no variable")
                };
                let in_scope =
                    data.mode != Mode::Parameter || function.parameters.contains(&variable);
                require!(in_scope, inst, "a deref names another function's parameter");
                let given = data.qualifiers.initializer.as_ref().map_or(0, Vec::len);
                let needed = data.ty.scalar_count() as usize;
                require!(
                    data.mode != Mode::Constant || given == needed,
                    inst,
                    "a constant's initializer has {given} scalars, not {needed}"
                );
                require!(
                    !data.qualifiers.view || matches!(data.mode, Mode::StorageBlock | Mode::Shared),
                    inst,
                    "a variable of mode `{}` cannot be a view",
                    data.mode
                );
                let is_block = matches!(data.mode, Mode::UniformBlock | Mode::StorageBlock);
                let mut levels = std::iter::successors(Some(data.ty.clone()), Type::element);
                require!(
                    !is_block || levels.any(|ty| matches!(ty, Type::Struct(_))),
                    inst,
                    "a block is not a struct or an array of them"
                );
                require!(
                    is_block || data.qualifiers.view || needed > 0,
                    inst,
                    "a variable outside a buffer has no size"
                );
            }
            Op::DerefField(field) => {
                self.operand_count(1)?;
                let (ty, _) = self.pointee(0)?;
                require!(ty.field(field).is_some(), inst, "{ty} has no field {field}");
            }
            _ => {
                self.operand_count(2)?;
                let (ty, mode) = self.pointee(0)?;
                require!(ty.element().is_some(), inst, "{ty} cannot be indexed");
                let may_be_endless =
                    matches!(mode, Mode::StorageBlock | Mode::Parameter) || self.is_in_view();
                require!(
                    ty.length().is_some() || may_be_endless,
                    inst,
                    "an array outside a storage block has no length"
                );
                self.operand_is(1, Shape::WORD)?;
            }
        }
        self.result_is(Shape::WORD)
    }

    /// The shape and the mode of what operand 0 points at.
    fn accessed(self) -> Checked<(Shape, Mode)> {
        let (ty, mode) = self.pointee(0)?;
        let Some(shape) = ty.shape() else {
            reject!(self.inst, "{ty} is too large for one load or store")
        };
        Ok((shape, mode))
    }

    fn register(self) -> Checked<Shape> {
        let declaration = &self.function[self.function.argument(self.inst, 0)];
        require!(
            declaration.op == Op::Intrinsic(Intrinsic::DeclareRegister),
            self.inst,
            "operand 0 is not a register"
        );
        Ok(declaration.shape)
    }

    fn words(self, operands: std::ops::Range<usize>) -> Checked {
        operands
            .into_iter()
            .try_for_each(|index| self.operand_is(index, Shape::WORD))
    }

    fn moves_scalar(self, shape: Shape, least_bits: u8) -> Checked {
        let fits = shape.is_valid() && shape.components == 1 && shape.bits >= least_bits;
        require!(
            fits,
            self.inst,
            "`{}` cannot move a {shape}",
            self.function[self.inst].op
        );
        Ok(())
    }

    pub(super) fn intrinsic(self, intrinsic: Intrinsic) -> Checked {
        let Self { function, inst, .. } = self;
        let (count, result) = (intrinsic.operand_count(), function[inst].shape);
        self.operand_count(count)?;
        if !intrinsic.has_result() {
            self.result_is(Shape::NONE)?;
        }
        match intrinsic {
            Intrinsic::LoadDeref { reorder } => {
                let (shape, mode) = self.accessed()?;
                let is_stable =
                    mode.is_read_only() || matches!(mode, Mode::StorageBlock | Mode::Parameter);
                require!(
                    !reorder || is_stable,
                    inst,
                    "a load of a variable of mode `{mode}` cannot be reordered"
                );
                self.result_is(shape)
            }
            Intrinsic::StoreDeref { mask } => {
                let (shape, mode) = self.accessed()?;
                require!(
                    !mode.is_read_only(),
                    inst,
                    "a store to a variable of mode `{mode}`"
                );
                require!(
                    mask != 0 && mask & !shape.component_mask() == 0,
                    inst,
                    "the write mask does not fit a {shape}"
                );
                self.operand_is(1, shape)
            }
            Intrinsic::AtomicDeref(_) => {
                let (ty, mode) = self.pointee(0)?;
                let is_word = matches!(ty, Type::Vector(scalar, 1) if scalar.bits >= 32);
                let is_shared = matches!(mode, Mode::Shared | Mode::StorageBlock | Mode::Parameter);
                require!(
                    is_word && is_shared,
                    inst,
                    "an atomic on {ty} of mode `{mode}`"
                );
                self.result_is(self.accessed()?.0)?;
                (1..count).try_for_each(|index| self.operand_is(index, result))
            }
            Intrinsic::ArrayLength => {
                let (ty, mode) = self.pointee(0)?;
                let is_endless = matches!(ty, Type::Array(_))
                    && ty.length().is_none()
                    && mode == Mode::StorageBlock;
                require!(
                    is_endless,
                    inst,
                    "the length of {ty} does not come from a buffer"
                );
                self.result_is(Shape::WORD)
            }
            Intrinsic::DeclareRegister => {
                require!(
                    function.block_of(inst) == function.entry_block(),
                    inst,
                    "a register is declared outside the first block"
                );
                self.any_result().map(drop)
            }
            Intrinsic::LoadRegister => self.result_is(self.register()?),
            Intrinsic::StoreRegister => self.operand_is(1, self.register()?),
            Intrinsic::LoadInput(_) => self.moves_scalar(result, 16),
            Intrinsic::StoreOutput(_) => self.moves_scalar(self.data(0)?, 16),
            Intrinsic::Load { .. } => self.words(0..count).and(self.moves_scalar(result, 8)),
            Intrinsic::Store(space) => {
                require!(!space.is_read_only(), inst, "a store to {space} memory");
                self.words(0..count - 1)
                    .and(self.moves_scalar(self.data(count - 1)?, 8))
            }
            Intrinsic::Atomic(space, op) => {
                require!(
                    matches!(space, Space::Storage | Space::Shared),
                    inst,
                    "an atomic on {space} memory"
                );
                let data = count - op.operand_count();
                self.words(0..data).and(self.moves_scalar(result, 32))?;
                (data..count).try_for_each(|index| self.operand_is(index, result))
            }
            Intrinsic::AddressOf => {
                let (_, mode) = self.pointee(0)?;
                require!(
                    mode == Mode::StorageBlock || self.is_in_view(),
                    inst,
                    "a variable of mode `{mode}` has no address"
                );
                self.result_is(Shape::new(32, 2))
            }
            Intrinsic::DiscardIf => self
                .only_in(Stage::Fragment)
                .and(self.operand_is(0, Shape::BOOL)),
            Intrinsic::IsHelper => self
                .only_in(Stage::Fragment)
                .and(self.result_is(Shape::BOOL)),
            Intrinsic::Subgroup(op) => self.subgroup(op),
            Intrinsic::RayQuery(op) => self.ray_query(op),
            Intrinsic::BufferSize => self.words(0..count).and(self.result_is(Shape::WORD)),
            Intrinsic::Derivative(_) => {
                require!(
                    self.any_result()?.bits >= 16,
                    inst,
                    "a derivative of something that is no float"
                );
                self.only_in(Stage::Fragment)
                    .and(self.operand_is(0, result))
            }
            Intrinsic::Discard => self.only_in(Stage::Fragment),
            Intrinsic::Barrier
                if self.shader.stage == Stage::TessControl && !self.shader.info.flattened =>
            {
                Ok(())
            }
            Intrinsic::Barrier => self.only_in(Stage::Compute),
            Intrinsic::EmitVertex(stream) | Intrinsic::EndPrimitive(stream) => {
                require!(
                    u32::from(stream) < MAX_VERTEX_STREAMS,
                    inst,
                    "there is no stream {stream}"
                );
                require!(
                    !self.shader.info.flattened,
                    inst,
                    "a flattened shader has no `{intrinsic}`"
                );
                self.only_in(Stage::Geometry)
            }
            Intrinsic::MemoryBarrier => Ok(()),
        }
    }
}
