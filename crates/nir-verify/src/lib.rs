//! Asks whether one shader is a legal compilation of another.
//!
//! - [`prepare`] writes what a source language leaves undefined into the IR.
//! - [`Interface`] matches the two shaders' inputs and outputs, and lays a [`Trial`] out for each.
//! - [`Comparison`] searches for trials that reach every branch, put each comparison on its edge and
//!   let each value reach an output. `nir-float-check` judges each trial.
//! - With a [`Solver`], it then tries to prove the two equal, path by path.
//!
//! [`check_rules`] does the same job for rewrite rules.

mod inputs_read;
mod interface;
mod prepare;
mod proof;
mod report;
mod rules;
mod search;
mod switches;

pub use inputs_read::inputs_read;
pub use interface::{Class, Handle, Interface, Number, Port, Texels, Trial};
pub use prepare::prepare;
pub use proof::Solver;
pub use report::{Branch, Counterexample, Input, Report, literal};
pub use rules::{RuleStanding, check_rules};
pub use search::Comparison;
pub use switches::switches;
