//! The body of each GL call: it unpacks the C arguments for a method of `gl_stack::Context`.

mod arrays;
mod buffers;
mod compressed;
mod debug;
mod draws;
mod evaluators;
mod fixed_function;
mod framebuffers;
mod get;
mod images;
mod introspection;
mod legacy;
mod lists;
mod names;
mod programs;
mod queries;
mod selection;
mod stages;
mod state;
mod textures;
mod uniforms;
mod unused;
mod vertices;

use gl_stack::{Object, Result, State, Values};

use crate::memory::Out;
use crate::table::Table;

pub fn table() -> Table {
    let mut table = Table::default();
    let families = [
        arrays::add,
        buffers::add,
        compressed::add,
        debug::add,
        draws::add,
        evaluators::add,
        fixed_function::add,
        framebuffers::add,
        get::add,
        images::add,
        introspection::add,
        legacy::add,
        lists::add,
        names::add,
        programs::add,
        queries::add,
        selection::add,
        stages::add,
        state::add,
        textures::add,
        uniforms::add,
        unused::add,
        vertices::add,
    ];
    families.iter().for_each(|add| add(&mut table));
    table
}

/// Most calls on an object have two forms, whose first argument is a target or the object's name.
const BOUND: bool = false;
const NAMED: bool = true;

fn object<const FORM: bool>(argument: u32) -> Object {
    match FORM {
        BOUND => Object::Bound(argument),
        NAMED => Object::Named(argument),
    }
}

/// A type that a query can be answered in.
trait Answer: Sized {
    /// From the same number as a float and as an integer.
    fn new(float: f64, integer: i64) -> Self;
}

impl Answer for u8 {
    fn new(float: f64, _: i64) -> Self {
        (float != 0.0).into()
    }
}

impl Answer for i32 {
    fn new(_: f64, integer: i64) -> Self {
        integer.clamp(i32::MIN.into(), i32::MAX.into()) as i32
    }
}

impl Answer for u32 {
    fn new(_: f64, integer: i64) -> Self {
        integer.clamp(0, u32::MAX.into()) as u32
    }
}

impl Answer for i64 {
    fn new(_: f64, integer: i64) -> Self {
        integer
    }
}

impl Answer for u64 {
    fn new(_: f64, integer: i64) -> Self {
        integer.max(0) as u64
    }
}

impl Answer for f32 {
    fn new(float: f64, _: i64) -> Self {
        float as f32
    }
}

impl Answer for f64 {
    fn new(float: f64, _: i64) -> Self {
        float
    }
}

fn answer<T: Answer>(place: Out<T>, state: impl Into<State>) -> Result {
    let state = state.into();
    let both = state.numbers().iter().zip(state.integers());
    place.put(both.map(|(&float, integer)| T::new(float, integer)))
}

/// A type that uniforms and parameters can be given in.
trait Value: Copy {
    fn values(values: &[Self]) -> Values<'_>;
}

impl Value for f32 {
    fn values(values: &[Self]) -> Values<'_> {
        Values::Floats(values)
    }
}

impl Value for f64 {
    fn values(values: &[Self]) -> Values<'_> {
        Values::Doubles(values)
    }
}

impl Value for i32 {
    fn values(values: &[Self]) -> Values<'_> {
        Values::Ints(values)
    }
}

impl Value for u32 {
    fn values(values: &[Self]) -> Values<'_> {
        Values::Uints(values)
    }
}

impl Value for i64 {
    fn values(values: &[Self]) -> Values<'_> {
        Values::Longs(values)
    }
}

impl Value for u64 {
    fn values(values: &[Self]) -> Values<'_> {
        Values::Ulongs(values)
    }
}

/// A type that colours and normals can be given in.
trait Fraction: Copy + Into<f64> {
    /// The value that stands for 1.
    const ONE: f64;

    fn fraction(self) -> f64 {
        match Self::ONE {
            1.0 => self.into(),
            one => (self.into() / one).max(-1.0),
        }
    }
}

macro_rules! fractions {
    ($($ty:ty: $one:expr),*) => { $(impl Fraction for $ty { const ONE: f64 = $one as f64; })* };
}
fractions!(i8: i8::MAX, i16: i16::MAX, i32: i32::MAX, f32: 1);
fractions!(u8: u8::MAX, u16: u16::MAX, u32: u32::MAX, f64: 1);

/// A call that binds several objects goes on after one that fails, and gives the first error.
fn each(number: usize, bind: impl FnMut(usize) -> Result) -> Result {
    (0..number).map(bind).fold(Ok(()), Result::and)
}
