//! The typed tree: a shader that has passed the checker, with every name resolved.

use std::sync::Arc;

use cranelift_entity::{PrimaryMap, entity_impl};
use nir_builtins::Formula;
use nir_core::{Mode, Position, Precision, Qualifiers, Type};
use smallvec::SmallVec;

use crate::builtin::Action;
use crate::operator::{Binary, Unary};

macro_rules! identifiers {
    ($($name:ident),*) => {$(
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub(crate) struct $name(u32);
        entity_impl!($name);
    )*};
}

identifiers!(VariableId, FunctionId, ExpressionId, StatementId);

/// The bits of a value's scalars, in packed order.
pub(crate) type Scalars = Arc<[u64]>;
pub(crate) type Operands = SmallVec<[ExpressionId; 4]>;

#[derive(Debug, Default)]
pub(crate) struct Tree {
    pub variables: PrimaryMap<VariableId, Variable>,
    pub functions: PrimaryMap<FunctionId, Function>,
    pub expressions: PrimaryMap<ExpressionId, Expression>,
    pub statements: PrimaryMap<StatementId, Statement>,
    /// What the initializers of globals call, and where.
    pub initializer_calls: Vec<CallSite>,
    pub settings: Settings,
    pub references: Vec<Reference>,
}

/// A type that `layout(buffer_reference)` declares.
#[derive(Debug)]
pub(crate) struct Reference {
    /// A struct that holds the address; see [`crate::types::is_reference`].
    pub ty: Type,
    /// There is none after only a forward declaration.
    pub block: Option<Pointee>,
}

/// The block that a reference points at.
#[derive(Clone, Debug)]
pub(crate) struct Pointee {
    pub ty: Type,
    pub explicit: Type,
    /// `buffer_reference_align`.
    pub align: u32,
}

/// What a shader declares about its whole stage.
#[derive(Debug, Default)]
pub(crate) struct Settings {
    pub local_size: Option<[u32; 3]>,
    pub early_fragment_tests: bool,
    pub blend_support: Vec<nir_core::AdvancedBlend>,
    /// `origin_upper_left` and `pixel_center_integer`, if `gl_FragCoord` is redeclared.
    pub frag_coord: Option<[bool; 2]>,
    /// The members of a redeclared `gl_PerVertex`.
    pub per_vertex: Option<Vec<String>>,
    /// Likewise, for the one that declares `gl_in`.
    pub per_vertex_in: Option<Vec<String>>,
    pub primitives: nir_core::PrimitiveLayout,
    /// The `xfb_stride` of each transform feedback buffer.
    pub xfb_strides: [Option<u32>; nir_core::limits::gl::MAX_TRANSFORM_FEEDBACK_BUFFERS as usize],
}

#[derive(Clone, Debug)]
pub(crate) struct Variable {
    pub name: String,
    pub at: Position,
    pub mode: Mode,
    pub ty: Type,
    pub qualifiers: Qualifiers,
    pub role: Role,
    pub global: bool,
    /// It is declared `const`.
    pub constant: bool,
    pub used: bool,
    /// Some use of it has not been replaced by its constant value.
    pub needs_storage: bool,
    /// Something other than its initializer assigns to it.
    pub written: bool,
    /// A global's initializer, or a constant's.
    pub initializer: Option<ExpressionId>,
    /// The least length that constant indices demand of an array without a size.
    pub least_length: u32,
    /// If its outermost array has an element for each vertex, the least length that constant
    /// indices demand of that one.
    pub least_vertices: Option<u32>,
    /// For the block of push constants, the name of the uniform that it becomes.
    pub pushed_as: Option<String>,
}

#[derive(Clone, Debug)]
pub(crate) enum Role {
    Plain,
    /// An input or output block, which stands for these variables and has no storage itself.
    Instance(Vec<VariableId>),
    /// A uniform or storage block.
    Buffer(Vec<MemberLayout>),
    /// A subroutine uniform of the type that this prototype declares.
    Selector(FunctionId),
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct MemberLayout {
    pub row_major: bool,
    pub align: Option<u32>,
    /// As [`Variable::least_length`].
    pub least_length: u32,
    /// It was made `precise` after its declaration.
    pub precise: bool,
}

impl Variable {
    pub fn new(name: &str, at: Position, mode: Mode, ty: Type) -> Self {
        Self {
            name: name.to_owned(),
            at,
            mode,
            ty,
            qualifiers: Qualifiers::default(),
            role: Role::Plain,
            global: false,
            constant: false,
            used: false,
            needs_storage: false,
            written: false,
            initializer: None,
            least_length: 0,
            least_vertices: None,
            pushed_as: None,
        }
    }

