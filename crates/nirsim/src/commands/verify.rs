//! `nirsim verify`.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, bail, ensure};
use driver::{Branch, Options, ShaderObject, Solver, Source, Verdict, Verification, Verifier};
use serde_json::json;
use shader_test::{ShaderSource, Status};

use crate::batch::{Batch, Style};
use crate::files::{self, Input, Kind};
use crate::guard::{self, Output};
use crate::record::{Attempt, Record};
use crate::shader_file::{self, SourceFlags};
use crate::{counterexample, output};

/// How many inputs, and how many branches of each shader, are shown without `--json`.
const MAX_INPUTS: usize = 40;
const MAX_BRANCHES: usize = 8;

#[derive(clap::Args)]
#[command(override_usage = "nirsim verify [OPTIONS] <BEFORE> <AFTER>")]
#[command(mut_arg("paths", |paths| paths.help("The shader before and the shader after, or two folders of them")))]
pub struct Arguments {
    #[command(flatten)]
    batch: Batch,
    /// Save a miscompile as a .shader_test that fails; for two folders, save each in this folder
    #[arg(long, value_name = "PATH")]
    counterexample: Option<PathBuf>,
    /// Search this many times as long
    #[arg(long, value_name = "FACTOR", default_value_t = 1.0, value_parser = parse_effort)]
    effort: f64,
    /// The seed of the search
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// The Z3 program, which proves integer code equal [default: z3, if it is installed]
    #[arg(long, value_name = "PROGRAM|none")]
    solver: Option<PathBuf>,
    /// The threads to use [default: one for each core]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    #[command(flatten)]
    source: SourceFlags,
}

fn parse_effort(text: &str) -> Result<f64, &'static str> {
    let effort = text.parse().ok().filter(|own| (0.001..=1e6).contains(own));
    effort.ok_or("expected a number from 0.001 to 1000000")
}

/// What two files in two folders have in common if they are one shader: `a.frag` and `a.frag.spv`
/// share their first key, and `a.frag` and `a.spv` their second.
fn keys(folder: &Path, path: &Path) -> [PathBuf; 2] {
    let mut key = path.strip_prefix(folder).unwrap_or(path).to_owned();
    if ["spv", "nir", "nirb", "glsl"].contains(&files::extension(&key).as_str()) {
        key.set_extension("");
    }
    let names_stage = files::stage_named(&files::extension(&key)).is_some();
    [
        key.clone(),
        if names_stage {
            key.with_extension("")
        } else {
            key
        },
    ]
}

/// Each shader of the second folder, and its partner in the first. A shader without one is a problem.
fn pair_folders(before: &Path, after: &Path) -> (Vec<Input>, BTreeMap<PathBuf, PathBuf>) {
    let [olds, mut news] = [before, after].map(|folder| {
        files::collect(&[folder.to_owned()], |kind| {
            !matches!(kind, Kind::Test | Kind::Amber)
        })
    });
    let mut by_key = [BTreeMap::<PathBuf, Vec<&Input>>::new(), BTreeMap::new()];
    for old in olds.iter().filter(|old| old.problem.is_none()) {
        for (map, key) in by_key.iter_mut().zip(keys(before, &old.path)) {
            map.entry(key).or_default().push(old);
        }
    }
    let mut partners = BTreeMap::new();
    for new in news.iter_mut().filter(|new| new.problem.is_none()) {
        new.is_one_of_many = true;
        let twin = before.join(new.path.strip_prefix(after).unwrap_or(&new.path));
        let mut candidates = by_key
            .iter()
            .zip(keys(after, &new.path))
            .filter_map(|(map, key)| map.get(&key));
        match candidates.next().map(Vec::as_slice) {
            Some(all) if all.iter().any(|old| old.path == twin) => {
                _ = partners.insert(new.path.clone(), twin)
            }
            Some([old]) => _ = partners.insert(new.path.clone(), old.path.clone()),
            Some(_) => {
                new.problem = Some(format!(
                    "several shaders in {} have its name",
                    before.display()
                ))
            }
            None => new.problem = Some(format!("no shader in {} has its name", before.display())),
        }
    }
    let paired: std::collections::BTreeSet<&PathBuf> = partners.values().collect();
    // A `.glsl` file without a stage in its name is taken for an included one.
    let is_missing = |old: &Input| {
        !paired.contains(&old.path) && files::kind(&old.path) != Some(Kind::Glsl(None))
    };
    for mut old in olds.into_iter().filter(is_missing) {
        (old.problem).get_or_insert(format!("no shader in {} has its name", after.display()));
        news.push(old);
    }
    (news, partners)
}

