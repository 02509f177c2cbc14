//! Texture lookups and derivatives.

use hashbrown::HashSet;
use nir_builtins::{Annotation, Term};
use nir_core::{
    AluOp, Base, Derivative, Dimension, Inst, Intrinsic, Mode, Op, Role, Scalar, Shader, Texture,
    TextureOp, Type, Value, Variable, VariableData,
};

use super::rewriter::{Rewriter, Shown, any, filled};
use crate::Rule;
use crate::mailbox::{self, Spelling};
use crate::plan::{Fill, Push, Way};

/// Positions within a texel, and between two levels, have this many steps.
const FILTER_STEPS: f64 = 256.0;

/// A gradient that reaches the last level of any texture.
const FAR_SLOPE: f64 = 16.0;

/// A variable that says whether the invocation has discarded, if the shader can.
pub(super) fn declare_discarded(shader: &mut Shader) -> Option<Variable> {
    let discards = shader.functions().values().any(|function| {
        (function.all_insts()).any(|inst| function[inst].op == Op::Intrinsic(Intrinsic::Discard))
    });
    let flag = VariableData::new("discarded", Mode::Private, Type::Vector(Scalar::F32, 1));
    discards.then(|| shader.variables.push(flag))
}

fn derivative<'m>(r: &'m Rewriter, kind: Derivative, of: Term<'m>) -> Term<'m> {
    let (value, mut b) = (r.value(of), r.b());
    let shape = b[value].shape;
    let slope = b.intrinsic(Intrinsic::Derivative(kind), &[value], shape);
    drop(b);
    r.term(slope, of.scalar)
}

/// Whether a neighbour in the quad is not executing, or has discarded. The reference gives a
/// derivative of 0 for the first, and lets the second go on.
fn lacks_neighbour<'m>(r: &'m Rewriter, rule: Rule, axes: &[Derivative]) -> Option<Term<'m>> {
    let lacks = |&axis: &Derivative| {
        Some(if rule == Rule::DiscardedDerivative {
            let slope = derivative(r, axis, r.load(r.job.discarded?));
            slope.differs(slope.like(0.0))
        } else {
            let position = r.load(r.job.frag_coord?);
            let slope = derivative(r, axis, position.at(0) + 2.0 * position.at(1));
            slope.equals(slope.like(0.0))
        })
    };
    axes.iter().filter_map(lacks).reduce(|a, b| a | b)
}

fn neighbour_rules(r: &Rewriter) -> impl Iterator<Item = Rule> + use<> {
    let after_discard = r.job.discarded.map(|_| Rule::DiscardedDerivative);
    [Rule::DivergentDerivative].into_iter().chain(after_discard)
}

fn is_derivative(r: &Rewriter, mut value: Value) -> bool {
    let b = r.b();
    while b[value].op == Op::Alu(AluOp::Mov) {
        value = b.argument(value, 0);
    }
    matches!(b[value].op, Op::Intrinsic(Intrinsic::Derivative(_)))
}

fn vary_derivative(r: &Rewriter, inst: Inst, kind: Derivative, is_free: bool, is_second: bool) {
    let (name, coarse) = match kind {
        Derivative::XFine | Derivative::XCoarse | Derivative::XUpper => {
            ("dFdx", Derivative::XCoarse)
        }
        Derivative::YFine | Derivative::YCoarse => ("dFdy", Derivative::YCoarse),
    };
    let (spelling, slope) = (
        &Spelling::Function(name.to_owned()),
        r.read_as(inst, Base::Float),
    );
    let operands = &[r.read_as(r.sources(inst)[0], Base::Float)];
    let shown = |rule| Shown {
        rule,
        spelling,
        operands,
    };
    for rule in neighbour_rules(r) {
        if let Some(fill) = r.fill(rule, inst) {
            r.substitute(slope, shown(rule), |slope| {
                let lacks = lacks_neighbour(r, rule, &[kind]);
                lacks.map_or(slope, |lacks| lacks.select(filled(slope, fill), slope))
            });
        }
    }
    if is_second && let Some(fill) = r.fill(Rule::SecondDerivative, inst) {
        r.substitute(slope, shown(Rule::SecondDerivative), |slope| {
            filled(slope, fill)
        });
    }
    if is_free && r.way(Rule::Coarse, inst).is_some() {
        r.substitute(slope, shown(Rule::Coarse), |_| {
            derivative(r, coarse, operands[0])
        });
    }
}

/// A texture instruction.
struct Lookup<'m, 'a, 'e> {
    r: &'m Rewriter<'a, 'e>,
    inst: Inst,
    texture: Texture,
}

