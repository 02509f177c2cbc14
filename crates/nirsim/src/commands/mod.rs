//! One file for each command.

pub mod compile;
pub mod list;
pub mod opt;
pub mod report;
pub mod run;
