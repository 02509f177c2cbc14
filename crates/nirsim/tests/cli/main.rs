//! The program as its users run it.

mod bad_input;
mod compile;
mod diff;
mod explain;
mod manual;
mod reduce;
mod run;
mod support;
