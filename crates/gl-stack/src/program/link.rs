//! Program objects.

use std::sync::Arc;

use driver::{LinkOptions, ShaderObject};
use nir_core::{Diagnostic, Primitive, Spacing, Stage, Winding};
use sim_device::{Command, ProgramSource, Resource};

use super::binary::{BINARY_FORMAT, Binary};
use super::capture::{Request, output_names};
use super::validate::check_units;
use super::{Capture, Entry, Linked, Shader, reported_length};
use crate::error::{bad_enum, below, ensure, error, one_of};
use crate::gl::*;
use crate::objects::Handle;
use crate::{Api, Context, Result, State, limits};

#[derive(Default)]
pub(crate) struct Program {
    pub(super) attached: Vec<Handle<Shader>>,
    options: LinkOptions,
    recorded: Request,
    /// The hint as it was last set, and as it was at the last link.
    is_retrievable: bool,
    was_retrievable: bool,
    /// What the last link that succeeded made. It stays in use after one that fails.
    pub executable: Option<Arc<Linked>>,
    link_status: bool,
    validate_status: bool,
    log: String,
    /// What the client calls it, if anything.
    label: String,
}

impl Program {
    /// What reports call the program with a number.
    fn title(&self, name: u32) -> String {
        match self.label.as_str() {
            "" => format!("program {name}"),
            label => label.to_owned(),
        }
    }

    fn finish_link(&mut self, result: Linking) {
        (self.link_status, self.validate_status) = (result.is_ok(), false);
        self.log = result.as_ref().err().map(log_of).unwrap_or_default();
        self.executable = result.ok().or(self.executable.take());
    }

    pub fn linked(&self) -> Result<Arc<Linked>> {
        let linked = self.executable.clone().filter(|_| self.link_status);
        linked.ok_or_else(|| error!(INVALID_OPERATION, "the program is not linked"))
    }
}

type Linking = std::result::Result<Arc<Linked>, driver::Error>;

/// An error as an info log. The compiler's own faults are logged too: clients rarely look.
pub(super) fn log_of(error: &driver::Error) -> String {
    if !matches!(error, driver::Error::Rejected(_)) {
        log::error!("{error}");
    }
    format!("{error}\n")
}

fn primitive_enumerant(primitive: Option<Primitive>) -> u32 {
    primitive.map_or(NONE, |own| match own {
        Primitive::Points => POINTS,
        Primitive::Lines => LINES,
        Primitive::LinesAdjacency => LINES_ADJACENCY,
        Primitive::Triangles => TRIANGLES,
        Primitive::TrianglesAdjacency => TRIANGLES_ADJACENCY,
        Primitive::Quads => QUADS,
        Primitive::Isolines => ISOLINES,
        Primitive::LineStrip => LINE_STRIP,
        Primitive::TriangleStrip => TRIANGLE_STRIP,
    })
}

fn check_not_builtin(name: &str) -> Result {
    ensure!(
        !name.starts_with("gl_"),
        INVALID_OPERATION,
        "`{name}` is a reserved name"
    );
    Ok(())
}

impl Context {
    /// What a program's last link made.
    pub(crate) fn linked(&self, program: u32) -> Result<Arc<Linked>> {
        self.shared.programs.program(program)?.lock().linked()
    }

    fn insert_program(&mut self, program: Program) -> u32 {
        self.shared
            .programs
            .insert(|name| Entry::Program(Handle::new(name, program)))
    }

    /// `glCreateProgram`.
    pub fn create_program(&mut self) -> u32 {
        self.insert_program(Program::default())
    }

    /// Makes a separable program of code that is linked already, as `glProgramBinary` would.
    /// Transform feedback takes the `recorded` outputs, interleaved.
    pub fn import_program(
        &mut self,
        code: Arc<driver::Program>,
        recorded: &[String],
    ) -> Result<u32> {
        let request = Request {
            names: recorded.to_vec(),
            separate: false,
        };
        let capture = Capture::new(code.interface().last_vertex_stage(), request)
            .map_err(|message| error!(INVALID_OPERATION, "{message}"))?;
        let executable = Some(Linked::new(
            self.device(),
            (code, None),
            "the program",
            capture,
        ));
        Ok(self.insert_program(Program {
            executable,
            link_status: true,
            ..Program::default()
        }))
    }