impl<'m> Lookup<'m, '_, '_> {
    fn operand(&self, role: Role) -> Option<Term<'m>> {
        let index = (self.texture.operands().iter()).position(|&(own, _)| own == role)?;
        let is_float = self.is_filtered() && !matches!(role, Role::Handle | Role::Offset);
        let base = if is_float { Base::Float } else { Base::Int };
        Some(self.r.read_as(self.r.sources(self.inst)[index], base))
    }

    fn is_filtered(&self) -> bool {
        use TextureOp::*;
        matches!(
            self.texture.op,
            Sample | SampleBias | SampleLod | SampleGrad | Gather(_) | QueryLod
        )
    }

    /// Emits another operation on the same texture. `own` gives the operands that are not the same.
    fn emit(&self, op: TextureOp, own: impl Fn(Role) -> Option<Term<'m>>) -> Value {
        let offset = self.texture.offset && !matches!(op, TextureOp::Size | TextureOp::Levels);
        let texture = Texture {
            op,
            offset,
            ..self.texture
        };
        let operand = |(role, _)| {
            let term = own(role).or_else(|| self.operand(role));
            self.r.value(term.expect("each operand is given"))
        };
        let operands: Vec<Value> = texture.operands().into_iter().map(operand).collect();
        self.r.b().texture(texture, &operands)
    }

    fn size(&self, level: Term<'m>) -> Term<'m> {
        let size = self.emit(TextureOp::Size, |role| (role == Role::Lod).then_some(level));
        self.r.read_as(size, Base::Uint)
    }

    /// The lookup at another position, and with more bias if it takes its level from derivatives.
    fn moved(&self, position: Option<Term<'m>>, bias: Term<'m>) -> Value {
        let (op, level) = match (self.texture.op, self.operand(Role::Lod)) {
            (TextureOp::Sample, _) => (TextureOp::SampleBias, Some(bias)),
            (TextureOp::SampleBias, own) => (TextureOp::SampleBias, own.map(|own| own + bias)),
            (op, _) => (op, None),
        };
        self.emit(op, |role| match role {
            Role::Coordinate => position,
            Role::Lod => level,
            _ => None,
        })
    }

    fn vary(&self, rule: Rule, vary: impl FnOnce(Term<'m>) -> Term<'m>) {
        let (name, base) = match self.texture.op {
            TextureOp::Size => ("textureSize", Base::Int),
            TextureOp::Fetch => ("texelFetch", self.texture.kind.texel),
            TextureOp::ImageLoad => ("imageLoad", self.texture.kind.texel),
            TextureOp::QueryLod => ("textureQueryLod", Base::Float),
            _ => ("texture", self.texture.kind.texel),
        };
        let operands = [Role::Coordinate, Role::Lod].map(|role| self.operand(role));
        let shown = Shown {
            rule,
            spelling: &Spelling::Function(name.to_owned()),
            operands: &operands.into_iter().flatten().collect::<Vec<_>>(),
        };
        (self.r).substitute(self.r.read_as(self.inst, base), shown, vary);
    }

    fn fill(&self, rule: Rule, condition: impl FnOnce(Term<'m>) -> Term<'m>) {
        if let Some(fill) = self.r.fill(rule, self.inst) {
            self.vary(rule, |texel| {
                condition(texel).select(filled(texel, fill), texel)
            });
        }
    }

    /// Whether the bound texture has one of these traits.
    fn has(&self, traits: u32) -> Term<'m> {
        let is_image = self.texture.op == TextureOp::ImageLoad;
        let first = if is_image {
            mailbox::IMAGES
        } else {
            mailbox::TEXTURES
        };
        let handle = self.operand(Role::Handle).expect("it has a handle");
        let found = self.r.receive(handle + f64::from(first)) & f64::from(traits);
        found.differs(found.like(0.0))
    }

    fn vary_binding(&self) {
        let Texture { op, kind, .. } = self.texture;
        let comparison = match kind.shadow {
            _ if !self.is_filtered() => 0,
            true => mailbox::DOES_NOT_COMPARE,
            false => mailbox::COMPARES,
        };
        let other_bases = mailbox::ANY_BASE & !mailbox::base_trait(kind.texel);
        self.fill(Rule::TextureType, |_| self.has(other_bases | comparison));
        if op != TextureOp::ImageLoad {
            self.fill(Rule::FeedbackLoop, |_| self.has(mailbox::IS_DRAWN_TO));
        }
    }

    /// A level that does not exist has the size 0.
    fn is_fetch_outside(&self) -> Term<'m> {
        let has_levels = self.texture.kind.dimension != Dimension::Multisample;
        let level = self.operand(Role::Lod).filter(|_| has_levels);
        let size = self.size(level.unwrap_or(self.r.word(0)));
        let position = self.operand(Role::Coordinate).expect("a fetch has one");
        let offset = self.operand(Role::Offset);
        let is_outside = |axis: u8| {
            let own = offset.filter(|offset| axis < offset.count());
            let at = own.map_or(position.at(axis), |own| position.at(axis) + own.at(axis));
            at.read_as(Base::Uint).at_least(size.at(axis))
        };
        any(Term::gather((0..position.count()).map(is_outside)))
    }

    /// The position, rounded up or down to a step of the filter.
    fn rounded_position(&self, up: bool) -> Option<Term<'m>> {
        let (kind, position) = (self.texture.kind, self.operand(Role::Coordinate)?);
        let axes = &[0, 1, 2][..kind.axes().into()];
        let steps = match kind.dimension {
            Dimension::Cube => return None,
            Dimension::Rect => position.like(FILTER_STEPS),
            _ => self.size(self.r.word(0)).swizzle(axes).convert(Scalar::F32) * FILTER_STEPS,
        };
        let (own, rounding) = (
            position.swizzle(axes),
            if up { AluOp::FCeil } else { AluOp::FFloor },
        );
        let rounded = (own * steps).apply(rounding, &[]);
        // An eighth of a step keeps the division from taking it back across a texel's edge.
        let moved = rounded
            .equals(own * steps)
            .select(own, (rounded + 0.125) / steps);
        let layer = kind.array.then(|| position.at(kind.axes()));
        Some(Term::gather([moved].into_iter().chain(layer)))
    }

    fn vary_filter(&self) {
        let r = self.r;
        for rule in neighbour_rules(r).filter(|_| self.texture.takes_derivatives()) {
            let Some(fill) = r.fill(rule, self.inst) else {
                continue;
            };
            self.vary(rule, |texel| {
                let axes = [Derivative::XFine, Derivative::YFine];
                let Some(lacks) = lacks_neighbour(r, rule, &axes) else {
                    return texel;
                };
                if self.texture.op == TextureOp::QueryLod {
                    return lacks.select(filled(texel, fill), texel);
                }
                // Any gradient may come out: a huge one, or none.
                let position = self.operand(Role::Coordinate).expect("a lookup has one");
                let slope = position.like(if fill == Fill::Zero { 0.0 } else { FAR_SLOPE });
                let slope = slope.broadcast(self.texture.kind.axes());
                let other = self.emit(TextureOp::SampleGrad, |role| {
                    matches!(role, Role::GradientX | Role::GradientY).then_some(slope)
                });
                lacks.select(r.term(other, texel.scalar), texel)
            });
        }
        if self.texture.op != TextureOp::QueryLod
            && let Some(Way::Push(push)) = r.way(Rule::Filter, self.inst)
        {
            let up = matches!(push, Push::Up | Push::Seeded(1));
            self.vary(Rule::Filter, |texel| {
                let step = r.word(0).read_as(Base::Float).like(0.5 / FILTER_STEPS);
                let moved = self.moved(self.rounded_position(up), if up { step } else { -step });
                r.term(moved, texel.scalar)
            });
        }
    }

    fn rewrite(&self) {
        match self.texture.op {
            TextureOp::Size => self.fill(Rule::TexelRange, |size| {
                let levels = self
                    .r
                    .read_as(self.emit(TextureOp::Levels, |_| None), Base::Int);
                size.at(0).equals(size.like(0.0)) & levels.differs(levels.like(0.0))
            }),
            TextureOp::Fetch => {
                self.vary_binding();
                self.fill(Rule::TexelRange, |_| self.is_fetch_outside());
            }
            TextureOp::ImageLoad => self.vary_binding(),
            _ if self.is_filtered() => {
                self.vary_binding();
                self.vary_filter();
            }
            _ => {}
        }
    }
}

pub(super) fn rewrite(r: &Rewriter, insts: &[Inst], annotations: &[Annotation]) {
    let free = annotations
        .iter()
        .filter_map(|annotation| match *annotation {
            Annotation::FreeDerivative(inst) => Some(inst),
            _ => None,
        });
    let free: HashSet<Inst> = free.collect();
    // From the end, so that the operand of a second derivative is still the first one.
    for &inst in insts.iter().rev() {
        let op = r.b()[inst].op;
        match (op, r.job.discarded) {
            (Op::Intrinsic(Intrinsic::Discard), Some(discarded)) => {
                r.before(inst);
                r.store(discarded, r.word(1f32.to_bits()));
            }
            (Op::Intrinsic(Intrinsic::Derivative(kind)), _) => {
                let is_second = is_derivative(r, r.sources(inst)[0].value);
                vary_derivative(r, inst, kind, free.contains(&inst), is_second);
            }
            (Op::Texture(texture), _) => Lookup { r, inst, texture }.rewrite(),
            _ => {}
        }
    }
}
