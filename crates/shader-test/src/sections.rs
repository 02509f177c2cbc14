//! Splits a file into its sections.

use driver::{Diagnostic, GlslOptions, Source, Stage};

use crate::commands::Command;
use crate::line::{float, integer, lines, offset_of};
use crate::require::Requirements;
use crate::shader::Spirv;
use crate::vertex_data::VertexData;
use crate::{ShaderSource, Test};

const PASSTHROUGH: &str = "#if __VERSION__ < 130
#define in attribute
#endif
in vec4 piglit_vertex;
void main() { gl_Position = piglit_vertex; }
";

struct Section<'a> {
    /// From its `[` to the end of the line.
    header: &'a str,
    body: &'a str,
    first_line: u32,
}

/// What comes before the first header is a comment.
fn split(source: &Source) -> Result<Vec<Section<'_>>, Diagnostic> {
    let text = source.text.trim_start_matches('\u{feff}');
    let mut sections = Vec::<Section>::new();
    for (number, line) in (source.first_line..).zip(text.split_inclusive('\n')) {
        let start = offset_of(source, line);
        if line.starts_with('[') {
            if let Some(last) = sections.last_mut() {
                last.body = &source.text[offset_of(source, last.body)..start];
            }
            sections.push(Section {
                header: line,
                body: &source.text[start + line.len()..],
                first_line: number + 1,
            });
        } else if is_header(line.trim()) {
            let message = "a section header must start in the first column";
            return Err(source.error_at(offset_of(source, line.trim()), message));
        }
    }
    Ok(sections)
}

/// Whether a line is a section's header and nothing else.
fn is_header(line: &str) -> bool {
    let name = line
        .strip_prefix('[')
        .and_then(|rest| rest.strip_suffix(']'));
    name.is_some_and(|name| match split_stage(name) {
        Some((_, kind)) => kind == "data" || kind.starts_with("shader"),
        None => matches!(name, "require" | "test"),
    })
}

/// The stage that a section's name starts with, and the words after it.
fn split_stage(name: &str) -> Option<(Stage, &str)> {
    Stage::ALL
        .iter()
        .find_map(|&stage| Some((stage, name.strip_prefix(stage.title())?.strip_prefix(' ')?)))
}

fn specializations(source: &Source, body: &str) -> Result<Vec<(u32, u64)>, Diagnostic> {
    let constants = lines(source, body).map(|line| {
        let bits = match line.words[0] {
            "uint" => line.read(2, "an integer", integer)? as u32,
            "float" => line.read(2, "a number", float)?.to_bits(),
            _ => return Err(line.error(0, "expected `uint` or `float`")),
        };
        Ok((
            line.read(1, "a constant's number", integer)? as u32,
            bits.into(),
        ))
    });
    constants.collect()
}

/// A saved draw has its textures in the file. Each shader has a lower limit of its own.
const MAX_TEST_BYTES: usize = 256 << 20;

