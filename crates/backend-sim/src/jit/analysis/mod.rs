//! What the JIT must know about machine code before it translates it.

mod divergence;
mod steady;
mod webs;

pub use divergence::{Divergence, analyse};
pub use webs::{WebId, Webs};
