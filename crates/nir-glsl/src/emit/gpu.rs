//! What the GPU's profile decides in the emitted code, beside the expansions of formulas.

use nir_builtins::{Term, by_method};
use nir_core::methods::{Constants, NegativeIndex, TexelWidth, Width};
use nir_core::{Base, Derivative, Mode, Precision, Scalar, Stage, Target, Value};

use super::{Emitter, Vector, Vectors};
use crate::tree::{Expression, Kind, Operation};
use crate::{operation, types};

fn is_narrow(precision: Option<Precision>) -> bool {
    precision.is_some_and(|precision| precision != Precision::High)
}

impl<'a> Emitter<'a, '_> {
    pub(super) fn target(&self) -> &'a Target {
        &self.linked.units[self.unit].target
    }

    /// Whether it is float arithmetic that the GPU's compiler evaluates by means of its own.
    pub(super) fn is_folded_by_compiler(&self, node: &Expression) -> bool {
        self.target().optimizer.constants != Constants::Device
            && node.value.is_some()
            && matches!(
                node.kind,
                Kind::Pure(Operation::Binary(_) | Operation::Formula(_), _)
            )
            && types::scalar(&node.ty).is_some_and(|scalar| scalar.base == Base::Float)
    }

    /// The compiler's value for such a node, beside `computed` if departures are marked.
    pub(super) fn folded(&mut self, node: &Expression, computed: Option<Vectors>) -> Vectors {
        let scalars = node.value.as_ref().expect("the node is constant");
        self.compute(|machine| {
            let mut terms = operation::constant(machine, &node.ty, scalars);
            for (term, standard) in terms.iter_mut().zip(computed.into_iter().flatten()) {
                *term = standard
                    .term(machine)
                    .or_departure("optimizer.constants", *term);
            }
            terms.into_iter().map(Vector::from).collect()
        })
    }

    /// Keeps 16 bits of each integer, if the GPU does at this precision.
    pub(super) fn wrap_integers(&mut self, value: &mut [Vector], precision: Option<Precision>) {
        if self.target().mediump.integers == Width::Full || !is_narrow(precision) {
            return;
        }
        let is_word = |vector: &&mut Vector| [Scalar::I32, Scalar::U32].contains(&vector.scalar);
        for vector in value.iter_mut().filter(is_word) {
            *vector = self.compute(|machine| {
                let word = vector.term(machine);
                Vector::from(by_method!(word, mediump.integers, |width| match width {
                    Width::Full => word,
                    Width::Half => word << 16.0 >> 16.0,
                }))
            });
        }
    }

    /// What a sampler of this precision gives for a texel.
    pub(super) fn through_sampler(
        &mut self,
        texel: Vector,
        precision: Option<Precision>,
    ) -> Vector {
        match self.target().mediump.samplers {
            TexelWidth::Full => texel,
            _ if !self.narrows(texel, precision) => texel,
            TexelWidth::Half => self.through_half(texel),
            TexelWidth::Truncated => {
                let cut = self.compute(|machine| {
                    let bits = texel.term(machine).read_as(Base::Uint);
                    (bits & f64::from(!0x1fff_u32)).read_as(Base::Float).into()
                });
                self.through_half(cut)
            }
        }
    }

    fn narrows(&self, vector: Vector, precision: Option<Precision>) -> bool {
        self.linked.units[self.unit].mediump_is_16_bit
            && is_narrow(precision)
            && vector.scalar == Scalar::F32
    }

    fn through_half(&mut self, vector: Vector) -> Vector {
        let half = self.convert(vector, Scalar::F16);
        self.convert(half, Scalar::F32)
    }

    /// A vector on its way into or out of a variable, which may be a `mediump` varying.
    pub(super) fn through_varying(&mut self, deref: Value, vector: Vector) -> Vector {
        if self.target().mediump.varyings == Width::Full {
            return vector;
        }
        let variable = &self.b.variables()[self.b.deref_variable(deref)];
        let is_varying = matches!(
            (self.linked.stage, variable.mode),
            (
                Stage::Vertex | Stage::TessEvaluation | Stage::Geometry,
                Mode::Output
            ) | (Stage::Fragment, Mode::Input)
        ) && !(variable.name.starts_with("gl_") || variable.qualifiers.fetched);
        let precision = variable.qualifiers.precision.filter(|_| is_varying);
        if self.narrows(vector, precision) {
            self.through_half(vector)
        } else {
            vector
        }
    }

    /// The index as the GPU takes it, if it is negative.
    pub(super) fn bounded_index(&mut self, index: Vector) -> Vector {
        self.compute(|machine| {
            let index = index.term(machine);
            Vector::from(by_method!(
                index,
                undefined.negative_index,
                |method| match method {
                    NegativeIndex::Last => index,
                    NegativeIndex::First => index.max(index.like(0.0)),
                }
            ))
        })
    }

    /// The derivative that the GPU takes where it is free to take the fine one or another.
    pub(super) fn chosen_derivative(&mut self, standard: Derivative, of: Vector) -> Vector {
        let axis = usize::from(standard == Derivative::YFine);
        let own = Derivative::pair(self.target().expansions.derivatives)[axis];
        let slope = self.derivative(own, of);
        if own == standard || !self.target().marks_departures {
            return slope;
        }
        let standard = self.derivative(standard, of);
        self.compute(|machine| {
            Term::or_departure(
                standard.term(machine),
                "expansions.derivatives",
                slope.term(machine),
            )
            .into()
        })
    }
}
