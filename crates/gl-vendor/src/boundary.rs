//! Keeps the client's thread and our code from harming each other.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Mutex, MutexGuard, PoisonError};

use nir_core::FloatMode;

/// The stack that a call can count on. A thread with less left borrows a fresh one.
const STACK_NEEDED: usize = 1 << 20;
const FRESH_STACK: usize = 8 << 20;

/// Runs `work` with enough stack and IEEE arithmetic. `None` means that it panicked, and the
/// panic's message has gone to standard error.
pub fn guard<R>(work: impl FnOnce() -> R) -> Option<R> {
    let _restored_afterwards = FloatMode::standard();
    stacker::maybe_grow(STACK_NEEDED, FRESH_STACK, || {
        catch_unwind(AssertUnwindSafe(work)).ok()
    })
}

/// Locks a mutex. A panic in an earlier call must not make it unusable.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(test)]
mod tests {
    use std::hint::black_box;

    use super::*;

    #[test]
    fn a_panic_stops_at_the_guard() {
        assert_eq!(guard(|| -> u32 { panic!("planted") }), None);
    }

    #[test]
    fn a_small_thread_gets_a_stack() {
        let deep = || black_box(&[1u8; 512 << 10]).len();
        let thread = std::thread::Builder::new().stack_size(32 << 10);
        let result = thread.spawn(move || guard(deep)).unwrap().join().unwrap();
        assert_eq!(result, Some(512 << 10));
    }

    #[test]
    #[cfg(target_arch = "x86_64")]
    fn a_client_that_flushes_subnormals_changes_no_result() {
        let halve = || black_box(black_box(f32::MIN_POSITIVE) * black_box(0.5)).to_bits();
        let hostile = FloatMode::hostile();
        let results = (guard(halve), halve());
        drop(hostile);
        assert_eq!(results, (Some(0x40_0000), 0));
    }
}
