//! Records precisions and declarations for the portability verdict, if annotations are wanted.

use nir_builtins::Annotation;
use nir_core::{Base, Mode, Precision, Stage};

use super::place::Access;
use super::{Emitter, Vectors};
use crate::error::Result;
use crate::tree::{Direction, Function, VariableId};

impl Emitter<'_, '_> {
    /// Precision qualifiers mean nothing in desktop GLSL.
    fn is_relaxed(&self, precision: Option<Precision>) -> bool {
        self.annotator.is_on()
            && self.linked.info.es
            && precision.is_some_and(|precision| precision != Precision::High)
    }

    /// Marks a value that has this precision.
    pub(super) fn relax(&mut self, mut value: Vectors, precision: Option<Precision>) -> Vectors {
        if self.is_relaxed(precision) {
            for vector in value.iter_mut().filter(|own| own.scalar.base != Base::Bool) {
                let (source, scalar) = (vector.source, vector.scalar);
                vector.source =
                    (self.annotator).mark(&mut self.b, source, scalar, Annotation::Relaxed);
            }
        }
        value
    }

    /// Marks the instructions from the number `start` on as one operation, and its result.
    pub(super) fn relax_operation(
        &mut self,
        start: usize,
        result: Vectors,
        precision: Option<Precision>,
    ) -> Vectors {
        if self.is_relaxed(precision) {
            let body = start..self.b.inst_capacity();
            self.annotator.add(Annotation::RelaxedOperation(body));
        }
        self.relax(result, precision)
    }

    pub(super) fn annotate_globals(&mut self) {
        if !self.annotator.is_on() {
            return;
        }
        let globals = (self.linked.globals.merged.iter()).zip(&self.declarations.globals);
        let globals: Vec<_> = globals
            .filter_map(|((_, global), variable)| Some((global, (*variable)?)))
            .collect();
        let outputs = (globals.iter()).filter(|(global, _)| global.mode == Mode::Output);
        let has_one_color = self.linked.stage == Stage::Fragment && outputs.count() == 1;
        for &(global, variable) in &globals {
            self.b.position = global.at;
            // The draw buffer takes it even if the shader never names it.
            if has_one_color && global.mode == Mode::Output && !global.is_builtin() {
                self.b.variable_mut(variable).qualifiers.unused = false;
            }
            match global.mode {
                Mode::Input if super::lanes::subgroup_variable(global).is_some() => {}
                Mode::Input => (self.annotator).add(Annotation::Declared(variable, global.at)),
                Mode::Private | Mode::Output | Mode::Shared if global.initializer.is_none() => {
                    self.annotator.unwritten(&mut self.b, variable);
                }
                _ => {}
            }
        }
    }

    /// Emitting a vertex leaves all outputs without a value (GLSL 4.50, section 8.15).
    pub(super) fn annotate_emission(&mut self) {
        for &variable in self.declarations.globals.iter().flatten() {
            if self.b.variables()[variable].mode == Mode::Output {
                self.annotator.unwritten(&mut self.b, variable);
            }
        }
    }

    /// An `out` parameter starts without a value, and so does the function's result.
    pub(super) fn annotate_parameters(&mut self, function: &Function) -> Result<()> {
        for &(parameter, direction) in &function.parameters {
            if direction == Direction::Out {
                self.annotate_declaration(parameter)?;
            }
        }
        if let Some(result) = self.result.filter(|_| self.annotator.is_on()) {
            self.locate(function.at)?;
            self.annotator.unwritten(&mut self.b, result);
        }
        Ok(())
    }

    /// A local variable loses its value each time its declaration is reached.
    pub(super) fn annotate_declaration(&mut self, id: VariableId) -> Result<()> {
        if self.annotator.is_on() {
            self.locate(self.tree.variables[id].at)?;
            if let Access::Place(place) = self.variable(id)
                && *crate::types::innermost(&place.ty) != nir_core::Type::RayQuery
            {
                self.annotator.add(Annotation::Unwritten(place.deref));
            }
        }
        Ok(())
    }
}
