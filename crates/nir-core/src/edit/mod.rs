//! The editor, through which all changes to code go.

mod build;
mod copy;
mod cursor;
mod flow;
mod operands;
mod pass;
#[doc(hidden)]
pub mod raw;

use std::ops::Deref;

pub use copy::Copier;
pub use cursor::Cursor;
pub use flow::Fragment;

use crate::analysis::Analyses;
use crate::{
    Freedoms, Function, Inst, InstData, Op, Position, ShaderInfo, Shape, Variable, VariableData,
    Variables,
};

/// Builds and changes a function; [`Shader::edit`](crate::Shader::edit) gives one.
///
/// It counts every change in the shader's revision, and drops the cached analyses when control
/// flow changes, so a pass reports neither. It dereferences to the [`Function`] for reading.
///
/// ```
/// use nir_core::{Intrinsic, Shader, Shape, Stage};
///
/// let mut shader = Shader::new(Stage::Fragment);
/// let mut b = shader.edit(Shader::ENTRY);
/// let x = b.intrinsic(Intrinsic::LoadInput(0), &[], Shape::WORD);
/// let half = b.float_like(x, 0.5);
/// let small = b.flt(x, half);
/// let test = b.begin_if(small);
/// b.intrinsic(Intrinsic::Discard, &[], Shape::NONE);
/// b.end(test);
/// drop(b);
/// assert!(shader.to_string().contains("%2: 1 = flt %0, %1"));
/// ```
pub struct Editor<'a> {
    /// Where new instructions go, one after the other.
    pub cursor: Cursor,
    /// The position that new instructions and constructs get.
    pub position: Position,
    /// The freedoms that new float arithmetic gets.
    pub freedoms: Freedoms,
    function: &'a mut Function,
    variables: &'a mut Variables,
    info: &'a mut ShaderInfo,
    revision: &'a mut u64,
    /// Edges have come or gone, and phis may not yet match them.
    phis_need_mending: bool,
}

impl<'a> Editor<'a> {
    pub(crate) fn new(
        function: &'a mut Function,
        variables: &'a mut Variables,
        info: &'a mut ShaderInfo,
        revision: &'a mut u64,
    ) -> Self {
        Self {
            cursor: Cursor::End(function.body.last),
            position: Position::default(),
            freedoms: Freedoms::all(),
            function,
            variables,
            info,
            revision,
            phis_need_mending: false,
        }
    }

    /// The function, for a change that leaves all edges as they are.
    fn code(&mut self) -> &mut Function {
        *self.revision += 1;
        self.function
    }

    /// The function, for a change to its blocks or edges.
    fn structure(&mut self) -> &mut Function {
        self.function.analyses = Analyses::default();
        self.code()
    }

    /// The shader's revision, which grows with every change.
    pub fn revision(&self) -> u64 {
        *self.revision
    }

    /// The shader's variables.
    pub fn variables(&self) -> &Variables {
        self.variables
    }

    /// Declares a variable.
    pub fn add_variable(&mut self, variable: VariableData) -> Variable {
        *self.revision += 1;
        self.variables.push(variable)
    }

    /// A variable, to be changed.
    pub fn variable_mut(&mut self, variable: Variable) -> &mut VariableData {
        *self.revision += 1;
        &mut self.variables[variable]
    }

    /// The shader's facts.
    pub fn info(&self) -> &ShaderInfo {
        self.info
    }

    /// The shader's facts, to be changed.
    pub fn info_mut(&mut self) -> &mut ShaderInfo {
        *self.revision += 1;
        self.info
    }

    /// Puts the cursor before an instruction, and lets new ones inherit its position and freedoms.
    #[inline]
    pub fn stand_in_for(&mut self, inst: Inst) {
        (self.cursor, self.position, self.freedoms) = (
            Cursor::Before(inst),
            self[inst].position,
            self[inst].freedoms,
        );
    }

