//! Records precisions and undefined values for the portability verdict, if annotations are wanted.

use nir_builtins::{Annotation, Marked};
use nir_core::{Base, Mode};

use super::Translator;
use crate::compute::{Data, vectors};
use crate::read::Id;

impl Translator<'_, '_> {
    /// Annotates each scalar of a value.
    fn mark(&mut self, data: Data, annotation: fn(Marked) -> Annotation) -> Data {
        let types = (vectors(&data.ty).into_iter())
            .flat_map(|(scalar, count)| std::iter::repeat_n(scalar, count.into()));
        let mark =
            |(&source, scalar)| (self.annotator).mark(&mut self.b, source, scalar, annotation);
        Data {
            scalars: data.scalars.iter().zip(types).map(mark).collect(),
            ty: data.ty,
        }
    }

    /// The value of an `OpUndef`, which is zeros.
    pub(super) fn undefined(&mut self, zeros: Data) -> Data {
        self.mark(zeros, Annotation::Undefined)
    }

    /// Marks a result with `RelaxedPrecision`, and its instructions from the number `start` on.
    pub(super) fn relax(&mut self, id: Id, start: usize, data: Data) -> Data {
        let is_number = |ty: &nir_core::Type| match ty {
            nir_core::Type::Vector(scalar, _) => scalar.base != Base::Bool,
            other => matches!(other, nir_core::Type::Matrix(_)),
        };
        if !(self.annotator.is_on()
            && self.module.annotations.of(id).is_relaxed
            && is_number(&data.ty))
        {
            return data;
        }
        let body = start..self.b.inst_capacity();
        self.annotator.add(Annotation::RelaxedOperation(body));
        self.mark(data, Annotation::Relaxed)
    }

    /// Their initializers, if they have any, are stored afterwards.
    pub(super) fn annotate_globals(&mut self) {
        for variable in self.b.variables().keys() {
            let mode = self.b.variables()[variable].mode;
            if matches!(mode, Mode::Private | Mode::Output | Mode::Shared) {
                self.annotator.unwritten(&mut self.b, variable);
            }
        }
    }
}
