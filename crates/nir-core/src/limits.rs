//! The sizes past which input is refused.

pub mod gl;

/// The longest source text, in bytes.
pub const MAX_SOURCE_BYTES: usize = 16 << 20;
/// The deepest nesting of statements, expressions or types in a source.
pub const MAX_NESTING: usize = 1024;
/// The most tokens after macro expansion, and the most instructions after inlining.
pub const MAX_INSTRUCTIONS: usize = 4_000_000;
/// The most bytes that one variable, or all of an invocation's indexed arrays, may take.
pub const MAX_VARIABLE_BYTES: u32 = 4 << 20;

/// The bytes of Vulkan's push constants.
pub const MAX_PUSH_CONSTANT_BYTES: u32 = 256;
/// The length of an array of descriptors that neither the source nor the API gives one.
pub const DEFAULT_DESCRIPTOR_COUNT: u32 = 4;

/// Runs one level of a recursion whose depth the input decides, on a new stack segment if the
/// present one is nearly full.
pub fn recurse<R>(level: impl FnOnce() -> R) -> R {
    stacker::maybe_grow(96 << 10, 2 << 20, level)
}
