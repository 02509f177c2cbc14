//! `cargo xtask spirv`: sends shader tests through glslangValidator, and runs the same probes.

use std::fs;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, ensure};
use rayon::prelude::*;
use serde_json::Value;

use crate::piglit;
use crate::workspace::{self, text};

/// Each test is made in these forms. The last is `spirv-opt -O` of the one before.
const FORMS: [&str; 3] = ["vulkan", "opengl", "optimized"];

/// The list of the tests whose meaning the tools change, each after the name of a form.
const MISSES: &str = "spirv-misses";

/// What SPIR-V lacks of older GLSL: a name, what replaces it, and the declaration of that.
const RENAMED: [(&str, &str, &str); 3] = [
    ("gl_Vertex", "piglit_vertex", "in vec4 piglit_vertex;"),
    ("gl_FragColor", "piglit_color", "out vec4 piglit_color;"),
    ("gl_FragData", "piglit_colors", "out vec4 piglit_colors[4];"),
];
const OLD_FUNCTIONS: [&str; 9] = [
    "1D",
    "2D",
    "3D",
    "Cube",
    "2DRect",
    "2DProj",
    "2DLod",
    "CubeLod",
    "2DRectProj",
];

#[derive(clap::Args)]
pub struct Arguments {
    /// A list as for `cargo xtask piglit`
    #[arg(default_value = "execution")]
    list: String,
    /// Take only every N-th file
    #[arg(long, value_name = "N", default_value = "10")]
    every: NonZeroUsize,
    /// Run nothing; compare the instruction counts with and without `spirv-opt -O`
    #[arg(long)]
    savings: bool,
}

pub fn run(arguments: &Arguments) -> anyhow::Result<()> {
    let (folder, nirsim, out) = (
        piglit::folder()?,
        workspace::nirsim()?,
        workspace::target().join("spirv"),
    );
    let files: Vec<String> = piglit::read_list(&arguments.list)?
        .into_iter()
        .step_by(arguments.every.get())
        .collect();
    let forms = &FORMS[usize::from(arguments.savings)..];
    let convert = |file: &String| {
        let test = fs::read(folder.join(file)).with_context(|| format!("cannot read {file}"))?;
        let test = String::from_utf8_lossy(&test);
        let is_wanted =
            arguments.savings || (test.contains("probe") && !test.contains("link error"));
        let own = out.join(file.replace('/', "-")).with_extension("");
        anyhow::Ok((is_wanted && convert(&test, &own, forms)?).then(|| (file.clone(), own)))
    };
    let converted: Vec<(String, PathBuf)> = files
        .par_iter()
        .map(convert)
        .filter_map(Result::transpose)
        .collect::<anyhow::Result<_>>()?;
    println!(
        "glslangValidator has translated {} of {} files into {}",
        converted.len(),
        files.len(),
        out.display()
    );
    let records = |command: &str, form: &str| {
        let tests = converted
            .iter()
            .map(|(_, own)| own.join(form).with_extension("shader_test"));
        workspace::records(
            Command::new(&nirsim)
                .args([command, "--validate"])
                .args(tests),
        )
    };
    if arguments.savings {
        print_savings(
            &records("compile", "opengl")?,
            &records("compile", "optimized")?,
        );
        return Ok(());
    }
    let (known, mut surprises) = (piglit::read_list(MISSES)?, 0);
    for form in FORMS {
        let records = records("run", form)?;
        ensure!(
            records.len() == converted.len(),
            "nirsim has not reported on every file"
        );
        let mut passed = 0;
        for ((file, _), record) in converted.iter().zip(&records) {
            let (line, has_passed) = (format!("{form} {file}"), record["result"] == "pass");
            match (has_passed, known.contains(&line)) {
                (true, true) => {
                    println!("{line}: it passes, so take it out of piglit/{MISSES}.txt")
                }
                (false, false) => println!("{line}: {}", text(record, "message")),
                _ => {}
            }
            passed += usize::from(has_passed);
            surprises += usize::from(has_passed == known.contains(&line));
        }
        println!("{form}: {passed} of {} pass", converted.len());
    }
    ensure!(!converted.is_empty(), "no file was translated");
    ensure!(
        surprises == 0,
        "{surprises} results are not as piglit/{MISSES}.txt says"
    );
    Ok(())
}

fn print_savings(plain: &[Value], optimized: &[Value]) {
    let count = |record: &Value| record["stats"]["instructions"].as_i64();
    let pairs = plain
        .iter()
        .zip(optimized)
        .filter_map(|(plain, optimized)| {
            Some((count(plain)?, count(optimized)?, text(plain, "file")))
        });
    let mut pairs: Vec<_> = pairs.collect();
    pairs.sort_by_key(|&(plain, optimized, _)| optimized - plain);
    for (plain, optimized, file) in pairs.iter().take(10).filter(|pair| pair.1 < pair.0) {
        println!("{plain} -> {optimized} {file}");
    }
    let (plain, optimized) = pairs
        .iter()
        .fold((0, 0), |sums, pair| (sums.0 + pair.0, sums.1 + pair.1));
    let saved = 100.0 * (plain - optimized) as f64 / plain as f64;
    println!(
        "{} programs: {plain} instructions, and {optimized} after spirv-opt -O, which saves {saved:.2}%",
        pairs.len()
    );
}

