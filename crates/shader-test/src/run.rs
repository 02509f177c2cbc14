//! Runs a test's commands on a GL context.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use driver::{Compiler, Stage};
use gl_stack::{Context, Kind, Object, Surface, gl};
use nir_core::Type;

use crate::budget::Budget;
use crate::commands::BlockPlace;
use crate::feedback::Amplification;
use crate::output::Target;
use crate::{Outcome, Output, Picture, Report, RunOptions, Status, Test};

/// How a command ended. The message does not say where yet.
pub(crate) type Step<T = ()> = Result<T, Stop>;

/// A command that cannot be carried out.
pub(crate) fn wrong(message: impl ToString) -> Stop {
    Stop(Outcome::new(Status::Error, message))
}

/// A check that does not hold.
pub(crate) fn failed(message: impl ToString) -> Stop {
    Stop(Outcome::new(Status::Fail, message))
}

/// Why a command has not passed. Unlike an [`Outcome`], it can be made from GL's errors.
pub(crate) struct Stop(pub Outcome);

impl From<gl_stack::Error> for Stop {
    fn from(error: gl_stack::Error) -> Self {
        wrong(error.message)
    }
}

impl From<sim_device::Error> for Stop {
    fn from(error: sim_device::Error) -> Self {
        Self(error.into())
    }
}

impl From<driver::Error> for Stop {
    fn from(error: driver::Error) -> Self {
        Self(error.into())
    }
}

/// A test in progress.
pub(crate) struct Runner<'a> {
    pub test: &'a Test,
    pub gl: Context,
    pub budget: Budget,
    /// The program that commands mean, or why the link failed.
    pub program: Result<u32, String>,
    /// With separate shader objects: the pipeline, and each stage's program.
    pub pipeline: (u32, Vec<(Stage, u32)>),
    pub link_error_expected: bool,
    /// The vertex array objects of `[vertex data]` and of `draw rect`, and the latter's buffer.
    pub data_array: u32,
    pub rect_array: Option<(u32, u32)>,
    pub clear_bits: u32,
    pub tolerance: [f32; 4],
    /// The sizes of the framebuffers that are drawn to and read from.
    pub draw_size: [i32; 2],
    pub read_size: [i32; 2],
    /// The buffer of each uniform block.
    pub block_buffers: Vec<u32>,
    pub block_place: BlockPlace,
    /// The name and the size of each unit's texture.
    pub textures: BTreeMap<u32, (u32, [i32; 2])>,
    /// By target and binding.
    pub buffers: BTreeMap<(u32, u32), u32>,
    /// Reused by probes.
    pub pixels: Vec<[u8; 4]>,
    pub options: RunOptions,
    /// What was linked last.
    pub code: Option<std::sync::Arc<driver::Program>>,
    pub window: Surface,
    pub has_drawn: bool,
    pub targets: Vec<Target>,
    /// The vertex outputs that are results, and what each draw has made of them.
    pub recorded: Vec<(String, Type)>,
    pub vertices: Vec<Output>,
    pub amplification: Amplification,
    /// The query objects of the last `xfb draw arrays`, by target.
    pub queries: BTreeMap<u32, u32>,
    /// What the probes have read.
    pub probed: Vec<Output>,
    digest: Option<DefaultHasher>,
}

impl Test {
    /// Compiles its shaders and carries out its commands.
    pub fn run(&self, compiler: &Compiler, options: &RunOptions) -> Report {
        let mut report = Report::default();
        if let Err(Stop(outcome)) = self.run_into(compiler, options, &mut report) {
            report.outcome = outcome;
        }
        report
    }

    /// An outcome whose message points at a byte of the file.
    fn located(&self, offset: usize, Stop(outcome): Stop) -> Stop {
        if self.is_generated {
            return Stop(outcome);
        }
        let mut diagnostic = self.source.error_at(offset, outcome.message);
        if outcome.status == Status::Pass {
            diagnostic.severity = nir_core::Severity::Warning;
        }
        Stop(Outcome::new(outcome.status, diagnostic))
    }

    fn run_into(&self, compiler: &Compiler, options: &RunOptions, report: &mut Report) -> Step {
        let mut runner = Runner::new(
            self,
            self.context(&options.device(compiler)).map_err(Stop)?,
            options,
        )
        .map_err(|outcome| self.located(self.requirements.size_offset, outcome))?;
        let commands = self.commands.as_ref().map_err(wrong)?;
        match self.link_programs(compiler, &self.compile(compiler)?) {
            Ok(programs) => {
                report.program = programs.last().cloned();
                runner.use_programs(programs)?;
            }
            Err(error @ driver::Error::Rejected(_)) => runner.program = Err(error.to_string()),
            Err(error) => return Err(error.into()),
        }
        if let (Some(data), Ok(vertex)) = (&self.vertex_data, runner.vertex_program()) {
            data.bind(&mut runner.gl, vertex)
                .map_err(|outcome| self.located(data.offset, outcome))?;
        }
        let (mut line, mut counted) = (self.source.first_line, 0);
        for (index, command) in commands.iter().enumerate() {
            line += self.source.text[counted..command.offset]
                .matches('\n')
                .count() as u32;
            counted = command.offset;
            let (earlier, result) = (runner.probed.len(), command.run(&mut runner));
            for output in &mut runner.probed[earlier..] {
                output.probe = Some(line);
            }
            let Err(outcome) = result else {
                if options.outputs && self.is_overwritten(&commands[index..]) {
                    runner.keep_overwritten(line)?;
                }
                continue;
            };
            if outcome.0.status == Status::Error {
                // A link error has a place of its own.
                return Err(runner
                    .program
                    .map_or_else(wrong, |_| self.located(command.offset, outcome)));
            } else if report.outcome.status == Status::Pass {
                report.outcome = self.located(command.offset, outcome).0;
            }
        }
        if !runner.link_error_expected {
            runner.program()?;
        }
        report.picture = options.picture.then(|| runner.picture()).flatten();
        if options.buffers {
            let buffers = runner.buffer_outputs()?.into_iter();
            report.buffers = buffers.map(|own| (own.name, own.bytes)).collect();
        }
        if options.outputs {
            report.outputs = runner.outputs()?;
            report.outputs.append(&mut runner.vertices);
            report.outputs.append(&mut runner.probed);
        }
        report.digest = runner.digest.map(|digest| digest.finish());
        Ok(())
    }
}

