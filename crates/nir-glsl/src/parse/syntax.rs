//! The syntax tree. Its nodes live in an arena, so that a deep tree is dropped without recursion.

use nir_core::Position;

use crate::operator::{Binary, Unary};

/// A word of the source.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Word<'a> {
    pub text: &'a str,
    pub at: Position,
}

impl std::fmt::Display for Word<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "`{}`", self.text)
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Expression<'a> {
    pub kind: ExpressionKind<'a>,
    pub at: Position,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum ExpressionKind<'a> {
    Name(&'a str),
    TypeName(&'a str),
    Number(&'a str),
    Bool(bool),
    Unary(Unary, &'a Expression<'a>),
    /// `++` adds and `--` subtracts.
    Step {
        operator: Binary,
        postfix: bool,
        target: &'a Expression<'a>,
    },
    Binary(Binary, &'a [Expression<'a>; 2]),
    Assign(Option<Binary>, &'a [Expression<'a>; 2]),
    Select(&'a [Expression<'a>; 3]),
    Sequence(&'a [Expression<'a>; 2]),
    /// The index is missing in a constructor such as `float[](1.0)`.
    Index(&'a Expression<'a>, Option<&'a Expression<'a>>),
    Field(&'a Expression<'a>, &'a str),
    Call(&'a Expression<'a>, &'a [Expression<'a>]),
    /// An initializer in braces.
    List(&'a [Expression<'a>]),
}

/// Array sizes, outermost first.
pub(crate) type Dimensions<'a> = &'a [Option<Expression<'a>>];

#[derive(Clone, Copy, Debug)]
pub(crate) struct Qualifier<'a> {
    pub word: Word<'a>,
    /// What follows `layout` or `subroutine` in parentheses.
    pub items: &'a [(Word<'a>, Option<Expression<'a>>)],
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct TypeSpecifier<'a> {
    /// Empty for a struct without a name.
    pub name: Word<'a>,
    /// Present if a struct is defined here.
    pub members: Option<&'a [Variables<'a>]>,
    pub dimensions: Dimensions<'a>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Declarator<'a> {
    pub name: Word<'a>,
    pub dimensions: Dimensions<'a>,
    pub initializer: Option<Expression<'a>>,
}

/// Variables, members or one parameter, with the type that they share.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Variables<'a> {
    pub qualifiers: &'a [Qualifier<'a>],
    pub ty: TypeSpecifier<'a>,
    pub declarators: &'a [Declarator<'a>],
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Block<'a> {
    pub qualifiers: &'a [Qualifier<'a>],
    pub name: Word<'a>,
    pub members: &'a [Variables<'a>],
    pub instance: Option<Declarator<'a>>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Function<'a> {
    pub qualifiers: &'a [Qualifier<'a>],
    pub result: TypeSpecifier<'a>,
    pub name: Word<'a>,
    pub parameters: &'a [Variables<'a>],
    pub body: Option<&'a [Statement<'a>]>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Declaration<'a> {
    Variables(Variables<'a>),
    Block(Block<'a>),
    Function(Function<'a>),
    /// `precision highp float;`
    Precision(Word<'a>, TypeSpecifier<'a>),
    /// `layout(std140) uniform;`
    Defaults(&'a [Qualifier<'a>]),
    /// `invariant a, b;`
    Requalify(&'a [Qualifier<'a>], &'a [Word<'a>]),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Statement<'a> {
    pub kind: StatementKind<'a>,
    pub at: Position,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum StatementKind<'a> {
    Empty,
    Declaration(&'a Declaration<'a>),
    Expression(Expression<'a>),
    Compound(&'a [Statement<'a>]),
    If(Expression<'a>, &'a Statement<'a>, Option<&'a Statement<'a>>),
    Switch(Expression<'a>, &'a [Statement<'a>]),
    /// `case`, or `default` if it has no value.
    Label(Option<Expression<'a>>),
    /// `for` or `while`.
    Loop(&'a Loop<'a>),
    DoWhile(&'a Statement<'a>, Expression<'a>),
    Break,
    Continue,
    Discard,
    Return(Option<Expression<'a>>),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Loop<'a> {
    pub start: Option<Statement<'a>>,
    pub condition: Option<Condition<'a>>,
    pub step: Option<Expression<'a>>,
    pub body: Statement<'a>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Condition<'a> {
    Expression(Expression<'a>),
    /// One variable with an initializer.
    Variable(Variables<'a>),
}
