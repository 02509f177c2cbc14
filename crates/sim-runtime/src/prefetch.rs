//! Hints that memory will be needed soon. It need not exist.
//!
//! Where two cores share no cache, a line that the other has touched takes hundreds of cycles to
//! come. Without a hint, a run of stores waits for such lines almost one at a time.
#![allow(unsafe_code)]

const LINE: usize = 64;

/// Asks for the item at an address, to read it.
#[inline(always)]
pub fn prefetch<T>(item: *const T) {
    each_line::<T, false>(item);
}

/// Asks for the item at an address, to write it.
#[inline(always)]
pub fn prefetch_to_write<T>(item: *const T) {
    each_line::<T, true>(item);
}

#[inline(always)]
#[allow(unused_variables)]
fn each_line<T, const WRITES: bool>(item: *const T) {
    for line in 0..size_of::<T>().div_ceil(LINE) {
        let address = item.wrapping_byte_add(line * LINE).addr();
        #[cfg(target_arch = "x86_64")]
        // SAFETY: a prefetch never faults, and a host without `prefetchw` takes it as no operation.
        unsafe {
            use std::arch::asm;
            match WRITES {
                true => {
                    asm!("prefetchw [{}]", in(reg) address, options(nomem, nostack, preserves_flags))
                }
                false => {
                    asm!("prefetcht0 [{}]", in(reg) address, options(nomem, nostack, preserves_flags))
                }
            }
        }
    }
}
