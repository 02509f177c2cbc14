//! Tells a permitted change of a float result from a miscompile.
//!
//! No error threshold can, so [`judge`] works in layers:
//!
//! 1. Across a pass that claims to keep all bits, and for values that only exact operations feed,
//!    the bits must not change.
//! 2. Otherwise both versions are run without rounding, modulo a prime. An identity of the real
//!    numbers gives the same residue, and a constant that is off by one ULP does not.
//! 3. Where a root or a transcendental defeats that, the two values are compared within their
//!    error bounds, at about 100 bits of precision or, after a transcendental, 50.
//! 4. A decision that was taken inside such a bound makes a difference [`Verdict::Inconclusive`].

mod field;
mod ideal;
mod invent;
mod judge;
mod real;
mod rounded;
mod sample;

pub use ideal::Ideal;
pub use invent::{Invented, SPECIAL_SEEDS, edge_values, with_edge_values};
pub use judge::{Difference, Judgement, Verdict, judge, judge_engine, ordinal};
pub use nir_interp::{Executed, Outcome, Output, Site, Tracer, Word, Written};
pub use rounded::Run;
pub use sample::Sample;