pub fn run(arguments: &Arguments) -> anyhow::Result<ExitCode> {
    let batch = &arguments.batch;
    let [before, after] = batch.paths() else {
        bail!("give two shaders or two folders: BEFORE and AFTER");
    };
    ensure!(
        before.is_dir() == after.is_dir(),
        "give two shaders or two folders, not one of each"
    );
    let (all, partners) = match before.is_dir() {
        true => pair_folders(before, after),
        false => (
            vec![Input::new(after, None)],
            [(after.clone(), before.clone())].into(),
        ),
    };
    let reads = || {
        let pairs = partners.iter().flat_map(|(new, old)| [new, old]);
        arguments
            .source
            .files_read(&pairs.map(|path| Input::new(path, None)).collect::<Vec<_>>())
    };
    let single = arguments
        .counterexample
        .clone()
        .filter(|_| !before.is_dir());
    guard::check(&[batch.output(), Output::Test(&single)], reads)?;
    let mut verifier = Verifier::default();
    (verifier.effort, verifier.seed) = (arguments.effort, arguments.seed);
    verifier.solver = match &arguments.solver {
        None => Solver::find(),
        Some(name) if name == Path::new("none") => None,
        Some(program) => {
            let solver = Solver::new(program);
            ensure!(
                solver.works(),
                "--solver {}: it does not answer as Z3 does",
                program.display()
            );
            Some(solver)
        }
    };
    let mut options = Options::default();
    options.jobs = arguments.jobs.map_or(0, NonZeroUsize::get);
    let work =
        |input: &Input, _| {
            let test = arguments.counterexample.as_ref().map(|path| {
                match input.path.strip_prefix(after) {
                    Ok(inner) if after.is_dir() => {
                        path.join(inner).with_added_extension("shader_test")
                    }
                    _ => path.clone(),
                }
            });
            arguments.verify(&verifier, input, &partners[&input.path], test)
        };
    batch.run(&batch.shard(all), options, Style::Comparisons, work)
}

impl Arguments {
    fn read(
        &self,
        verifier: &Verifier,
        input: &Input,
        path: &Path,
    ) -> Attempt<(ShaderSource, ShaderObject)> {
        match files::kind(path) {
            Some(Kind::Ir) => {
                let shader = files::read_ir(path)?;
                let source = ShaderSource::ir(
                    shader.stage,
                    Source::new(path.to_string_lossy(), shader.to_string()),
                );
                Ok((source, ShaderObject::from_ir(shader)?))
            }
            kind if matches!(kind, Some(Kind::Test | Kind::Amber))
                || (kind.is_none() && self.source.stage.is_none()) =>
            {
                let kinds = ".vert, .frag, .comp, .glsl, .spv, .nir or .nirb";
                let message = format!(
                    "the name {} should end in {kinds}; for other GLSL, give --stage",
                    path.display()
                );
                Err(Record::new(Status::Error, message))
            }
            _ => {
                let mut source = self.source.read(input, path, &self.source.library())?;
                let object = shader_file::compile(&mut source, verifier.compiler())?;
                Ok((source, object))
            }
        }
    }

