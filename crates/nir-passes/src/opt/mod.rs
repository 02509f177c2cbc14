//! Passes that make the code cheaper.

pub mod constant_folding;
pub mod copy_prop;
pub mod cse;
pub mod dce;
pub mod dead_cf;
pub mod fuse_ffma;
pub mod rematerialize_compares;
pub mod remove_phis;
