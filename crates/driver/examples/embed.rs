//! The compiler inside another program: one shader's cost on each GPU, and a located error.
//!
//! `cargo run --package driver --example embed`

use driver::{Compiler, Error, GlslOptions, LinkOptions, Options, Profile, Source, Stage, Stats};

const SHADER: &str = "#version 330
uniform vec4 a, b, c;
out vec4 color;
void main() { color = a * b + c; }
";

fn cost(text: &str, profile: Profile) -> Result<Stats, Error> {
    let mut options = Options::default();
    options.profile = profile;
    let compiler = Compiler::new(options);
    let source = Source::new("tint.frag", text);
    let object = compiler.compile(Stage::Fragment, &source, &GlslOptions::default())?;
    let program = compiler.link(&[&object], &LinkOptions::default())?;
    Ok(program.stages()[0].stats())
}

fn main() -> Result<(), Error> {
    for profile in Profile::builtins() {
        let name = profile.name.clone();
        let stats = cost(SHADER, profile)?;
        println!(
            "{name}: {} instructions, {} registers",
            stats.instructions, stats.registers
        );
    }
    if let Err(error) = cost(&SHADER.replace("+ c", "+ d"), Profile::default()) {
        println!("\nA mistake gives:\n{error}");
    }
    Ok(())
}

#[test]
fn ffma_saves_an_instruction_for_each_component() {
    let count = |gpu| {
        cost(SHADER, Profile::builtin(gpu).unwrap())
            .unwrap()
            .instructions
    };
    assert_eq!(count("ffma-none") - count("ffma-all"), 4);
    main().unwrap();
}

#[test]
fn a_mistake_is_located() {
    let error = cost(&SHADER.replace("+ c", "+ d"), Profile::default()).unwrap_err();
    assert!(error.to_string().contains("tint.frag:4:31"), "{error}");
}
