//! Optimization across stages.

use std::sync::Arc;

use driver::{Compiler, FloatCheck, LinkOptions, Options, Source, Stage};
use nir_core::{Intrinsic, Op};

/// How many words the vertex code stores beside its position, and how many the fragment code loads.
fn words(options: Options, link: &LinkOptions, inputs: &str, body: &str) -> [usize; 2] {
    let compiler = Compiler::new(options);
    let outputs = inputs.replace("in ", "out ");
    let vertex = format!("in vec4 p; {outputs} void main() {{ gl_Position = p; {body} }}");
    let fragment = format!("{inputs} out vec4 color; void main() {{ color = vec4(a, b); }}");
    let objects = [(Stage::Vertex, vertex), (Stage::Fragment, fragment)].map(|(stage, text)| {
        let source = Source::new("test", format!("#version 400\n{text}"));
        compiler
            .compile(stage, &source, &Default::default())
            .unwrap()
    });
    let program = compiler.link(&objects.each_ref(), link).unwrap();
    let count = |stage, test: fn(Op) -> bool| {
        let function = program.stage(stage).unwrap().ir().entry();
        function
            .all_insts()
            .filter(|&inst| test(function[inst].op))
            .count()
    };
    [
        count(Stage::Vertex, |op| {
            matches!(op, Op::Intrinsic(Intrinsic::StoreOutput(_)))
        }) - 4,
        count(Stage::Fragment, |op| {
            matches!(op, Op::Intrinsic(Intrinsic::LoadInput(_)))
        }),
    ]
}

const PLAIN: &str = "in vec2 a; in vec2 b;";

#[test]
fn constant_and_repeated_varyings_are_not_passed() {
    for (inputs, body, expected) in [
        (PLAIN, "a = p.xy; b = p.zw;", 4),
        (PLAIN, "a = vec2(p.x, 1.0); b = vec2(0.5);", 1),
        (PLAIN, "a = p.xy * 3.0; b = p.xy * 3.0;", 2),
        (PLAIN, "a = p.xx; b = a.yx;", 1),
        (
            PLAIN,
            "a = p.xy; b = vec2(0.5); if (p.z > 0.0) b.x = 1.0;",
            3,
        ),
        ("in vec2 a; flat in vec2 b;", "a = p.xy; b = p.xy;", 4),
        ("in vec2 a; centroid in vec2 b;", "a = p.xy; b = p.xy;", 4),
    ] {
        let found = words(Options::default(), &LinkOptions::default(), inputs, body);
        assert_eq!(found, [expected; 2], "{inputs} {body}");
    }
}

#[test]
fn repeats_are_found_in_a_loop_that_fills_an_array() {
    for (steps, expected) in [("vec2(0, 1)", 3), ("vec2(0)", 2), ("vec2(2, 1)", 4)] {
        let body = format!(
            "vec2 t[2]; for (int i = 0; i < 2; i++) t[i] = p.xy + {steps} * i; a = t[0]; b = t[1];"
        );
        let found = words(Options::default(), &LinkOptions::default(), PLAIN, &body);
        assert_eq!(found, [expected; 2], "{steps}");
    }
}

#[test]
fn an_exact_varying_does_not_repeat_one_that_may_be_fused() {
    let (first, sum) = ("a = p.xy * p.zw + p.yx;", "p.xy * p.zw + p.yx");
    for (inputs, second, expected) in [
        (PLAIN, format!("b = {sum};"), 2),
        (PLAIN, format!("precise vec2 t = {sum}; b = t;"), 4),
        ("in vec2 a; precise in vec2 b;", format!("b = {sum};"), 4),
        ("in vec2 a; invariant in vec2 b;", format!("b = {sum};"), 4),
        ("in vec2 a; precise in vec2 b;", "b = a;".to_owned(), 2),
    ] {
        let body = format!("{first} {second}");
        let found = words(Options::default(), &LinkOptions::default(), inputs, &body);
        assert_eq!(found, [expected; 2], "{inputs} {body}");
    }
}

#[test]
fn they_stay_where_something_else_may_read_them() {
    let words =
        |options, link: &LinkOptions| words(options, link, PLAIN, "a = p.xx; b = vec2(1.0);");
    let [mut separable, mut captured] = [(); 2].map(|()| LinkOptions::default());
    separable.separable = true;
    captured.kept_outputs = vec!["b".to_owned()];
    assert_eq!(words(Options::default(), &separable), [4, 4]);
    assert_eq!(words(Options::default(), &captured), [3, 1]);

    let [mut skipping, mut observing] = [(); 2].map(|()| Options::default());
    skipping.skip_pass("remove_dead_varyings").unwrap();
    observing.observer = Some(Arc::new(FloatCheck::default()));
    assert_eq!(words(skipping, &LinkOptions::default()), [4, 4]);
    assert_eq!(words(observing, &LinkOptions::default()), [4, 1]);
}
