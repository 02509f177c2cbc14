//! Writes the code with which a call goes into a display list.

use std::collections::BTreeMap;

use gl_generator::Cmd;
use xml::reader::{EventReader, XmlEvent};

/// How the names of the calls begin that are made at once (OpenGL 4.5 compatibility, section 21.4.1).
const AT_ONCE: &str = "Get Is Gen Delete Create NewList EndList Flush Finish PixelStore \
    EnableClientState DisableClientState ClientActiveTexture PushClientAttrib PopClientAttrib \
    InterleavedArrays BindProgramPipeline BindVertex EnableVertex DisableVertex VertexArray VertexAttribDivisor \
    VertexAttribBinding VertexBinding PrimitiveRestartIndex BindBuffer Buffer NamedBuffer \
    CopyBuffer CopyNamedBuffer ClearBufferData ClearBufferSubData ClearNamedBuffer TexBuffer \
    TextureBuffer TransformFeedbackBuffer TransformFeedbackVaryings BindFramebuffer Framebuffer \
    NamedFramebuffer BindRenderbuffer Renderbuffer NamedRenderbuffer TexStorage TextureStorage \
    Invalidate Shader CompileShader SpecializeShader ReleaseShader Attach Detach BindAttrib \
    BindFragData Discard LinkProgram Validate ProgramBinary Debug PushDebug PopDebug Object";
/// How they end.
const AT_ONCE_ENDINGS: [&str; 3] = ["Pointer", "Format", "Multisample"];
/// These read arrays, so their bodies compile what they have read.
const BY_THEIR_BODIES: &str =
    "ArrayElement CallLists DrawArrays DrawElements DrawRange MultiDraw Map1 Map2";

/// The registry's `len` of each parameter of each call.
pub struct Lengths(BTreeMap<String, Vec<Option<String>>>);

impl Lengths {
    pub fn read() -> Result<Self, xml::reader::Error> {
        let (mut all, mut path) = (BTreeMap::<_, Vec<_>>::new(), Vec::<String>::new());
        let mut call = String::new();
        for event in EventReader::new(khronos_api::GL_XML) {
            match event? {
                XmlEvent::StartElement {
                    name, attributes, ..
                } => {
                    if name.local_name == "param" {
                        let length = attributes
                            .into_iter()
                            .find(|own| own.name.local_name == "len");
                        all.entry(call.clone())
                            .or_default()
                            .push(length.map(|own| own.value));
                    }
                    path.push(name.local_name);
                }
                XmlEvent::EndElement { .. } => drop(path.pop()),
                XmlEvent::Characters(text) if path.ends_with(&["proto".into(), "name".into()]) => {
                    call = text
                }
                _ => {}
            }
        }
        Ok(Self(all))
    }
}

/// How a list keeps what a pointer points at. Each text is Rust, in terms of the call's arguments.
enum Copy {
    /// So many elements of so many values.
    Values(String, String),
    /// What the context unpacks: the start of the call that copies it.
    Pixels(String),
}

/// The registry gives no lengths for the calls of direct state access. Their other parameters tell.
fn implied_length(call: &Cmd) -> String {
    let has = |name: &&str| {
        call.params
            .iter()
            .any(|own| own.ident.trim_end_matches('_') == *name)
    };
    let known = [
        "imageSize",
        "pname",
        "buffer",
        "format",
        "type",
        "width",
        "height",
        "depth",
    ];
    match known.into_iter().filter(has).collect::<Vec<_>>()[..] {
        ["imageSize", ..] => "imageSize".to_owned(),
        ref inputs => format!("COMPSIZE({})", inputs.join(",")),
    }
}

