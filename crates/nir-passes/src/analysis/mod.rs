//! What passes work out about code before they change it.

pub mod divergence;
pub mod knowledge;
pub mod loops;
