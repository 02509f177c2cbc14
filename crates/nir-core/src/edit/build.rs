//! Emitting instructions at the cursor. The opcode table adds a method for each ALU operation.

use smallvec::SmallVec;

use crate::ir::uses::UseData;
use crate::{
    AluOp, Block, Class, ConstantIndex, Editor, FunctionId, Inst, IntoSource, Intrinsic, Jump, Op,
    RayQuery, Shape, Subgroup, Swizzled, Texture, Value, Variable, float,
};

impl Editor<'_> {
    /// Emits any instruction but a constant or a phi, just as it is given.
    pub fn emit(&mut self, op: Op, operands: &[impl IntoSource], shape: Shape) -> Inst {
        let inst = self.insert(op, shape);
        let sources = operands.iter().map(|operand| operand.into_source(self));
        let operands: SmallVec<[_; 4]> = sources
            .map(|source| (source.value, UseData::swizzle_detail(source)))
            .collect();
        self.give_operands(inst, operands);
        inst
    }

    /// Emits an instruction like `inst`, with the same operands, position and freedoms.
    pub fn duplicate(&mut self, inst: Inst) -> Inst {
        let copy = self.insert(self[inst].op, self[inst].shape);
        let uses = self
            .operands(inst)
            .map(|operand| &self.function.uses[operand]);
        let operands: SmallVec<[_; 4]> = uses.map(|data| (data.value, data.detail)).collect();
        self.give_operands(copy, operands);
        let (position, freedoms) = (self[inst].position, self[inst].freedoms);
        let data = &mut self.function.insts[copy];
        (data.position, data.freedoms) = (position, freedoms);
        copy
    }

    /// A constant of this size, from each component's bits. Higher bits are dropped.
    pub fn constant_bits(&mut self, bits: u8, components: &[u64]) -> Value {
        let start = ConstantIndex(self.function.constants.len() as u32);
        self.function
            .constants
            .extend(components.iter().map(|raw| raw & float::mask(bits)));
        self.insert(Op::Const(start), Shape::new(bits, components.len() as u8))
    }

    /// An integer constant.
    pub fn int(&mut self, bits: u8, value: i64) -> Value {
        self.constant_bits(bits, &[value as u64])
    }

    /// A 32-bit constant.
    pub fn word(&mut self, value: u32) -> Value {
        self.constant_bits(32, &[value.into()])
    }

    /// A 1-bit constant.
    pub fn boolean(&mut self, value: bool) -> Value {
        self.constant_bits(1, &[value.into()])
    }

    /// The float constant nearest to `value`.
    pub fn float(&mut self, bits: u8, value: f64) -> Value {
        self.constant_bits(bits, &[float::encode(value, bits)])
    }

    /// A scalar float constant of the same size as `model`.
    pub fn float_like(&mut self, model: impl IntoSource, value: f64) -> Value {
        self.float(self.bits_of(model), value)
    }

    /// A scalar integer constant of the same size as `model`.
    pub fn int_like(&mut self, model: impl IntoSource, value: i64) -> Value {
        self.int(self.bits_of(model), value)
    }

    /// A constant whose bits are all zero.
    pub fn zero(&mut self, shape: Shape) -> Value {
        self.constant_bits(shape.bits, &[0; 4][..shape.components.into()])
    }

    /// The bit size of a value or view.
    pub fn bits_of(&self, source: impl IntoSource) -> u8 {
        self[source.into_source(self).value].shape.bits
    }

    /// An undefined value. It goes to the start of the function, so that it can be used anywhere.
    pub fn undef(&mut self, shape: Shape) -> Value {
        self.at(self.start(self.entry_block()), |b| {
            b.insert(Op::Undef, shape)
        })
    }

    /// A phi at the start of a block. [`Editor::set_phi_sources`] can give it sources later.
    pub fn phi(&mut self, block: Block, shape: Shape, sources: &[(Block, Value)]) -> Value {
        let phi = self.at(self.start(block), |b| b.insert(Op::Phi, shape));
        self.set_phi_sources(phi, sources);
        phi
    }

    /// Arithmetic. Scalar operands are repeated to match vectors, and comparisons give 1 bit.
    pub fn alu(&mut self, op: AluOp, operands: &[impl IntoSource]) -> Value {
        let bits = match op.result() {
            Class::Truth => 1,
            Class::Word => 32,
            Class::Long => 64,
            _ => self.bits_of(operands[op.sizing_operand()]),
        };
        self.alu_sized(op, operands, bits)
    }

    /// Arithmetic whose result has this size: a conversion, or a 32-bit comparison.
    pub fn alu_sized(&mut self, op: AluOp, operands: &[impl IntoSource], bits: u8) -> Value {
        let mut sources: SmallVec<[Swizzled; 3]> = operands
            .iter()
            .map(|operand| operand.into_source(self))
            .collect();
        let count = sources
            .iter()
            .map(|source| source.count())
            .max()
            .unwrap_or(1);
        for source in &mut sources {
            *source = source.broadcast(count);
        }
        self.emit(Op::Alu(op), &sources, Shape::new(bits, count))
    }

    /// A view as a value of its own: the value itself if the view is whole, and otherwise a `mov`.
    pub fn materialize(&mut self, source: impl IntoSource) -> Value {
        let source = source.into_source(self);
        if source.is_whole(self) {
            source.value
        } else {
            self.mov(source)
        }
    }

    /// The components of all the parts, one to four in all, as one value.
    pub fn vec(&mut self, parts: &[impl IntoSource]) -> Value {
        let views = parts.iter().map(|part| part.into_source(self));
        let all: SmallVec<[Swizzled; 4]> = views
            .flat_map(|view| (0..view.count()).map(move |c| view.component(c)))
            .collect();
        if all.iter().all(|part| part.value == all[0].value) {
            let swizzle: SmallVec<[u8; 4]> = all.iter().map(|part| part.components()[0]).collect();
            return self.materialize(Swizzled::new(all[0].value, &swizzle));
        }
        self.emit(
            Op::Vec,
            &all,
            Shape::new(self.bits_of(all[0]), all.len() as u8),
        )
    }

    /// Points at a variable.
    pub fn deref(&mut self, variable: Variable) -> Value {
        self.insert(Op::DerefVariable(variable), Shape::WORD)
    }

    /// Points at an element, column or component; the index is one 32-bit integer.
    pub fn deref_index(&mut self, parent: Value, index: impl IntoSource) -> Value {
        let index = self.materialize(index);
        self.emit(Op::DerefIndex, &[parent, index], Shape::WORD)
    }

    /// Points at a member of a struct.
    pub fn deref_field(&mut self, parent: Value, field: u32) -> Value {
        self.emit(Op::DerefField(field), &[parent], Shape::WORD)
    }

    /// Loads the scalar, vector or handle that a deref points at.
    pub fn load(&mut self, deref: Value) -> Value {
        let shape = self
            .deref_type(self.variables, deref)
            .and_then(|ty| ty.shape());
        let variable = &self.variables[self.deref_variable(deref)];
        let reorder = variable.mode.is_read_only()
            || (variable.qualifiers.readonly && variable.qualifiers.restrict);
        self.intrinsic(
            Intrinsic::LoadDeref { reorder },
            &[deref],
            shape.expect("a load moves one vector"),
        )
    }

    /// Stores a whole scalar or vector.
    pub fn store(&mut self, deref: Value, value: impl IntoSource) -> Inst {
        let value = self.materialize(value);
        self.store_masked(deref, value, self[value].shape.component_mask())
    }

    /// Stores the components in `mask` of a value that has the deref's whole shape.
    pub fn store_masked(&mut self, deref: Value, value: impl IntoSource, mask: u8) -> Inst {
        let value = self.materialize(value);
        self.intrinsic(Intrinsic::StoreDeref { mask }, &[deref, value], Shape::NONE)
    }

    /// An intrinsic with a result of this shape.
    pub fn intrinsic(&mut self, intrinsic: Intrinsic, operands: &[Value], shape: Shape) -> Inst {
        self.emit(Op::Intrinsic(intrinsic), operands, shape)
    }

    /// A subgroup operation on scalars.
    pub fn subgroup(&mut self, op: Subgroup, operands: &[Value]) -> Inst {
        let shape = match op {
            Subgroup::Size | Subgroup::Invocation => Shape::WORD,
            Subgroup::Elect => Shape::BOOL,
            Subgroup::Ballot => Shape::new(64, 1),
            Subgroup::Barrier => Shape::NONE,
            _ => self[operands[0]].shape,
        };
        self.intrinsic(Intrinsic::Subgroup(op), operands, shape)
    }

    /// An operation on a ray query, which is the first operand.
    pub fn ray_query(&mut self, op: RayQuery, operands: &[Value]) -> Inst {
        self.intrinsic(Intrinsic::RayQuery(op), operands, op.result())
    }

    /// A texture or image operation, with the operands that [`Texture::operands`] lists.
    pub fn texture(&mut self, texture: Texture, operands: &[Value]) -> Inst {
        self.emit(Op::Texture(texture), operands, texture.result())
    }

    /// Declares a register, at the start of the function.
    pub fn register(&mut self, shape: Shape) -> Value {
        self.at(self.start(self.entry_block()), |b| {
            b.intrinsic(Intrinsic::DeclareRegister, &[], shape)
        })
    }

    /// Reads a register.
    pub fn load_register(&mut self, register: Value) -> Value {
        self.intrinsic(Intrinsic::LoadRegister, &[register], self[register].shape)
    }

    /// Writes a register.
    pub fn store_register(&mut self, register: Value, value: Value) -> Inst {
        self.intrinsic(Intrinsic::StoreRegister, &[register, value], Shape::NONE)
    }

    /// Calls a function with one deref for each of its parameters.
    pub fn call(&mut self, callee: FunctionId, derefs: &[Value]) -> Inst {
        self.emit(Op::Call(callee), derefs, Shape::NONE)
    }

    /// Ends the block. The phis where it now leads need a source for it.
    pub fn jump(&mut self, jump: Jump) -> Inst {
        self.insert(Op::Jump(jump), Shape::NONE)
    }

    /// Whether the cursor follows a jump, so that no instruction may be emitted here.
    pub fn follows_jump(&self) -> bool {
        self.neighbours(self.cursor)
            .1
            .is_some_and(|inst| matches!(self[inst].op, Op::Jump(_)))
    }

    /// The block that the cursor is in.
    pub fn current_block(&self) -> Block {
        self.block_at(self.cursor)
    }
}