impl<'a> Runner<'a> {
    fn new(test: &'a Test, mut gl: Context, options: &RunOptions) -> Step<Self> {
        let (size, format) = (
            test.requirements.size,
            if options.float_colors {
                gl::RGBA32F
            } else {
                gl::RGBA8
            },
        );
        let mut budget = Budget::default();
        budget.spend_texels("window", &size)?;
        let window = Surface::new(
            gl.device(),
            size,
            format,
            test.requirements
                .depth_buffer
                .then_some(gl::DEPTH24_STENCIL8),
        )?;
        gl.set_surfaces(Some(&window), Some(&window));
        let data_array = gl.generate(Kind::VertexArray);
        gl.bind_vertex_array(data_array)?;
        Ok(Self {
            test,
            gl,
            budget,
            program: Ok(0),
            pipeline: (0, Vec::new()),
            link_error_expected: false,
            data_array,
            rect_array: None,
            clear_bits: 0,
            tolerance: [0.01; 4],
            draw_size: size,
            read_size: size,
            block_buffers: Vec::new(),
            block_place: BlockPlace::default(),
            textures: BTreeMap::new(),
            buffers: BTreeMap::new(),
            pixels: Vec::new(),
            options: options.clone(),
            code: None,
            window,
            has_drawn: false,
            targets: Vec::new(),
            recorded: Vec::new(),
            vertices: Vec::new(),
            amplification: Amplification::default(),
            queries: BTreeMap::new(),
            probed: Vec::new(),
            digest: options.digest.then(DefaultHasher::new),
        })
    }

    fn use_programs(&mut self, programs: Vec<std::sync::Arc<driver::Program>>) -> Step {
        self.code = programs.last().cloned();
        let last = programs
            .iter()
            .rposition(|code| code.interface().last_vertex_stage().is_some());
        for (index, code) in programs.into_iter().enumerate() {
            let stage = code.stages()[0].stage();
            let mut names = Vec::new();
            let is_asked = !self.test.requirements.feedback.is_empty();
            self.amplification.add(code.interface());
            let has_layout = code
                .interface()
                .vertex_stages
                .iter()
                .flat_map(|own| &own.outputs)
                .any(|own| own.feedback.is_some());
            if last == Some(index)
                && !has_layout
                && (is_asked || self.options.outputs || self.options.digest)
            {
                self.recorded = self.test.recorded_outputs(&code);
                names.extend(self.recorded.iter().map(|(name, _)| name.clone()));
            }
            let program = self.gl.import_program(code, &names)?;
            self.program = Ok(program);
            if !self.test.requirements.separate_shaders {
                self.gl.use_program(program)?;
                continue;
            } else if self.pipeline.1.is_empty() {
                self.pipeline.0 = self.gl.generate(Kind::Pipeline);
                self.gl.bind_program_pipeline(self.pipeline.0)?;
            }
            let bits = [
                gl::VERTEX_SHADER_BIT,
                gl::TESS_CONTROL_SHADER_BIT,
                gl::TESS_EVALUATION_SHADER_BIT,
                gl::GEOMETRY_SHADER_BIT,
                gl::FRAGMENT_SHADER_BIT,
                gl::COMPUTE_SHADER_BIT,
            ];
            self.gl
                .use_program_stages(self.pipeline.0, bits[stage as usize], program)?;
            self.pipeline.1.push((stage, program));
        }
        self.make_block_buffers()
    }

    /// The program that commands mean, which is 0 if the file has no shader.
    pub fn program(&self) -> Step<u32> {
        self.program.clone().map_err(wrong)
    }

    /// The program that has the vertex stage.
    pub fn vertex_program(&self) -> Step<u32> {
        Ok((self.pipeline.1.first()).map_or(self.program()?, |first| first.1))
    }

    /// A buffer of zeros, at an indexed binding point.
    pub fn make_buffer(&mut self, target: u32, binding: u32, bytes: isize) -> Step<u32> {
        self.budget.spend(
            format_args!("a buffer of {bytes} bytes"),
            bytes.max(0) as u64,
        )?;
        let buffer = self.gl.create(Kind::Buffer);
        self.gl.buffer_data(
            Object::Named(buffer),
            bytes,
            &gl_stack::Offset(0),
            gl::DYNAMIC_DRAW,
        )?;
        self.gl.bind_buffer_range(target, binding, buffer, None)?;
        Ok(buffer)
    }

    fn picture(&mut self) -> Option<Picture> {
        let [width, height] = self.read_size;
        let mut colors = vec![[0.0; 4]; width as usize * height as usize];
        self.gl
            .read_pixels([0, 0, width, height], (gl::RGBA, gl::FLOAT), &mut colors)
            .ok()?;
        Some(Picture {
            size: self.read_size.map(|extent| extent as u32),
            colors,
        })
    }

    /// Adds what a draw or dispatch may have changed to the digest.
    pub fn note_results(&mut self) -> Step {
        if let Some(mut digest) = self.digest.take() {
            (self.outputs()?, self.vertices.last()).hash(&mut digest);
            self.digest = Some(digest);
        }
        Ok(())
    }
}
