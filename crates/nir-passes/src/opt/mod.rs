//! Passes that make the code cheaper.

#[doc(hidden)]
pub mod algebraic;
pub mod branches;
pub mod constant_folding;
pub mod copy_prop;
pub mod cse;
pub mod dce;
pub mod dead_cf;
pub mod dead_varyings;
pub mod fuse_ffma;
pub mod gcm;
pub mod idiv_const;
pub mod known_varyings;
pub mod licm;
pub mod loop_unroll;
pub mod peephole_select;
pub mod phi_precision;
pub mod ray_queries;
pub mod regroup;
pub mod rematerialize_compares;
pub mod remove_phis;
pub mod reverse_dots;
pub mod shuffle_select;
pub mod sink;
pub mod undef;
pub mod uniform_atomics;
