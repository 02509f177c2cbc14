//! One file for each command.

pub mod calibrate;
pub mod compile;
pub mod diff;
#[cfg(target_os = "linux")]
pub mod env;
#[cfg(target_os = "linux")]
pub mod exec;
pub mod explain;
pub mod list;
pub mod opt;
pub mod reduce;
pub mod report;
pub mod run;
pub mod verify;
