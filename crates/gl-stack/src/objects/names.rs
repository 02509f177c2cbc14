//! Counted references to objects, and the tables that give them names.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use hashbrown::HashMap;

use crate::Result;
use crate::error::{ensure, error};
use crate::stamped::Stamped;

/// Locks a mutex. A panic in an earlier call must not make an object unusable.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A reference to an object. Two are equal if they are the same object.
#[derive(Default)]
pub(crate) struct Handle<T>(Arc<(u32, Mutex<Stamped<T>>)>);

impl<T> Handle<T> {
    pub fn new(name: u32, object: T) -> Self {
        Self(Arc::new((name, Mutex::new(Stamped::new(object)))))
    }

    pub fn name(&self) -> u32 {
        self.0.0
    }

    pub fn lock(&self) -> MutexGuard<'_, Stamped<T>> {
        lock(&self.0.1)
    }

    /// How many references there are, this one included.
    pub fn references(&self) -> usize {
        Arc::strong_count(&self.0)
    }
}

impl<T> Clone for Handle<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T> PartialEq for Handle<T> {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

/// The name of a bound object, or 0.
pub(crate) fn bound_name<T>(binding: &Option<Handle<T>>) -> u32 {
    binding.as_ref().map_or(0, Handle::name)
}

/// Empties a binding if it holds this object.
pub(crate) fn unbind<T>(binding: &mut Option<Handle<T>>, object: Option<&Handle<T>>) {
    binding.take_if(|bound| Some(&*bound) == object);
}

/// The names of one kind of object. A name that is reserved has no object until it is bound.
#[derive(Default)]
pub(crate) struct Names<T>(Mutex<Table<T>>);

#[derive(Default)]
struct Table<T> {
    entries: HashMap<u32, Option<Handle<T>>>,
    last: u32,
}

impl<T> Table<T> {
    fn unused_name(&mut self) -> u32 {
        loop {
            self.last = self.last.wrapping_add(1).max(1);
            if !self.entries.contains_key(&self.last) {
                return self.last;
            }
        }
    }
}

impl<T> Names<T> {
    pub fn insert(&self, object: T) -> u32 {
        let mut table = lock(&self.0);
        let name = table.unused_name();
        table.entries.insert(name, Some(Handle::new(name, object)));
        name
    }

    pub fn find(&self, name: u32) -> Option<Handle<T>> {
        lock(&self.0).entries.get(&name)?.clone()
    }

    /// An object that must exist.
    pub fn get(&self, what: &str, name: u32) -> Result<Handle<T>> {
        self.find(name)
            .ok_or_else(|| error!(INVALID_OPERATION, "{name} is not a {what}"))
    }

    /// What binding a name gives: nothing for 0, and otherwise its object, made if need be.
    pub fn for_binding(
        &self,
        name: u32,
        must_be_reserved: bool,
        make: impl FnOnce() -> T,
    ) -> Result<Option<Handle<T>>> {
        if name == 0 {
            return Ok(None);
        }
        let mut table = lock(&self.0);
        let known = !must_be_reserved || table.entries.contains_key(&name);
        ensure!(
            known,
            INVALID_OPERATION,
            "the name {name} was not generated"
        );
        let entry = table.entries.entry(name).or_default();
        Ok(Some(
            entry
                .get_or_insert_with(|| Handle::new(name, make()))
                .clone(),
        ))
    }
}

/// What the tables of all kinds have in common.
pub(crate) trait Namespace {
    fn reserve(&self) -> u32;
    fn create(&self) -> u32;
    fn has_object(&self, name: u32) -> bool;
    fn release(&self, name: u32);
}

impl<T: Default> Namespace for Names<T> {
    fn reserve(&self) -> u32 {
        let mut table = lock(&self.0);
        let name = table.unused_name();
        table.entries.insert(name, None);
        name
    }

    fn create(&self) -> u32 {
        self.insert(T::default())
    }

    fn has_object(&self, name: u32) -> bool {
        self.find(name).is_some()
    }

    fn release(&self, name: u32) {
        lock(&self.0).entries.remove(&name);
    }
}
