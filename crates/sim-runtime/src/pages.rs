//! Huge pages for large images. The rows of a block of pixels lie in as many small pages, more than
//! the host's address cache keeps up with.

use std::sync::atomic::AtomicU32;

/// The size of a huge page.
pub(crate) const HUGE: usize = 2 << 20;

/// Asks for huge pages for words that begin at a multiple of [`HUGE`]. The host may decline.
#[allow(unsafe_code, unused_variables)]
pub(crate) fn prefer_huge(words: &[AtomicU32]) {
    #[cfg(target_os = "linux")]
    // SAFETY: this advice changes neither the contents of memory nor the right to use it.
    unsafe {
        libc::madvise(
            words.as_ptr().cast_mut().cast(),
            size_of_val(words),
            libc::MADV_HUGEPAGE,
        );
    }
}
