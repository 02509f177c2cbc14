//! One file for each command.

pub mod compile;
#[cfg(target_os = "linux")]
pub mod exec;
pub mod list;
pub mod opt;
pub mod report;
pub mod run;
