//! Tells whether some state is unchanged, so that what was derived from it can be used again.

use std::ops::{Deref, DerefMut};
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

/// Two equal stamps come from one value, with no mutable borrow between them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Stamp(u64);

/// A value that gets a new stamp after each mutable borrow. So no setter can forget to say so.
#[derive(Default)]
pub(crate) struct Stamped<T> {
    value: T,
    /// 0 until it is asked for, which keeps a change cheap.
    stamp: AtomicU64,
}

impl<T> Stamped<T> {
    pub fn new(value: T) -> Self {
        Self {
            value,
            stamp: AtomicU64::new(0),
        }
    }

    #[inline]
    pub fn stamp(&self) -> Stamp {
        static NEXT: AtomicU64 = AtomicU64::new(1);
        let mut stamp = self.stamp.load(Relaxed);
        if stamp == 0 {
            stamp = NEXT.fetch_add(1, Relaxed);
            self.stamp.store(stamp, Relaxed);
        }
        Stamp(stamp)
    }
}

impl<T> Deref for Stamped<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T> DerefMut for Stamped<T> {
    fn deref_mut(&mut self) -> &mut T {
        *self.stamp.get_mut() = 0;
        &mut self.value
    }
}

/// The latest result of a function, with all that it was computed from as the key.
pub(crate) struct Memo<Key, T>(std::cell::RefCell<Option<(Key, T)>>);

impl<Key, T> Default for Memo<Key, T> {
    fn default() -> Self {
        Self(None.into())
    }
}

impl<Key: PartialEq, T: Clone> Memo<Key, T> {
    #[inline]
    pub fn get(&self, key: Key, compute: impl FnOnce() -> T) -> T {
        match &mut *self.0.borrow_mut() {
            Some((known, value)) if *known == key => value.clone(),
            entry => entry.insert((key, compute())).1.clone(),
        }
    }
}