fn copy_for(call: &Cmd, length: &str) -> Option<Copy> {
    let name = &call.proto.ident;
    let argument = |name: &str| {
        let is_it = |own: &str| own.trim_end_matches('_') == name;
        let index = call.params.iter().position(|own| is_it(&own.ident))?;
        Some(format!("p{index}"))
    };
    if matches!(length, "imageSize" | "mapsize") {
        let size = match name.strip_prefix("PixelMap") {
            Some("usv") => 2,
            Some(_) => 4,
            None => 1,
        };
        return Some(Copy::Pixels(format!(
            "keep_elements({}, {size}",
            argument(length)?
        )));
    } else if name.starts_with("ClearTex") {
        return Some(Copy::Pixels(format!(
            "keep_pixel(({}, {})",
            argument("format")?,
            argument("type")?
        )));
    }
    let Some(inputs) = length.strip_prefix("COMPSIZE(") else {
        let (count, size) = length.split_once('*').unwrap_or((length, "1"));
        let count = match count {
            "count" | "n" => argument(count)?,
            _ => count.parse::<u8>().ok()?.to_string(),
        };
        return Some(Copy::Values(count, size.to_owned()));
    };
    let inputs: Vec<&str> = inputs.trim_end_matches(')').split(',').collect();
    let list = |names: &[&str]| {
        let all: Option<Vec<String>> = names.iter().map(|name| argument(name)).collect();
        Some(all?.join(", "))
    };
    let bitmap = "(0, gl_stack::gl::BITMAP)";
    Some(match inputs[..] {
        ["pname"] => Copy::Values(
            format!("parameter_count({})", argument("pname")?),
            "1".into(),
        ),
        ["buffer"] => {
            let count = format!(
                "if {} == gl_stack::gl::COLOR {{ 4 }} else {{ 1 }}",
                argument("buffer")?
            );
            Copy::Values(count, "1".into())
        }
        ["count"] => {
            let size = if name.starts_with("DepthRange") {
                "2"
            } else {
                "4"
            };
            Copy::Values(argument("count")?, size.into())
        }
        [""] => Copy::Pixels(format!("keep_pixels(&[32, 32], {bitmap}")),
        ["width", "height"] => Copy::Pixels(format!("keep_pixels(&[{}], {bitmap}", list(&inputs)?)),
        ["format", "type", "width", ..] => Copy::Pixels(format!(
            "keep_pixels(&[{}], ({})",
            list(&inputs[2..])?,
            list(&inputs[..2])?
        )),
        _ => return None,
    })
}

fn is_compiled(call: &Cmd) -> bool {
    let name = &call.proto.ident;
    let mut starts = AT_ONCE.split_whitespace().chain(BY_THEIR_BODIES.split(' '));
    call.proto.ty == "()"
        && !call.params.iter().any(|own| own.ty.starts_with("*mut"))
        && !starts.any(|start| name.starts_with(start))
        && !AT_ONCE_ENDINGS.iter().any(|end| name.ends_with(end))
}

/// The statements that copy a call's arguments and add it to the list.
fn compilation(call: &Cmd, lengths: &[Option<String>]) -> Option<String> {
    let (mut copies, mut arguments, mut picture) = (String::new(), String::new(), None);
    for (index, (parameter, length)) in call.params.iter().zip(lengths).enumerate() {
        let own = format!("p{index}");
        arguments += &if !parameter.ty.starts_with('*') {
            crate::argument(index, parameter)
        } else {
            match copy_for(
                call,
                &length.clone().unwrap_or_else(|| implied_length(call)),
            )? {
                Copy::Values(count, size) => {
                    copies += &format!("let {own} = {own}.elements({count}, {size})?.to_vec();\n");
                    format!("In::of_copy(Some(&{own}[..])), ")
                }
                Copy::Pixels(shape) => {
                    copies += &format!("let {own} = client.{shape}, &{own}.cast::<u8>())?;\n");
                    format!("In::of_copy({}.bytes()).cast(), ", picture.insert(own))
                }
            }
        };
    }
    let mut body = format!("BODY.wait()(client, {arguments})");
    if let Some(picture) = picture {
        body = format!("{picture}.unpacking(client, |client| {body})");
    }
    let name = format!("gl{}", call.proto.ident);
    Some(format!(
        "{copies}return compile(client, {name:?}, Box::new(move |client| {body}));"
    ))
}

/// What a call's C function does first, so that an open list takes the call.
pub fn prologue(call: &Cmd, lengths: &Lengths) -> String {
    if call.proto.ident.ends_with("Indirect") {
        return "if client.lists.is_open() { return never_in_lists(); }".to_owned();
    } else if !is_compiled(call) {
        return String::new();
    }
    let name = &call.proto.ident;
    let lengths = lengths.0.get(&format!("gl{name}"));
    let statements = compilation(call, lengths.map_or(&[], Vec::as_slice));
    let statements =
        statements.unwrap_or_else(|| panic!("a list cannot copy the arguments of gl{name}"));
    // A proxy is a question, and so is answered at once.
    let proxy = match name.starts_with("TexImage") || name.starts_with("CompressedTexImage") {
        true => "&& !gl_stack::is_proxy(p0)",
        false => "",
    };
    format!("if client.lists.is_open() {proxy} {{ {statements} }}")
}
