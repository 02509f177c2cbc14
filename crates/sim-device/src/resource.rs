//! How commands name resources, and parts of them.

use serde::{Deserialize, Serialize};
use sim_runtime::Format;

use crate::Rect;

/// Names a buffer. The default names one of no bytes, which every device has.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize,
)]
pub struct BufferId(pub(crate) u64);

/// Names an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct ImageId(pub(crate) u64);

/// Names a program. The default names none.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize,
)]
pub struct ProgramId(pub(crate) u64);

/// Any of a device's resources. A device counts ids up, and never gives one out again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[allow(missing_docs)]
pub enum Resource {
    Buffer(BufferId),
    Image(ImageId),
    Program(ProgramId),
}

/// Some bytes of a buffer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Span {
    /// The buffer.
    pub buffer: BufferId,
    /// The first byte.
    pub offset: usize,
    /// How many there are.
    pub size: usize,
}

impl Span {
    /// The bytes' offsets in the buffer.
    pub fn range(self) -> std::ops::Range<usize> {
        self.offset..self.offset.saturating_add(self.size)
    }
}

/// All that describes an image but its texels. An image is one level of a texture, laid out as
/// [`sim_runtime::Image`] says.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ImageShape {
    /// The format of each sample.
    pub format: Format,
    /// Width, height and depth.
    pub size: [u32; 3],
    /// At least 1.
    pub samples: u32,
}

impl ImageShape {
    /// The bytes of a texel with all its samples.
    pub fn texel_bytes(self) -> usize {
        usize::from(self.format.bytes) * self.samples as usize
    }

    /// All its texels.
    pub fn whole(self) -> Region {
        Region {
            offset: [0; 3],
            size: self.size,
        }
    }

    /// Whether a box lies inside.
    pub fn contains(self, Region { offset, size }: Region) -> bool {
        (0..3).all(|axis| u64::from(offset[axis]) + u64::from(size[axis]) <= self.size[axis].into())
    }
}

/// A box of texels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Region {
    /// Its lowest corner.
    pub offset: [u32; 3],
    /// Width, height and depth.
    pub size: [u32; 3],
}

impl Region {
    /// How many texels it has.
    pub fn count(self) -> usize {
        (self.size.iter()).fold(1usize, |count, &own| count.saturating_mul(own as usize))
    }

    /// Whether a texel lies inside.
    pub fn contains(self, texel: [u32; 3]) -> bool {
        (0..3).all(|axis| texel[axis].wrapping_sub(self.offset[axis]) < self.size[axis])
    }

    /// The y and z of each row, counted within the box.
    pub fn rows(self) -> impl Iterator<Item = (usize, usize)> {
        let [columns, rows, layers] = self.size.map(|extent| extent as usize);
        (0..layers * usize::from(columns > 0)).flat_map(move |z| (0..rows).map(move |y| (y, z)))
    }
}

/// One layer of an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Layer {
    /// The texels at one z.
    Plane(u32),
    /// The texels at one y, which is a layer of a 1D array.
    Row(u32),
}

/// A layer of an image that is drawn to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Attachment {
    /// The image.
    pub image: ImageId,
    /// The layer.
    pub layer: Layer,
}

impl Attachment {
    /// The layer so many after this one.
    pub fn advanced(self, layers: u32) -> Self {
        let layer = match self.layer {
            Layer::Plane(z) => Layer::Plane(z.saturating_add(layers)),
            Layer::Row(y) => Layer::Row(y.saturating_add(layers)),
        };
        Self { layer, ..self }
    }

    /// The texels of an area, which must not reach below 0.
    pub fn region(self, area: Rect) -> Region {
        let ([x, y], size) = (area.low.map(|at| at as u32), [area.columns(), area.rows()]);
        let [width, height] = size.map(|range| range.len() as u32);
        Region {
            offset: match self.layer {
                _ if area.is_empty() => [0; 3],
                Layer::Plane(z) => [x, y, z],
                Layer::Row(y) => [x, y, 0],
            },
            size: [width, height, 1],
        }
    }
}
