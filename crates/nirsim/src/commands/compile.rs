//! `nirsim compile`.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{anyhow, ensure};
use driver::{
    CompiledStage, Compiler, GlslOptions, LinkOptions, Options, ShaderObject, Stage, Stats,
};
use serde_json::json;
use shader_test::{Status, Test};

use crate::batch::Batch;
use crate::flags::{GpuFlags, renew_float_check};
use crate::record::{Attempt, Record};
use crate::{files, output};

const EXTENSIONS: [&str; 7] = ["shader_test", "vert", "frag", "comp", "spv", "nir", "nirb"];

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
    /// Show only this stage of a program
    #[arg(long, value_name = "vertex|fragment|compute", value_parser = parse_stage)]
    stage: Option<Stage>,
    /// Write what is shown for one input to a file; IR goes to a .nirb file in binary
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// The entry point of a SPIR-V module that has several
    #[arg(long, value_name = "NAME")]
    entry: Option<String>,
    /// Give a SPIR-V specialization constant a value: an integer, a float, true or false
    #[arg(long, value_name = "ID=VALUE", value_parser = parse_specialization)]
    specialize: Vec<(u32, u64)>,
    #[command(flatten)]
    gpu: GpuFlags,
}

fn parse_stage(name: &str) -> Result<Stage, &'static str> {
    let stage = Stage::ALL.iter().find(|stage| stage.to_string() == name);
    stage.copied().ok_or("expected vertex, fragment or compute")
}

fn parse_specialization(text: &str) -> Result<(u32, u64), &'static str> {
    let bits = |value: &str| {
        (value.parse::<i64>().ok().map(|integer| integer as u64))
            .or_else(|| value.parse::<bool>().ok().map(u64::from))
            .or_else(|| Some(value.strip_suffix("lf")?.parse::<f64>().ok()?.to_bits()))
            .or_else(|| Some(value.parse::<f32>().ok()?.to_bits().into()))
    };
    (text.split_once('='))
        .and_then(|(id, value)| id.parse().ok().zip(bits(value)))
        .ok_or("expected something like 0=12, 1=0.5, 2=0.5lf or 3=true")
}

pub fn run(arguments: &Arguments) -> anyhow::Result<ExitCode> {
    let inputs = arguments.batch.inputs(&EXTENSIONS);
    ensure!(
        arguments.output.is_none() || inputs.len() == 1,
        "--output is for one input, and there are {}",
        inputs.len()
    );
    let mut options = arguments.gpu.options()?;
    options.keep_history = matches!(arguments.emit, Emit::Unoptimized | Emit::Choices);
    let is_alone = inputs.len() == 1 && arguments.emit != Emit::Stats;
    let work = |path: &Path, options| arguments.compile_file(path, options);
    arguments.batch.run(&inputs, options, is_alone, work)
}

impl Arguments {
    fn compile_file(&self, path: &Path, mut options: Options) -> Attempt {
        let check = renew_float_check(&mut options);
        let compiler = Compiler::new(options);
        let show = |stages: &[CompiledStage], warnings: &[driver::Diagnostic]| {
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
        let object = match files::extension(path).as_str() {
            "shader_test" => {
                let test = Test::parse(&files::read_source(path)?)?;
                return show(test.link(&compiler)?.stages(), &[]);
            }
            "nir" | "nirb" => {
                let shader = files::read_ir(path)?;
                let mut variables = shader.variables.values();
                if variables.any(|variable| variable.qualifiers.placement.is_some()) {
                    return show(&[compiler.compile_linked(shader)?], &[]);
                }
                ShaderObject::from_ir(shader)?
            }
            "spv" => self.translate(&compiler, &files::read_bytes(path)?)?,
            other => {
                let kinds = EXTENSIONS.join(", .");
                let stage = files::stage(other)
                    .ok_or_else(|| anyhow!("its name should end in one of .{kinds}"))?;
                compiler.compile(stage, &files::read_source(path)?, &GlslOptions::default())?
            }
        };
        let mut alone = LinkOptions::default();
        alone.separable = true;
        show(
            compiler.link(&[&object], &alone)?.stages(),
            object.warnings(),
        )
    }

    fn translate(&self, compiler: &Compiler, module: &[u8]) -> Attempt<ShaderObject> {
        let all = driver::spirv_entry_points(module)?;
        let wanted = all.iter().filter(|(stage, name)| {
            self.stage.is_none_or(|wanted| wanted == *stage)
                && self.entry.as_ref().is_none_or(|wanted| wanted == name)
        });
        if let [(stage, name)] = wanted.collect::<Vec<_>>()[..] {
            return Ok(compiler.compile_spirv(*stage, module, name, &self.specialize)?);
        }
        let names: Vec<String> =
            (all.iter().map(|(stage, name)| format!("{name} ({stage})"))).collect();
        Err(match names.join(", ").as_str() {
            "" => anyhow!("the module has no vertex, fragment or compute entry point").into(),
            names => anyhow!("choose an entry point with --entry or --stage: {names}").into(),
        })
    }

    fn show(&self, stages: &[CompiledStage], record: &mut Record) -> anyhow::Result<()> {
        let is_wanted = |stage: &&CompiledStage| self.stage.is_none_or(|own| own == stage.stage());
        let stages: Vec<&CompiledStage> = stages.iter().filter(is_wanted).collect();
        ensure!(!stages.is_empty(), "it has no such shader");
        record.set("stats", total(stages.iter().map(|stage| stage.stats())));
        let each = stages
            .iter()
            .map(|stage| (stage.stage().to_string(), stage.stats()));
        record.set("stages", each.collect::<BTreeMap<_, _>>());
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
