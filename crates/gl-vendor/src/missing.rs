//! Stand-ins for the GL functions that are not implemented.
//!
//! libglvnd turns a function that we lack into one that silently does nothing. A C function does
//! not know what it was asked for as, so each name gets its own from a stock of numbered ones.
//! They ignore their arguments, which in the C convention the caller removes.

use std::collections::BTreeMap;
use std::sync::Mutex;

use gl_stack::gl;

use crate::boundary::lock;
use crate::client::{call, refuse};

type Stub = extern "C" fn() -> usize;

/// The number of the stub for each name. EGL and GLX ask for the same names.
static NUMBERS: Mutex<BTreeMap<&'static str, usize>> = Mutex::new(BTreeMap::new());

#[inline(never)]
fn report(number: usize) -> usize {
    let name = (lock(&NUMBERS).iter()).find_map(|(&name, &own)| (own == number).then_some(name));
    call(name.unwrap_or("a GL function"), &mut |_| {
        refuse(gl::INVALID_OPERATION, "the call is not implemented")
    });
    0
}

extern "C" fn numbered<const A: usize, const B: usize, const C: usize>() -> usize {
    report(A << 8 | B << 4 | C)
}

extern "C" fn nameless() -> usize {
    report(usize::MAX)
}

/// An array of an expression, with a constant that counts from 0 to 15.
macro_rules! sixteen {
    ($digit:ident => $item:expr) => {
        sixteen!($digit => $item; 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15)
    };
    ($digit:ident => $item:expr; $($value:literal)*) => {
        [$({ const $digit: usize = $value; $item }),*]
    };
}

const fn row<const A: usize, const B: usize>() -> [Stub; 16] {
    sixteen!(C => numbered::<A, B, C>)
}

const fn square<const A: usize>() -> [[Stub; 16]; 16] {
    sixteen!(B => row::<A, B>())
}

/// More than the registry has functions.
static STUBS: [[[Stub; 16]; 16]; 16] = sixteen!(A => square::<A>());

/// The address of a function that reports this name.
pub fn stub(name: &str) -> usize {
    let (stubs, mut numbers) = (STUBS.as_flattened().as_flattened(), lock(&NUMBERS));
    let next = numbers.len();
    if next < stubs.len() && !numbers.contains_key(name) {
        numbers.insert(name.to_owned().leak(), next);
    }
    let stub = numbers
        .get(name)
        .map_or(nameless as Stub, |&own| stubs[own]);
    (stub as *const ()).expose_provenance()
}
