//! The built-in functions of GLSL and SPIR-V, written once in terms of the IR's opcode table.
//!
//! A [`Formula`] works on [`Term`]s, which belong to a [`Machine`]. The same formula thus emits
//! code through an editor, or computes a constant in a [`Folder`].
//!
//! ```
//! use nir_builtins::{Folder, Formula, Term};
//! use nir_core::Scalar;
//!
//! let folder = Folder::default();
//! let sides = [3.0_f64.to_bits(), 4.0_f64.to_bits()];
//! let vector = Term::constant(&folder, Scalar::F64, &sides);
//! let length = Formula::Length.apply(&[&[vector]])[0];
//! assert_eq!(folder.components(length)[..], [5.0_f64.to_bits()]);
//! ```

mod annotation;
mod bits;
mod departure;
mod drivers;
mod formula;
mod interpolate;
mod library;
mod machine;
pub mod matrix;
pub mod memory;
mod subgroup;
mod term;
mod trigonometry;
mod undefined;

pub use annotation::{Annotation, Annotations, Annotator, Call, Marked};
pub use formula::Formula;
pub use interpolate::{Location, interpolate};
pub use machine::{Folder, ForTarget, Machine};
pub use subgroup::{
    Combine, GroupFunction, Typed, initialize_subgroup_variable, is_subgroup_variable,
};
pub use term::{Term, Terms};
