//! Writes the C side of each GL call, and the enumerants of EGL and GLX, from the Khronos registry.

mod es;
mod families;
mod lists;

use std::fmt::{self, Write};
use std::path::PathBuf;

use gl_generator::{Api, Binding, Cmd, Fallbacks, Profile, Registry};

/// The Rust type with the same layout as one of the registry's.
fn rust_type(ty: &str) -> String {
    if ty.starts_with("*const *mut ") {
        return "Out<usize>".to_owned();
    } else if let Some(pointee) = ty.strip_prefix("*const ") {
        return format!("In<{}>", rust_type(pointee));
    } else if let Some(pointee) = ty.strip_prefix("*mut ") {
        return format!("Out<{}>", rust_type(pointee));
    }
    let name = match ty.trim_start_matches("types::") {
        "()" => "()",
        "GLbyte" => "i8",
        "GLubyte" | "GLboolean" | "GLchar" | "GLcharARB" | "__gl_imports::raw::c_void" => "u8",
        "GLshort" => "i16",
        "GLushort" => "u16",
        "GLint" | "GLsizei" => "i32",
        "GLuint" | "GLenum" | "GLbitfield" | "GLhandleARB" => "u32",
        "GLint64" => "i64",
        "GLuint64" => "u64",
        "GLintptr" | "GLsizeiptr" => "isize",
        "GLsync" => "usize",
        "GLfloat" => "f32",
        "GLdouble" => "f64",
        "GLDEBUGPROC" => "Option<Callback>",
        other => panic!("the registry has the unknown type {other}"),
    };
    name.to_owned()
}

/// A C argument as a body takes it, with a comma.
fn argument(index: usize, parameter: &Binding) -> String {
    let is_flag = parameter.ty == "types::GLboolean";
    format!("p{index}{}, ", if is_flag { " != 0" } else { "" })
}

/// The arguments that OpenGL ES refuses with `GL_INVALID_ENUM` if it lacks their value.
fn checked_enumerants(call: &Cmd) -> Vec<String> {
    // Texture units go on past those that have names, a program binary has a format of our own, and the
    // other two give other errors.
    let is_exempt = |own: &Binding| {
        matches!(
            (call.proto.ident.as_str(), own.ident.as_str()),
            ("ActiveTexture", _)
                | ("BindImageTexture", "format")
                | ("TextureView", "internalformat")
                | ("ProgramBinary", _)
        )
    };
    let is_checked = |own: &Binding| own.ty == "types::GLenum" && !is_exempt(own);
    let all = call
        .params
        .iter()
        .enumerate()
        .filter(|own| is_checked(own.1));
    all.map(|(index, _)| format!("p{index}")).collect()
}

/// A method of `Table` that takes the call's body, and enters a C function that runs it.
fn write_call(text: &mut String, call: &Cmd, aliases: &[String], prologue: &str) -> fmt::Result {
    let name = format!("gl{}", call.proto.ident);
    let (mut parameters, mut types, mut arguments) = (String::new(), String::new(), String::new());
    for (index, parameter) in call.params.iter().enumerate() {
        let ty = rust_type(&parameter.ty);
        let is_flag = parameter.ty == "types::GLboolean";
        write!(parameters, "p{index}: {ty}, ")?;
        write!(types, "{}, ", if is_flag { "bool" } else { &ty })?;
        arguments += &argument(index, parameter);
    }
    let enumerants = checked_enumerants(call).join(", ");
    let order = match families::is_for_vertices(&call.proto.ident) {
        true => "",
        false => "if client.is_inside_begin() { return client.check_outside_begin(); }",
    };
    let (output, refused) = match &*call.proto.ty {
        "()" => ("()".to_owned(), "()"),
        "types::GLboolean" => ("bool".to_owned(), "false"),
        "types::GLint" => ("i32".to_owned(), "-1"),
        ty if ty.starts_with('*') => ("usize".to_owned(), "0"),
        ty if name.ends_with("Index") => (rust_type(ty), "gl_stack::gl::INVALID_INDEX"),
        ty if name == "glClientWaitSync" => (rust_type(ty), "gl_stack::gl::WAIT_FAILED"),
        ty => (rust_type(ty), "0"),
    };
    let aliases: Vec<String> = aliases.iter().map(|alias| format!("gl{alias}")).collect();
    let body = format!("fn(&mut Client, {types}) -> Result<{output}>");
    writeln!(
        text,
        "pub fn {name}(&mut self, body: {body}) {{
            static BODY: OnceLock<{body}> = OnceLock::new();
            extern \"C\" fn entry({parameters}) -> {output} {{
                let mut output = {refused};
                call({name:?}, &mut |client| {{
                    if let Some(es) = &client.es {{
                        es.check(entry as *const (), &[{enumerants}])?;
                    }}
                    {order}
                    {prologue}
                    output = BODY.wait()(client, {arguments})?;
                    Ok(())
                }});
                output
            }}
            _ = BODY.set(body);
            self.insert({name:?}, &{aliases:?}, entry as *const ());
        }}"
    )
}

