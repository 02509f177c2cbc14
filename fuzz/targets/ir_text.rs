//! The IR's text form.
#![no_main]

use driver::Shader;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    match Shader::parse(&fuzz::source(bytes)) {
        Ok(shader) => fuzz::check_forms(shader),
        Err(refusal) => assert!(!refusal.to_string().is_empty()),
    }
});
