//! Puts a pass and a file of rules into the pipeline, and compiles a corpus with and without them.
//!
//! `cargo run --release --package example-pass -- FOLDER` takes the `.vert`, `.frag` and `.comp` files.

use std::collections::HashMap;
use std::error::Error;
use std::path::Path;

use driver::{
    Compiler, Context, FloatCheck, LinkOptions, Options, Pass, Program, Rules, Source, Stage,
};
use nir_core::{AluOp, Editor, Freedoms, Function, Swizzled};

/// How many quotients have each divisor.
fn quotients(function: &Function) -> HashMap<Swizzled, usize> {
    let mut counts = HashMap::new();
    for alu in function
        .all_insts()
        .filter_map(|inst| function.as_alu(inst))
    {
        if let (AluOp::FDiv, &[_, divisor]) = (alu.op, alu.operands()) {
            *counts.entry(divisor).or_default() += 1;
        }
    }
    counts
}

/// A division takes 8 cycles and a reciprocal 4, so quotients with one divisor share a reciprocal.
/// `opt_cse` merges the copies of it.
fn share_reciprocals(editor: &mut Editor, context: &mut Context) {
    let counts = quotients(editor);
    editor.replace_alu(|b, alu| {
        let (AluOp::FDiv, &[dividend, divisor]) = (alu.op, alu.operands()) else {
            return None;
        };
        let is_shared = counts.get(&divisor).is_some_and(|&count| count > 1);
        let reason = "other quotients have the same divisor";
        // The product rounds otherwise, so the source must allow that, and the pass must say so.
        (is_shared
            && alu.freedoms.contains(Freedoms::REWRITE)
            && context.permit(b.position, "reciprocal", reason))
        .then(|| {
            let reciprocal = b.frcp(divisor);
            b.fmul(dividend, reciprocal)
        })
    });
}

static SHARE_RECIPROCALS: Pass = Pass::new(
    "share_reciprocals",
    "Divides once by each divisor",
    |shader, context| {
        shader.edit_each(|editor| share_reciprocals(editor, context));
        Ok(())
    },
);

fn compile(compiler: &Compiler, stage: Stage, source: &Source) -> Result<Program, driver::Error> {
    let mut alone = LinkOptions::default();
    alone.separable = true;
    compiler.link(
        &[&compiler.compile(stage, source, &Default::default())?],
        &alone,
    )
}

/// Gives the cycles of the corpus without and with the additions, and the rules with their counts.
fn measure(corpus: &[(Stage, Source)]) -> Result<([u64; 2], Rules), Box<dyn Error>> {
    let rules = Rules::new(
        &Source::new("example.rules", include_str!("example.rules")),
        None,
    )?;
    let mut options = Options::default();
    options
        .pipeline
        .insert_before("opt_fuse_ffma", &SHARE_RECIPROCALS)?;
    options.rules.push(rules.clone());
    (options.validate, options.keep_history) = (true, true);
    let compilers = [Options::default(), options].map(Compiler::new);
    let (check, mut cycles) = (FloatCheck::default(), [0; 2]);
    for (stage, source) in corpus {
        let Ok(plain) = compile(&compilers[0], *stage, source) else {
            eprintln!("{} does not compile, and is left out", source.name);
            continue;
        };
        let changed = compile(&compilers[1], *stage, source)?;
        (check.check_alone(&changed.stages()[0]))
            .map_err(|fault| format!("{}: {fault}", source.name))?;
        cycles[0] += plain.stages()[0].stats().cycles;
        cycles[1] += changed.stages()[0].stats().cycles;
    }
    Ok((cycles, rules))
}

fn read_corpus(folder: &Path) -> Result<Vec<(Stage, Source)>, Box<dyn Error>> {
    let mut corpus = Vec::new();
    for entry in walkdir::WalkDir::new(folder).sort_by_file_name() {
        let path = entry?.into_path();
        let stage = match path.extension().and_then(|own| own.to_str()) {
            Some("vert") => Stage::Vertex,
            Some("frag") => Stage::Fragment,
            Some("comp") => Stage::Compute,
            _ => continue,
        };
        corpus.push((
            stage,
            Source::new(path.to_string_lossy(), std::fs::read_to_string(&path)?),
        ));
    }
    Ok(corpus)
}

fn main() -> Result<(), Box<dyn Error>> {
    let folder = std::env::args_os()
        .nth(1)
        .ok_or("give a folder of shaders")?;
    let corpus = read_corpus(folder.as_ref())?;
    let ([before, after], rules) = measure(&corpus)?;
    println!(
        "{} shaders: {before} cycles before, {after} after, and no miscompile",
        corpus.len()
    );
    for rule in rules.uses() {
        println!(
            "rule {} ({}) fired {} times",
            rule.name, rule.standing, rule.fired
        );
    }
    Ok(())
}

#[test]
fn the_pass_and_both_rules_save_cycles() {
    let shader = |formula: &str| {
        let text =
            format!("uniform vec4 v; uniform int n; void main() {{ gl_FragColor = {formula}; }}");
        (Stage::Fragment, Source::new("a.frag", text))
    };
    let ([before, after], _) = measure(&[shader("vec4(v.xyz / v.w, 1)")]).unwrap();
    assert_eq!(before - after, 3 * 8 - (4 + 3));
    let (_, rules) = measure(&[shader("vec4(v.x / 63.0, n * 3, 0, 1)")]).unwrap();
    assert!(rules.uses().iter().all(|rule| rule.fired == 1));
}
