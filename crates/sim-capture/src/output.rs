//! The results of a workload.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use nir_core::{Base, Scalar};
use sim_device::Region;
use sim_runtime::Format;

use crate::{Picture, Read};

/// An image or a buffer at the end of a test, or a part of one as it was read on the way.
#[derive(Clone, Debug)]
pub struct Output {
    /// Such as `the window`, `texture 2` or `ssbo 0`.
    pub name: String,
    /// The line of a test at which it was read, if that is not the end.
    pub probe: Option<u32>,
    /// That line is no probe, but a draw or dispatch that the test repeats or clears.
    pub is_overwritten: bool,
    /// In a capture, the read-back or the swap that gave it.
    pub read: Option<Read>,
    /// How its bytes are read.
    pub layout: Layout,
    /// Its contents.
    pub bytes: Vec<u8>,
}

/// A storage block, which gives the words of a buffer their names and types.
#[derive(Clone, Debug)]
pub struct Block {
    /// The program that declares it.
    pub program: Arc<driver::Program>,
    /// Its slot there.
    pub slot: u32,
    /// The binding that it declares.
    pub binding: u32,
}

impl Block {
    /// The first of a program's storage blocks that has a binding.
    pub fn at(program: &Arc<driver::Program>, binding: u32) -> Option<Self> {
        let blocks = &program.interface().resources.storage_blocks;
        Some(Self {
            program: program.clone(),
            slot: blocks.iter().find(|block| block.binding == binding)?.slot,
            binding,
        })
    }
}

/// See [`Output::layout`].
#[derive(Clone, Debug)]
pub enum Layout {
    /// Row by row from the bottom, and layer by layer. The samples of a texel follow each other.
    Texels {
        /// The format of each sample.
        format: Format,
        /// Width, height and depth.
        size: [u32; 3],
        /// Where the first texel lies in the whole picture.
        origin: [u32; 2],
        /// What they are for.
        role: Role,
    },
    /// A storage buffer, or one of atomic counters.
    Words {
        /// Where the first byte lies in the whole block.
        offset: u32,
        /// Without one, the words count as integers.
        block: Option<Block>,
    },
    /// What transform feedback recorded of one draw: the name and type of each scalar of a vertex.
    Vertices(Vec<(String, Scalar)>),
}

impl Layout {
    /// That of a box of an image.
    pub fn of_region(format: Format, region: Region, role: Role) -> Self {
        Self::Texels {
            format,
            size: region.size,
            origin: [region.offset[0], region.offset[1]],
            role,
        }
    }
}

/// What an image is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Colours that a display clamps to [0, 1].
    Window,
    /// A colour attachment.
    Color,
    /// Depth, and then stencil.
    Depth,
    /// A texture that shaders write through an image unit.
    Image,
}

impl Output {
    /// A result that no line of a test has read.
    pub fn new(name: String, layout: Layout, bytes: Vec<u8>) -> Self {
        Self {
            name,
            probe: None,
            is_overwritten: false,
            read: None,
            layout,
            bytes,
        }
    }

    /// All of an image as it is now, with every sample.
    pub fn of_image(name: String, image: &sim_runtime::Image, role: Role) -> Self {
        let layout = Layout::Texels {
            format: image.format(),
            size: image.size(),
            origin: [0; 2],
            role,
        };
        Self::new(name, layout, image.buffer().to_vec())
    }

    /// The width, height and depth of a picture.
    pub fn size(&self) -> Option<[u32; 3]> {
        match self.layout {
            Layout::Texels { size, .. } => Some(size),
            _ => None,
        }
    }

    /// What a picture is for.
    pub fn role(&self) -> Option<Role> {
        match self.layout {
            Layout::Texels { role, .. } => Some(role),
            _ => None,
        }
    }

    /// Where the first texel lies in the whole picture.
    pub fn origin(&self) -> [u32; 2] {
        match self.layout {
            Layout::Texels { origin, .. } => origin,
            _ => [0; 2],
        }
    }

    /// It as a picture, if it has texels. Depth is grey, and integers count in 255ths. Of layers and
    /// samples it shows the first.
    pub fn picture(&self) -> Option<Picture> {
        let Self { layout, bytes, .. } = self;
        let &Layout::Texels {
            format, size, role, ..
        } = layout
        else {
            return None;
        };
        let stride = bytes.len().checked_div(self.element_count() as usize)?;
        let color = |texel: &[u8]| {
            let color = format.decode(texel).map(|bits| match format.base() {
                Base::Float => f32::from_bits(bits),
                _ => (bits & 255) as f32 / 255.0,
            });
            if role == Role::Depth {
                [color[0]; 4]
            } else {
                color
            }
        };
        let texels = bytes
            .chunks(stride)
            .take(size[0] as usize * size[1] as usize);
        Some(Picture {
            size: [size[0], size[1]],
            colors: texels.map(color).collect(),
        })
    }

    /// How many texels or words it has.
    pub fn element_count(&self) -> u64 {
        let texels = |size: [u32; 3]| size.into_iter().map(u64::from).product();
        self.size().map_or(self.bytes.len() as u64 / 4, texels)
    }
}

impl Hash for Output {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.bytes.hash(state);
    }
}
