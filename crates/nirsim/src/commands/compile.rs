//! `nirsim compile`.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{anyhow, ensure};
use driver::{CompiledStage, Compiler, LinkOptions, Options, ShaderObject, Stats};
use serde_json::json;
use shader_test::{Status, Test};

use crate::batch::{Batch, Style};
use crate::files::{Input, Kind};
use crate::flags::{GpuFlags, renew_float_check};
use crate::guard::{self, Output};
use crate::record::{Attempt, Record};
use crate::shader_file::{self, SourceFlags};
use crate::{files, output};

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Emit {
    /// Instructions, cycles, registers and spills
    Stats,
    /// The IR after the last pass
    Nir,
    /// The IR before the first pass
    Unoptimized,
    /// The machine code
    Isa,
    /// Each rewrite that may change a float, with its line and its reason
    Choices,
    /// The time that each pass took
    Times,
}

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    batch: Batch,
    /// What to show
    #[arg(long, value_enum, default_value = "stats")]
    emit: Emit,
    /// Write what is shown for one input to a file; IR goes to a .nirb file in binary
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    source: SourceFlags,
    #[command(flatten)]
    gpu: GpuFlags,
}

pub fn run(arguments: &Arguments) -> anyhow::Result<ExitCode> {
    let (batch, all) = (&arguments.batch, arguments.batch.files());
    let output = match arguments.emit {
        Emit::Nir | Emit::Unoptimized => Output::Ir(&arguments.output),
        _ => Output::Report(&arguments.output),
    };
    let reads = || {
        [
            arguments.source.files_read(&all),
            arguments.gpu.files_read(),
        ]
        .concat()
    };
    guard::check(&[batch.output(), output], reads)?;
    let inputs = batch.shard(all);
    ensure!(
        arguments.output.is_none() || inputs.len() == 1,
        "--output is for one input, and there are {}",
        inputs.len()
    );
    let mut options = arguments.gpu.options()?;
    options.keep_history = matches!(arguments.emit, Emit::Unoptimized | Emit::Choices);
    let is_alone = inputs.len() == 1 && arguments.emit != Emit::Stats;
    let work = |input: &Input, options| arguments.compile_file(input, options);
    let style = if is_alone {
        Style::Listing
    } else {
        Style::Results
    };
    arguments.batch.run(&inputs, options, style, work)
}

impl Arguments {
    fn compile_file(&self, input: &Input, mut options: Options) -> Attempt {
        let check = renew_float_check(&mut options);
        let compiler = Compiler::new(options);
        let show = |stages: &[&CompiledStage], warnings: &[driver::Diagnostic]| {
            let warnings: Vec<String> = warnings.iter().map(ToString::to_string).collect();
            let mut record = Record::new(Status::Pass, warnings.join("\n"));
            self.show(stages, &mut record)?;
            if let Some(check) = &check {
                if let Err(fault) = stages.iter().try_for_each(|stage| check.check_alone(stage)) {
                    (record.status, record.message) = (Status::Fail, fault.to_string());
                }
                record.set_verdicts(check.tally());
            }
            Ok(record)
        };
        let path = &input.path;
        let object = match files::kind(path) {
            Some(Kind::Test) => {
                let test = Test::parse(&files::read_source(path)?)?;
                return show(&Vec::from_iter(test.link(&compiler)?.stages()), &[]);
            }
            Some(Kind::Amber) => {
                let programs =
                    files::parse_amber(&files::read_source(path)?)?.programs(&compiler)?;
                let stages = programs.iter().flat_map(|program| program.stages());
                return show(&stages.collect::<Vec<_>>(), &[]);
            }
            Some(Kind::Ir) => {
                let shader = files::read_ir(path)?;
                let mut variables = shader.variables.values();
                if variables.any(|variable| variable.qualifiers.placement.is_some()) {
                    return show(&[&compiler.compile_linked(shader)?], &[]);
                }
                ShaderObject::from_ir(shader)?
            }
            None if self.source.stage.is_none() => {
                let kinds = ".shader_test, .amber, .vert, .frag, .comp, .glsl, .spv or .nir";
                return Err(anyhow!(
                    "its name should end in {kinds}; for other GLSL, give --stage"
                )
                .into());
            }
            _ => shader_file::compile(
                &mut self.source.read(input, path, &self.source.library())?,
                &compiler,
            )?,
        };
        let mut alone = LinkOptions::default();
        alone.separable = true;
        show(
            &Vec::from_iter(compiler.link(&[&object], &alone)?.stages()),
            object.warnings(),
        )
    }

