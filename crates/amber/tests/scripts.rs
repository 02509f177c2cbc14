//! Runs the files in `scripts`, as they are and with their GLSL as SPIR-V.

use std::path::Path;
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use amber::Script;
use driver::{CompiledStage, Compiler, Engine, Instrument, Launch, Options, Source};
use nir_builtins::Annotations;
use nir_core::{Diagnostic, Shader};
use nir_interp::{Access, Site, Tracer};
use nir_link::Interface;
use sim_capture::{Outcome, Status, Workload};
use sim_runtime::{Bindings, Fault, Wave, Workspace};

fn scripts() -> impl Iterator<Item = Source> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/scripts");
    folder.read_dir().unwrap().map(|entry| {
        let path = entry.unwrap().path();
        Source::new(
            path.to_string_lossy(),
            std::fs::read_to_string(&path).unwrap(),
        )
    })
}

fn run(source: &Source, engine: Engine) -> Outcome {
    let mut options = Options::default();
    (options.validate, options.engine) = (true, engine);
    match Script::parse(source, &|path| std::fs::read(path)) {
        Ok(script) => {
            script
                .run(&Compiler::new(options), &Default::default())
                .outcome
        }
        Err(error) => Outcome::new(Status::Error, error),
    }
}

fn check(source: &Source) {
    for engine in [Engine::Reference, Engine::Portable, Engine::Jit] {
        let Outcome {
            status, message, ..
        } = run(source, engine);
        assert_eq!(
            status,
            Status::Pass,
            "{} on {engine:?}: {message}",
            source.name
        );
    }
}

/// The script with its one GLSL shader translated, unless glslang is not installed.
fn as_spirv(source: &Source) -> Option<Source> {
    let (before, rest) = source.text.split_once(" GLSL\n").unwrap();
    let (glsl, after) = rest.split_once("\nEND\n").unwrap();
    let stage = before.rsplit(' ').nth(1).unwrap();
    let folder = tempfile::tempdir().unwrap();
    let [input, output] =
        [&stage[..4], "spv"].map(|ending| folder.path().join("shader").with_extension(ending));
    std::fs::write(&input, glsl).unwrap();
    let mut glslang = Command::new("glslangValidator");
    let ran = glslang
        .args(["--target-env", "vulkan1.2", "-o"])
        .args([&output, &input])
        .output()
        .ok()?;
    assert!(
        ran.status.success(),
        "{}",
        String::from_utf8_lossy(&ran.stdout)
    );
    let bytes: String = std::fs::read(output)
        .unwrap()
        .iter()
        .map(|byte| format!("{byte:#04x} "))
        .collect();
    Some(Source::new(
        &source.name,
        format!("{before} SPIRV-HEX\n{bytes}\nEND\n{after}"),
    ))
}

#[test]
fn the_scripts_pass() {
    scripts().for_each(|source| check(&source));
}

#[test]
fn the_scripts_pass_as_spirv() {
    scripts()
        .filter_map(|source| as_spirv(&source))
        .for_each(|source| check(&source));
}

#[test]
fn what_is_wrong_with_a_script_is_named() {
    let cases = [
        (
            "BUFFER b DATA_TYPE int32 DATA 1 END\nEXPECT b IDX 0 EQ 2",
            Status::Fail,
            "a.amber:3",
        ),
        (
            "BUFFER b DATA_TYPE int32 DATA 1 END\nEXPECT b IDX 4 EQ 1",
            Status::Error,
            "a.amber:3",
        ),
        ("RUN missing 1 1 1", Status::Error, "missing"),
        ("SHADER geometry g GLSL\nEND", Status::Skip, "geometry"),
        (
            "DEVICE_FEATURE sparseBinding",
            Status::Skip,
            "sparseBinding",
        ),
    ];
    for (text, status, words) in cases {
        let outcome = run(
            &Source::new("a.amber", format!("#!amber\n{text}")),
            Engine::Portable,
        );
        assert_eq!(outcome.status, status, "{text}: {}", outcome.message);
        assert!(outcome.message.contains(words), "{}", outcome.message);
    }
}

/// Counts the accesses to memory.
#[derive(Debug, Default)]
struct Accesses(AtomicU64);

impl Tracer for &Accesses {
    fn access(&mut self, _: Site, _: Access) {
        self.0.fetch_add(1, Ordering::Relaxed);
    }
}

impl Instrument for Accesses {
    fn rewrite(&self, _: &mut Shader, _: &Annotations, _: &Interface) -> Result<(), Diagnostic> {
        Ok(())
    }

    fn begin(&self, _: Launch) {}

    fn reverses_workgroups(&self) -> bool {
        false
    }

    fn run(
        &self,
        stage: &CompiledStage,
        waves: &mut [Wave],
        bindings: &Bindings,
        _: &mut Workspace,
    ) -> Result<(), Fault> {
        nir_interp::trace(
            stage.ir(),
            &stage.profile().target,
            waves,
            bindings,
            &mut &*self,
        )
        .map(drop)
    }
}

#[test]
fn a_subgroup_does_one_atomic_of_the_histogram() {
    let whole = include_str!("../../../examples/histogram.amber");
    let text = whole
        .replace("16384", "16")
        .replace("1048576 32768 32768", "1024 32 32");
    let script =
        Script::parse(&Source::new("histogram", text), &|path| std::fs::read(path)).unwrap();
    for (is_combined, expected) in [(false, 2048), (true, 64)] {
        let (mut options, accesses) = (Options::default(), Arc::new(Accesses::default()));
        options.instrument = Some(accesses.clone());
        if !is_combined {
            options.skip_pass("opt_uniform_atomics").unwrap();
        }
        let outcome = script
            .run(&Compiler::new(options), &Default::default())
            .outcome;
        assert_eq!(
            (outcome.status, accesses.0.load(Ordering::Relaxed)),
            (Status::Pass, expected)
        );
    }
}
