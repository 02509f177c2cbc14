//! The client's memory.
//!
//! Only a C caller, or a display list that repeats its call, makes an [`In`] or an [`Out`]. By GL's and EGL's contract it is null, or
//! points at as many values as the specification says that the call takes. The methods rely on
//! that, so a count given to them must be the specification's. No alignment is assumed.

#![allow(unsafe_code)]

use std::borrow::Cow;
use std::ffi::CStr;

use gl_stack::{Pointer, PointerMut, Result, gl};

use crate::client::{count, refuse};

/// Checks the size of text, names or other arguments that are about to be copied.
pub fn check_copy(bytes: usize) -> Result {
    const LIMIT: usize = 4 * nir_core::limits::MAX_SOURCE_BYTES;
    match bytes <= LIMIT {
        true => Ok(()),
        false => refuse(
            gl::OUT_OF_MEMORY,
            format!("{bytes} bytes of arguments are past the limit of {LIMIT}"),
        ),
    }
}

/// A pointer to values that a call reads.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct In<T>(*const T);

/// A pointer to values that a call writes. Writing to a null pointer does nothing.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Out<T>(*mut T);

// SAFETY: a vertex array's memory is only read, and only while the client waits for its draw.
unsafe impl Send for In<u8> {}
// SAFETY: likewise.
unsafe impl Sync for In<u8> {}

// SAFETY: a buffer for selection or feedback is written only while the client waits in `glRenderMode`.
unsafe impl Send for Out<u32> {}

impl<T: Copy> In<T> {
    /// Stands for a client's pointer during one call. `values` is all that it pointed at.
    pub fn of_copy(values: Option<&[T]>) -> Self {
        Self(values.map_or(std::ptr::null(), <[T]>::as_ptr))
    }

    /// The pointer so many values further on. It may be an offset into a buffer.
    pub fn after(self, count: usize) -> Self {
        Self(self.0.wrapping_add(count))
    }

    /// The same address. A call's contract counts in the bytes of its own type.
    pub fn cast<U>(self) -> In<U> {
        In(self.0.cast())
    }

    pub fn is_null(self) -> bool {
        self.0.is_null()
    }

    pub fn address(self) -> usize {
        self.0.addr()
    }

    /// The value at an index, unless the pointer is null.
    pub fn get(self, index: usize) -> Option<T> {
        // SAFETY: the module's contract.
        (!self.is_null()).then(|| unsafe { self.0.add(index).read_unaligned() })
    }

    /// `number` elements of `size` values each.
    pub fn elements(&self, number: i32, size: usize) -> Result<Cow<'_, [T]>> {
        let length = count(number)? * size;
        if length > 0 && self.is_null() {
            return refuse(gl::INVALID_VALUE, "the pointer is null");
        } else if self.is_null() || !self.0.is_aligned() {
            check_copy(length * size_of::<T>())?;
            return Ok((0..length).filter_map(|index| self.get(index)).collect());
        }
        // SAFETY: the module's contract.
        Ok(unsafe { std::slice::from_raw_parts(self.0, length) }.into())
    }

    pub fn slice(&self, length: i32) -> Result<Cow<'_, [T]>> {
        self.elements(length, 1)
    }

    pub fn array<const N: usize>(self) -> Result<[T; N]> {
        let values = self.elements(1, N)?;
        Ok(std::array::from_fn(|index| values[index]))
    }
}

impl In<u8> {
    /// A string of this many bytes, or with a negative length one that ends at a zero.
    pub fn string_bytes(&self, length: i32) -> Result<Cow<'_, [u8]>> {
        match length {
            0.. => self.slice(length),
            _ if self.is_null() => refuse(gl::INVALID_VALUE, "the string is null"),
            // SAFETY: the module's contract.
            _ => Ok(unsafe { CStr::from_ptr(self.0.cast()) }.to_bytes().into()),
        }
    }

    pub fn string_of(self, length: i32) -> Result<String> {
        let bytes = self.string_bytes(length)?;
        check_copy(bytes.len())?;
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }

    /// A string that ends at a zero.
    pub fn string(self) -> Result<String> {
        self.string_of(-1)
    }
}

impl In<In<u8>> {
    pub fn strings(self, number: i32) -> Result<Vec<String>> {
        let mut total = 0;
        let copy = |at: &In<u8>| {
            let string = at.string()?;
            total += size_of::<String>() + string.len();
            check_copy(total).map(|()| string)
        };
        self.slice(number)?.iter().map(copy).collect()
    }
}

impl Pointer for In<u8> {
    fn offset(&self) -> usize {
        self.address()
    }

    fn bytes(&self, length: usize) -> Option<&[u8]> {
        // SAFETY: the module's contract.
        (!self.is_null()).then(|| unsafe { std::slice::from_raw_parts(self.0, length) })
    }
}

impl<T> Out<T> {
    pub fn is_null(&self) -> bool {
        self.0.is_null()
    }

    pub fn address(&self) -> usize {
        self.0.addr()
    }

    pub fn cast<U>(&self) -> Out<U> {
        const { assert!(size_of::<T>() == size_of::<U>()) };
        Out(self.0.cast())
    }

    /// As a pointer to the bytes of its values.
    pub fn bytes(&self) -> Out<u8> {
        Out(self.0.cast())
    }

    /// The pointer so many values further on. Null stays null.
    pub fn at(&self, index: usize) -> Self {
        Self(self.0.wrapping_add(if self.is_null() { 0 } else { index }))
    }

    pub fn store(&self, value: T) {
        if !self.is_null() {
            // SAFETY: the module's contract.
            unsafe { self.0.write_unaligned(value) }
        }
    }

    /// Stores values one after another, as the last step of a call.
    pub fn put(&self, values: impl IntoIterator<Item = T>) -> Result {
        for (index, value) in values.into_iter().enumerate() {
            self.at(index).store(value);
        }
        Ok(())
    }

    /// Stores at most `room` values, and reports how many.
    pub fn put_some(&self, values: Vec<T>, room: i32, written: Out<i32>) -> Result {
        let length = values.len().min(count(room)?);
        written.store(length as i32);
        self.put(values.into_iter().take(length))
    }
}

impl Out<u8> {
    /// Stores what fits of a string and a zero in `room` bytes, and reports the string's length.
    pub fn put_string(&self, text: &str, room: i32, written: Out<i32>) -> Result {
        let room = count(room)?;
        let length = text.len().min(room.saturating_sub(1));
        written.store(length as i32);
        self.put(text.bytes().take(length).chain([0]).take(room))
    }

    /// As the destination of a call that is told how many bytes there are.
    pub fn holding(self, room: i32) -> Destination {
        Destination(self, room.max(0) as usize)
    }

    /// As the destination of a call that works out how many bytes there must be.
    pub fn unbounded(self) -> Destination {
        Destination(self, usize::MAX)
    }
}

/// Where bytes go, and how many may.
pub struct Destination(Out<u8>, usize);

impl Pointer for Destination {
    fn offset(&self) -> usize {
        self.0.address()
    }

    fn bytes(&self, length: usize) -> Option<&[u8]> {
        let Self(start, room) = *self;
        // SAFETY: the module's contract.
        (!start.is_null()).then(|| unsafe { std::slice::from_raw_parts(start.0, length.min(room)) })
    }
}

impl PointerMut for Destination {
    fn bytes_mut(&mut self, length: usize) -> Option<&mut [u8]> {
        let (start, length) = (self.0, length.min(self.1));
        // SAFETY: the module's contract.
        (!start.is_null()).then(|| unsafe { std::slice::from_raw_parts_mut(start.0, length) })
    }
}
