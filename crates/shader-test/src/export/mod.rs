//! Writes one draw or dispatch of a device as a `.shader_test`, with the real contents of all that
//! it reads. For what the format cannot say, the file gets a line `INCOMPLETE`.

mod script;
mod state;
mod textures;
mod uniforms;
mod vertices;

use driver::Stage;
use sim_device::{Code, Command, Device, ProgramId, ShaderSource};

use script::Script;

/// Why there is no test.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The format has SPIR-V only as assembly.
    #[error("the program has no GLSL")]
    NoGlsl,
    /// The command names something that the device lacks.
    #[error(transparent)]
    Device(#[from] sim_device::Error),
}

fn file(shaders: &[ShaderSource], script: &Script) -> Result<String, Error> {
    let (mut sections, mut require) = (String::new(), "");
    for shader in shaders {
        let Code::Glsl { text, is_es } = &shader.code else {
            return Err(Error::NoGlsl);
        };
        // At the start of a line, a bracket would open a section.
        let text = format!("\n{}", text.trim_start_matches('\u{feff}').trim_end());
        sections += &format!(
            "[{} shader]{}\n\n",
            shader.stage.title(),
            text.replace("\n[", "\n [")
        );
        // The version is that of a shader which gives none.
        require = match is_es {
            true => "GL ES >= 2.0\nGLSL ES >= 1.00\n",
            false => "GLSL >= 1.10\n",
        };
    }
    let line = |reason: &String| format!("INCOMPLETE {}\n", reason.replace(char::is_control, " "));
    let missing: String = script.missing.iter().map(line).collect();
    let Script {
        settings,
        vertex_data,
        commands,
        ..
    } = script;
    Ok(format!(
        "[require]\n{require}{settings}{missing}\n{sections}{vertex_data}[test]\nlink success\n{commands}"
    ))
}

/// A test that only links a program.
pub fn unused(device: &Device, program: ProgramId) -> Result<String, Error> {
    let mut script = Script::default();
    script.lacks("no draw or dispatch with this program was seen");
    file(
        &device.source(program).ok_or(Error::NoGlsl)?.shaders,
        &script,
    )
}

/// A test that repeats a draw or dispatch which is about to run.
pub fn launch(device: &Device, command: &Command) -> Result<String, Error> {
    let (mut script, mut shaders) = (Script::default(), Vec::new());
    let programs = command.programs();
    for (index, bound) in programs.iter().enumerate() {
        let source = device.source(bound.program).ok_or(Error::NoGlsl)?;
        let is_used = |shader: &&ShaderSource| match shader.stage {
            Stage::Vertex => index == 0,
            Stage::Fragment => index + 1 == programs.len(),
            stage if let Command::Draw(draw) = command => {
                draw.middle_stages.contains(&(stage, index))
            }
            _ => true,
        };
        shaders.extend(source.shaders.iter().filter(is_used).cloned());
        for (name, (location, index)) in &source.output_locations {
            let is_name = name
                .chars()
                .all(|own| own.is_ascii_alphanumeric() || own == '_');
            if is_name && (*location, *index) != (0, 0) {
                script.settings += &format!("FRAGDATA {name} {location} {index}\n");
            }
        }
        let code = device.program(bound.program)?;
        uniforms::add(device, bound, &code.interface().resources, &mut script)?;
    }
    match command {
        Command::Draw(draw) => {
            state::add(device, draw, &mut script)?;
            vertices::add(device, draw, &mut script)?;
        }
        Command::Dispatch(dispatch) => {
            let [x, y, z] = dispatch.resolved_groups(device)?;
            script.add(format_args!("compute {x} {y} {z}"));
        }
        _ => {}
    }
    file(&shaders, &script)
}