impl Test {
    /// Parses a whole file. Its shaders are not compiled yet, and a malformed command is
    /// reported by [`Test::run`].
    pub fn parse(source: &Source) -> Result<Self, Diagnostic> {
        if source.text.len() > MAX_TEST_BYTES {
            return Err(Diagnostic::error(format!(
                "{} is longer than the limit of {} MiB",
                source.name,
                MAX_TEST_BYTES >> 20
            )));
        }
        let (mut requirements, mut unsupported, mut vertex_data) = (None, None, None);
        let (mut shaders, mut constants, mut scripts) = (Vec::new(), Vec::new(), Vec::new());
        for Section {
            header,
            body,
            first_line,
        } in split(source)?
        {
            let unknown = || source.error_at(offset_of(source, header), "unknown section");
            let (name, rest) = header[1..].split_once(']').ok_or_else(unknown)?;
            if let Some(line) = lines(source, rest).find(|line| Command::parse(line).is_ok()) {
                return Err(line.error(
                    0,
                    "this command would never run; it needs a line of its own",
                ));
            }
            let shader = |stage, text: &str, spirv| ShaderSource {
                stage,
                source: Source {
                    first_line,
                    ..Source::new(&source.name, text)
                },
                options: GlslOptions::default(),
                spirv,
                is_ir: false,
            };
            let (first, rest) = name.split_once(' ').unwrap_or((name, ""));
            let (stage, kind) = split_stage(name).unzip();
            match (first, kind.unwrap_or(rest), stage) {
                ("require", "", _) => requirements
                    .get_or_insert_with(Requirements::default)
                    .parse(source, body)?,
                ("test", "", _) => scripts.push(body),
                ("vertex", "data", _) if vertex_data.is_some() => {
                    return Err(source.error_at(
                        offset_of(source, header),
                        "a test has only one [vertex data] section",
                    ));
                }
                ("vertex", "data", _) => vertex_data = VertexData::parse(source, body)?,
                ("vertex", "shader passthrough", _) => {
                    shaders.push(ShaderSource {
                        source: Source::new("the passthrough shader", PASSTHROUGH),
                        ..shader(Stage::Vertex, "", None)
                    });
                }
                (_, "shader", Some(stage)) => shaders.push(shader(stage, body, None)),
                ("vulkan", ..) if let Some((stage, "shader")) = split_stage(rest) => {
                    let mut own = shader(stage, body, None);
                    own.options.api = driver::Api::Vulkan;
                    shaders.push(own);
                }
                (_, "shader nir", Some(stage)) => shaders.push(ShaderSource {
                    is_ir: true,
                    ..shader(stage, body, None)
                }),
                (_, "shader spirv", Some(stage)) => {
                    let code = |line| {
                        if str::starts_with(line, '#') {
                            "\n"
                        } else {
                            line
                        }
                    };
                    shaders.push(shader(
                        stage,
                        &body.split_inclusive('\n').map(code).collect::<String>(),
                        Some(Spirv::default()),
                    ));
                }
                (_, "shader specializations", Some(stage)) => {
                    constants.push((stage, specializations(source, body)?))
                }

                ("vertex" | "fragment", "program", _)
                | ("geometry", "layout", _)
                | ("shader", "include" | "include paths", _) => {
                    unsupported = Some(format!("[{name}] sections are not implemented"));
                }
                _ => return Err(unknown()),
            }
        }
        let requirements = requirements.ok_or_else(|| match source.text.find("\r[") {
            Some(offset) => source.error_at(
                offset,
                "this line ends in CR alone; save the file with LF or CRLF",
            ),
            None => source.error_at(0, "the file has no [require] section"),
        })?;
        choose_language(&mut shaders, requirements.spirv);
        for ShaderSource { options, .. } in &mut shaders {
            options.default_version = requirements.glsl_version;
            if options.api != driver::Api::Vulkan {
                options.api = requirements.api;
            }
        }
        for (stage, values) in constants {
            let own = shaders.iter_mut().filter(|shader| shader.stage == stage);
            own.flat_map(|shader| &mut shader.spirv)
                .for_each(|spirv| spirv.specializations.extend(&values));
        }
        let script = scripts.into_iter().flat_map(|body| lines(source, body));
        let commands = script.map(|line| Command::parse(&line)).collect();
        Ok(Self {
            source: source.clone(),
            is_generated: false,
            requirements,
            shaders,
            unsupported,
            vertex_data,
            commands,
        })
    }
}

/// Where a stage is given both as GLSL and as SPIR-V, keeps the one that was asked for.
fn choose_language(shaders: &mut Vec<ShaderSource>, spirv: bool) {
    let is_wanted = |shader: &ShaderSource| shader.is_spirv() == spirv;
    let wanted: Vec<Stage> = shaders
        .iter()
        .filter(|shader| is_wanted(shader))
        .map(|shader| shader.stage)
        .collect();
    shaders.retain(|shader| is_wanted(shader) || !wanted.contains(&shader.stage));
}
