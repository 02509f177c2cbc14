//! The float mode of a program that embeds the compiler reaches no result.

use std::hint::black_box;

use driver::{Compiler, FloatCheck, Options, Pass, Shader, Source, Stage};
use nir_core::FloatMode;

fn results() -> [String; 3] {
    let mut options = Options::default();
    options.keep_history = true;
    let compiler = Compiler::new(options);
    let text = "uniform float u; void main() { float a = 1e-30, b = 0.1; gl_FragColor = vec4(a * 1e-10, b / 3.0, u * u + b, 1e-40); }";
    let object = compiler.compile(
        Stage::Fragment,
        &Source::new("a.frag", text),
        &Default::default(),
    );
    let program = compiler
        .link(&[&object.unwrap()], &Default::default())
        .unwrap();
    let (stage, check) = (&program.stages()[0], FloatCheck::default());
    check.check_alone(stage).unwrap();
    let ir = "nir 1 fragment function @main() { %a: 32 = const 0.1 %b: 32 = const 1e-38 %c: 32 = fmul %a, %b store_output.0 %c }";
    let shader = Shader::parse(&Source::new("a.nir", ir)).unwrap();
    let folded = compiler.run_passes(
        shader,
        &[Pass::named("opt_constant_folding").unwrap()],
        false,
    );
    [
        format!("{}{}", stage.ir(), stage.code()),
        format!("{:?}", check.tally()),
        folded.unwrap().last().to_string(),
    ]
}

#[test]
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
fn a_host_that_flushes_and_truncates_gets_the_same_code_and_keeps_its_mode() {
    let halve = || black_box(black_box(f32::MIN_POSITIVE) * black_box(0.5)).to_bits();
    let (clean, hostile) = (results(), FloatMode::hostile());
    let (own, halved) = (results(), halve());
    drop(hostile);
    assert_eq!((own, halved, halve()), (clean, 0, 0x40_0000));
}
