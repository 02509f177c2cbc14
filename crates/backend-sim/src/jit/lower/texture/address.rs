//! From coordinates to the texels of one level. Every index ends within the level, in idle lanes too.

use nir_core::{Dimension, Role};
use sim_runtime::Wrap;

use super::texel::Texel;
use super::{Colour, Level, Lookup};
use crate::jit::lower::Lowerer;
use crate::jit::vector::{Builder, Op, Value};
use crate::jit::x86::opcodes::{self as x86, rounding};

/// The two texels on one axis, before wrapping: the first's index, and the second's weight in 256ths.
#[derive(Clone, Copy)]
pub struct Span {
    index: Value,
    weight: Value,
}

/// The latest spans of the present block, by their coordinate, size and whether they are linear.
/// The taps of a filter kernel share most of theirs.
pub type KnownSpans = std::collections::VecDeque<((Value, Value, bool), Span)>;
const KNOWN_SPANS: usize = 16;

/// A column, row or plane within a level.
#[derive(Clone, Copy)]
struct Wrapped {
    index: Value,
    /// The lanes that mean it and not the border, unless all do.
    inside: Option<Value>,
}

impl From<Value> for Wrapped {
    fn from(index: Value) -> Self {
        Self {
            index,
            inside: None,
        }
    }
}