    fn verify(
        &self,
        verifier: &Verifier,
        input: &Input,
        before: &Path,
        test: Option<PathBuf>,
    ) -> Attempt {
        let read = |path| {
            self.read(verifier, input, path).map_err(|mut record| {
                if record.status == Status::Skip {
                    // An included file is no shader, so there is nothing inconclusive about it.
                    record.status = Status::Pass;
                } else if !record.message.contains(&*path.to_string_lossy()) {
                    record.message = format!(
                        "{}: {}",
                        path.display(),
                        record.message.trim_start_matches("error: ")
                    );
                }
                record
            })
        };
        let (old, new) = (read(before)?, read(&input.path)?);
        let verification = verifier.verify(&old.1, &new.1)?;
        let mut record = describe(&verification, [before, &input.path]);
        if let Some(path) = test.filter(|_| verification.counterexample.is_some()) {
            match counterexample::test(&verification, [&old.0, &new.0]) {
                Ok(text) => {
                    save(&path, &text, input.is_one_of_many)?;
                    record.set("counterexample", path.to_string_lossy());
                    _ = writeln!(record.text, "  saved as {}", path.display());
                }
                Err(error) => {
                    record.set("not_saved", format!("{error:#}"));
                    _ = writeln!(record.text, "  no test was saved: {error:#}");
                }
            }
        }
        Ok(record)
    }
}

fn save(path: &Path, text: &str, is_in_folder: bool) -> anyhow::Result<()> {
    if let Some(folder) = path.parent().filter(|_| is_in_folder) {
        std::fs::create_dir_all(folder)
            .with_context(|| format!("cannot make {}", folder.display()))?;
        guard::check(&[Output::Test(&Some(path.to_owned()))], Vec::new)?;
    }
    output::write_file(path, text.as_bytes())
}

fn branches_text(branches: &[Branch]) -> String {
    let one = |branch: &Branch| match branch.line {
        0 => format!("an if is never {}", branch.condition),
        line => format!("line {line} is never {}", branch.condition),
    };
    let mut parts: Vec<String> = branches.iter().take(MAX_BRANCHES).map(one).collect();
    parts.extend(
        (branches.len() > MAX_BRANCHES).then(|| format!("{} more", branches.len() - MAX_BRANCHES)),
    );
    parts.join(", ")
}

fn describe(report: &Verification, paths: [&Path; 2]) -> Record {
    let status = match report.verdict {
        Verdict::Identical | Verdict::Permitted => Status::Pass,
        Verdict::Inconclusive => Status::Skip,
        Verdict::Miscompile => Status::Fail,
    };
    let mut record = Record::new(status, &report.reason);
    record.set("before_file", paths[0].to_string_lossy());
    record.set("verdict", report.verdict);
    record.set("proved", report.is_proved);
    record.set("trials", report.trials);
    record.set(
        "unreached",
        json!({"before": report.unreached[0], "after": report.unreached[1]}),
    );
    let basis = match status {
        _ if report.is_proved => ", proved".to_owned(),
        Status::Pass => format!(", on {} sets of inputs", report.trials),
        _ => String::new(),
    };
    let [before, after] = paths.map(Path::display);
    let mut text = format!(
        "{before} -> {after}: {}{basis}\n  {}\n",
        report.verdict, report.reason
    );
    if let Some(example) = &report.counterexample {
        let [old, new] = &example.values;
        record.set("inputs", &example.inputs);
        if !example.output.is_empty() {
            record.set("output", &example.output);
            record.set("before", old);
            record.set("after", new);
            _ = writeln!(text, "  {} was {old} and is {new}", example.output);
        }
        for input in example.inputs.iter().take(MAX_INPUTS) {
            _ = writeln!(text, "  with {} = {}", input.name, input.value);
        }
        match example.inputs.len() {
            0 => text += "  whatever the inputs\n",
            count if count > MAX_INPUTS => {
                _ = writeln!(
                    text,
                    "  and {} more inputs, which --json lists",
                    count - MAX_INPUTS
                )
            }
            _ => {}
        }
    } else if status == Status::Fail {
        record.set("inputs", json!([]));
    }
    for (path, branches) in paths.iter().zip(&report.unreached) {
        if !branches.is_empty() && !report.is_proved {
            _ = writeln!(
                text,
                "  not reached in {}: {}",
                path.display(),
                branches_text(branches)
            );
        }
    }
    record.text = text;
    record
}
