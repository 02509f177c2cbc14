//! The program as its users run it.

mod bad_input;
mod bare;
mod calibrate;
mod capture;
mod compile;
mod diff;
mod explain;
mod manual;
mod outputs;
mod reduce;
mod run;
mod support;
mod verdict;
mod verify;
mod vulkan;
