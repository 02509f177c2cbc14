//! `interpolateAtCentroid`, `interpolateAtSample` and `interpolateAtOffset`.

use std::cell::RefCell;

use nir_core::limits::gl::MAX_SAMPLES;
use nir_core::{
    Base, Editor, Interpolation, IntoSource, Scalar, Step, Swizzled, Type, Value, Variable,
    interpolant,
};

use crate::Term;

/// Where in its pixel an input is interpolated.
#[derive(Clone, Copy)]
pub enum Location {
    /// Within the primitive.
    Centroid,
    /// At the sample with this 32-bit number.
    Sample(Swizzled),
    /// At two floats of this type from the centre.
    Offset(Swizzled, Scalar),
}

/// The system values that are floats. No vertex feeds them.
const NOT_INTERPOLATED: [&str; 3] = ["gl_FragCoord", "gl_PointCoord", "gl_SamplePosition"];

/// The variable that holds an input's interpolants, declared when it is first needed.
fn interpolants_of(b: &mut Editor, input: Variable) -> Variable {
    let mut wanted = b.variables()[input].clone();
    wanted.ty = Type::array(wanted.ty, Some(interpolant::COUNT), None);
    wanted.qualifiers.interpolants = true;
    let found = b.variables().iter().find(|(_, other)| **other == wanted);
    let found = found.map(|(variable, _)| variable);
    found.unwrap_or_else(|| b.add_variable(wanted))
}

/// The value at a location of the float or vector that `deref` points at in a fragment input.
pub fn interpolate(b: &mut Editor, deref: Value, location: Location) -> Swizzled {
    let path = b.deref_path(deref);
    let input = &b.variables()[path.variable];
    if input.qualifiers.interpolation == Some(Interpolation::Flat)
        || NOT_INTERPOLATED.contains(&input.name.as_str())
    {
        return b.load(deref).into_source(b);
    }
    let interpolants = interpolants_of(b, path.variable);
    let load_at = |b: &mut Editor, index: Value| {
        let whole = b.deref(interpolants);
        let element = b.deref_index(whole, index);
        let deref = path.steps.iter().fold(element, |parent, &step| match step {
            Step::Index(index) => b.deref_index(parent, index),
            Step::Field(field) => b.deref_field(parent, field),
        });
        b.load(deref).into_source(b)
    };
    let load = |b: &mut Editor, element: u32| {
        let index = b.word(element);
        load_at(b, index)
    };
    match location {
        Location::Centroid => load(b, interpolant::CENTROID),
        Location::Sample(number) => {
            let (first, last) = (b.word(interpolant::FIRST_SAMPLE), b.word(MAX_SAMPLES - 1));
            let number = b.umin(number, last);
            let index = b.iadd(number, first);
            load_at(b, index)
        }
        Location::Offset(offset, offset_scalar) => {
            let centre = load(b, interpolant::CENTRE);
            let gradients = [interpolant::SLOPE, interpolant::PERSPECTIVE]
                .map(|pair| pair.map(|element| load(b, element)));
            let scalar = Scalar {
                base: Base::Float,
                bits: b.bits_of(centre),
            };
            let machine = RefCell::new(b);
            let term = |source| Term::new(&machine, source, scalar);
            let offset = Term::new(&machine, offset, offset_scalar).convert(scalar);
            let [rise, shrink] =
                gradients.map(|[x, y]| term(x) * offset.at(0) + term(y) * offset.at(1));
            (term(centre) + rise / (shrink + 1.0)).source
        }
    }
}
