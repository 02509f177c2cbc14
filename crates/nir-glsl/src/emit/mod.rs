//! Turns the typed trees of a stage into IR.

mod annotate;
mod builtin;
mod call;
mod expression;
mod gpu;
mod lanes;
mod place;
mod statement;
mod switch;
mod texture;
mod variable;

use hashbrown::HashMap;
use nir_builtins::{Annotations, Annotator, ForTarget, Machine, Term};
use nir_core::limits::MAX_INSTRUCTIONS;
use nir_core::{Editor, Jump, Op, Position, Scalar, Shader, Swizzled, Variable};
use smallvec::SmallVec;

use crate::error::{Result, ensure};
use crate::link::{Definition, Linked, in_unit};
use crate::tree::{Expression, ExpressionId, Tree, VariableId};
use statement::Enclosure;
use variable::{Binding, Declarations};

/// One to four components of a value. A `mediump` float may have 16 bits or 32; whoever needs one
/// size converts it.
#[derive(Clone, Copy)]
struct Vector {
    source: Swizzled,
    scalar: Scalar,
}

/// A value of any type, as the vectors that it is made of.
type Vectors = SmallVec<[Vector; 4]>;

impl Vector {
    fn term(self, machine: &dyn Machine) -> Term<'_> {
        Term::new(machine, self.source, self.scalar)
    }
}

impl From<Term<'_>> for Vector {
    fn from(Term { source, scalar, .. }: Term) -> Self {
        Self { source, scalar }
    }
}

/// Emits one function.
struct Emitter<'a, 'e> {
    b: Editor<'e>,
    linked: &'a Linked<'a>,
    declarations: &'a Declarations,
    /// The read-only tables of all functions, by the address of their scalars.
    tables: &'a mut HashMap<*const [u64], Variable>,
    /// The number of the unit whose code is being emitted.
    unit: usize,
    tree: &'a Tree,
    locals: HashMap<VariableId, Binding>,
    result: Option<Variable>,
    /// The view for each unit's buffer references.
    views: HashMap<(usize, usize), Variable>,
    /// The loops and switches around, innermost last.
    enclosures: Vec<Enclosure>,
    /// How many instructions this function may still have.
    allowance: usize,
    annotator: Annotator,
}

pub(crate) fn emit(linked: &Linked, annotate: bool) -> Result<(Shader, Annotations)> {
    let mut shader = Shader::new(linked.stage);
    shader.info = linked.info.clone();
    let declarations = Declarations::new(linked, &mut shader)?;
    let (mut tables, mut allowance) = (HashMap::new(), MAX_INSTRUCTIONS);
    let mut annotations = Annotations::new();
    for &definition in &linked.reachable {
        let id = declarations.functions[&definition].id;
        let mut emitter = Emitter {
            b: shader.edit(id),
            linked,
            declarations: &declarations,
            tables: &mut tables,
            unit: definition.0,
            tree: &linked.units[definition.0].tree,
            locals: HashMap::new(),
            result: None,
            views: HashMap::new(),
            enclosures: Vec::new(),
            allowance,
            annotator: Annotator::new(annotate),
        };
        emitter.function(definition)?;
        allowance = allowance.saturating_sub(emitter.b.inst_capacity());
        annotations.push((id, emitter.annotator.finish()));
    }
    Ok((shader, annotations))
}

impl<'a> Emitter<'a, '_> {
    fn function(&mut self, definition: Definition) -> Result<()> {
        let (function, declared) = (
            self.linked.calls.function(definition),
            &self.declarations.functions[&definition],
        );
        if declared.id == Shader::ENTRY {
            self.annotate_globals();
            self.initialize_subgroup_variables();
            self.initialize_globals()?;
            self.enter_unit(definition.0);
        }
        let parameters = function.parameters.iter().zip(&declared.parameters);
        self.locals
            .extend(parameters.map(|(&(id, _), &variable)| (id, Binding::Variable(variable))));
        self.result = declared.parameters.get(function.parameters.len()).copied();
        self.annotate_parameters(function)?;
        self.statement(function.body.expect("a definition has a body"))?;
        if let Some(last) = self.b.last_inst(self.b.current_block())
            && self.b[last].op == Op::Jump(Jump::Return)
        {
            self.b.remove(last);
        }
        Ok(())
    }

    fn enter_unit(&mut self, unit: usize) {
        (self.unit, self.tree) = (unit, &self.linked.units[unit].tree);
    }

    fn node(&self, id: ExpressionId) -> &'a Expression {
        &self.tree.expressions[id]
    }

    /// Gives the next instructions a position, unless there are too many already.
    fn locate(&mut self, at: Position) -> Result<()> {
        self.b.position = in_unit(self.linked.units, self.unit, at);
        ensure!(
            self.b.inst_capacity() <= self.allowance,
            self.b.position,
            "the shader passes the limit of {MAX_INSTRUCTIONS} instructions"
        );
        Ok(())
    }

    /// Emits arithmetic that is written with terms.
    fn compute<R>(&mut self, formula: impl FnOnce(&dyn Machine) -> R) -> R {
        let target = self.target();
        self.annotator
            .compute(&mut self.b, |machine| formula(&ForTarget(machine, target)))
    }

    fn convert(&mut self, vector: Vector, scalar: Scalar) -> Vector {
        self.compute(|machine| vector.term(machine).convert(scalar).into())
    }

    fn whole(&self, value: nir_core::Value, scalar: Scalar) -> Vector {
        Vector {
            source: nir_core::IntoSource::into_source(value, &self.b),
            scalar,
        }
    }
}