    /// The code of a linked program.
    pub fn program_code(&self, program: u32) -> Result<Arc<driver::Program>> {
        Ok(self.linked(program)?.code.clone())
    }

    /// `glAttachShader`.
    pub fn attach_shader(&mut self, program: u32, shader: u32) -> Result {
        let (program, shader) = (
            self.shared.programs.program(program)?,
            self.shared.programs.shader(shader)?,
        );
        let (stage, mut program) = (shader.lock().stage, program.lock());
        let clashes = |other: &Handle<Shader>| {
            *other == shader || (self.api == Api::Es && other.lock().stage == stage)
        };
        ensure!(
            !program.attached.iter().any(clashes),
            INVALID_OPERATION,
            "such a shader is attached already"
        );
        program.attached.push(shader);
        Ok(())
    }

    /// `glDetachShader`.
    pub fn detach_shader(&mut self, program: u32, shader: u32) -> Result {
        self.shared.programs.shader(shader)?;
        ensure!(
            self.attached_shaders(program)?.contains(&shader),
            INVALID_OPERATION,
            "shader {shader} is not attached"
        );
        self.shared
            .programs
            .program(program)?
            .lock()
            .attached
            .retain(|other| other.name() != shader);
        self.shared.programs.collect(Some(shader));
        Ok(())
    }

    /// `glGetAttachedShaders`.
    pub fn attached_shaders(&self, program: u32) -> Result<Vec<u32>> {
        Ok(self
            .shared
            .programs
            .program(program)?
            .lock()
            .attached
            .iter()
            .map(Handle::name)
            .collect())
    }

    /// `glBindAttribLocation`.
    pub fn bind_attribute_location(&mut self, program: u32, location: u32, name: &str) -> Result {
        below("attribute", location, limits::MAX_VERTEX_ATTRIBS)?;
        check_not_builtin(name)?;
        self.shared
            .programs
            .program(program)?
            .lock()
            .options
            .attribute_locations
            .insert(name.to_owned(), location);
        Ok(())
    }

    /// `glBindFragDataLocationIndexed`.
    pub fn bind_output_location(
        &mut self,
        program: u32,
        location: u32,
        index: u32,
        name: &str,
    ) -> Result {
        let limit = [
            limits::MAX_DRAW_BUFFERS,
            limits::MAX_DUAL_SOURCE_DRAW_BUFFERS,
        ][below("index", index, 2)?];
        below("draw buffer", location, limit)?;
        check_not_builtin(name)?;
        let program = self.shared.programs.program(program)?;
        program
            .lock()
            .options
            .output_locations
            .insert(name.to_owned(), (location, index));
        Ok(())
    }

    /// Checks a mode of transform feedback for so many outputs, and says whether each gets a buffer.
    pub fn separates_feedback(&self, outputs: usize, mode: u32) -> Result<bool> {
        let separate = one_of(
            "a buffer mode",
            mode,
            &[INTERLEAVED_ATTRIBS, SEPARATE_ATTRIBS],
        )? == SEPARATE_ATTRIBS;
        let limit = limits::MAX_TRANSFORM_FEEDBACK_BUFFERS;
        ensure!(
            !separate || outputs <= limit as usize,
            INVALID_VALUE,
            "there are {limit} buffers"
        );
        Ok(separate)
    }