    fn show(&self, stages: &[&CompiledStage], record: &mut Record) -> anyhow::Result<()> {
        let is_wanted =
            |stage: &&CompiledStage| self.source.stage.is_none_or(|own| own == stage.stage());
        let stages: Vec<&CompiledStage> = stages.iter().copied().filter(is_wanted).collect();
        ensure!(!stages.is_empty(), "it has no such shader");
        record.set("stats", total(stages.iter().map(|stage| stage.stats())));
        let each = stages
            .iter()
            .map(|stage| (stage.stage().to_string(), stage.stats()));
        record.set("stages", each.collect::<BTreeMap<_, _>>());
        if !self.gpu.compiler.rules.is_empty() {
            let mut fired = BTreeMap::<_, u64>::new();
            for name in stages.iter().flat_map(|stage| stage.fired_rules()) {
                *fired.entry(name).or_default() += 1;
            }
            record.set("rules", fired);
        }
        match self.emit {
            Emit::Stats => stages.iter().for_each(|stage| show_stats(stage, record)),
            Emit::Choices => show_choices(&stages, record),
            Emit::Times => show_times(&stages, record),
            Emit::Nir | Emit::Unoptimized | Emit::Isa => {
                let listings: Vec<String> =
                    stages.iter().map(|stage| self.listing(stage)).collect();
                record.text = listings.join("\n");
                record.set(
                    if self.emit == Emit::Isa { "isa" } else { "nir" },
                    record.text.clone(),
                );
            }
        }
        let Some(path) = &self.output else {
            return Ok(());
        };
        let text = std::mem::take(&mut record.text);
        if !matches!(self.emit, Emit::Nir | Emit::Unoptimized) {
            return output::write_file(path, text.as_bytes());
        }
        ensure!(
            stages.len() == 1,
            "an IR file holds one stage; choose it with --stage"
        );
        output::write_ir(path, self.ir(stages[0]))
    }

    fn ir<'a>(&self, stage: &'a CompiledStage) -> &'a driver::Shader {
        let history = stage.history().filter(|_| self.emit == Emit::Unoptimized);
        history.map_or(stage.ir(), |history| &history.original)
    }

    fn listing(&self, stage: &CompiledStage) -> String {
        match self.emit {
            Emit::Isa => stage.code().to_string(),
            _ => self.ir(stage).to_string(),
        }
    }
}

/// Stages run one after the other, so they do not need each other's registers.
fn total(stages: impl Iterator<Item = Stats>) -> Stats {
    stages.fold(Stats::default(), |mut total, stage| {
        total.instructions += stage.instructions;
        total.cycles += stage.cycles;
        total.registers = total.registers.max(stage.registers);
        total.spills += stage.spills;
        total
    })
}

fn show_stats(stage: &CompiledStage, record: &mut Record) {
    let stats = stage.stats();
    _ = writeln!(
        record.text,
        "  {}: {} instructions, {} cycles, {} registers, {} spills",
        stage.stage(),
        stats.instructions,
        stats.cycles,
        stats.registers,
        stats.spills
    );
}

fn show_choices(stages: &[&CompiledStage], record: &mut Record) {
    let mut choices = Vec::new();
    let steps = stages
        .iter()
        .filter_map(|stage| stage.history())
        .flat_map(|history| &history.steps);
    for step in steps {
        // Each component of a vector has a note of its own.
        let mut notes: Vec<_> = (step
            .notes
            .iter()
            .map(|note| (note.position.line, note.choice, note.reason)))
        .collect();
        notes.sort_unstable();
        notes.dedup();
        for (line, choice, reason) in notes {
            let pass = step.pass.name;
            _ = writeln!(
                record.text,
                "  line {line}: {pass} chose {choice}, as {reason}"
            );
            choices.push(json!({"pass": pass, "line": line, "choice": choice, "reason": reason}));
        }
    }
    record.set("choices", choices);
}

fn show_times(stages: &[&CompiledStage], record: &mut Record) {
    let mut times = BTreeMap::new();
    for (pass, time) in stages.iter().flat_map(|stage| stage.times()) {
        *times.entry(*pass).or_insert(0.0) += time.as_secs_f64() * 1e3;
    }
    let mut sorted: Vec<_> = times.iter().collect();
    sorted.sort_by(|a, b| b.1.total_cmp(a.1));
    for (pass, milliseconds) in sorted {
        _ = writeln!(record.text, "{milliseconds:10.3} ms  {pass}");
    }
    record.set("milliseconds", times);
}
