//! Every engine, at every SIMD level that the host has, against the reference interpreter.

mod code;
mod flow;
mod generator;
mod harness;
mod memory;
mod opcodes;
mod subgroups;
mod textures;
