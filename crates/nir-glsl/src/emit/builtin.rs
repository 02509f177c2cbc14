//! The built-in functions that do more than compute a result from their arguments' values.

use nir_builtins::{Annotation, Location};
use nir_core::{
    AtomicOp, Base, Derivative, Intrinsic, Scalar, Shape, Space, Stage, TextureOp, Value,
};
use smallvec::{SmallVec, smallvec};

use super::{Emitter, Vector, Vectors};
use crate::builtin::{Action, CounterOp};
use crate::error::Result;
use crate::tree::{Argument, Direction, Expression, Operation};
use crate::types;

/// Where an atomic counter's handle keeps the slot of its buffer.
const COUNTER_SLOT_SHIFT: u32 = 24;

/// `gl_ScopeSubgroup`.
const SUBGROUP_SCOPE: u64 = 3;

impl Emitter<'_, '_> {
    pub(super) fn builtin(
        &mut self,
        node: &Expression,
        action: Action,
        arguments: &[Argument],
    ) -> Result<Vectors> {
        let (mut inputs, mut places) = (SmallVec::<[_; 4]>::new(), Vec::new());
        let precision = node.precision.filter(|_| {
            !matches!(
                action,
                Action::Texture(_) | Action::Image(_) | Action::Ray(_)
            )
        });
        for argument in arguments {
            let is_interpolant = matches!(action, Action::Interpolate) && places.is_empty();
            if argument.direction == Direction::In
                && !is_interpolant
                && argument.ty != nir_core::Type::RayQuery
            {
                let value = self.value(argument.expression)?;
                inputs.push((
                    &argument.ty,
                    self.conform(value, &self.narrowed(&argument.ty, precision)),
                ));
            } else {
                places.push(self.place(argument.expression)?);
            }
        }
        self.locate(node.at)?;
        let values: Vectors = inputs
            .iter()
            .flat_map(|(_, value)| value.iter().copied())
            .collect();
        let result = match action {
            Action::Formula(formula) => {
                let mut results =
                    self.apply(Operation::Formula(formula), &node.ty, precision, inputs);
                for (place, output) in places
                    .iter()
                    .zip(results.drain(results.len() - places.len()..))
                {
                    self.store(place, &[output]);
                }
                return Ok(results);
            }
            Action::Transform => {
                // The product is `precise`, so that every shader rounds it as fixed function does.
                let exact = self.temporary("ftransform", node.ty.clone());
                self.b.variable_mut(exact).qualifiers.precise = true;
                let place = self.store_variable(exact, &values);
                return Ok(self.load(&place));
            }
            Action::Noise => {
                let zero = self.b.zero(Shape::new(32, node.ty.scalar_count() as u8));
                self.whole(zero, Scalar::F32)
            }
            Action::Derivative(derivative) => self.derivative(derivative, values[0]),
            Action::FreeDerivative(derivative) => self.free_derivative(derivative, values[0]),
            Action::Width(in_x, in_y) => {
                let slopes = [in_x, in_y].map(|kind| self.derivative(kind, values[0]));
                self.width(slopes)
            }
            Action::FreeWidth => {
                let slopes = [Derivative::XFine, Derivative::YFine]
                    .map(|kind| self.free_derivative(kind, values[0]));
                self.width(slopes)
            }
            Action::Interpolate => {
                let location = match values.first() {
                    None => Location::Centroid,
                    Some(at) if at.scalar.base == Base::Float => {
                        Location::Offset(at.source, at.scalar)
                    }
                    Some(number) => Location::Sample(number.source),
                };
                let value = self.interpolate(&places[0], location);
                return Ok(self.conform(smallvec![value], &self.narrowed(&node.ty, precision)));
            }
            Action::Texture(lookup) => {
                let texel = self.texture(lookup, node, arguments, &values);
                let precision = node.precision.filter(|_| lookup.op != TextureOp::Size);
                let texel = self.through_sampler(texel, precision);
                return Ok(self.relax(smallvec![texel], precision));
            }
            Action::Image(op) => return Ok(self.image(op, node, &arguments[0].ty, &values)),
            Action::Atomic(op) => {
                let deref = self.scalar_deref(&places[0]);
                let scalar = types::scalar(&places[0].ty).expect("an atomic works on a scalar");
                // The scope and the semantics follow the data. `atomicLoad` has no data.
                let zero = self.b.int(scalar.bits, 0);
                let data = match values.len() {
                    3 => &[self.whole(zero, scalar)],
                    _ => &values[..op.operand_count()],
                };
                let old = self.atomic(Intrinsic::AtomicDeref(op), &[deref], data);
                return Ok(types::scalar(&node.ty)
                    .map(|scalar| self.whole(old, scalar))
                    .into_iter()
                    .collect());
            }
            Action::Group(function) => self.group(function, node, &values, None),
            Action::Clustered(function) => {
                let cluster = self.constant_argument(&arguments[arguments.len() - 1]);
                self.group(function, node, &values, Some(cluster as u32))
            }
            Action::IsHelper => {
                let is_helper = self.b.intrinsic(Intrinsic::IsHelper, &[], Shape::BOOL);
                self.whole(is_helper, Scalar::BOOL)
            }
            Action::Ray(op) => return Ok(self.ray_query(op, node, places[0].deref, &values)),
            Action::RayRead(fields) => {
                let committed = arguments
                    .get(1)
                    .is_some_and(|flag| self.constant_argument(flag) != 0);
                return Ok(self.ray_fields(fields, node, places[0].deref, committed));
            }
            Action::EmitVertex | Action::EndPrimitive => {
                let stream = arguments
                    .first()
                    .map_or(0, |own| self.constant_argument(own) as u8);
                let intrinsic = match action {
                    Action::EmitVertex => Intrinsic::EmitVertex(stream),
                    _ => Intrinsic::EndPrimitive(stream),
                };
                self.b.intrinsic(intrinsic, &[], Shape::NONE);
                if matches!(action, Action::EmitVertex) {
                    self.annotate_emission();
                }
                return Ok(Vectors::new());
            }
            Action::Counter(op) => {
                let count = self.counter(op, values[0], &values[1..]);
                self.whole(count, Scalar::U32)
            }
            Action::Barrier
            | Action::MemoryBarrier
            | Action::ControlBarrier
            | Action::SubgroupBarrier => {
                let barrier = match action {
                    Action::MemoryBarrier => Intrinsic::MemoryBarrier,
                    Action::Barrier => Intrinsic::Barrier,
                    Action::ControlBarrier
                        if matches!(self.linked.stage, Stage::Compute | Stage::TessControl)
                            && self.constant_argument(&arguments[0]) != SUBGROUP_SCOPE =>
                    {
                        Intrinsic::Barrier
                    }
                    _ => Intrinsic::Subgroup(nir_core::Subgroup::Barrier),
                };
                self.b.intrinsic(barrier, &[], Shape::NONE);
                return Ok(Vectors::new());
            }
        };
        Ok(smallvec![result])
    }

