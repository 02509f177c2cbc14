//! Chains of derefs: what they point at, and where that lies in memory.

use smallvec::SmallVec;

use crate::{Function, Mode, Op, Type, Value, Variable, VariableData, Variables};

/// One link of a [`DerefPath`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    /// To an element, column or component.
    Index(Value),
    /// To a member.
    Field(u32),
}

/// The way from a variable to what a deref points at.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DerefPath {
    /// Where it starts.
    pub variable: Variable,
    /// Outermost first.
    pub steps: SmallVec<[Step; 4]>,
}

impl Function {
    /// The variable that a deref points into.
    pub fn deref_variable(&self, mut deref: Value) -> Variable {
        loop {
            match self[deref].op {
                Op::DerefVariable(variable) => return variable,
                _ => deref = self.argument(deref, 0),
            }
        }
    }

    /// The whole chain that ends in a deref.
    pub fn deref_path(&self, mut deref: Value) -> DerefPath {
        let mut steps = SmallVec::new();
        loop {
            match self[deref].op {
                Op::DerefVariable(variable) => {
                    steps.reverse();
                    return DerefPath { variable, steps };
                }
                Op::DerefField(field) => steps.push(Step::Field(field)),
                _ => steps.push(Step::Index(self.argument(deref, 1))),
            }
            deref = self.argument(deref, 0);
        }
    }

    /// The type that a deref points at; `None` if a step does not fit its type.
    pub fn deref_type(&self, variables: &Variables, deref: Value) -> Option<Type> {
        let path = self.deref_path(deref);
        path.steps.iter().try_fold(
            variables[path.variable].ty.clone(),
            |ty, step| match *step {
                Step::Index(_) => ty.element(),
                Step::Field(field) => ty.field(field).cloned(),
            },
        )
    }
}

/// A type, with what it takes to find its parts in memory.
#[derive(Clone, Debug)]
pub struct Place {
    /// The type.
    pub ty: Type,
    /// It is a buffer block, or an array of them, so that an index chooses among slots.
    outside_block: bool,
    in_buffer: bool,
    /// The distance between the components of a row-major matrix's column.
    spread: Option<u32>,
}

/// What indexing a [`Place`] does: the index, at most `last`, times each stride is added to the
/// slot and to the byte offset.
#[derive(Clone, Copy, Debug)]
pub struct Indexing {
    /// The greatest index. Inside a buffer there is none: the buffer's own size is the bound.
    pub last: Option<u32>,
    /// Not 0 only for an array of blocks.
    pub slot_stride: u32,
    /// In bytes.
    pub stride: u32,
}

impl Place {
    /// A whole variable.
    pub fn of(variable: &VariableData) -> Self {
        let block = matches!(variable.mode, Mode::UniformBlock | Mode::StorageBlock);
        Self {
            ty: variable.ty.clone(),
            outside_block: block,
            in_buffer: block || variable.qualifiers.view,
            spread: None,
        }
    }

    /// Steps into a member of a struct, and gives its byte offset.
    pub fn enter_field(&mut self, field: u32) -> u32 {
        let Type::Struct(members) = &self.ty else {
            panic!("only a struct has fields")
        };
        let offset = members.field_offset(field as usize);
        self.ty = members.fields[field as usize].ty.clone();
        self.outside_block = false;
        offset
    }

    /// Steps into an element, column or component.
    pub fn enter_element(&mut self) -> Indexing {
        let element = self.ty.element().expect("the type can be indexed");
        let (slot_stride, stride) = match &self.ty {
            Type::Array(_) if self.outside_block => {
                let inner = std::iter::successors(Some(element.clone()), Type::element);
                (
                    inner
                        .filter_map(|ty| ty.length())
                        .fold(1, u32::saturating_mul),
                    0,
                )
            }
            Type::Array(array) => (0, array.stride.unwrap_or(element.packed_size())),
            Type::Matrix(matrix) if matrix.row_major => {
                self.spread = matrix.stride;
                (0, u32::from(matrix.scalar.bits / 8))
            }
            Type::Matrix(matrix) => (0, matrix.stride.unwrap_or(element.packed_size())),
            _ => (0, self.component_stride()),
        };
        let bounded = self.outside_block || !self.in_buffer;
        let last = self
            .ty
            .length()
            .filter(|_| bounded)
            .map(|length| length.saturating_sub(1));
        self.ty = element;
        Indexing {
            last,
            slot_stride,
            stride,
        }
    }

    /// The bytes between the components of a vector.
    pub fn component_stride(&self) -> u32 {
        let (scalar, _) = self.ty.as_vector().expect("the type is a vector");
        let tight = self.in_buffer && scalar.bits > 1;
        self.spread.unwrap_or(if tight {
            u32::from(scalar.bits / 8)
        } else {
            scalar.packed_size()
        })
    }
}
