//! The numbers of the vertices that a draw takes.

use crate::error::ensure;
use crate::{
    Counts, Device, Draw, Extent, IndexSize, Indices, Result, Span, VertexArray, limits, memory,
};

pub(crate) enum Elements {
    /// The first vertex, and the count.
    Range(u32, usize),
    Indices {
        indices: Vec<u32>,
        base: u32,
        restart: Option<u32>,
    },
}

impl Elements {
    /// What is added to each index, the indices, the one that ends a run, and the length of a
    /// range, which has no indices.
    #[inline]
    pub fn parts(&self) -> (u32, &[u32], Option<u32>, Option<usize>) {
        match *self {
            Self::Range(first, length) => (first, &[], None, Some(length)),
            Self::Indices {
                ref indices,
                base,
                restart,
            } => (base, indices, restart, None),
        }
    }

    #[inline]
    pub fn new(device: &Device, draw: &Draw, extent: Extent) -> Result<Self> {
        extent.check_limit()?;
        Ok(match &draw.indices {
            None => Self::Range(extent.first, extent.count as usize),
            Some(indices) => Self::Indices {
                indices: indices.read(device, extent)?,
                base: extent.base_vertex,
                restart: indices.restart,
            },
        })
    }
}

/// The least and the greatest of some elements, if there are any.
type Bounds = Option<[u32; 2]>;

fn run_of(first: u32, count: u32) -> Bounds {
    Some([first, first.saturating_add(count.checked_sub(1)?)])
}

impl VertexArray {
    /// The elements that a draw takes, given the bounds of its vertices.
    pub fn bounds(&self, extent: Extent, vertices: Bounds) -> Bounds {
        match self.divisor {
            _ if extent.instances == 0 || extent.count == 0 => None,
            0 => vertices,
            divisor => run_of(extent.base_instance, extent.instances.div_ceil(divisor)),
        }
    }

    /// The bytes from one element to the end of another.
    pub fn span(&self, bounds: [u32; 2]) -> Span {
        let [first, last] = bounds.map(|index| index as usize * self.stride as usize);
        Span {
            buffer: self.buffer,
            offset: first.saturating_add_signed(self.offset as isize),
            size: last - first + self.format.bytes(),
        }
    }
}

impl Extent {
    /// Refuses more than [`limits::MAX_DRAW_VERTICES`].
    #[inline]
    pub fn check_limit(self) -> Result {
        let (count, limit) = (u64::from(self.count), limits::MAX_DRAW_VERTICES);
        let total = count * u64::from(self.instances);
        ensure!(
            total.max(count) <= limit,
            Limit,
            "{total} vertices are past a draw's limit of {limit}"
        );
        Ok(())
    }

    /// The least and the greatest vertex that it takes, if any.
    pub fn vertex_bounds(self, device: &Device, indices: Option<Indices>) -> Result<Bounds> {
        let Some(indices) = indices else {
            return Ok(run_of(self.first, self.count));
        };
        self.check_limit()?;
        let all = indices.read(device, self)?.into_iter();
        let vertices = (all.filter(|&index| Some(index) != indices.restart))
            .map(|index| index.wrapping_add(self.base_vertex));
        Ok(vertices.clone().min().zip(vertices.max()).map(Into::into))
    }

    /// What the buffer of an indirect draw holds now.
    pub fn read(device: &Device, span: Span, has_indices: bool) -> Result<Self> {
        let [count, instances, first, fourth, fifth] = device.words(span)?;
        let (base_vertex, base_instance) = if has_indices {
            (fourth, fifth)
        } else {
            (0, fourth)
        };
        Ok(Self {
            first,
            count,
            base_vertex,
            instances,
            base_instance,
        })
    }
}

impl Device {
    /// The first words of a span, and zeros past its end.
    pub(crate) fn words<const N: usize>(&self, span: Span) -> Result<[u32; N]> {
        let memory = self.holding(span)?;
        let words = memory.range(span.offset, span.size);
        Ok(std::array::from_fn(|index| words.word(index)))
    }
}

impl Draw {
    /// Its extent, which may lie in a buffer.
    #[inline]
    pub fn resolved_extent(&self, device: &Device) -> Result<Extent> {
        match self.extent {
            Counts::Direct(extent) => Ok(extent),
            Counts::Indirect(span) => Extent::read(device, span, self.indices.is_some()),
        }
    }
}

impl Indices {
    /// The bytes of those that a draw takes.
    pub fn span(&self, extent: Extent) -> Span {
        let size = self.size as usize;
        Span {
            buffer: self.buffer,
            offset: self.offset.saturating_add(extent.first as usize * size),
            size: extent.count as usize * size,
        }
    }

    /// Those that a draw takes. What lies outside the buffer reads as zero.
    pub fn read(&self, device: &Device, extent: Extent) -> Result<Vec<u32>> {
        let span = self.span(extent);
        let memory = device.buffer(self.buffer)?;
        let read = |bytes: &mut [u8]| memory.all().read(span.offset.min(memory.len() + 4), bytes);
        if self.size == IndexSize::Word {
            let mut indices: Vec<u32> = memory::zeroed(extent.count as usize)?;
            read(zerocopy::IntoBytes::as_mut_bytes(&mut indices[..]));
            return Ok(indices);
        }
        let mut bytes = memory::zeroed(span.size)?;
        read(&mut bytes);
        let mut indices: Vec<u32> = memory::with_capacity(extent.count as usize)?;
        let short = |&index: &[u8; 2]| u32::from(u16::from_le_bytes(index));
        match self.size {
            IndexSize::Byte => indices.extend(bytes.iter().copied().map(u32::from)),
            _ => indices.extend(bytes.as_chunks().0.iter().map(short)),
        }
        Ok(indices)
    }
}