impl Lowerer<'_> {
    /// `linear` is the mask of the lanes that blend, if only some do.
    pub(super) fn filter(
        &mut self,
        lookup: &Lookup,
        level: Level,
        linear: Option<Value>,
    ) -> Colour {
        if lookup.axes() == 1 {
            return self.filter_row(lookup, level, linear);
        }
        let spans = [0, 1].map(|axis| self.span(lookup, level, axis, linear));
        if lookup.plan.seamless && lookup.blends() {
            return self.filter_cube(lookup, level, spans);
        }
        if lookup.axes() == 2 {
            let layer = self.layer(lookup, level);
            return self.filter_plane(lookup, level, spans, layer);
        }
        let Span { index, weight } = self.span(lookup, level, 2, linear);
        let near = self.wrap(lookup, level, 2, index);
        let near = self.filter_plane(lookup, level, spans, Some(near));
        if !lookup.blends() {
            return near;
        }
        let next = self.b.add(index, 1);
        let far = self.wrap(lookup, level, 2, next);
        let far = self.filter_plane(lookup, level, spans, Some(far));
        self.mix(near, far, weight)
    }

    /// The texels of a linear filter, as [`Self::square`] orders them.
    pub(super) fn gather(&mut self, lookup: &Lookup, level: Level) -> [Colour; 4] {
        let corner = [0, 1].map(|axis| self.span(lookup, level, axis, None).index);
        if let Some(face) = lookup.face.filter(|_| lookup.plan.seamless) {
            return self.seamless_square(lookup, level, face, corner);
        }
        let layer = self.layer(lookup, level);
        self.square(lookup, level, corner, layer)
            .map(|texel| self.decode(lookup, &texel))
    }

    /// Filters across the edges of a cube's faces, but only if some lane is at one.
    fn filter_cube(&mut self, lookup: &Lookup, level: Level, spans @ [x, y]: [Span; 2]) -> Colour {
        let mut signs = self.edge_signs(level, [x.index, y.index]);
        let b = &mut self.b;
        signs = level.lanes.map_or(signs, |lanes| b.and(signs, lanes));
        let (colour, [at_edge, done]) = (
            [(); 4].map(|()| b.variable(false)),
            [(); 2].map(|()| b.label()),
        );
        b.effect(Op::JumpIfAny(at_edge), &[signs]);
        let plane = self.layer(lookup, level);
        for (variable, own) in colour
            .into_iter()
            .zip(self.filter_plane(lookup, level, spans, plane))
        {
            self.b.assign(variable, own);
        }
        self.b.effect(Op::Jump(done), &[]);
        self.b.effect(Op::Label(at_edge), &[]);
        let face = lookup.face.expect("it is a cube");
        let [a, b, c, d] = self.seamless_square(lookup, level, face, [x.index, y.index]);
        let (lower, upper) = (self.mix(a, b, x.weight), self.mix(c, d, x.weight));
        for (variable, mut own) in colour.into_iter().zip(self.mix(lower, upper, y.weight)) {
            if lookup.blends_bytes() {
                own = self.b.fmultiply(own, 65536.0);
            }
            self.b.assign(variable, own);
        }
        self.b.effect(Op::Label(done), &[]);
        colour
    }

    /// The plane or row of an array's layer, or of a cube's face.
    fn layer(&mut self, lookup: &Lookup, level: Level) -> Option<Wrapped> {
        let face = lookup.face.map(|face| face.number(&mut self.b));
        self.layer_with_face(lookup, level, face).map(Wrapped::from)
    }

    pub(super) fn layer_with_face(
        &mut self,
        lookup: &Lookup,
        level: Level,
        face: Option<Value>,
    ) -> Option<Value> {
        if !lookup.texture.kind.array {
            return face;
        }
        let count = face.map_or(level.size[lookup.axes()], |_| self.cubes(level));
        let (b, axis) = (&mut self.b, usize::from(lookup.texture.kind.axes()));
        let last = b.subtract(count, 1);
        let last = b.unary(x86::INTEGER_TO_FLOAT, last);
        let layer = b.clamp(lookup.operand(Role::Coordinate)[axis], 0.0, last);
        let layer = b.unary(x86::ROUND_TO_INTEGER, layer);
        Some(face.map_or(layer, |face| {
            let first = b.binary(x86::MULTIPLY_HALVES_AND_ADD, layer, 6);
            b.add(first, face)
        }))
    }

    fn filter_row(&mut self, lookup: &Lookup, level: Level, linear: Option<Value>) -> Colour {
        let Span { index, weight } = self.span(lookup, level, 0, linear);
        let row = self.layer(lookup, level).unwrap_or(self.b.word(0).into());
        let (start, next) = (self.start(level, row, None), self.b.add(index, 1));
        let mut colour_at = |index| {
            let column = self.wrap(lookup, level, 0, index);
            let texel = self.texel_in_row(lookup, level, start, column);
            self.decode(lookup, &texel)
        };
        let first = colour_at(index);
        if !lookup.blends() {
            return first;
        }
        let second = colour_at(next);
        self.mix(first, second, weight)
    }

    fn span(&mut self, lookup: &Lookup, level: Level, axis: usize, linear: Option<Value>) -> Span {
        let coordinate = lookup
            .face
            .map_or(lookup.operand(Role::Coordinate)[axis], |face| {
                face.position(&mut self.b)[axis]
            });
        let key = (coordinate, level.size[axis], lookup.blends());
        let known = self
            .spans
            .iter()
            .find(|known| known.0 == key && linear.is_none())
            .map(|known| known.1);
        let mut span =
            known.unwrap_or_else(|| self.new_span(lookup, level, axis, coordinate, linear));
        let is_steady =
            !self.b.code.values[coordinate].variable && level.lanes.is_none() && linear.is_none();
        if known.is_none() && is_steady {
            self.spans.truncate(KNOWN_SPANS - 1);
            self.spans.push_front((key, span));
        }
        if let Some(&offset) = lookup.operand(Role::Offset).get(axis) {
            let offset = self.b.max_signed(offset, -64i32 as u32);
            let offset = self.b.min_signed(offset, 63);
            span.index = self.b.add(span.index, offset);
        }
        // Only a linear filter reaches this border, or another face.
        if let Some(linear) =
            linear.filter(|_| lookup.plan.seamless || lookup.plan.wrap[axis] == Wrap::Clamp)
        {
            let b = &mut self.b;
            let (floor, last) = (b.max_signed(span.index, 0), b.subtract(level.size[axis], 1));
            let inside = b.min_signed(floor, last);
            span.index = b.select(linear, span.index, inside);
        }
        span
    }

    fn new_span(
        &mut self,
        lookup: &Lookup,
        level: Level,
        axis: usize,
        coordinate: Value,
        linear: Option<Value>,
    ) -> Span {
        let (b, wrap) = (&mut self.b, lookup.plan.wrap[axis]);
        let size = b.unary(x86::INTEGER_TO_FLOAT, level.size[axis]);
        let length = b.fmultiply(size, 256.0);
        let is_rectangle = lookup.texture.kind.dimension == Dimension::Rect;
        let reduced = match wrap {
            Wrap::Repeat if !is_rectangle => {
                let periods = b.unary_with(x86::FROUND, coordinate, rounding::DOWN);
                b.fsubtract(coordinate, periods)
            }
            Wrap::MirroredRepeat if !is_rectangle => {
                let half = b.fmultiply(coordinate, 0.5);
                let periods = b.unary_with(x86::FROUND, half, rounding::DOWN);
                b.fma(periods, -2.0, coordinate)
            }
            _ => coordinate,
        };
        let position = if is_rectangle {
            b.fmultiply(reduced, 256.0)
        } else {
            b.fmultiply(reduced, length)
        };
        let position = match wrap {
            Wrap::Repeat if !is_rectangle => b.fmax(position, 0.0),
            Wrap::Repeat | Wrap::Clamp => b.clamp(position, 0.0, length),
            Wrap::MirroredRepeat => {
                let period = b.fadd(length, length);
                b.clamp(position, 0.0, period)
            }
            _ => {
                let high = b.fadd(length, 128.0 * 256.0);
                let low = b.xor(high, -0.0);
                b.clamp(position, low, high)
            }
        };
        let floor = b.unary_with(x86::FROUND, position, rounding::DOWN);
        let (floor, rounded) = (
            b.unary(x86::FLOAT_TO_INTEGER, floor),
            b.unary(x86::ROUND_TO_INTEGER, position),
        );
        let (nearest, centred) = (b.and(floor, !255), b.subtract(rounded, 128));
        let steps = match linear {
            Some(linear) => b.select(linear, centred, nearest),
            None if lookup.blends() => centred,
            None => floor,
        };
        Span {
            index: b.shift_right_signed(steps, 8),
            weight: b.and(steps, 255),
        }
    }

    fn wrap(&mut self, lookup: &Lookup, level: Level, axis: usize, index: Value) -> Wrapped {
        let (size, b) = (level.size[axis], &mut self.b);
        let last = b.subtract(size, 1);
        if lookup.has_border_on(axis) {
            let clamped = b.min_unsigned(index, last);
            return Wrapped {
                index: clamped,
                inside: Some(b.equal(clamped, index)),
            };
        }
        let wrapped = match lookup.plan.wrap[axis] {
            // The index is at most one period out, and the last step makes -1 the last.
            Wrap::Repeat if !lookup.texture.offset => {
                let is_inside = b.greater(size, index);
                b.and(index, is_inside)
            }
            Wrap::Repeat => self.modulo(index, size),
            Wrap::MirroredRepeat => {
                let (period, end) = (b.add(size, size), b.add(size, last));
                let forwards = self.modulo(index, period);
                let backwards = self.b.subtract(end, forwards);
                self.b.min_signed(forwards, backwards)
            }
            Wrap::MirrorClampToEdge => {
                let sign = b.shift_right_signed(index, 31);
                b.xor(index, sign)
            }
            _ => b.max_signed(index, 0),
        };
        self.b.min_unsigned(wrapped, last).into()
    }

    /// Of small integers. The half keeps the quotient clear of whole numbers.
    fn modulo(&mut self, index: Value, period: Value) -> Value {
        let b = &mut self.b;
        let [index, period] = [index, period].map(|word| b.unary(x86::INTEGER_TO_FLOAT, word));
        let (centre, inverse) = (b.fadd(index, 0.5), b.binary(x86::FDIVIDE, -1.0, period));
        let quotient = b.fmultiply(centre, inverse);
        let periods = b.unary_with(x86::FROUND, quotient, rounding::UP);
        let rest = b.fma(periods, period, index);
        b.unary(x86::FLOAT_TO_INTEGER, rest)
    }

    /// The number of the first texel of a row.
    pub(super) fn row(&mut self, level: Level, row: Value, plane: Option<Value>) -> Value {
        let b = &mut self.b;
        let start = b.binary(x86::MULTIPLY_HALVES_AND_ADD, row, level.size[0]);
        let Some(plane) = plane else { return start };
        let area = b.multiply(level.size[0], level.size[1]);
        let below = b.multiply(plane, area);
        b.add(below, start)
    }

    fn both(&mut self, first: Option<Value>, second: Option<Value>) -> Option<Value> {
        first
            .into_iter()
            .chain(second)
            .reduce(|first, second| self.b.and(first, second))
    }

    /// Like [`Self::row`], with the lanes that are not at the border.
    fn start(&mut self, level: Level, row: Wrapped, plane: Option<Wrapped>) -> Wrapped {
        Wrapped {
            index: self.row(level, row.index, plane.map(|plane| plane.index)),
            inside: self.both(row.inside, plane.and_then(|plane| plane.inside)),
        }
    }

    fn texel_in_row(
        &mut self,
        lookup: &Lookup,
        level: Level,
        start: Wrapped,
        column: Wrapped,
    ) -> Texel {
        let (number, inside) = (
            self.b.add(start.index, column.index),
            self.both(start.inside, column.inside),
        );
        self.texel(lookup, level, number, inside)
    }

    fn filter_plane(
        &mut self,
        lookup: &Lookup,
        level: Level,
        [x, y]: [Span; 2],
        plane: Option<Wrapped>,
    ) -> Colour {
        if !lookup.blends() {
            let (column, row) = (
                self.wrap(lookup, level, 0, x.index),
                self.wrap(lookup, level, 1, y.index),
            );
            let start = self.start(level, row, plane);
            let texel = self.texel_in_row(lookup, level, start, column);
            return self.decode(lookup, &texel);
        }
        let texels = self.square(lookup, level, [x.index, y.index], plane);
        self.blend(lookup, &texels, x.weight, y.weight)
    }

    /// Two texels of one row, and two of the next.
    fn square(
        &mut self,
        lookup: &Lookup,
        level: Level,
        corner: [Value; 2],
        plane: Option<Wrapped>,
    ) -> [Texel; 4] {
        if lookup.plan.format.bytes == 4 && !lookup.has_border() {
            self.square_of_words(lookup, level, corner, plane)
        } else {
            self.wrapped_square(lookup, level, corner, plane)
        }
    }

    fn wrapped_square(
        &mut self,
        lookup: &Lookup,
        level: Level,
        corner: [Value; 2],
        plane: Option<Wrapped>,
    ) -> [Texel; 4] {
        let [columns, rows] = [0, 1].map(|axis| {
            let next = self.b.add(corner[axis], 1);
            [corner[axis], next].map(|index| self.wrap(lookup, level, axis, index))
        });
        let starts = rows.map(|row| self.start(level, row, plane));
        std::array::from_fn(|index| {
            self.texel_in_row(lookup, level, starts[index / 2], columns[index % 2])
        })
    }

    /// Its sign is set where the square of texels at `corner` is not wholly inside the level.
    fn edge_signs(&mut self, level: Level, corner: [Value; 2]) -> Value {
        let b = &mut self.b;
        let [across, up] = [0, 1].map(|axis| {
            let limit = b.subtract(level.size[axis], 2);
            let room = b.subtract(limit, corner[axis]);
            b.or(room, corner[axis])
        });
        b.or(across, up)
    }

    /// While no lane is at an edge, nothing wraps and one load brings two texels.
    fn square_of_words(
        &mut self,
        lookup: &Lookup,
        level: Level,
        corner: [Value; 2],
        plane: Option<Wrapped>,
    ) -> [Texel; 4] {
        let signs = self.edge_signs(level, corner);
        let b = &mut self.b;
        let (pairs, [at_edge, done]) = (
            [(); 2].map(|()| [(); 2].map(|()| b.variable(false))),
            [(); 2].map(|()| b.label()),
        );
        let assign = |b: &mut Builder, rows: [[Value; 2]; 2]| {
            for (&variable, &half) in pairs.as_flattened().iter().zip(rows.as_flattened()) {
                b.assign(variable, half);
            }
        };
        b.effect(Op::JumpIfAny(at_edge), &[signs]);
        let start = self.start(level, corner[1].into(), plane).index;
        let b = &mut self.b;
        let number = b.add(start, corner[0]);
        let rows = b.gather_squares(level.memory, number, level.size[0]);
        assign(b, rows);
        b.effect(Op::Jump(done), &[]);
        b.effect(Op::Label(at_edge), &[]);
        let texels = self.wrapped_square(lookup, level, corner, plane);
        let b = &mut self.b;
        let rows = [0, 2].map(|row| b.interleave(texels[row].words[0], texels[row + 1].words[0]));
        assign(b, rows);
        b.effect(Op::Label(done), &[]);
        // A blend of bytes takes the pairs as they are, and then they are never parted.
        let words = pairs.map(|halves| {
            let halves = halves.map(|half| b.snapshot(half));
            b.deinterleave(halves)
        });
        std::array::from_fn(|index| Texel {
            words: smallvec::smallvec![words[index / 2][index % 2]],
            inside: None,
        })
    }
}
