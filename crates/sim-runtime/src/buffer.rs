//! Memory that several threads read and write at once.

use std::fmt;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::{Mutex, PoisonError};

use nir_core::AtomicOp;
use zerocopy::{FromZeros, IntoBytes};

use crate::pages;
use crate::wide_access::{copy_in, copy_out};

const _: () = assert!(cfg!(target_endian = "little"), "words are viewed as bytes");

/// The host has no room for a buffer or an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("out of memory")]
pub struct OutOfMemory;

/// Bytes, kept as atomic words.
#[derive(Default)]
pub struct Buffer {
    /// The words, and some before and after them to reach the alignment.
    memory: Vec<AtomicU32>,
    words: std::ops::Range<usize>,
    len: usize,
}

impl Buffer {
    /// What the address of the contents is a multiple of, as GL promises of a mapping.
    pub const ALIGNMENT: usize = 64;

    fn alignment(len: usize) -> usize {
        if len < pages::HUGE {
            Self::ALIGNMENT
        } else {
            pages::HUGE
        }
    }

    fn words_needed(len: usize) -> usize {
        len.div_ceil(4) + Self::alignment(len) / 4 - 1
    }

    fn within(memory: Vec<AtomicU32>, len: usize) -> Self {
        let start = memory.as_ptr().addr().wrapping_neg() % Self::alignment(len) / 4;
        let words = start..start + len.div_ceil(4);
        if len >= pages::HUGE {
            pages::prefer_huge(&memory[words.clone()]);
        }
        Self { memory, words, len }
    }

    /// `len` zero bytes.
    pub fn zeroed(len: usize) -> Result<Self, OutOfMemory> {
        let memory = AtomicU32::new_vec_zeroed(Self::words_needed(len)).map_err(|_| OutOfMemory)?;
        Ok(Self::within(memory, len))
    }

    /// A copy of `bytes`.
    pub fn from_bytes(bytes: &[u8]) -> Self {
        let mut memory = Vec::new();
        memory.resize_with(Self::words_needed(bytes.len()), AtomicU32::default);
        let mut buffer = Self::within(memory, bytes.len());
        buffer.bytes_mut().copy_from_slice(bytes);
        buffer
    }

    /// A copy of `words`.
    pub fn from_words(words: &[u32]) -> Self {
        Self::from_bytes(words.as_bytes())
    }

    /// The size in bytes.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether the size is 0.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The contents as plain bytes. They never move.
    #[inline]
    pub fn bytes_mut(&mut self) -> &mut [u8] {
        &mut self.memory[self.words.clone()].as_mut_bytes()[..self.len]
    }

    /// The contents as plain words. The last may be padded.
    pub fn words_mut(&mut self) -> &mut [u32] {
        zerocopy::transmute_mut!(&mut self.memory[self.words.clone()])
    }

    /// A copy of the contents.
    pub fn to_vec(&self) -> Vec<u8> {
        let mut bytes = vec![0; self.len];
        self.all().read(0, &mut bytes);
        bytes
    }

    /// The whole buffer.
    #[inline]
    pub fn all(&self) -> BufferRange<'_> {
        BufferRange::new(&self.memory[self.words.clone()])
    }

    /// The words that hold `size` bytes from `offset`, a multiple of 4, as far as the buffer goes.
    #[inline]
    pub fn range(&self, offset: usize, size: usize) -> BufferRange<'_> {
        let rest = self.memory[self.words.clone()]
            .get(offset / 4..)
            .unwrap_or_default();
        BufferRange::new(&rest[..size.div_ceil(4).min(rest.len())])
    }
}

impl Clone for Buffer {
    fn clone(&self) -> Self {
        Self::from_bytes(&self.to_vec())
    }
}

impl fmt::Debug for Buffer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Buffer({} bytes)", self.len)
    }
}

/// Words of a [`Buffer`], addressed in bytes. What lies outside reads as 0 and ignores writes.
#[derive(Clone, Copy, Default)]
pub struct BufferRange<'a> {
    words: &'a [AtomicU32],
}

impl<'a> BufferRange<'a> {
    /// A range over any words.
    pub fn new(words: &'a [AtomicU32]) -> Self {
        Self { words }
    }

