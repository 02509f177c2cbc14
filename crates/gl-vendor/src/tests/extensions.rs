//! Walks the Khronos registry: all that an advertised extension or version lists must work.

use std::collections::{BTreeMap, BTreeSet};

use xml::reader::{EventReader, XmlEvent};

use super::*;

/// Each name in the registry that no probe accepts, under the reason why.
const NOT_ACCEPTED: &str = include_str!("not_accepted.txt");
/// The extensions that have nothing for the shading language, and so no `#extension` name.
const API_ONLY: &str = include_str!("api_only.txt");

fn listed(list: &str) -> BTreeSet<&str> {
    let lines = list.lines().filter(|line| !line.starts_with('#'));
    lines.flat_map(str::split_whitespace).collect()
}

#[derive(Default)]
struct Registry {
    /// The enumerants, other than bits and small numbers, which have too many meanings to be probed.
    values: BTreeMap<String, u32>,
    /// The commands and enumerants of each extension and version.
    required: BTreeMap<String, BTreeSet<String>>,
}

impl Registry {
    /// `api` is `gl` or `gles2`.
    fn read(api: &str) -> Self {
        let (mut registry, mut owner, mut applies) = (Self::default(), String::new(), false);
        for event in EventReader::new(khronos_api::GL_XML) {
            let XmlEvent::StartElement {
                name: tag,
                attributes,
                ..
            } = event.unwrap()
            else {
                continue;
            };
            let get = |key: &str| {
                attributes
                    .iter()
                    .find(|found| found.name.local_name == key)
                    .map(|found| found.value.as_str())
            };
            let name = get("name").unwrap_or_default().to_owned();
            match (tag.local_name.as_str(), get("value")) {
                ("extension" | "feature", _) => owner = name,
                ("require", _) => applies = get("api").is_none_or(|own| own == api),
                ("remove", _) => applies = false,
                ("enum", Some(value)) => {
                    let value = u32::from_str_radix(value.trim_start_matches("0x"), 16).ok();
                    let value = value.filter(|value| {
                        (0x100..0x10000).contains(value)
                            && !name.contains("_BIT_")
                            && !name.ends_with("_BIT")
                    });
                    registry.values.extend(value.map(|value| (name, value)));
                }
                ("enum" | "command", None) if applies => drop(
                    registry
                        .required
                        .entry(owner.clone())
                        .or_default()
                        .insert(name),
                ),
                _ => {}
            }
        }
        registry
    }
}

fn extensions() -> Vec<String> {
    let mut count = 0;
    call!(glGetIntegerv(NUM_EXTENSIONS, &raw mut count));
    let name = |index: i32| {
        let text = call!(glGetStringi(EXTENSIONS, index) -> *const c_char);
        // SAFETY: the string lasts as long as the context.
        unsafe { CStr::from_ptr(text) }
    };
    (0..count)
        .map(|index| name(index).to_str().unwrap().to_owned())
        .collect()
}

fn compile(ty: u32, source: &str) -> u32 {
    let source = CString::new(source).unwrap();
    call!(glCreateShaderProgramv(ty, 1, [source.as_ptr()].as_ptr()) -> u32)
}

fn has_directive(version: &str, extension: &str) -> bool {
    let source = format!(
        "#version {version}\n#extension {extension} : require\n#if {extension} == 1\nvoid main() {{}}\n#endif\n"
    );
    let mut status = 0;
    call!(glGetProgramiv(
        compile(FRAGMENT_SHADER, &source),
        LINK_STATUS,
        &raw mut status
    ));
    status == 1
}

/// Objects for the probes to ask about. Returns a program with one of each kind of resource.
fn prepare() -> u32 {
    call!(glBindBuffer(ARRAY_BUFFER, 1));
    call!(glBindRenderbuffer(RENDERBUFFER, 1));
    call!(glBindFramebuffer(FRAMEBUFFER, 1));
    call!(glCreateTextures(TEXTURE_2D, 1, 0usize));
    call!(glFramebufferTexture(FRAMEBUFFER, COLOR_ATTACHMENT0, 1, 0));
    call!(glCreateQueries(SAMPLES_PASSED, 1, 0usize));
    call!(glCreateProgramPipelines(1, 0usize));
    call!(glFenceSync(SYNC_GPU_COMMANDS_COMPLETE, 0) -> usize);
    let program = compile(
        FRAGMENT_SHADER,
        "#version 440
subroutine float Number();
subroutine(Number) float one() { return 1.0; }
subroutine uniform Number number;
uniform Block { float member; };
layout(binding = 0) uniform atomic_uint counter;
out float color;
void main() { color = number() + member + atomicCounter(counter); }",
    );
    assert_eq!(error(), NO_ERROR);
    program
}

