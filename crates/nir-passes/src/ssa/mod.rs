//! Into and out of SSA form.

pub mod lcssa;
pub mod out_of_ssa;
mod promote;
pub mod registers_to_ssa;
pub mod rematerialize_derefs;
pub mod repair_ssa;
pub mod unreachable;
pub mod vars_to_ssa;
