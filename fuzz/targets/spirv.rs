//! A SPIR-V module.
#![no_main]

use driver::spirv_entry_points;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Some((stage, name)) = spirv_entry_points(bytes).unwrap_or_default().first() {
        let object = fuzz::compiler().compile_spirv(*stage, bytes, name, &[(3, 5)]);
        fuzz::finish(object.map(|object| vec![object]));
    }
});
