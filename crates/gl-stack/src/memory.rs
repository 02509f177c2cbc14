//! Allocations whose size a client chooses. One that fails is `GL_OUT_OF_MEMORY`, never an abort.

use sim_runtime::OutOfMemory;
use zerocopy::FromZeros;

use crate::Result;

pub(crate) fn zeroed<T: FromZeros>(length: usize) -> Result<Vec<T>> {
    Ok(T::new_vec_zeroed(length).or(Err(OutOfMemory))?)
}

/// Makes room for `more` elements.
pub(crate) fn reserve<T>(list: &mut Vec<T>, more: usize) -> Result {
    Ok(list.try_reserve(more).or(Err(OutOfMemory))?)
}

pub(crate) fn with_capacity<T>(capacity: usize) -> Result<Vec<T>> {
    let mut list = Vec::new();
    reserve(&mut list, capacity).map(|()| list)
}