/// The error that each of many calls gives for an enumerant.
fn probe(value: u32, program: u32, shader: u32) -> Vec<u32> {
    let mut room = [0u64; 64];
    let (out, list, none) = (room.as_mut_ptr(), &raw const value, 0usize);
    macro_rules! errors {
($($name:ident $arguments:tt;)*) => { vec![$({ call!($name $arguments); error() }),*] };
}
    errors! {
        glGetIntegerv(value, out);
        glGetIntegeri_v(value, 0, out);
        glGetPointerv(value, out);
        glGetString(value);
        glGetMultisamplefv(value, 0, out);
        glGetShaderPrecisionFormat(VERTEX_SHADER, value, out, out);
        glGetInternalformativ(RENDERBUFFER, RGBA8, value, 1, out);
        glBindBuffer(value, 1);
        glBufferData(ARRAY_BUFFER, 4isize, none, value);
        glGetBufferParameteriv(ARRAY_BUFFER, value, out);
        glGetBufferPointerv(ARRAY_BUFFER, value, out);
        glBindImageTexture(0, 0, 0, 0u8, 0, value, R8);
        glActiveTexture(value);
        glActiveTexture(TEXTURE0);
        glBindTexture(value, 0);
        glGetTexLevelParameteriv(value, 0, TEXTURE_WIDTH, out);
        glGetTexLevelParameteriv(TEXTURE_2D, 0, value, out);
        glGetTexParameteriv(TEXTURE_2D, value, out);
        glTexParameteri(TEXTURE_2D, TEXTURE_MIN_FILTER, value);
        glTexParameteri(TEXTURE_2D, TEXTURE_WRAP_S, value);
        glTexParameteri(TEXTURE_2D, TEXTURE_COMPARE_MODE, value);
        glTexParameteri(TEXTURE_2D, TEXTURE_SRGB_DECODE_EXT, value);
        glTexImage2D(TEXTURE_2D, 0, value, 1, 1, 0, RGBA, FLOAT, none);
        glTexImage2D(TEXTURE_2D, 0, RGBA8, 1, 1, 0, value, FLOAT, none);
        glTexImage2D(TEXTURE_2D, 0, RGBA8, 1, 1, 0, RGBA, value, none);
        glTexGeni(S, TEXTURE_GEN_MODE, value);
        glGetTexEnviv(TEXTURE_ENV, value, out);
        glGetTexEnviv(value, TEXTURE_LOD_BIAS, out);
        glGetTexEnviv(POINT_SPRITE, value, out);
        glTexEnvi(TEXTURE_ENV, TEXTURE_ENV_MODE, value);
        glTexEnvi(TEXTURE_ENV, COMBINE_RGB, value);
        glTexEnvi(TEXTURE_ENV, SRC0_RGB, value);
        glFogi(FOG_COORD_SRC, value);
        glLightModeli(LIGHT_MODEL_COLOR_CONTROL, value);
        glVertexAttribFormat(0, 4, value, 0u8, 0);
        glGetVertexAttribiv(0, value, out);
        glCheckFramebufferStatus(value);
        glBindRenderbuffer(value, 1);
        glGetFramebufferParameteriv(FRAMEBUFFER, value, out);
        glGetRenderbufferParameteriv(RENDERBUFFER, value, out);
        glGetFramebufferAttachmentParameteriv(FRAMEBUFFER, COLOR_ATTACHMENT0, value, out);
        glGetFramebufferAttachmentParameteriv(FRAMEBUFFER, value, FRAMEBUFFER_ATTACHMENT_OBJECT_TYPE, out);
        glGetNamedFramebufferAttachmentParameteriv(0, value, FRAMEBUFFER_ATTACHMENT_OBJECT_TYPE, out);
        glInvalidateNamedFramebufferData(0, 1, list);
        glBlendEquation(value);
        glBlendFunc(value, ONE);
        glDepthFunc(value);
        glStencilOp(value, KEEP, KEEP);
        glCullFace(value);
        glFrontFace(value);
        glHint(GENERATE_MIPMAP_HINT, value);
        glProvokingVertex(value);
        glClipControl(value, ZERO_TO_ONE);
        glClipControl(LOWER_LEFT, value);
        glGetQueryiv(value, CURRENT_QUERY, out);
        glGetQueryiv(SAMPLES_PASSED, value, out);
        glGetQueryObjectiv(1, value, none);
        glBeginConditionalRender(0, value);
        glGetSynciv(1usize, value, 1, none, out);
        glFenceSync(value, 0);
        glCreateShader(value);
        glGetShaderiv(shader, value, out);
        glShaderBinary(0, none, value, none, 0);
        glGetHandleARB(value);
        glGetObjectParameterivARB(program, value, out);
        glGetProgramPipelineiv(1, value, out);
        glGetProgramStageiv(program, FRAGMENT_SHADER, value, out);
        glGetProgramInterfaceiv(program, value, ACTIVE_RESOURCES, out);
        glGetProgramInterfaceiv(program, UNIFORM, value, out);
        glGetProgramResourceiv(program, UNIFORM, 0, 1, list, 9, none, out);
        glGetProgramResourceiv(program, UNIFORM_BLOCK, 0, 1, list, 9, none, out);
        glGetProgramResourceiv(program, PROGRAM_OUTPUT, 0, 1, list, 9, none, out);
        glGetProgramResourceiv(program + 2, TRANSFORM_FEEDBACK_VARYING, 0, 1, list, 9, none, out);
        glGetProgramResourceiv(program + 2, TRANSFORM_FEEDBACK_BUFFER, 0, 1, list, 9, none, out);
        glGetActiveUniformsiv(program, 1, [0].as_ptr(), value, out);
        glGetActiveUniformBlockiv(program, 0, value, out);
        glGetActiveAtomicCounterBufferiv(program, 0, value, out);
        glGetActiveSubroutineUniformiv(program, FRAGMENT_SHADER, 0, value, out);
        glTransformFeedbackVaryings(program, 0, none, value);
        glGetObjectLabel(value, 0, 0, none, none);
        glDebugMessageControl(value, DONT_CARE, DONT_CARE, 0, none, 0u8);
        glDebugMessageControl(DONT_CARE, value, DONT_CARE, 0, none, 0u8);
        glDebugMessageControl(DONT_CARE, DONT_CARE, value, 0, none, 0u8);
    }
}

