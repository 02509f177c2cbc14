//! A `.shader_test` file, which is also run.
#![no_main]

use shader_test::{RunOptions, Status, Test};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(test) = Test::parse(&fuzz::source(bytes)) {
        let outcome = test.run(&fuzz::compiler(), &RunOptions::default()).outcome;
        // A check that fails has a place in the file. A fault of the compiler has none.
        let is_placed = outcome.message.contains("--> input:");
        assert!(
            outcome.status != Status::Fail || is_placed,
            "{}",
            outcome.message
        );
    }
});
