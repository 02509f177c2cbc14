//! Writes GL's enumerants, from the Khronos registry.

use std::fmt::Write;
use std::path::Path;

use gl_generator::{Api, Fallbacks, Profile, Registry};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let extensions = [
        "GL_ARB_ES3_2_compatibility",
        "GL_ARB_gpu_shader_int64",
        "GL_ARB_imaging",
        "GL_ARB_shader_objects",
        "GL_ARB_texture_buffer_object",
        "GL_ARB_texture_float",
        "GL_ARB_texture_gather",
        "GL_EXT_abgr",
        "GL_EXT_packed_float",
        "GL_EXT_provoking_vertex",
        "GL_EXT_shader_framebuffer_fetch",
        "GL_EXT_texture_compression_s3tc",
        "GL_EXT_texture_integer",
        "GL_EXT_texture_snorm",
        "GL_EXT_texture_sRGB",
        "GL_EXT_texture_sRGB_decode",
        "GL_KHR_blend_equation_advanced_coherent",
        "GL_KHR_robustness",
    ];
    let es_extensions = [
        "GL_EXT_disjoint_timer_query",
        "GL_EXT_read_format_bgra",
        "GL_EXT_texture_sRGB_R8",
        "GL_EXT_texture_sRGB_RG8",
        "GL_EXT_texture_storage",
        "GL_OES_compressed_ETC1_RGB8_texture",
        "GL_OES_texture_half_float",
    ];
    let (profile, fallbacks) = (Profile::Compatibility, Fallbacks::None);
    let registry = Registry::new(Api::Gl, (4, 6), profile, fallbacks, extensions)
        + Registry::new(Api::Gles2, (3, 2), Profile::Core, fallbacks, es_extensions);
    let (mut constants, mut table) = (String::new(), String::new());
    let mut enums: Vec<_> = registry
        .enums
        .iter()
        .filter(|e| e.ty != "GLuint64")
        .collect();
    enums.retain(|entry| !entry.ident.starts_with('_'));
    enums.sort_by_key(|entry| &entry.ident);
    enums.dedup_by_key(|entry| &entry.ident);
    for entry in enums {
        let name = &entry.ident;
        writeln!(constants, "pub const {name}: u32 = {};", entry.value)?;
        writeln!(table, "({name:?}, {name}),")?;
    }
    let text = format!("{constants}static NAMES: &[(&str, u32)] = &[\n{table}];\n");
    std::fs::write(Path::new(&std::env::var("OUT_DIR")?).join("enums.rs"), text)?;
    println!("cargo::rerun-if-changed=build.rs");
    Ok(())
}
