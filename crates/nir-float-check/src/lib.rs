//! Tells a permitted change of a shader's results from a miscompile, on given inputs.
//!
//! No fixed threshold can, so [`Judge`] works in layers:
//!
//! 1. Both versions run as the GPU would, and a [`Marker`] notes what is undefined about each value.
//!    Across a pass that claims to keep all bits, and for exact results, the bits must not change.
//! 2. Where bits have changed, both run again on [`Ball`]s. The second version's result must lie
//!    within the error that the specifications permit the first, with or without its own rounding.
//! 3. A decision that this error could turn makes a difference [`Verdict::Inconclusive`], unless
//!    both versions compute its operands in the same way.
//!
//! [`Ideal`] computes without any rounding, for exact values and for identities of the real numbers.

mod ball;
mod bounded;
mod edges;
mod engine;
mod field;
mod ideal;
mod judge;
mod marker;
mod pair;
mod real;
mod rounded;
mod sample;
mod shared;
mod verdict;
mod version;

pub use ball::{Ball, Computed, Manner, Step as BallStep};
pub use bounded::Leeway;
pub use edges::{SPECIAL_SEEDS, edge_values, with_edge_values};
pub use engine::judge_engine;
pub use ideal::Ideal;
pub use judge::{Finding, Judge, Latitude, Side, judge};
pub use marker::{Marker, Marks, Trail, is_outside_domain, needs_no_review, stir};
pub use nir_interp::{Executed, Outcome, Output, Site, Tracer, Word, Written};
pub use pair::{Correspondence, SamePlaces};
pub use rounded::Run;
pub use sample::Sample;
pub use verdict::{Difference, Judgement, Verdict, ordinal};
pub use version::{Dialect, Remarks, Version};
