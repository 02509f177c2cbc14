//! GLSL, in the form of the cases in `crates/nir-glsl/tests/rules`.
#![no_main]

use driver::{GlslOptions, Source, Stage};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let text = String::from_utf8_lossy(bytes);
    let (head, units) = text.split_once('\n').unwrap_or(("", &text));
    let mut words = head.split([' ', ':']);
    let stage = words
        .next()
        .and_then(Stage::from_name)
        .unwrap_or(Stage::Fragment);
    let mut options = GlslOptions::default();
    options.default_version = words.next().and_then(|word| word.parse().ok());
    let main = if units.contains("main") {
        ""
    } else {
        "\nvoid main() {}"
    };
    let compile = |unit| fuzz::compiler().compile(stage, &Source::new("input", unit), &options);
    fuzz::finish(
        format!("{units}{main}")
            .split("\n---\n")
            .map(compile)
            .collect(),
    );
});