    /// Its words.
    #[inline]
    pub fn words(self) -> &'a [AtomicU32] {
        self.words
    }

    /// The size in bytes that a shader sees.
    pub fn size(self) -> u32 {
        u32::try_from(self.words.len() * 4).unwrap_or(!3)
    }

    /// The word with this index.
    #[inline]
    pub fn word(self, index: usize) -> u32 {
        self.words.get(index).map_or(0, |word| word.load(Relaxed))
    }

    /// Replaces the bits of `mask` in a word, and leaves the others to other threads.
    #[inline]
    fn set_bits(self, index: usize, mask: u32, value: u32) {
        match self.words.get(index) {
            Some(word) if mask == !0 => word.store(value, Relaxed),
            Some(word) => {
                word.update(Relaxed, Relaxed, |old| old & !mask | value & mask);
            }
            None => {}
        }
    }

    /// What a shader's load of 8 to 64 bits gives, by the rules of [`nir_core::Space`].
    #[inline]
    pub fn load(self, offset: u32, bits: u8) -> u64 {
        let index = offset as usize / 4;
        if bits == 64 {
            return u64::from(self.word(index)) | u64::from(self.word(index + 1)) << 32;
        }
        let (shift, mask) = field_in_word(offset, bits);
        u64::from((self.word(index) & mask) >> shift)
    }

    /// A shader's store of 8 to 64 bits.
    #[inline]
    pub fn store(self, offset: u32, bits: u8, value: u64) {
        let index = offset as usize / 4;
        let (shift, mask) = field_in_word(offset, bits.min(32));
        self.set_bits(index, mask, (value as u32) << shift);
        if bits == 64 {
            self.set_bits(index + 1, !0, (value >> 32) as u32);
        }
    }

    /// A shader's atomic of 32 or 64 bits. It gives the old value.
    #[inline]
    pub fn atomic(self, op: AtomicOp, offset: u32, bits: u8, [data, expected]: [u64; 2]) -> u64 {
        let index = offset as usize / 4;
        if bits == 32 {
            return self
                .atomic_at(op, index, data as u32, expected as u32)
                .into();
        }
        // Two words cannot change at once, so 64-bit atomics on one address take the same lock.
        static LOCKS: [Mutex<()>; 61] = [const { Mutex::new(()) }; 61];
        let address = self.words.as_ptr().addr() / 4 + index;
        let _guard = LOCKS[address % LOCKS.len()]
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        let old = self.load(offset, 64);
        self.store(offset, 64, op.apply(64, old, data, expected));
        old
    }

    /// An atomic on the word with this index. It gives the old value.
    #[inline(always)]
    pub fn atomic_at(self, op: AtomicOp, index: usize, data: u32, expected: u32) -> u32 {
        let Some(word) = self.words.get(index) else {
            return 0;
        };
        if op == AtomicOp::Add {
            return word.fetch_add(data, SeqCst);
        }
        // One that changes nothing need not take the line from other cores.
        let change = |old: u32| {
            let new = op.apply(32, old.into(), data.into(), expected.into()) as u32;
            (new != old).then_some(new)
        };
        word.fetch_update(SeqCst, SeqCst, change)
            .unwrap_or_else(|old| old)
    }

    /// Copies words from a range that lies apart, as many as both have.
    pub fn copy_from(self, source: BufferRange) {
        if !copy_in(source.words, self.words) {
            for (own, given) in self.words.iter().zip(source.words) {
                own.store(given.load(Relaxed), Relaxed);
            }
        }
    }

    /// Copies bytes out, from any offset.
    #[inline]
    pub fn read(self, offset: usize, bytes: &mut [u8]) {
        let (head, rest) = bytes.split_at_mut(bytes.len().min(offset.wrapping_neg() % 4));
        let first = offset.div_ceil(4);
        let (whole, tail) = rest.as_chunks_mut::<4>();
        for (byte, at) in head.iter_mut().zip(offset % 4..) {
            *byte = self.word(offset / 4).to_le_bytes()[at];
        }
        let words = self.words.get(first..).unwrap_or_default();
        if !copy_out(words, whole) {
            for (chunk, word) in whole.iter_mut().zip(words) {
                *chunk = word.load(Relaxed).to_le_bytes();
            }
        }
        if let Some(outside) = whole.get_mut(words.len()..) {
            outside.fill([0; 4]);
        }
        for (at, byte) in tail.iter_mut().enumerate() {
            *byte = self.word(first + whole.len()).to_le_bytes()[at];
        }
    }

    /// Copies bytes in, to any offset.
    pub fn write(self, offset: usize, bytes: &[u8]) {
        let set_byte = |at: usize, byte: u8| {
            let shift = at % 4 * 8;
            self.set_bits(at / 4, 0xff << shift, u32::from(byte) << shift);
        };
        let (head, rest) = bytes.split_at(bytes.len().min(offset.wrapping_neg() % 4));
        let first = offset.div_ceil(4);
        let (whole, tail) = rest.as_chunks::<4>();
        for (&byte, at) in head.iter().zip(offset..) {
            set_byte(at, byte);
        }
        let words = self.words.get(first..).unwrap_or_default();
        if !copy_in(whole, words) {
            for (&chunk, word) in whole.iter().zip(words) {
                word.store(u32::from_le_bytes(chunk), Relaxed);
            }
        }
        for (&byte, at) in tail.iter().zip((first + whole.len()) * 4..) {
            set_byte(at, byte);
        }
    }
}

impl fmt::Debug for BufferRange<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "BufferRange({} words)", self.words.len())
    }
}

/// Where an access of 8, 16 or 32 bits lies in its word: the shift, and the shifted mask.
#[inline]
pub fn field_in_word(offset: u32, bits: u8) -> (u32, u32) {
    let bits = u32::from(bits);
    let shift = (offset % 4 * 8) & !(bits - 1);
    (shift, u32::MAX >> (32 - bits) << shift)
}
