//! Pointer arguments. GL reads one as an offset if a buffer is bound for it, and otherwise as the
//! client's memory, whose length only the call can work out.

/// A pointer that a call reads from.
pub trait Pointer {
    /// Its value as an offset into a buffer.
    fn offset(&self) -> usize {
        0
    }

    /// At most `length` bytes that it points at, or `None` if it is null.
    fn bytes(&self, length: usize) -> Option<&[u8]>;
}

/// A pointer that a call writes to.
pub trait PointerMut: Pointer {
    /// At most `length` bytes that it points at, or `None` if it is null.
    fn bytes_mut(&mut self, length: usize) -> Option<&mut [u8]>;
}

/// An offset into a bound buffer. With no buffer it is a null pointer.
#[derive(Clone, Copy, Debug)]
pub struct Offset(pub usize);

impl Pointer for Offset {
    fn offset(&self) -> usize {
        self.0
    }

    fn bytes(&self, _: usize) -> Option<&[u8]> {
        None
    }
}

impl PointerMut for Offset {
    fn bytes_mut(&mut self, _: usize) -> Option<&mut [u8]> {
        None
    }
}

impl<T: zerocopy::IntoBytes + zerocopy::Immutable> Pointer for Vec<T> {
    fn bytes(&self, length: usize) -> Option<&[u8]> {
        let all = zerocopy::IntoBytes::as_bytes(self.as_slice());
        Some(&all[..length.min(all.len())])
    }
}

impl<T: zerocopy::IntoBytes + zerocopy::Immutable + zerocopy::FromBytes> PointerMut for Vec<T> {
    fn bytes_mut(&mut self, length: usize) -> Option<&mut [u8]> {
        let all = zerocopy::IntoBytes::as_mut_bytes(self.as_mut_slice());
        let length = length.min(all.len());
        Some(&mut all[..length])
    }
}
