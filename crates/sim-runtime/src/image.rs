//! Grids of texels: the levels of textures, and render targets.

use nir_core::AtomicOp;

use crate::{Buffer, BufferRange, Format, OutOfMemory, Texel};

/// One level of a texture, tightly packed: x runs fastest, then y, then z.
///
/// The layers of a 1D array lie along y. Those of a 2D array lie along z, and so do the faces of a
/// cube, six for each layer. The samples of a multisampled texel follow each other.
#[derive(Clone, Debug)]
pub struct Image {
    format: Format,
    size: [u32; 3],
    samples: u32,
    buffer: Buffer,
}

impl Image {
    /// An image of zero bytes, with one sample for each texel.
    pub fn new(format: Format, size: [u32; 3]) -> Result<Self, OutOfMemory> {
        Self::multisampled(format, size, 1)
    }

    /// An image of zero bytes.
    pub fn multisampled(format: Format, size: [u32; 3], samples: u32) -> Result<Self, OutOfMemory> {
        let bytes = (size.into_iter().chain([samples]))
            .try_fold(usize::from(format.bytes), |bytes, count| {
                bytes.checked_mul(count as usize)
            });
        let buffer = Buffer::zeroed(bytes.ok_or(OutOfMemory)?)?;
        Ok(Self {
            format,
            size,
            samples,
            buffer,
        })
    }

    /// The format of its texels.
    pub fn format(&self) -> Format {
        self.format
    }

    /// Width, height and depth.
    pub fn size(&self) -> [u32; 3] {
        self.size
    }

    /// Its memory.
    pub fn buffer(&self) -> &Buffer {
        &self.buffer
    }

    /// Its memory as plain bytes.
    #[inline]
    pub fn bytes_mut(&mut self) -> &mut [u8] {
        self.buffer.bytes_mut()
    }

    /// Its memory as plain words.
    pub fn words_mut(&mut self) -> &mut [u32] {
        self.buffer.words_mut()
    }

    /// The whole image.
    pub fn view(&self) -> ImageView<'_> {
        let Self {
            format,
            size,
            samples,
            ..
        } = *self;
        ImageView {
            format,
            size,
            samples,
            memory: self.buffer.all(),
            start: 0,
        }
    }
}

/// Texels that several threads may read and write. A position outside has no texel.
#[derive(Clone, Copy, Debug)]
pub struct ImageView<'a> {
    pub(crate) format: Format,
    pub(crate) size: [u32; 3],
    pub(crate) samples: u32,
    pub(crate) memory: BufferRange<'a>,
    /// The byte of `memory` at which the first texel lies.
    pub(crate) start: usize,
}

impl<'a> ImageView<'a> {
    /// The first `bytes` of a buffer as one row of texels, for a buffer texture.
    pub fn of_buffer(format: Format, memory: BufferRange<'a>, bytes: usize) -> Self {
        let width = bytes.min(memory.size() as usize) / usize::from(format.bytes);
        Self {
            format,
            size: [width as u32, 1, 1],
            samples: 1,
            memory,
            start: 0,
        }
    }

    /// The format of its texels.
    pub fn format(&self) -> Format {
        self.format
    }

    /// Width, height and depth.
    pub fn size(&self) -> [u32; 3] {
        self.size
    }

    /// The words that its texels lie in, among others.
    pub fn memory(&self) -> BufferRange<'a> {
        self.memory
    }

    /// The same bytes in another format, if its texels are as large.
    pub fn with_format(self, format: Format) -> Option<Self> {
        (format.bytes == self.format.bytes).then_some(Self { format, ..self })
    }

    /// The plane at one z.
    pub fn layer(self, z: u32) -> Option<Self> {
        let start = self.address([0, 0, z], 0)?;
        Some(Self {
            size: [self.size[0], self.size[1], 1],
            start,
            ..self
        })
    }

    /// The row at one y of the first plane: a layer of a 1D array.
    pub fn row(self, y: u32) -> Option<Self> {
        let start = self.address([0, y, 0], 0)?;
        Some(Self {
            size: [self.size[0], 1, 1],
            start,
            ..self
        })
    }

    /// So many layers from `first` on, along y (axis 1) or z (axis 2), if it has them.
    pub fn layers(self, axis: usize, first: u32, count: u32) -> Option<Self> {
        let (mut corner, mut size) = ([0; 3], self.size);
        (corner[axis], size[axis]) = (first, count);
        let start = self.address(corner, 0)?;
        (count <= self.size[axis] - first).then_some(Self {
            size,
            start,
            ..self
        })
    }

    #[inline]
    fn address(&self, at: [u32; 3], sample: u32) -> Option<usize> {
        let inside = (0..3).all(|axis| at[axis] < self.size[axis]) && sample < self.samples;
        inside.then(|| {
            let ([x, y, z], [width, height, _]) =
                (at.map(|n| n as usize), self.size.map(|n| n as usize));
            let index = ((z * height + y) * width + x) * self.samples as usize + sample as usize;
            self.start + index * usize::from(self.format.bytes)
        })
    }

    /// A texel's bytes, as a number.
    #[inline]
    pub(crate) fn bits(&self, at: [u32; 3], sample: u32) -> Option<u128> {
        let mut bytes = [0; 16];
        self.memory.read(
            self.address(at, sample)?,
            &mut bytes[..self.format.bytes.into()],
        );
        Some(u128::from_le_bytes(bytes))
    }

    /// Decodes one sample of a texel.
    pub fn load(&self, at: [u32; 3], sample: u32) -> Option<Texel> {
        Some(self.format.unpack(self.bits(at, sample)?))
    }

    /// Encodes one sample of a texel, if there is one.
    pub fn store(&self, at: [u32; 3], sample: u32, texel: Texel) {
        if let Some(address) = self.address(at, sample) {
            let bytes = self.format.pack(texel).to_le_bytes();
            self.memory
                .write(address, &bytes[..self.format.bytes.into()]);
        }
    }

    /// Changes a texel of 4 bytes, and gives its old word.
    #[inline]
    pub(crate) fn atomic(
        &self,
        op: AtomicOp,
        at: [u32; 3],
        sample: u32,
        [data, expected]: [u32; 2],
    ) -> Option<u32> {
        let address = self
            .address(at, sample)
            .filter(|_| self.format.bytes == 4)?;
        Some(self.memory.atomic_at(op, address / 4, data, expected))
    }
}