/// Writes the test in each form. Gives false if the tools refuse it.
pub fn convert(test: &str, folder: &Path, forms: &[&str]) -> anyhow::Result<bool> {
    let mut sections = vec![("", String::new())];
    for line in test.lines() {
        match sections.last_mut() {
            Some((_, body)) if !line.starts_with('[') => body.extend([line, "\n"]),
            _ => sections.push((line.trim_end(), String::new())),
        }
    }
    let stage = |header: &str| {
        header
            .strip_suffix(" shader]")
            .map(|name| name.chars().skip(1).take(4).collect::<String>())
    };
    let mut stages: Vec<_> = sections
        .iter()
        .filter_map(|(header, _)| stage(header))
        .collect();
    let count = stages.len();
    stages.sort();
    stages.dedup();
    if stages.len() < count {
        return Ok(false);
    }
    fs::create_dir_all(folder)?;
    for form in forms {
        let mut written = String::new();
        for (header, body) in &sections {
            let Some(stage) = stage(header) else {
                written.extend([header, "\n", body]);
                continue;
            };
            let source = folder.join("shader").with_extension(&stage);
            fs::write(&source, modernize(body, &stage))?;
            let Some(assembly) = translate(&source, form)? else {
                return Ok(false);
            };
            written.extend([
                &header.replace(']', " spirv]\n"),
                &without_made_up_facts(&assembly, body)[..],
            ]);
        }
        fs::write(folder.join(form).with_extension("shader_test"), written)?;
    }
    Ok(true)
}

/// The shader as GLSL 4.50, which has all that the extensions of these tests bring.
fn modernize(shader: &str, stage: &str) -> String {
    let varying = if stage == "vert" { "out" } else { "in" };
    let mut text = format!("#version 450\n#define attribute in\n#define varying {varying}\n");
    for suffix in OLD_FUNCTIONS {
        let form = ["Proj", "Lod"]
            .into_iter()
            .find(|form| suffix.ends_with(form))
            .unwrap_or("");
        text += &format!("#define texture{suffix} texture{form}\n");
    }
    let is_directive = |line: &str, name| {
        line.trim_start()
            .strip_prefix('#')
            .is_some_and(|rest| rest.trim_start().starts_with(name))
    };
    let kept = shader
        .lines()
        .filter(|line| !is_directive(line, "version") && !is_directive(line, "extension"));
    let mut body = kept.collect::<Vec<_>>().join("\n");
    for (old, new, declaration) in RENAMED {
        if body.contains(old) {
            body = body
                .replace(old, new)
                .replace("piglit_vertexID", "gl_VertexID");
            text.extend([declaration, "\n"]);
        }
    }
    text + &body + "\n"
}

fn translate(source: &Path, form: &str) -> anyhow::Result<Option<String>> {
    let module = source.with_added_extension("spv");
    let (tool, flags, input): (_, &[&str], _) = match form {
        "vulkan" => (
            "glslangValidator",
            &["-V", "-R", "--target-env", "vulkan1.2", "--aml", "--amb"],
            source,
        ),
        "opengl" => ("glslangValidator", &["-G", "--aml", "--amb"], source),
        _ => ("spirv-opt", &["-O"], module.as_path()),
    };
    let start = |command: &mut Command| {
        command
            .output()
            .context("run `sudo apt-get install glslang-tools spirv-tools`")
    };
    if !start(
        Command::new(tool)
            .args(flags)
            .arg(input)
            .arg("-o")
            .arg(&module),
    )?
    .status
    .success()
    {
        return Ok(None);
    }
    let listing = start(Command::new("spirv-dis").arg(&module))?;
    Ok(Some(String::from_utf8_lossy(&listing.stdout).into_owned()))
}

/// The tools see one stage at a time, so the locations and bindings that they make up fit neither
/// the other stage nor the test. Without those, names are matched, as in GLSL.
fn without_made_up_facts(assembly: &str, shader: &str) -> String {
    let facts = [
        (" Location ", "location"),
        (" Binding ", "binding"),
        (" OriginUpperLeft", "origin_upper_left"),
    ];
    let is_made_up = |line: &&str| {
        facts
            .iter()
            .any(|(fact, qualifier)| line.contains(fact) && !shader.contains(qualifier))
    };
    assembly
        .lines()
        .filter(|line| !is_made_up(line))
        .flat_map(|line| [line, "\n"])
        .collect()
}
