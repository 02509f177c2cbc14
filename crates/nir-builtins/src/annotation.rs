//! What a front end knows about the source, and the IR no longer shows.
//!
//! The portability verdict needs to know which instructions came from a call of `asin`, which
//! values are `mediump`, and where a variable is declared without a value. Annotations name
//! instructions of the front end's own output, so they hold only until the first pass runs.

use std::cell::RefCell;
use std::ops::Range;

use nir_core::{
    AluOp, Editor, FunctionId, Inst, IntoSource, Position, Scalar, Swizzled, Value, Variable,
};

use crate::{Formula, Machine, Term, Terms};

/// A `mov` that was emitted only to be annotated, so that its uses can be given another value.
#[derive(Clone, Copy, Debug)]
pub struct Marked {
    /// The `mov`.
    pub value: Value,
    /// How its bits are read.
    pub scalar: Scalar,
}

/// A call of a built-in function.
#[derive(Clone, Debug)]
pub struct Call {
    /// The function.
    pub formula: Formula,
    /// The vectors of its operands, in order.
    pub operands: Vec<Marked>,
    /// The vectors of its result, and then those of its output parameters.
    pub results: Vec<Marked>,
    /// The numbers of the instructions that compute it.
    pub body: Range<usize>,
}

/// One fact about a function's instructions.
#[derive(Clone, Debug)]
pub enum Annotation {
    /// A call of a built-in function.
    Call(Call),
    /// A `mediump` or `lowp` value.
    Relaxed(Marked),
    /// The numbers of the instructions of a `mediump` or `lowp` operation.
    RelaxedOperation(Range<usize>),
    /// A deref of a variable that has no defined value at this point.
    Unwritten(Value),
    /// A value that the source calls undefined.
    Undefined(Marked),
    /// A derivative that the GPU may take fine or coarse.
    FreeDerivative(Inst),
    /// Where an input is declared.
    Declared(Variable, Position),
}

/// The annotations of each function of a shader.
pub type Annotations = Vec<(FunctionId, Vec<Annotation>)>;

/// Collects the annotations of one function. One that is off emits and records nothing.
#[derive(Default)]
pub struct Annotator(Option<RefCell<Vec<Annotation>>>);

impl Annotator {
    /// An annotator that is on or off.
    pub fn new(is_on: bool) -> Self {
        Self(is_on.then(RefCell::default))
    }

    /// Whether it records anything.
    pub fn is_on(&self) -> bool {
        self.0.is_some()
    }

    /// Records a fact.
    pub fn add(&self, annotation: Annotation) {
        if let Some(all) = &self.0 {
            all.borrow_mut().push(annotation);
        }
    }

    /// Annotates a value. The view that it gives must be used in place of `source`.
    pub fn mark(
        &self,
        editor: &mut Editor,
        source: Swizzled,
        scalar: Scalar,
        annotation: fn(Marked) -> Annotation,
    ) -> Swizzled {
        if !self.is_on() {
            return source;
        }
        let value = editor.mov(source);
        self.add(annotation(Marked { value, scalar }));
        value.into_source(editor)
    }

    /// Records that a variable has no defined value at the editor's cursor.
    pub fn unwritten(&self, editor: &mut Editor, variable: Variable) {
        let data = &editor.variables()[variable];
        // A ray query has no value to spoil, and a view no memory of its own.
        let mut levels = std::iter::successors(Some(data.ty.clone()), nir_core::Type::element);
        let has_none = data.qualifiers.view || levels.any(|ty| ty == nir_core::Type::RayQuery);
        if self.is_on() && !has_none && data.qualifiers.initializer.is_none() {
            self.add(Annotation::Unwritten(editor.deref(variable)));
        }
    }

    /// Emits arithmetic that is written with terms, and records the built-in functions in it.
    pub fn compute<R>(&self, editor: &mut Editor, emit: impl FnOnce(&dyn Machine) -> R) -> R {
        let editor = RefCell::new(editor);
        match self.is_on() {
            true => emit(&Recording {
                editor,
                annotator: self,
            }),
            false => emit(&editor),
        }
    }

    /// All that it has recorded, in the order of emission.
    pub fn finish(self) -> Vec<Annotation> {
        self.0.map(RefCell::into_inner).unwrap_or_default()
    }
}

struct Recording<'a, 'e> {
    editor: RefCell<&'a mut Editor<'e>>,
    annotator: &'a Annotator,
}

impl Machine for Recording<'_, '_> {
    fn constant(&self, bits: u8, components: &[u64]) -> Swizzled {
        self.editor.constant(bits, components)
    }

    fn alu(&self, op: AluOp, operands: &[Swizzled], bits: u8) -> Swizzled {
        self.editor.alu(op, operands, bits)
    }

    fn gather(&self, parts: &[Swizzled]) -> Swizzled {
        self.editor.gather(parts)
    }

    fn protect(&self, result: Swizzled) {
        self.editor.protect(result);
    }

    fn call<'m>(&self, formula: Formula, operands: &[&[Term<'m>]]) -> Terms<'m> {
        let copies = |terms: &[Term<'m>]| -> Terms<'m> {
            let copy = |term: &Term<'m>| term.apply(AluOp::Mov, &[]);
            terms.iter().map(copy).collect()
        };
        let marked = |term: &Term| Marked {
            value: term.source.value,
            scalar: term.scalar,
        };
        let next = || self.editor.borrow().inst_capacity();
        let operands: Vec<Terms> = operands.iter().map(|terms| copies(terms)).collect();
        let start = next();
        let results = formula.expand(&operands.iter().map(|terms| &terms[..]).collect::<Vec<_>>());
        let body = start..next();
        let results = copies(&results);
        self.annotator.add(Annotation::Call(Call {
            formula,
            operands: operands.iter().flatten().map(marked).collect(),
            results: results.iter().map(marked).collect(),
            body,
        }));
        results
    }
}
