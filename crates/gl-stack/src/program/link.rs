//! Program objects.

use std::sync::Arc;

use driver::LinkOptions;
use nir_core::{Diagnostic, Stage};
use sim_device::{Command, ProgramSource, Resource};

use super::capture::output_names;
use super::{Capture, Entry, Linked, Shader, reported_length};
use crate::error::{bad_enum, below, ensure, error, one_of};
use crate::gl::*;
use crate::objects::Handle;
use crate::{Api, Context, Result, State, limits};

#[derive(Default)]
pub(crate) struct Program {
    pub(super) attached: Vec<Handle<Shader>>,
    options: LinkOptions,
    recorded: Vec<String>,
    records_separately: bool,
    pub separable: bool,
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

    pub fn linked(&self) -> Result<Arc<Linked>> {
        let linked = self.executable.clone().filter(|_| self.link_status);
        linked.ok_or_else(|| error!(INVALID_OPERATION, "the program is not linked"))
    }
}

/// An error as an info log. The compiler's own faults are logged too: clients rarely look.
pub(super) fn log_of(error: &driver::Error) -> String {
    if !matches!(error, driver::Error::Rejected(_)) {
        log::error!("{error}");
    }
    format!("{error}\n")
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
        let capture = Capture::new(code.interface().vertex.as_ref(), recorded, false)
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
            separable: true,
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

    /// `glTransformFeedbackVaryings`.
    pub fn transform_feedback_varyings(
        &mut self,
        program: u32,
        names: Vec<String>,
        mode: u32,
    ) -> Result {
        let separate = one_of(
            "a buffer mode",
            mode,
            &[INTERLEAVED_ATTRIBS, SEPARATE_ATTRIBS],
        )? == SEPARATE_ATTRIBS;
        let limit = limits::MAX_TRANSFORM_FEEDBACK_BUFFERS;
        ensure!(
            !separate || names.len() <= limit as usize,
            INVALID_VALUE,
            "there are {limit} buffers"
        );
        let program = self.shared.programs.program(program)?;
        let mut program = program.lock();
        program.options.kept_outputs = names
            .iter()
            .flat_map(|name| output_names(name).map(str::to_owned))
            .collect();
        (program.recorded, program.records_separately) = (names, separate);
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
        if name == PROGRAM_SEPARABLE {
            program.lock().separable = value != 0;
        }
        Ok(())
    }

    fn link(
        &self,
        program: &Program,
        name: u32,
    ) -> std::result::Result<Arc<Linked>, driver::Error> {
        let objects = program.attached.iter().map(|shader| {
            let object = shader.lock().compiled.clone();
            object.ok_or_else(|| {
                Diagnostic::error(format!("shader {} is not compiled", shader.name()))
            })
        });
        let (objects, sources): (Vec<_>, Vec<_>) =
            objects.collect::<std::result::Result<_, _>>()?;
        let has = |stage| objects.iter().any(|object| object.stage() == stage);
        if self.api == Api::Es && !program.separable && has(Stage::Vertex) != has(Stage::Fragment) {
            return Err(
                Diagnostic::error("OpenGL ES needs both a vertex and a fragment shader").into(),
            );
        }
        let code = self
            .compiler()
            .link(&objects.iter().collect::<Vec<_>>(), &program.options)?;
        let capture = Capture::new(
            code.interface().vertex.as_ref(),
            &program.recorded,
            program.records_separately,
        );
        Ok(Linked::new(
            self.device(),
            (
                Arc::new(code),
                Some(ProgramSource::new(sources, &program.options)),
            ),
            &program.title(name),
            capture.map_err(Diagnostic::error)?,
        ))
    }

    /// `glLinkProgram`.
    pub fn link_program(&mut self, name: u32) -> Result {
        let program = self.shared.programs.program(name)?;
        if self.program.as_ref() == Some(&program) {
            self.feedback.bound.lock().check_inactive()?;
        }
        let mut program = program.lock();
        let result = self.link(&program, name);
        program.link_status = result.is_ok();
        program.log = result.as_ref().err().map(log_of).unwrap_or_default();
        program.executable = result.ok().or(program.executable.take());
        Ok(())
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
        program.validate_status = program.link_status;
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

    /// `glGetProgramiv`.
    pub fn program_parameter(&self, program: u32, name: u32) -> Result<State> {
        let handle = self.shared.programs.program(program)?;
        let summary = |interface, name| self.interface_parameter(program, interface, name);
        let number = match name {
            DELETE_STATUS => self.shared.programs.is_deleted(program).into(),
            LINK_STATUS => handle.lock().link_status.into(),
            VALIDATE_STATUS => handle.lock().validate_status.into(),
            PROGRAM_SEPARABLE => handle.lock().separable.into(),
            INFO_LOG_LENGTH => reported_length(&handle.lock().log),
            ATTACHED_SHADERS => handle.lock().attached.len() as u32,
            PROGRAM_BINARY_LENGTH | PROGRAM_BINARY_RETRIEVABLE_HINT => 0,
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
            TRANSFORM_FEEDBACK_BUFFER_MODE if handle.lock().records_separately => SEPARATE_ATTRIBS,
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