/// What a context of this kind lacks of its extensions and of `versions`.
fn walk(api: &str, versions: &[&str], languages: &[&str]) -> BTreeSet<String> {
    let context = create_context(&[egl::CONTEXT_MAJOR_VERSION, 2]);
    call!(eglMakeCurrent(display(), 0usize, 0usize, context) -> u32);
    let (registry, extensions) = (Registry::read(api), extensions());
    assert!(extensions.len() > 30);
    for extension in &extensions {
        let is_known = languages
            .iter()
            .any(|version| has_directive(version, extension));
        assert_eq!(
            is_known,
            !listed(API_ONLY).contains(extension.as_str()),
            "#extension {extension}"
        );
    }
    let owners = extensions
        .iter()
        .map(String::as_str)
        .chain(versions.iter().copied());
    let names: BTreeSet<_> = owners
        .filter_map(|owner| registry.required.get(owner))
        .flatten()
        .collect();
    assert!(names.len() > 1000);
    // The probes need subroutines, so the enumerants of OpenGL ES are tried on desktop GL too.
    API.set(egl::OPENGL_API);
    start();
    let program = prepare();
    compile(
        VERTEX_SHADER,
        "#version 440\nlayout(xfb_offset = 0) out float x; void main() { x = 1.0; }",
    );
    let shader = call!(glCreateShader(VERTEX_SHADER) -> u32);
    let refusals = probe(0xdead, program, shader);
    let is_missing = |name: &&String| match registry.values.get(*name) {
        Some(&value) => !is_type(value) && probe(value, program, shader) == refusals,
        None => name.starts_with("gl") && crate::table::find(name).is_none(),
    };
    names.into_iter().filter(is_missing).cloned().collect()
}

/// Whether it names a type of GLSL, which only queries give.
fn is_type(value: u32) -> bool {
    matches!(value, FLOAT_VEC2..=FLOAT_MAT4x3 | SAMPLER_1D_ARRAY..=UNSIGNED_INT_SAMPLER_BUFFER | DOUBLE_MAT2..=DOUBLE_MAT4x3 | DOUBLE_VEC2..=DOUBLE_VEC4 | SAMPLER_CUBE_MAP_ARRAY..=UNSIGNED_INT_SAMPLER_CUBE_MAP_ARRAY | IMAGE_1D..=UNSIGNED_INT_IMAGE_2D_MULTISAMPLE_ARRAY | SAMPLER_2D_MULTISAMPLE..=UNSIGNED_INT_SAMPLER_2D_MULTISAMPLE_ARRAY | UNSIGNED_INT_ATOMIC_COUNTER | INT64_ARB | UNSIGNED_INT64_ARB | INT64_VEC2_ARB..=INT64_VEC4_ARB | UNSIGNED_INT64_VEC2_ARB..=UNSIGNED_INT64_VEC4_ARB)
}

#[test]
fn all_that_is_advertised_is_accepted() {
    let mut missing = walk("gl", &[], &["450"]);
    API.set(egl::OPENGL_ES_API);
    let versions = [
        "GL_ES_VERSION_2_0",
        "GL_ES_VERSION_3_0",
        "GL_ES_VERSION_3_1",
        "GL_ES_VERSION_3_2",
    ];
    missing.extend(walk("gles2", &versions, &["100", "310 es"]));
    let (missing, known) = (
        missing.iter().map(String::as_str).collect::<BTreeSet<_>>(),
        listed(NOT_ACCEPTED),
    );
    let (new, fixed) = (&missing - &known, &known - &missing);
    assert!(
        new.is_empty() && fixed.is_empty(),
        "refused: {new:?}\nlisted, but accepted: {fixed:?}"
    );
}

#[test]
fn every_call_up_to_opengl_4_5_exists() {
    let registry = Registry::read("gl");
    let versions = registry
        .required
        .range("GL_VERSION_1_0".to_owned().."GL_VERSION_4_6".to_owned());
    let calls: Vec<_> = versions
        .flat_map(|own| own.1)
        .filter(|name| name.starts_with("gl"))
        .collect();
    assert!(calls.len() > 1000);
    let missing: Vec<_> = calls
        .into_iter()
        .filter(|name| crate::table::find(name).is_none())
        .collect();
    assert!(missing.is_empty(), "{missing:?}");
}
