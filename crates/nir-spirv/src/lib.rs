//! The SPIR-V front end, for modules that are meant for OpenGL or for Vulkan.
//!
//! ```
//! use nir_core::{Source, Stage};
//!
//! let text = r#"
//!     OpCapability Shader
//!     OpMemoryModel Logical GLSL450
//!     OpEntryPoint GLCompute %main "main"
//!     OpExecutionMode %main LocalSize 8 4 1
//!     %void = OpTypeVoid
//!     %signature = OpTypeFunction %void
//!     %main = OpFunction %void None %signature
//!     %entry = OpLabel
//!     OpReturn
//!     OpFunctionEnd
//! "#;
//! let module = nir_spirv::assemble(&Source::new("empty.spvasm", text))?;
//! let shader = nir_spirv::translate(Stage::Compute, &module, "main", &[])?;
//! assert_eq!(shader.info.workgroup_size, Some([8, 4, 1]));
//! # Ok::<(), nir_core::Diagnostic>(())
//! ```

mod assemble;
mod compute;
mod error;
mod function;
mod inspect;
mod module;
mod read;

use nir_builtins::Annotations;
use nir_core::{Diagnostic, Shader, Stage, Target};

pub use assemble::assemble;
pub use inspect::{debug_files, disassemble, specialization};

/// The stage and the name of each entry point that is a vertex, fragment or compute shader.
pub fn entry_points(bytes: &[u8]) -> Result<Vec<(Stage, String)>, Diagnostic> {
    let instructions = read::read(bytes)?;
    let entry_points = instructions.iter().filter_map(module::EntryPoint::of);
    Ok(entry_points
        .map(|entry| (entry.stage, entry.name.to_owned()))
        .collect())
}

/// Translates one entry point of a binary module. Each specialization is a constant's `SpecId`
/// and its bits.
///
/// It checks what it must to translate. A module that breaks other rules of SPIR-V may give IR
/// that is invalid, so validate the result of a module that is not trusted.
pub fn translate(
    stage: Stage,
    bytes: &[u8],
    entry: &str,
    specializations: &[(u32, u64)],
) -> Result<Shader, Diagnostic> {
    let translated = translate_for((&Target::IEEE, false), stage, bytes, entry, specializations);
    translated.map(|(shader, _)| shader)
}

/// Like [`translate`], with a GPU's own expansions and undefined results. With `annotate`, it
/// also tells what the IR does not show of the module.
pub fn translate_for(
    (target, annotate): (&Target, bool),
    stage: Stage,
    bytes: &[u8],
    entry: &str,
    specializations: &[(u32, u64)],
) -> Result<(Shader, Annotations), Diagnostic> {
    let instructions = read::read(bytes)?;
    let mut shader = Shader::new(stage);
    let mut module = module::Module::new(&instructions, entry, specializations, &mut shader)?;
    module.target = *target;
    let annotations =
        nir_core::limits::recurse(|| function::translate_all(&module, &mut shader, annotate))?;
    Ok((shader, annotations))
}
