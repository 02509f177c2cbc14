//! What a running shader sees, whichever engine runs it.

mod wave;

pub use wave::*;