    pub fn is_builtin(&self) -> bool {
        self.name.starts_with("gl_")
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Direction {
    In,
    Out,
    InOut,
}

#[derive(Debug)]
pub(crate) struct Function {
    pub name: String,
    pub at: Position,
    pub result: Type,
    pub precision: Option<Precision>,
    pub precise: bool,
    pub parameters: Vec<(VariableId, Direction)>,
    pub body: Option<StatementId>,
    /// The functions and subroutine types that the body calls, and where.
    pub calls: Vec<CallSite>,
    /// It declares a subroutine type, and is no function.
    pub is_subroutine_type: bool,
    /// The names of the subroutine types that it belongs to.
    pub implements: Vec<String>,
    /// `layout(index)` of a subroutine.
    pub index: Option<u32>,
}

#[derive(Clone, Debug)]
pub(crate) struct Expression {
    pub kind: Kind,
    pub ty: Type,
    pub at: Position,
    /// The precision of the operation, in GLSL ES.
    pub precision: Option<Precision>,
    /// The value of a constant expression, in IEEE arithmetic. Code uses it only if the kind is
    /// [`Kind::Constant`]; else the target might round differently.
    pub value: Option<Scalars>,
    /// It holds a comma operator, which keeps some places from taking it as constant.
    pub has_sequence: bool,
    pub has_effects: bool,
    /// It may hold an operation of a subgroup.
    pub is_convergent: bool,
    /// Roughly how many operations it takes, saturating.
    pub cost: u8,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct CallSite {
    pub function: FunctionId,
    pub at: Position,
    /// A constant condition rules it out, so the function needs no definition.
    pub is_dead: bool,
}

#[derive(Clone, Debug)]
pub(crate) enum Kind {
    Constant,
    Variable(VariableId),
    Index(ExpressionId, ExpressionId),
    Field(ExpressionId, u32),
    Swizzle(ExpressionId, Components),
    Pure(Operation, Operands),
    Select([ExpressionId; 3]),
    Sequence(Operands),
    Assign(Assignment),
    Call(Callee, Box<[Argument]>),
    /// The length of an array that is only known when linking or running.
    Length(ExpressionId),
    /// The block at an address, with an index into [`Tree::references`].
    Dereference(ExpressionId, usize),
}

pub(crate) type Components = SmallVec<[u8; 4]>;

/// A result that depends only on the operands' values.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Operation {
    Unary(Unary),
    Binary(Binary),
    /// A constructor or a conversion, to the expression's type.
    Construct,
    Formula(Formula),
    /// A sampler of a texture and a sampler state, whose handle is the sum of theirs.
    Combine,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Assignment {
    pub target: ExpressionId,
    pub operator: Option<Binary>,
    pub value: ExpressionId,
    /// The result is the target's old value.
    pub postfix: bool,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Callee {
    Function(FunctionId),
    /// The subroutine type, and the uniform that selects the function.
    Subroutine(FunctionId, ExpressionId),
    Builtin(Action),
}

#[derive(Clone, Debug)]
pub(crate) struct Argument {
    /// Already converted to the parameter's type, if it is an input.
    pub expression: ExpressionId,
    pub direction: Direction,
    /// The parameter's type.
    pub ty: Type,
}

#[derive(Debug)]
pub(crate) enum Statement {
    Evaluate(ExpressionId),
    Declare(VariableId, Option<ExpressionId>),
    Compound(Vec<StatementId>),
    If(ExpressionId, StatementId, Option<StatementId>),
    Switch(ExpressionId, Vec<Case>),
    Loop(Loop),
    Break(Position),
    Continue(Position),
    Discard(Position),
    Return(Position, Option<ExpressionId>),
}

#[derive(Debug, Default)]
pub(crate) struct Case {
    pub values: Vec<u32>,
    pub is_default: bool,
    pub body: Vec<StatementId>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Loop {
    pub at: Position,
    /// The declaration that a condition such as `bool more = f()` makes.
    pub declaration: Option<StatementId>,
    pub condition: Option<ExpressionId>,
    /// The condition is tested after the body.
    pub tests_last: bool,
    pub step: Option<ExpressionId>,
    pub body: StatementId,
}