    pub(super) fn derivative(&mut self, derivative: Derivative, of: Vector) -> Vector {
        let value = self.b.materialize(of.source);
        let difference = self.b.intrinsic(
            Intrinsic::Derivative(derivative),
            &[value],
            self.b[value].shape,
        );
        self.whole(difference, of.scalar)
    }

    fn free_derivative(&mut self, derivative: Derivative, of: Vector) -> Vector {
        let slope = self.chosen_derivative(derivative, of);
        self.annotator
            .add(Annotation::FreeDerivative(slope.source.value));
        slope
    }

    fn width(&mut self, [x, y]: [Vector; 2]) -> Vector {
        self.compute(|machine| (x.term(machine).abs() + y.term(machine).abs()).into())
    }

    /// GLSL gives the word that is compared before the new one, and the IR after it.
    fn atomic(&mut self, intrinsic: Intrinsic, address: &[Value], data: &[Vector]) -> Value {
        let mut operands = address.to_vec();
        operands.extend(
            data.iter()
                .rev()
                .map(|vector| self.b.materialize(vector.source)),
        );
        self.b
            .intrinsic(intrinsic, &operands, Shape::new(data[0].scalar.bits, 1))
    }

    fn counter(&mut self, op: CounterOp, handle: Vector, data: &[Vector]) -> Value {
        let (shift, mask) = (
            self.b.word(COUNTER_SLOT_SHIFT),
            self.b.word((1 << COUNTER_SLOT_SHIFT) - 1),
        );
        let address = [
            self.b.ushr(handle.source, shift),
            self.b.iand(handle.source, mask),
        ];
        let addend = match op {
            CounterOp::Read => {
                return self.b.intrinsic(
                    Intrinsic::Load {
                        space: Space::Storage,
                        reorder: false,
                    },
                    &address,
                    Shape::WORD,
                );
            }
            CounterOp::Other(op) => {
                return self.atomic(Intrinsic::Atomic(Space::Storage, op), &address, data);
            }
            CounterOp::Increment => self.b.int(32, 1),
            CounterOp::Decrement => self.b.int(32, -1),
            CounterOp::Subtract => self.b.ineg(data[0].source),
        };
        let old = self.b.intrinsic(
            Intrinsic::Atomic(Space::Storage, AtomicOp::Add),
            &[address[0], address[1], addend],
            Shape::WORD,
        );
        if op == CounterOp::Decrement {
            self.b.iadd(old, addend)
        } else {
            old
        }
    }
}
