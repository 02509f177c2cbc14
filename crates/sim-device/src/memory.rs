//! Allocations whose size a client chooses. One that fails is an error, never an abort.

use sim_runtime::OutOfMemory;
use zerocopy::FromZeros;

/// A list of zeros.
pub fn zeroed<T: FromZeros>(length: usize) -> Result<Vec<T>, OutOfMemory> {
    T::new_vec_zeroed(length).or(Err(OutOfMemory))
}

/// Makes room for `more` elements.
pub fn reserve<T>(list: &mut Vec<T>, more: usize) -> Result<(), OutOfMemory> {
    list.try_reserve(more).or(Err(OutOfMemory))
}

/// An empty list with room for some elements.
pub fn with_capacity<T>(capacity: usize) -> Result<Vec<T>, OutOfMemory> {
    let mut list = Vec::new();
    reserve(&mut list, capacity).map(|()| list)
}
