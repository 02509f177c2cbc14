//! The IR's binary form.
#![no_main]

use driver::Shader;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(shader) = Shader::from_binary(bytes) {
        fuzz::check_forms(shader);
    }
});
