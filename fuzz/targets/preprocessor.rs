//! Directives and macros. Nothing is linked, so that the time goes to them.
#![no_main]

use driver::{GlslOptions, Stage};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let compiled =
        fuzz::compiler().compile(Stage::Vertex, &fuzz::source(bytes), &GlslOptions::default());
    if let Err(refusal) = compiled {
        assert!(!refusal.to_string().is_empty());
    }
});