fn gl_registry() -> Registry {
    let extensions = [
        "GL_EXT_shader_framebuffer_fetch_non_coherent",
        "GL_ARB_gpu_shader_int64",
        "GL_ARB_shader_objects",
        "GL_EXT_framebuffer_object",
        "GL_EXT_texture_integer",
        "GL_EXT_transform_feedback",
    ];
    let profile = Profile::Compatibility;
    let mut registry = Registry::new(Api::Gl, (4, 6), profile, Fallbacks::All, extensions);
    let es_extensions = ["GL_EXT_discard_framebuffer", "GL_OES_viewport_array"];
    let es = Registry::new(
        Api::Gles2,
        (3, 2),
        Profile::Core,
        Fallbacks::All,
        es_extensions,
    );
    for call in es.cmds {
        let name = &call.proto.ident;
        if !registry.cmds.iter().any(|own| own.proto.ident == *name) {
            registry
                .aliases
                .extend(es.aliases.get(name).map(|own| (name.clone(), own.clone())));
            registry.cmds.insert(call);
        }
    }
    registry
}

fn own_calls(registry: &Registry) -> impl Iterator<Item = &Cmd> {
    registry.cmds.iter().filter(|call| call.alias.is_none())
}

fn calls(registry: &Registry, lengths: &lists::Lengths) -> Result<String, fmt::Error> {
    let mut text = "#[allow(dead_code, non_snake_case, clippy::all)]\nimpl Table {\n".to_owned();
    for call in own_calls(registry) {
        let aliases = registry.aliases.get(&call.proto.ident);
        let prologue = lists::prologue(call, lengths);
        write_call(
            &mut text,
            call,
            aliases.map_or(&[], Vec::as_slice),
            &prologue,
        )?;
    }
    Ok(text + "}\n")
}

const EGL_EXTENSIONS: &[&str] = &[
    "EGL_EXT_create_context_robustness",
    "EGL_EXT_device_query",
    "EGL_EXT_platform_device",
    "EGL_KHR_create_context",
    "EGL_KHR_platform_x11",
    "EGL_MESA_platform_surfaceless",
];
const GLX_EXTENSIONS: &[&str] = &[
    "GLX_ARB_create_context",
    "GLX_ARB_create_context_profile",
    "GLX_ARB_create_context_robustness",
    "GLX_ARB_framebuffer_sRGB",
    "GLX_EXT_create_context_es_profile",
    "GLX_EXT_swap_control",
];

/// A window system's numbers, as the `int` that its calls take.
fn enumerants(api: Api, version: (u8, u8), extensions: &[&str]) -> Result<String, fmt::Error> {
    let registry = Registry::new(api, version, Profile::Core, Fallbacks::None, extensions);
    let mut text = String::new();
    for entry in &registry.enums {
        let (name, value) = (&entry.ident, &entry.value);
        if !entry.cast && !matches!(name.as_str(), "FOREVER" | "EXTENSION_NAME") {
            writeln!(text, "pub const {name}: i32 = {value}_u32.cast_signed();")?;
        }
    }
    Ok(text)
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let folder = PathBuf::from(std::env::var("OUT_DIR")?);
    let (registry, lengths) = (gl_registry(), lists::Lengths::read()?);
    std::fs::write(folder.join("calls.rs"), calls(&registry, &lengths)?)?;
    std::fs::write(
        folder.join("families.rs"),
        families::write(own_calls(&registry))?,
    )?;
    std::fs::write(folder.join("es.rs"), es::write()?)?;
    let egl = enumerants(Api::Egl, (1, 5), EGL_EXTENSIONS)?;
    std::fs::write(folder.join("egl.rs"), egl)?;
    let glx = enumerants(Api::Glx, (1, 4), GLX_EXTENSIONS)?;
    std::fs::write(folder.join("glx.rs"), glx)?;
    println!("cargo::rerun-if-changed=build");
    Ok(())
}
