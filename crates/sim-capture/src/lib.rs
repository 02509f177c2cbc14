//! Work for the simulated GPU that can be run again on any profile.

mod output;
mod workload;

pub use output::{Block, Layout, Output, Role};
pub use workload::{Outcome, Picture, Report, RunOptions, Status, Workload};
