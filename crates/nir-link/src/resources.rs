//! The uniforms, blocks and opaque objects of a linked program.

use std::ops::Range;

use hashbrown::HashMap;
use nir_core::{Stage, TextureKind, Type};

use crate::{Descriptor, DescriptorUse, PushConstant};

/// A set of stages.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Stages(u8);

impl Stages {
    /// Whether the stage is in the set.
    pub fn contains(self, stage: Stage) -> bool {
        self.0 >> stage as u8 & 1 == 1
    }

    pub(crate) fn insert(&mut self, stage: Stage) {
        self.0 |= 1 << stage as u8;
    }
}

/// See [`Interface::resources`](crate::Interface::resources).
#[derive(Clone, Debug, Default)]
pub struct Resources {
    /// The members of the uniform blocks, and then the active uniforms of the default block.
    pub uniforms: Vec<Member>,
    /// The members of the storage blocks.
    pub buffer_variables: Vec<Member>,
    /// One for each block, or each element of an array of blocks.
    pub uniform_blocks: Vec<Block>,
    /// Likewise.
    pub storage_blocks: Vec<Block>,
    /// One for each binding that atomic counters use. Its members are not listed.
    pub counter_buffers: Vec<Block>,
    /// The samplers. The default block holds an index into this list as each one's handle.
    pub samplers: Vec<Opaque>,
    /// The images, likewise.
    pub images: Vec<Opaque>,
    /// The subroutine uniforms of all stages.
    pub subroutine_uniforms: Vec<SubroutineUniform>,
    /// The default block's words before the API sets any. It is uniform slot 0.
    pub initial_words: Vec<u32>,
    /// Each use of a Vulkan descriptor. A descriptor may have several.
    pub descriptors: Vec<(Descriptor, DescriptorUse)>,
    /// How Vulkan's push constants get into the default block.
    pub push_constants: Vec<PushConstant>,
    /// The samplers without a texture. A texture without a sampler has an element of `samplers`
    /// for itself, and then one for its pair with each of these.
    pub(crate) separate_samplers: u32,
    /// For each uniform location, an index into `uniforms` and an array element.
    pub(crate) locations: Vec<Option<(u32, u32)>>,
    pub(crate) uniform_indices: HashMap<String, usize>,
}

impl Resources {
    /// The uniform and the array element at a location.
    pub fn uniform_at(&self, location: u32) -> Option<(&Member, u32)> {
        let (index, element) = (*self.locations.get(location as usize)?)?;
        Some((&self.uniforms[index as usize], element))
    }

    /// The index in `uniforms` and the array element that a name such as `lights[2].range[1]` means.
    pub fn find_uniform(&self, name: &str) -> Option<(usize, u32)> {
        if let Some(&index) = self.uniform_indices.get(name) {
            return Some((index, 0));
        }
        let (array, element) = split_subscript(name)?;
        let index = *self.uniform_indices.get(array)?;
        (element < self.uniforms[index].array_length?).then_some((index, element))
    }
}

/// Splits `a[1][2]` into `a[1]` and 2. GL allows no sign, space or leading zero in the index.
pub fn split_subscript(name: &str) -> Option<(&str, u32)> {
    let (array, digits) = name.strip_suffix(']')?.rsplit_once('[')?;
    let element: u32 = digits.parse().ok()?;
    (element.to_string() == digits).then_some((array, element))
}

/// A vector, matrix or handle among the uniforms or buffer variables, or an array of them.
#[derive(Clone, Debug)]
pub struct Member {
    /// Its path, as in `lights[2].range`, without the subscript of its own array.
    pub name: String,
    /// The type of one element. A matrix in a block has its stride and order.
    pub ty: Type,
    /// The length, if it is an array; 0 if it is as long as its buffer allows.
    pub array_length: Option<u32>,
    /// The bytes between elements, or 0.
    pub array_stride: u32,
    /// Bytes into its block, or into the default block.
    pub offset: u32,
    /// The index of its block, or of the first of an array of blocks.
    pub block: Option<u32>,
    /// Its first location. Built-in uniforms, atomic counters and members of blocks have none.
    pub location: Option<u32>,
    /// The length and stride of the outermost array of the block's member that it lies in.
    pub top_level_array: (u32, u32),
    /// The stages that use it.
    pub stages: Stages,
}

/// A buffer that the program reads or writes.
#[derive(Clone, Debug)]
pub struct Block {
    /// Its name, with the subscripts if it is an element of an array.
    pub name: String,
    /// The binding point that it starts with.
    pub binding: u32,
    /// Its slot among the uniform buffers or the storage buffers of a running shader.
    pub slot: u32,
    /// The bytes that it needs, with one element of an array of no fixed length.
    pub size: u32,
    /// Its members, in [`Resources::uniforms`] or [`Resources::buffer_variables`].
    pub members: Range<usize>,
    /// The stages that use it.
    pub stages: Stages,
}

/// One sampler or image.
#[derive(Clone, Copy, Debug)]
pub struct Opaque {
    /// What its type says.
    pub kind: TextureKind,
    /// The unit that it starts with.
    pub unit: u32,
}

/// A subroutine uniform. Each element is a word of the default block, which holds an index into
/// its stage's [`ShaderInfo::subroutines`](nir_core::ShaderInfo::subroutines).
#[derive(Clone, Debug)]
pub struct SubroutineUniform {
    /// The stage that it belongs to.
    pub stage: Stage,
    /// Its name and place. Each stage numbers its subroutine locations from 0.
    pub member: Member,
    /// The functions that it may select.
    pub compatible: Vec<u32>,
}
