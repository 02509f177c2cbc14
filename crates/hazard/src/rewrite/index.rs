//! Indices that are out of range, or that differ between invocations where they must not.

use hashbrown::HashMap;
use nir_builtins::Term;
use nir_core::{Base, Inst, Intrinsic, Mode, Op, Shape, Step, Type, Value, VariableData};

use super::rewriter::{Rewriter, Shown, filled};
use crate::Rule;
use crate::mailbox::{self, Spelling};
use crate::plan::Fill;

/// Whether an index into what a deref points at chooses among resources.
fn chooses_resource(r: &Rewriter, array: Value, ty: &Type) -> bool {
    let b = r.b();
    let path = b.deref_path(array);
    let VariableData {
        mode,
        ref qualifiers,
        ..
    } = b.variables()[path.variable];
    // Pointers may differ between invocations, and so may indices into Vulkan's descriptors.
    if qualifiers.view || qualifiers.set.is_some() {
        return false;
    }
    let is_outside_block = matches!(mode, Mode::UniformBlock | Mode::StorageBlock)
        && !path.steps.iter().any(|step| matches!(step, Step::Field(_)));
    let mut levels = std::iter::successors(Some(ty.clone()), Type::element);
    is_outside_block
        || levels.any(|ty| matches!(ty, Type::Sampler(_) | Type::Image(_) | Type::AtomicCounter))
}

fn index_of<'m>(r: &'m Rewriter, deref: Inst) -> Term<'m> {
    r.read_as(r.sources(deref)[1], Base::Int)
}

/// All lanes that run together take the last one's index, as on a GPU with scalar descriptors.
fn share_index(r: &Rewriter, deref: Inst) {
    r.before(deref);
    let index = index_of(r, deref);
    r.send(mailbox::EXCHANGE, index);
    r.effect(Intrinsic::MemoryBarrier, &[]);
    let common = r.receive(r.word(mailbox::EXCHANGE)).read_as(Base::Int);
    let shown = Shown {
        rule: Rule::DivergentIndex,
        spelling: &Spelling::Variable("the index".to_owned()),
        operands: &[],
    };
    r.show(shown, [index, common], None);
    r.set_operand(deref, 1, common);
}

/// The reference takes the last element, or none in a buffer. This takes the first, and gives
/// the condition under which it does.
fn redirect<'m>(r: &'m Rewriter, deref: Inst, array: Value, ty: &Type) -> Term<'m> {
    r.before(deref);
    let length = ty.length().map(|length| r.word(length)).unwrap_or_else(|| {
        let length = (r.b()).intrinsic(Intrinsic::ArrayLength, &[array], Shape::WORD);
        r.read_as(length, Base::Uint)
    });
    let index = index_of(r, deref);
    let is_outside = index.read_as(Base::Uint).at_least(length);
    let inside = is_outside.select(index.like(0.0), index);
    let shown = Shown {
        rule: Rule::Index,
        spelling: &Spelling::Index,
        operands: &[index, length],
    };
    r.show(shown, [index, inside], Some(is_outside));
    r.set_operand(deref, 1, inside);
    is_outside
}

fn type_at(r: &Rewriter, deref: Value) -> Type {
    let b = r.b();
    (b.deref_type(b.variables(), deref)).expect("the deref is valid")
}

pub(super) fn rewrite(r: &Rewriter, insts: &[Inst]) {
    let mut outside = HashMap::<Value, (Term, Fill)>::new();
    for &inst in insts {
        let op = r.b()[inst].op;
        if !matches!(
            op,
            Op::DerefIndex | Op::DerefField(_) | Op::Intrinsic(Intrinsic::LoadDeref { .. })
        ) {
            continue;
        }
        let parent = r.sources(inst)[0].value;
        let mut own = outside.get(&parent).copied();
        if op == Op::DerefIndex {
            let (ty, index) = (type_at(r, parent), index_of(r, inst));
            let known = r.b().splat_constant(index.source);
            let bounds = known.zip(ty.length());
            if bounds.is_none_or(|(index, length)| index >= length.into())
                && let Some(fill) = r.fill(Rule::Index, inst)
            {
                let here = redirect(r, inst, parent, &ty);
                own = Some((own.map_or(here, |(earlier, _)| earlier | here), fill));
            }
            if known.is_none()
                && chooses_resource(r, parent, &ty)
                && r.fill(Rule::DivergentIndex, inst).is_some()
            {
                share_index(r, inst);
            }
        }
        let Some((is_outside, fill)) = own else {
            continue;
        };
        if op.is_deref() {
            outside.insert(inst, (is_outside, fill));
        } else if let Type::Vector(scalar, _) = type_at(r, parent) {
            let shown = Shown {
                rule: Rule::Index,
                spelling: &Spelling::Variable("the element".to_owned()),
                operands: &[],
            };
            r.substitute(r.term(inst, scalar), shown, |value| {
                is_outside.select(filled(value, fill), value)
            });
        }
    }
}
