//! Values that come into a shader: varyings, uniforms, and memory that invocations share.

use hashbrown::{HashMap, HashSet};
use nir_builtins::{Annotation, Term};
use nir_core::{
    Base, BuiltIn, Inst, Interpolation, Intrinsic, Mode, Op, Position, Scalar, Space, Stage,
    TextureOp, Type, VariableData,
};

use super::error::{by_ulps, direction};
use super::nonfinite::{flushed, may_flush};
use super::rewriter::{Rewriter, Shown, filled, is_nan};
use crate::Rule;
use crate::mailbox::{self, Spelling};
use crate::plan::{Fill, Way};

/// Weights, a perspective division and a sum each round, so GPUs are a few ULP apart.
const INTERPOLATION_ULPS: f64 = 4.0;

/// One load of a variable.
struct Load<'m> {
    value: Term<'m>,
    variable: VariableData,
    /// Where the variable is declared, which is where a fix goes. Else where it is loaded.
    declared: Position,
}

impl<'m> Load<'m> {
    fn vary(
        &self,
        r: &'m Rewriter,
        (rule, position): (Rule, Position),
        vary: impl FnOnce(Way, Term<'m>) -> Option<Term<'m>>,
    ) {
        let Some(way) = r.way_at(rule, position) else {
            return;
        };
        let shown = Shown {
            rule,
            spelling: &Spelling::Variable(self.variable.name.clone()),
            operands: &[],
        };
        r.substitute_at((self.value, position), shown, |value| {
            vary(way, value).unwrap_or(value)
        });
    }

    fn fill(
        &self,
        r: &'m Rewriter,
        site: (Rule, Position),
        condition: impl FnOnce(Term<'m>) -> Term<'m>,
    ) {
        self.vary(r, site, |way, value| match way {
            Way::Fill(fill) => Some(condition(value).select(filled(value, fill), value)),
            _ => None,
        });
    }
}

/// The stage's input words that no output of the stage before it feeds.
fn unfed_words(r: &Rewriter) -> HashSet<u32> {
    let interface = r.job.interface;
    if let Some([from, to]) = interface
        .vertex_stages
        .array_windows()
        .find(|[_, to]| to.stage == r.job.stage)
    {
        // Without a control shader, the API gives the tessellation levels.
        let is_level = |word| {
            to.inputs
                .iter()
                .any(|own| own.row == word && own.patch && own.is_fixed_function())
        };
        let unfed = nir_link::feed(from, to)
            .into_iter()
            .filter(|own| own.output.is_none() && !is_level(own.input.0));
        return unfed.map(|own| own.input.0.into()).collect();
    }
    let stages = interface
        .last_vertex_stage()
        .zip(interface.fragment.as_ref());
    let stages = stages.filter(|_| r.job.stage == Stage::Fragment);
    let varyings = stages
        .into_iter()
        .flat_map(|(from, to)| nir_link::connect(from, to));
    let unfed = varyings.filter(|varying| varying.output.or(varying.back_output).is_none());
    unfed.map(|varying| varying.input.into()).collect()
}

fn varying<'m>(r: &'m Rewriter, load: &Load<'m>, unfed: &HashSet<u32>, here: Position) {
    let VariableData {
        name, qualifiers, ..
    } = &load.variable;
    let word = qualifiers.placement.map(|placement| placement.offset / 4);
    // These two read as 0 where no stage writes them.
    let is_defined = matches!(
        load.variable.built_in(),
        Some(BuiltIn::Layer | BuiltIn::ViewportIndex)
    );
    if !is_defined && word.is_some_and(|word| unfed.contains(&word)) {
        load.fill(r, (Rule::Varying, load.declared), |_| {
            r.word(0).equals(r.word(0))
        });
    }
    if name == "gl_PointCoord" {
        load.fill(r, (Rule::PointCoord, here), |_| {
            r.receive(r.word(mailbox::DRAWS_POINTS)).equals(r.word(0))
        });
    }
    let is_interpolated = r.job.stage == Stage::Fragment
        && qualifiers.interpolation != Some(Interpolation::Flat)
        && matches!(load.value.scalar, Scalar::F32 | Scalar::F16)
        && name != "gl_SamplePosition";
    // Of the position, x and y are exact. A component that is indexed at run time is left alone.
    let is_position = name == "gl_FragCoord";
    let components = r.b().components_read(load.value.source.value);
    if !is_interpolated || (is_position && components & 0b1100 == 0) {
        return;
    }
    let position = if name.starts_with("gl_") {
        here
    } else {
        load.declared
    };
    load.vary(r, (Rule::Interpolation, position), |way, value| {
        let Way::Push(push) = way else { return None };
        let pushed = by_ulps(value, direction(push, value, &[]) * INTERPOLATION_ULPS);
        Some(match is_position {
            true => Term::gather([value.swizzle(&[0, 1]), pushed.swizzle(&[2, 3])]),
            false => pushed,
        })
    });
}

/// The rule under which an instruction's result can depend on other invocations.
fn common_read(r: &Rewriter, inst: Inst) -> Option<Rule> {
    let b = r.b();
    let mode = || b.variables()[b.deref_variable(b.argument(inst, 0))].mode;
    match b[inst].op {
        Op::Intrinsic(Intrinsic::LoadDeref { reorder: false } | Intrinsic::StoreDeref { .. }) => {
            matches!(mode(), Mode::Shared | Mode::StorageBlock).then_some(Rule::Race)
        }
        Op::Intrinsic(Intrinsic::Load { space, .. }) => {
            (space == Space::Storage).then_some(Rule::Race)
        }
        Op::Intrinsic(Intrinsic::AtomicDeref(_) | Intrinsic::Atomic(..)) => Some(Rule::AtomicOrder),
        Op::Texture(texture) => match texture.op {
            TextureOp::ImageLoad | TextureOp::ImageStore => Some(Rule::Race),
            TextureOp::ImageAtomic(_) => Some(Rule::AtomicOrder),
            _ => None,
        },
        _ => None,
    }
}

fn poison(r: &Rewriter, inst: Inst) {
    if let Some(rule) = common_read(r, inst)
        && r.way(rule, inst) == Some(Way::Poison)
        && { r.b()[inst].shape.is_valid() }
    {
        let shown = Shown {
            rule,
            spelling: &Spelling::Index,
            operands: &[],
        };
        // The pattern has bits in a float's exponent too, and its lowest flips a boolean.
        r.substitute(r.read_as(inst, Base::Uint), shown, |value| {
            value ^ (filled(value, Fill::Nan) | 1.0)
        });
    }
}

pub(super) fn rewrite(r: &Rewriter, insts: &[Inst], annotations: &[Annotation]) {
    let declarations = annotations
        .iter()
        .filter_map(|annotation| match *annotation {
            Annotation::Declared(variable, position) => Some((variable, position)),
            _ => None,
        });
    let (declarations, unfed): (HashMap<_, _>, _) = (declarations.collect(), unfed_words(r));
    for &inst in insts {
        poison(r, inst);
        let b = r.b();
        let Op::Intrinsic(Intrinsic::LoadDeref { .. }) = b[inst].op else {
            continue;
        };
        let (deref, here) = (b.argument(inst, 0), b[inst].position);
        let id = b.deref_variable(deref);
        let is_own = matches!(
            b.variables()[id].mode,
            Mode::Private | Mode::Parameter | Mode::Output | Mode::Shared
        );
        let Some(Type::Vector(scalar, _)) = b.deref_type(b.variables(), deref).filter(|_| !is_own)
        else {
            continue;
        };
        let variable = b.variables()[id].clone();
        drop(b);
        let load = Load {
            value: r.term(inst, scalar),
            variable,
            declared: declarations.get(&id).copied().unwrap_or(here),
        };
        let is_varying = load.variable.mode == Mode::Input
            && r.job.stage == Stage::Fragment
            && !load.variable.qualifiers.fetched;
        if is_varying {
            varying(r, &load, &unfed, here);
        }
        if scalar.base == Base::Float && load.variable.name != "gl_FragCoord" {
            if may_flush(r, inst) {
                load.vary(r, (Rule::Subnormal, here), |_, value| Some(flushed(value)));
            }
            if !is_varying {
                load.fill(r, (Rule::NanInput, here), is_nan);
            }
        }
    }
}
