//! Gives `mediump` and `lowp` values 16 bits.

use nir_builtins::{Annotation, Term};
use nir_core::{Base, Scalar, float};

use super::nonfinite::flushed_below;
use super::operation::{Operation, What};
use super::rewriter::{Rewriter, Shown, is_nan};
use crate::Rule;
use crate::mailbox::Spelling;
use crate::plan::{Narrow, Way};

pub(super) const LARGEST_HALF: f64 = 65504.0;

fn narrowed(x: Term, narrow: Narrow) -> Term {
    match (x.scalar.base, narrow) {
        (Base::Float, Narrow::Ieee) => x.convert(Scalar::F16).convert(Scalar::F32),
        (Base::Float, Narrow::Saturating) => {
            let bounded = x.min(x.like(LARGEST_HALF)).max(x.like(-LARGEST_HALF));
            let half = narrowed(is_nan(x).select(x, bounded), Narrow::Ieee);
            flushed_below(half, float::power_of_two(-14))
        }
        _ => (x << 16.0) >> 16.0,
    }
}

pub(super) fn rewrite(r: &Rewriter, annotations: &[Annotation], operations: &[Operation]) {
    let spelling = &Spelling::Function("mediump".to_owned());
    for annotation in annotations {
        let &Annotation::Relaxed(marked) = annotation else {
            continue;
        };
        let is_float = marked.scalar.base == Base::Float;
        let rule = if is_float {
            Rule::MediumFloat
        } else {
            Rule::MediumInt
        };
        if marked.scalar.bits == 32
            && let Some(Way::Narrow(narrow)) = r.way(rule, marked.value)
        {
            let value = r.marked(marked);
            let shown = Shown {
                rule,
                spelling,
                operands: &[value],
            };
            r.substitute(value, shown, |value| narrowed(value, narrow));
        }
    }
    // The steps inside an operation, such as the squares in `length`, have its precision too.
    for operation in operations.iter().filter(|own| own.is_relaxed) {
        if let What::Operator(op) | What::Inner(op) = operation.what
            && op.result().is_float()
            && operation.results(r)[0].scalar == Scalar::F32
            && let Some(Way::Narrow(narrow)) = r.way(Rule::MediumFloat, operation.inst)
        {
            operation.vary(r, Rule::MediumFloat, |_, result| narrowed(result, narrow));
        }
    }
}