    /// `glTransformFeedbackVaryings`.
    pub fn transform_feedback_varyings(
        &mut self,
        program: u32,
        names: Vec<String>,
        mode: u32,
    ) -> Result {
        let (separate, limit) = (
            self.separates_feedback(names.len(), mode)?,
            limits::MAX_TRANSFORM_FEEDBACK_BUFFERS,
        );
        let program = self.shared.programs.program(program)?;
        let markers = names
            .iter()
            .filter(|name| *name == "gl_NextBuffer" || name.starts_with("gl_SkipComponents"));
        let buffers = 1 + markers
            .clone()
            .filter(|name| *name == "gl_NextBuffer")
            .count();
        ensure!(
            !separate || markers.count() == 0,
            INVALID_OPERATION,
            "only interleaved outputs can skip components or buffers"
        );
        ensure!(
            buffers <= limit as usize,
            INVALID_OPERATION,
            "there are {limit} buffers"
        );
        let mut program = program.lock();
        program.options.kept_outputs = names.iter().flat_map(|name| output_names(name)).collect();
        program.recorded = Request { names, separate };
        Ok(())
    }

    /// `glProgramParameteri`.
    pub fn set_program_parameter(&mut self, program: u32, name: u32, value: i32) -> Result {
        let program = self.shared.programs.program(program)?;
        one_of(
            "a program parameter",
            name,
            &[PROGRAM_SEPARABLE, PROGRAM_BINARY_RETRIEVABLE_HINT],
        )?;
        below("boolean", value as u32, 2)?;
        match name {
            PROGRAM_SEPARABLE => program.lock().options.separable = value != 0,
            _ => program.lock().is_retrievable = value != 0,
        }
        Ok(())
    }

    fn link(&self, program: &Program, name: u32) -> Linking {
        let objects = program.attached.iter().map(|shader| {
            let object = shader.lock().compiled.clone();
            object.ok_or_else(|| {
                Diagnostic::error(format!("shader {} is not compiled", shader.name()))
            })
        });
        let (objects, sources): (Vec<_>, Vec<_>) =
            objects.collect::<std::result::Result<_, _>>()?;
        let binary = Binary {
            source: ProgramSource::new(sources, &program.options),
            recorded: program.recorded.clone(),
        };
        self.link_objects(&objects, binary, &program.title(name))
    }

    fn link_objects(
        &self,
        objects: &[ShaderObject],
        Binary { source, recorded }: Binary,
        title: &str,
    ) -> Linking {
        let has = |stage| objects.iter().any(|object| object.stage() == stage);
        let draws = objects
            .iter()
            .any(|object| object.stage() != Stage::Compute);
        if self.api == Api::Es
            && !source.separable
            && draws
            && !(has(Stage::Vertex) && has(Stage::Fragment))
        {
            return Err(
                Diagnostic::error("OpenGL ES needs both a vertex and a fragment shader").into(),
            );
        }
        let mut options = source.link_options();
        options.is_whole = !options.separable;
        let code = self
            .compiler()
            .link(&objects.iter().collect::<Vec<_>>(), &options)?;
        let capture = Capture::new(code.interface().last_vertex_stage(), recorded)
            .map_err(Diagnostic::error)?;
        Ok(Linked::new(
            self.device(),
            (Arc::new(code), Some(source)),
            title,
            capture,
        ))
    }

    /// A program that is about to get new code, which no transform feedback may be recording.
    fn program_to_link(&self, name: u32) -> Result<Handle<Program>> {
        let program = self.shared.programs.program(name)?;
        let is_recorded = program
            .lock()
            .executable
            .as_ref()
            .is_some_and(|own| self.feedback.records(own));
        ensure!(
            !is_recorded,
            INVALID_OPERATION,
            "transform feedback is recording program {name}"
        );
        Ok(program)
    }

    /// `glLinkProgram`.
    pub fn link_program(&mut self, name: u32) -> Result {
        let program = self.program_to_link(name)?;
        let mut program = program.lock();
        let result = self.link(&program, name);
        program.was_retrievable = program.is_retrievable;
        program.finish_link(result);
        Ok(())
    }