    /// Emits with the cursor elsewhere, and then puts it back.
    pub fn at<R>(&mut self, cursor: Cursor, emit: impl FnOnce(&mut Self) -> R) -> R {
        let saved = std::mem::replace(&mut self.cursor, cursor);
        let result = emit(self);
        self.cursor = saved;
        result
    }

    /// Inserts an instruction that has no operands yet.
    fn insert(&mut self, op: Op, shape: Shape) -> Inst {
        let is_float = matches!(op, Op::Alu(op) if op.is_float());
        let data = InstData {
            op,
            shape,
            freedoms: if is_float {
                self.freedoms
            } else {
                Freedoms::all()
            },
            position: self.position,
            block: None.into(),
            previous: None.into(),
            next: None.into(),
            first_use: None.into(),
            first_operand: 0,
            operand_count: 0,
        };
        let inst = self.function.insts.push(data);
        self.attach(inst, self.cursor);
        inst
    }

    /// The function, for a change to where `inst` stands.
    fn placing(&mut self, inst: Inst) -> &mut Function {
        if matches!(self[inst].op, Op::Jump(_)) {
            self.structure()
        } else {
            self.code()
        }
    }

    fn attach(&mut self, inst: Inst, cursor: Cursor) {
        let (block, previous, next) = self.neighbours(cursor);
        let function = self.placing(inst);
        let data = &mut function.insts[inst];
        (data.block, data.previous, data.next) = (block.into(), previous.into(), next.into());
        function.chain(block, previous, Some(inst));
        function.chain(block, Some(inst), next);
    }

    fn detach(&mut self, inst: Inst) {
        if self.cursor == Cursor::Before(inst) {
            self.cursor = self.after(inst);
        }
        let (block, previous, next) = (
            self.block_of(inst),
            self.previous_inst(inst),
            self.next_inst(inst),
        );
        let function = self.placing(inst);
        function.chain(block, previous, next);
        function.insts[inst].block = None.into();
    }

    /// Removes an instruction. Whatever still uses it must go too before the pass ends.
    pub fn remove(&mut self, inst: Inst) {
        self.clear_operands(inst);
        self.detach(inst);
    }

    /// Removes an unused instruction that has no effect, and likewise all that only it used.
    pub fn remove_if_unused(&mut self, inst: Inst) {
        let mut pending = smallvec::SmallVec::<[Inst; 16]>::from_slice(&[inst]);
        while let Some(inst) = pending.pop() {
            if self.is_live(inst) && self.is_unused(inst) && !self[inst].op.has_effect() {
                pending.extend(self.arguments(inst));
                self.remove(inst);
            }
        }
    }

    /// Moves an instruction.
    pub fn move_to(&mut self, inst: Inst, cursor: Cursor) {
        if cursor != Cursor::Before(inst) && cursor != self.after(inst) {
            self.detach(inst);
            self.attach(inst, cursor);
        }
    }

    /// Says where in the source an instruction came from.
    pub fn set_position(&mut self, inst: Inst, position: Position) {
        self.code().insts[inst].position = position;
    }

    /// Takes from a float operation the freedoms that are not in `allowed`.
    pub fn restrict(&mut self, inst: Inst, allowed: Freedoms) {
        if matches!(self[inst].op, Op::Alu(op) if op.is_float())
            && !allowed.contains(self[inst].freedoms)
        {
            self.code().insts[inst].freedoms &= allowed;
        }
    }
}

impl Function {
    /// Makes two instructions neighbours; `None` is the block's edge.
    fn chain(&mut self, block: crate::Block, left: Option<Inst>, right: Option<Inst>) {
        match left {
            Some(left) => self.insts[left].next = right.into(),
            None => self.blocks[block].first = right.into(),
        }
        match right {
            Some(right) => self.insts[right].previous = left.into(),
            None => self.blocks[block].last = left.into(),
        }
    }
}

impl Deref for Editor<'_> {
    type Target = Function;

    fn deref(&self) -> &Function {
        self.function
    }
}

impl Drop for Editor<'_> {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            self.mend_phis();
        }
    }
}
