//! `nirsim opt`.

use std::path::PathBuf;
use std::process::ExitCode;

use driver::{Compiler, Pass};
use shader_test::Status;

use crate::files::Input;
use crate::flags::{GpuFlags, renew_float_check};
use crate::guard::{self, Output};
use crate::record::{Attempt, Record};
use crate::{files, output};

#[derive(clap::Args)]
pub struct Arguments {
    /// IR text, binary IR in a .nirb file, or - for text on the standard input
    file: PathBuf,
    /// The passes to run, in order (see `nirsim passes`); without any, the IR is only validated
    #[arg(long, value_name = "A,B", value_delimiter = ',', value_parser = parse_pass)]
    passes: Vec<&'static Pass>,
    /// Repeat them until nothing changes
    #[arg(long)]
    repeat: bool,
    /// Write the IR to a file; to a .nirb file in binary
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Print a JSON object with the IR in it
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    gpu: GpuFlags,
}

fn parse_pass(name: &str) -> Result<&'static Pass, &'static str> {
    Pass::named(name.trim()).ok_or("there is no such pass; `nirsim passes` lists them")
}

pub fn run(arguments: &Arguments) -> anyhow::Result<ExitCode> {
    let input = Input::single(std::slice::from_ref(&arguments.file))?;
    let reads = || [vec![arguments.file.clone()], arguments.gpu.files_read()].concat();
    guard::check(&[Output::Ir(&arguments.output)], reads)?;
    let (Ok(record) | Err(record)) = optimize(arguments);
    record.conclude(&input, arguments.json)
}

fn optimize(arguments: &Arguments) -> Attempt {
    let mut options = arguments.gpu.options()?;
    let check = renew_float_check(&mut options);
    let shader = files::read_ir(&arguments.file)?;
    let history = Compiler::new(options).run_passes(shader, &arguments.passes, arguments.repeat)?;
    let mut record = Record::new(Status::Pass, "");
    if let Some(check) = check {
        (check.check_passes(&history)).map_err(|fault| Record::new(Status::Fail, fault))?;
        record.set("verdicts", check.tally());
    }
    let text = history.last().to_string();
    record.set("nir", &text);
    match &arguments.output {
        Some(path) => output::write_ir(path, history.last())?,
        None => record.text = text,
    }
    Ok(record)
}
