//! The records of an acceleration structure, which is the words of one storage buffer.
//!
//! Word 0 holds the end of the top tree, which starts at word 1. A tree is its nodes in preorder,
//! and each leaf's record follows its node. A ray that misses a node goes on at the node's `skip`,
//! so the search needs no stack. It only ever moves forward, and so ends on any words at all.

use zerocopy::{FromBytes, Immutable, IntoBytes};

use crate::BufferRange;

pub type Vector = [f32; 3];
/// Four columns, of which the last is the translation.
pub type Transform = [Vector; 4];

pub const TOP_TREE: u32 = 1;

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub struct Node {
    pub low: Vector,
    pub high: Vector,
    /// The word after all that lies below this node.
    pub skip: u32,
    /// Not 0 if a record follows: an instance in the top tree, and a primitive in the others.
    pub is_leaf: u32,
}

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub struct InstanceRecord {
    pub object_to_world: Transform,
    pub world_to_object: Transform,
    pub index: u32,
    pub custom_index: u32,
    pub record_offset: u32,
    pub mask: u32,
    pub flags: u32,
    /// The first word of its tree, and the word after it.
    pub tree: [u32; 2],
}

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub struct PrimitiveRecord {
    pub geometry: u32,
    pub index: u32,
    pub is_opaque: u32,
    /// A box is its node's bounds.
    pub is_box: u32,
    pub vertices: [Vector; 3],
}

pub const fn words_of<T>() -> u32 {
    (size_of::<T>() / 4) as u32
}

pub fn read<T: FromBytes + IntoBytes>(memory: BufferRange, word: u32) -> T {
    let mut record = T::new_zeroed();
    memory.read(4 * word as usize, record.as_mut_bytes());
    record
}