    /// `glGetProgramBinary`: the format and the bytes.
    pub fn program_binary(&self, name: u32) -> Result<(u32, Vec<u8>)> {
        let bytes = Binary::of(&*self.linked(name)?, self.device());
        Ok((
            BINARY_FORMAT,
            bytes.ok_or_else(|| error!(INVALID_OPERATION, "program {name} has no sources"))?,
        ))
    }

    /// `glProgramBinary`. Like a link, it fails without a GL error if the bytes are no program.
    pub fn set_program_binary(&mut self, name: u32, format: u32, bytes: &[u8]) -> Result {
        let program = self.program_to_link(name)?;
        let mut program = program.lock();
        let load = |title: &str| {
            let binary = Binary::read(bytes).filter(|_| format == BINARY_FORMAT);
            let binary = binary.ok_or_else(|| {
                Diagnostic::error("the binary is damaged, or is not from this release of nirsim")
            })?;
            let objects = binary
                .source
                .shaders
                .iter()
                .map(|own| own.compile(self.compiler(), (title, 1)));
            self.link_objects(
                &objects.collect::<std::result::Result<Vec<_>, _>>()?,
                binary,
                title,
            )
        };
        let result = load(&program.title(name));
        if let Ok(linked) = &result {
            program.options.separable = linked.is_separable;
            program.recorded = linked.capture.request.clone();
        }
        program.finish_link(result);
        one_of("a binary format", format, &[BINARY_FORMAT]).map(drop)
    }

    /// `glObjectLabel`, for a program: reports then call it so.
    pub fn label_program(&self, name: u32, label: &str) -> Result {
        let program = self.shared.programs.program(name)?;
        let mut program = program.lock();
        label.clone_into(&mut program.label);
        program.executable.as_ref().map_or(Ok(()), |linked| {
            let resource = Resource::Program(linked.program.id());
            self.submit(Command::Rename(resource, program.title(name)))
        })
    }

    /// `glValidateProgram`.
    pub fn validate_program(&mut self, name: u32) -> Result {
        let program = self.shared.programs.program(name)?;
        let mut program = program.lock();
        let linked = program.linked().map_err(|error| error.message);
        let result = linked.and_then(|linked| check_units([&*linked].into_iter()));
        program.validate_status = result.is_ok();
        if program.link_status {
            program.log = result.err().unwrap_or_default();
        }
        Ok(())
    }

    /// `glUseProgram`.
    pub fn use_program(&mut self, name: u32) -> Result {
        self.feedback.bound.lock().check_not_recording()?;
        let program = (name != 0)
            .then(|| self.shared.programs.program(name))
            .transpose()?;
        if let Some(program) = &program {
            program.lock().linked()?;
        }
        self.subroutines = Default::default();
        self.program = program;
        self.shared.programs.collect(None);
        Ok(())
    }

    /// `glGetProgramInfoLog`.
    pub fn program_log(&self, name: u32) -> Result<String> {
        Ok(self.shared.programs.program(name)?.lock().log.clone())
    }

    /// Adds to a program's log, as `glCreateShaderProgramv` does with its shader's.
    pub fn append_program_log(&self, name: u32, text: &str) -> Result {
        self.shared
            .programs
            .program(name)?
            .lock()
            .log
            .push_str(text);
        Ok(())
    }

