//! The level of detail, and the walk over the levels that a pass's lanes need.

use nir_core::{Derivative, Dimension, Role, TextureOp};
use sim_runtime::{Filter, LookupPlan};

use super::{Colour, Level, Lookup};
use crate::jit::lower::{Lowerer, Words};
use crate::jit::supply::Property;
use crate::jit::vector::{Builder, Value};
use crate::jit::x86::opcodes::{self as x86, predicate, rounding};

/// The operand that gives the gradient along x and along y, and the derivative that stands in for it.
pub(super) const WAYS: [(Role, Derivative); 2] = [
    (Role::GradientX, Derivative::XFine),
    (Role::GradientY, Derivative::YFine),
];

impl Lowerer<'_> {
    /// The level of detail, before its bias, is the lookup's own unless it is given.
    pub(super) fn sample(&mut self, lookup: &Lookup, base: Level, lod: Option<Value>) -> Colour {
        let LookupPlan {
            min_filter,
            mag_filter,
            mip_filter,
            ..
        } = lookup.plan;
        if min_filter == mag_filter && mip_filter.is_none() {
            return self.filter(lookup, base, None);
        }
        let lod = lod.unwrap_or_else(|| self.level_of_detail(lookup, base));
        let biased = self.biased(lookup, lod);
        let lod = self.bounded_level_of_detail(lookup, biased);
        let linear = (min_filter != mag_filter).then(|| {
            let minified = self.b.binary_with(x86::FCOMPARE, 0.0, lod, predicate::LESS);
            if min_filter == Filter::Linear {
                minified
            } else {
                self.b.not(minified)
            }
        });
        let Some(mip_filter) = mip_filter else {
            return self.filter(lookup, base, linear);
        };
        let (level, b) = (self.existing_level(lookup, lod), &mut self.b);
        if mip_filter == Filter::Nearest {
            let lowered = b.fsubtract(level, 0.5);
            let whole = b.unary_with(x86::FROUND, lowered, rounding::UP);
            let level = b.unary(x86::FLOAT_TO_INTEGER, whole);
            let kept = self.new_colour();
            self.each_level(lookup, base, linear, [level; 2], |b, colour, [lanes, _]| {
                take(b, kept, colour, lanes)
            });
            return kept;
        }
        let scaled = b.fmultiply(level, 256.0);
        let position = b.unary(x86::ROUND_TO_INTEGER, scaled);
        let (level, weight, raised) = (
            b.shift_right(position, 8),
            b.and(position, 255),
            b.add(position, 255),
        );
        let levels = [level, b.shift_right(raised, 8)];
        if lookup.plan.format.has_unorm_bytes() && !lookup.compares() {
            return self.sum_of_levels(lookup, base, linear, levels, weight);
        }
        let kept = [self.new_colour(), self.new_colour()];
        self.each_level(lookup, base, linear, levels, |b, colour, lanes| {
            take(b, kept[0], colour, lanes[0]);
            take(b, kept[1], colour, lanes[1]);
        });
        self.mix(kept[0], kept[1], weight)
    }

    /// Finite colours can all be added up, with a share of 0 in the lanes that need another level.
    fn sum_of_levels(
        &mut self,
        lookup: &Lookup,
        base: Level,
        linear: Option<Value>,
        levels: [Value; 2],
        weight: Value,
    ) -> Colour {
        let (sum, b) = (self.new_colour(), &mut self.b);
        let steps = b.unary(x86::INTEGER_TO_FLOAT, weight);
        let upper = b.fmultiply(steps, 1.0 / 256.0);
        let lower = b.fsubtract(1.0, upper);
        self.each_level(lookup, base, linear, levels, |b, colour, lanes| {
            let shares = [b.and(lanes[0], lower), b.and(lanes[1], upper)];
            let share = b.or(shares[0], shares[1]);
            for (sum, channel) in sum.into_iter().zip(colour) {
                let next = b.fma(channel, share, sum);
                b.assign(sum, next);
            }
        });
        sum
    }

    /// Within the levels that the texture has.
    pub(super) fn existing_level(&mut self, lookup: &Lookup, lod: Value) -> Value {
        let last = self.property(lookup, Property::LastLevel);
        let last = self.b.unary(x86::INTEGER_TO_FLOAT, last);
        self.b.clamp(lod, 0.0, last)
    }

    /// Within the sampler's bounds.
    pub(super) fn bounded_level_of_detail(&mut self, lookup: &Lookup, biased: Value) -> Value {
        let [least, most] =
            [Property::MinLod, Property::MaxLod].map(|own| self.property(lookup, own));
        self.b.clamp(biased, least, most)
    }

    pub(super) fn level_of_detail(&mut self, lookup: &Lookup, base: Level) -> Value {
        if lookup.texture.op == TextureOp::SampleLod {
            return lookup.operand(Role::Lod)[0];
        }
        let [x, y] = WAYS.map(|way| {
            let gradient = self.gradient(lookup, way);
            self.squared_step(lookup, base, &gradient)
        });
        self.half_logarithm(x, y)
    }

    pub(super) fn biased(&mut self, lookup: &Lookup, lod: Value) -> Value {
        let given = lookup
            .operand(Role::Lod)
            .first()
            .filter(|_| lookup.texture.op != TextureOp::SampleLod);
        let bias = given.copied().unwrap_or(self.b.word(0));
        let (own, b) = (self.property(lookup, Property::Bias), &mut self.b);
        let bias = b.fadd(own, bias);
        let bias = b.clamp(bias, -16.0, 16.0);
        b.fadd(lod, bias)
    }

    /// How the position changes along one of the [`WAYS`].
    pub(super) fn gradient(&mut self, lookup: &Lookup, (role, way): (Role, Derivative)) -> Words {
        let mut gradient: Words = lookup.operand(role).into();
        if gradient.is_empty() {
            let both = self.both_executing(way);
            for &coordinate in
                &lookup.operand(Role::Coordinate)[..lookup.texture.kind.axes().into()]
            {
                let [first, second] = self.neighbours(way, coordinate);
                let difference = self.b.fsubtract(first, second);
                gradient.push(self.b.and(difference, both));
            }
        }
        if let (Some(face), &[x, y, z]) = (lookup.face, &gradient[..]) {
            gradient = face.project_gradient(&mut self.b, [x, y, z])[..].into();
        }
        gradient
    }

    pub(super) fn squared_step(
        &mut self,
        lookup: &Lookup,
        base: Level,
        gradient: &[Value],
    ) -> Value {
        let mut sum = None;
        for (axis, mut step) in gradient.iter().copied().enumerate() {
            if lookup.texture.kind.dimension != Dimension::Rect {
                let size = self.b.unary(x86::INTEGER_TO_FLOAT, base.size[axis]);
                step = self.b.fmultiply(step, size);
            }
            let square = self.b.fmultiply(step, step);
            sum = Some(sum.map_or(square, |sum| self.b.fadd(sum, square)));
        }
        sum.expect("a texture has an axis")
    }

    pub(super) fn half_logarithm(&mut self, x: Value, y: Value) -> Value {
        let b = &mut self.b;
        let longer = b.fmax(x, y);
        let (field, fraction) = (b.shift_right(longer, 23), b.and(longer, 0x7f_ffff));
        let (field, significand) = (b.and(field, 0xff), b.or(fraction, 1.0));
        let (u, exponent) = (b.fsubtract(significand, 1.0), b.subtract(field, 127));
        let (square, exponent) = (b.fmultiply(u, u), b.unary(x86::INTEGER_TO_FLOAT, exponent));
        let (whole, terms) = (b.fmultiply(exponent, 0.5), LookupPlan::HALF_LOGARITHM);
        let low = b.fma(u, terms[0], whole);
        let (middle, high) = (b.fma(u, terms[2], terms[1]), b.fma(u, terms[4], terms[3]));
        let upper = b.fma(high, square, middle);
        b.fma(upper, square, low)
    }

    /// A colour of variables, which are 0 at first.
    pub(super) fn new_colour(&mut self) -> Colour {
        [(); 4].map(|()| {
            let channel = self.b.variable(false);
            self.b.assign(channel, 0);
            channel
        })
    }

    /// Filters in each level that some lane needs. `keep` is given each one's colour, and the lanes
    /// whose lower and whose upper level it is.
    fn each_level(
        &mut self,
        lookup: &Lookup,
        base: Level,
        linear: Option<Value>,
        levels: [Value; 2],
        mut keep: impl FnMut(&mut Builder, Colour, [Value; 2]),
    ) {
        self.each_value(levels, lookup.lanes, |this, number, needs, any| {
            let level = Level {
                lanes: Some(any),
                ..this.choose_level(lookup, base, number)
            };
            let colour = this.filter(lookup, level, linear);
            keep(&mut this.b, colour, needs);
        });
    }
}

pub(super) fn take(b: &mut Builder, kept: Colour, colour: Colour, lanes: Value) {
    for (kept, channel) in kept.into_iter().zip(colour) {
        let chosen = b.select(lanes, channel, kept);
        b.assign(kept, chosen);
    }
}
