//! Passes that replace what the GPU lacks with what it has.

pub mod address;
pub mod fdiv;
pub mod ffma;
pub mod flrp;
pub mod frexp;
pub mod indirect_derefs;
pub mod inline;
pub mod io;
pub mod io_to_temporaries;
pub mod precise;
pub mod returns;
pub mod scalarize;
pub mod scratch;