    /// `glGetProgramiv`.
    pub fn program_parameter(&self, program: u32, name: u32) -> Result<State> {
        let handle = self.shared.programs.program(program)?;
        let summary = |interface, name| self.interface_parameter(program, interface, name);
        let layout = |stage: Stage| {
            let own = self
                .linked(program)?
                .code
                .stage(stage)
                .map(|code| code.info().primitives.clone());
            own.ok_or_else(|| {
                error!(
                    INVALID_OPERATION,
                    "the program has no {} shader",
                    stage.title()
                )
            })
        };
        let number = match name {
            DELETE_STATUS => self.shared.programs.is_deleted(program).into(),
            LINK_STATUS => handle.lock().link_status.into(),
            VALIDATE_STATUS => handle.lock().validate_status.into(),
            PROGRAM_SEPARABLE => handle.lock().options.separable.into(),
            INFO_LOG_LENGTH => reported_length(&handle.lock().log),
            ATTACHED_SHADERS => handle.lock().attached.len() as u32,
            PROGRAM_BINARY_LENGTH => self
                .program_binary(program)
                .map_or(0, |own| own.1.len() as u32),
            PROGRAM_BINARY_RETRIEVABLE_HINT => handle.lock().was_retrievable.into(),
            GEOMETRY_VERTICES_OUT => layout(Stage::Geometry)?.vertices.unwrap_or(0),
            GEOMETRY_SHADER_INVOCATIONS => layout(Stage::Geometry)?.invocations.unwrap_or(1),
            GEOMETRY_INPUT_TYPE => primitive_enumerant(layout(Stage::Geometry)?.input),
            GEOMETRY_OUTPUT_TYPE => primitive_enumerant(layout(Stage::Geometry)?.output),
            TESS_CONTROL_OUTPUT_VERTICES => layout(Stage::TessControl)?.vertices.unwrap_or(0),
            TESS_GEN_MODE => primitive_enumerant(layout(Stage::TessEvaluation)?.input),
            TESS_GEN_POINT_MODE => layout(Stage::TessEvaluation)?.point_mode.into(),
            TESS_GEN_SPACING => match layout(Stage::TessEvaluation)?.spacing {
                Some(Spacing::FractionalEven) => FRACTIONAL_EVEN,
                Some(Spacing::FractionalOdd) => FRACTIONAL_ODD,
                Some(Spacing::Equal) | None => EQUAL,
            },
            TESS_GEN_VERTEX_ORDER => match layout(Stage::TessEvaluation)?.winding {
                Some(Winding::Clockwise) => CW,
                Some(Winding::CounterClockwise) | None => CCW,
            },
            ACTIVE_ATTRIBUTES | ACTIVE_ATTRIBUTE_MAX_LENGTH if layout(Stage::Vertex).is_err() => 0,
            ACTIVE_ATTRIBUTES => summary(PROGRAM_INPUT, ACTIVE_RESOURCES)?,
            ACTIVE_ATTRIBUTE_MAX_LENGTH => summary(PROGRAM_INPUT, MAX_NAME_LENGTH)?,
            ACTIVE_UNIFORMS => summary(UNIFORM, ACTIVE_RESOURCES)?,
            ACTIVE_UNIFORM_MAX_LENGTH => summary(UNIFORM, MAX_NAME_LENGTH)?,
            ACTIVE_UNIFORM_BLOCKS => summary(UNIFORM_BLOCK, ACTIVE_RESOURCES)?,
            ACTIVE_UNIFORM_BLOCK_MAX_NAME_LENGTH => summary(UNIFORM_BLOCK, MAX_NAME_LENGTH)?,
            ACTIVE_ATOMIC_COUNTER_BUFFERS => summary(ATOMIC_COUNTER_BUFFER, ACTIVE_RESOURCES)?,
            TRANSFORM_FEEDBACK_VARYINGS => summary(TRANSFORM_FEEDBACK_VARYING, ACTIVE_RESOURCES)?,
            TRANSFORM_FEEDBACK_VARYING_MAX_LENGTH => {
                summary(TRANSFORM_FEEDBACK_VARYING, MAX_NAME_LENGTH)?
            }
            TRANSFORM_FEEDBACK_BUFFER_MODE if handle.lock().recorded.separate => SEPARATE_ATTRIBS,
            TRANSFORM_FEEDBACK_BUFFER_MODE => INTERLEAVED_ATTRIBS,
            COMPUTE_WORK_GROUP_SIZE => {
                let size = self
                    .linked(program)?
                    .code
                    .interface()
                    .compute
                    .as_ref()
                    .map(|compute| compute.workgroup_size.into());
                return size
                    .ok_or_else(|| error!(INVALID_OPERATION, "the program has no compute shader"));
            }
            _ => return Err(bad_enum("a program parameter", name)),
        };
        Ok(number.into())
    }
}
