//! Writes a wave's colours to one draw buffer.

use nir_core::{Base, Raster};
use nir_link::ColorOutput;
use sim_runtime::{Codec, Encoding, Format, Isa, Row, VECTORS, Wave, with_isa};

use super::blend::{Blender, ByteBlender, Sources};
use super::block::Block;
use super::quads;
use super::rounding::Rounding;
use crate::raster::Patch;
use crate::texels::Plane;
use crate::texels::codec::{self, Rows};
use crate::texels::vectors::with_size;
use crate::threads::MAX_WAVES;
use crate::{ColorTarget, OutputState};

static ONES: [Row; 2] = [Row([1f32.to_bits(); 64]), Row([1; 64])];

/// The output word of a channel, and whether it holds a 16-bit float.
pub(super) type Source = Option<(usize, bool)>;

pub(crate) struct ColorStage {
    /// For each channel of the first source of blending, and of the second.
    sources: [[Source; 4]; 2],
    /// Some channel of a source is a 16-bit float.
    has_halves: bool,
    format: Format,
    codec: Codec,
    one: &'static Row,
    /// The words of a texel are the outputs as they stand.
    is_plain: bool,
    blend: Option<Box<Blender>>,
    /// It stands in for `blend`.
    byte_blend: Option<Box<ByteBlender>>,
    /// Where the source's alpha is 1, blending gives the source.
    hides_when_opaque: bool,
    /// The bits of each word of a texel that are written, unless all are.
    write_mask: Option<[u32; 4]>,
    /// The truth table of the logic operation.
    logic_op: Option<u32>,
    /// It stands in for both blenders, and packs.
    rounding: Option<Rounding>,
}

/// Rows that the colour stages of one thread work in.
pub(crate) struct ColorScratch {
    sources: [Rows; 2],
    stored: Rows,
    work: [Rows; 3],
}

impl Default for ColorScratch {
    fn default() -> Self {
        let rows = [Row::ZERO; 4];
        Self {
            sources: [rows; 2],
            stored: rows,
            work: [rows; 3],
        }
    }
}

/// The outputs that go to a draw buffer as one source of blending.
pub(crate) fn channel_sources(outputs: &[ColorOutput], buffer: u32, index: u32) -> [Source; 4] {
    let mut sources = [None; 4];
    for output in outputs.iter().filter(|output| output.index == index) {
        let element = output
            .location
            .map_or(0, |first| buffer.wrapping_sub(first));
        let (scalar, count) = output.vector;
        for component in (0..usize::from(count)).filter(|_| element < output.locations) {
            let word = usize::from(output.word) + element as usize * usize::from(count) + component;
            sources[output.component as usize + component] =
                Some((word, scalar == nir_core::Scalar::F16));
        }
    }
    sources
}

impl ColorStage {
    /// `None` if nothing would be written.
    pub fn new(
        outputs: &[ColorOutput],
        target: &ColorTarget,
        state: &OutputState,
        raster: Raster,
    ) -> Option<Self> {
        let (buffer, format, constant) = (target.location, target.format, state.blend_color);
        let mut sources = [0, 1].map(|index| channel_sources(outputs, buffer, index));
        let is_written = sources[0] != [None; 4];
        if state.alpha_to_one && format.base() == Base::Float {
            (sources[0][3], sources[1][3]) = (None, None);
        }
        // A logic operation turns blending off, even for the formats that it does not apply to.
        let logic_op = state.logic_op.map(u32::from);
        let takes_logic_op = !matches!(
            format.channels[0].encoding,
            Encoding::Float | Encoding::Srgb
        );
        let written = codec::channel_bits(&format, target.write_mask);
        let all = codec::channel_bits(&format, [true; 4]);
        let least = match format.channels[0].encoding {
            Encoding::Unorm | Encoding::Srgb => Some(0.0),
            Encoding::Snorm => Some(-1.0),
            _ => None,
        };
        let constant =
            constant.map(|value| least.map_or(value, |least| codec::clamp(value, least)));
        let has_halves = sources
            .as_flattened()
            .iter()
            .any(|source| matches!(source, Some((_, true))));
        let blender = (target.blend.as_ref())
            .filter(|_| logic_op.is_none() && format.base() == Base::Float)
            .map(|blend| Blender::new(blend, constant, (&format, least)));
        let byte_blender = blender
            .as_ref()
            .and_then(|blender| ByteBlender::new(blender, &format));
        (written != 0 && is_written).then(|| Self {
            sources,
            has_halves,
            format,
            codec: Codec::new(format),
            one: &ONES[usize::from(format.base() != Base::Float)],
            is_plain: codec::is_plain(&format),
            // A stored float may be infinite, and then even its product with 0 shows.
            hides_when_opaque: least == Some(0.0)
                && Rounding::new(raster, &format).is_none()
                && blender.as_ref().is_some_and(Blender::is_over),
            blend: blender.map(Box::new),
            byte_blend: byte_blender.map(Box::new),
            rounding: Rounding::new(raster, &format),
            logic_op: logic_op.filter(|_| takes_logic_op),
            write_mask: (written != all).then(|| zerocopy::transmute!(written)),
        })
    }

    /// The rows of one source. A channel that the shader lacks is that of (0, 0, 0, 1).
    #[inline(always)]
    fn rows<'a>(&self, index: usize, wave: &'a Wave) -> [&'a Row; 4] {
        let row = |channel: usize| match self.sources[index][channel] {
            Some((word, _)) => &wave.outputs[word],
            None if channel == 3 => self.one,
            None => &Row::ZERO,
        };
        [row(0), row(1), row(2), row(3)]
    }

    /// Both sources as 32-bit values, some of which may be put in `room`.
    #[inline(never)]
    fn widened<'a>(&self, wave: &'a Wave, room: &'a mut [Rows; 2]) -> Sources<'a> {
        let mut all = [0, 1].map(|index| self.rows(index, wave));
        let places = all
            .as_flattened_mut()
            .iter_mut()
            .zip(room.as_flattened_mut());
        for ((row, wide), source) in places.zip(self.sources.as_flattened()) {
            if let Some((_, true)) = source {
                *wide = **row;
                codec::widen_halves(wide);
                *row = wide;
            }
        }
        all
    }

    /// Whether the result in these lanes depends on the stored colours.
    #[inline(always)]
    fn blends<const AVX2: bool>(&self, isa: Isa<AVX2>, alphas: &Row, lanes: u64) -> bool {
        if !self.hides_when_opaque {
            return self.blend.is_some();
        }
        for index in 0..VECTORS {
            let opaque = isa.fsplat(1.0).fat_most(isa.load(alphas, index)).signs();
            if (lanes >> (8 * index)) as u8 & !opaque != 0 {
                return true;
            }
        }
        false
    }

    /// Writes the covered samples of some waves, in order.
    pub(crate) fn write(
        &self,
        plane: &mut Plane,
        (waves, patches): (&[Wave], &[Patch]),
        (scratch, texels): (&mut ColorScratch, &mut [Rows]),
    ) {
        let always_reads = self.write_mask.is_some() || self.logic_op.is_some();
        if !always_reads && !self.has_halves && self.blend.is_none() && self.rounding.is_none() {
            return self.replace(plane, (waves, patches), (&mut scratch.stored, texels));
        }
        let ColorScratch {
            sources: room,
            stored,
            work,
        } = scratch;
        if self.is_plain && self.format.bytes < 16 {
            // The stored words are blended as they are, and no load writes this one.
            stored[3] = *self.one;
        }
        with_isa!(|isa| for (wave, patch) in waves.iter().zip(patches) {
            let lanes = patch.covered.lanes;
            if lanes == 0 {
                continue;
            }
            let sources = &match self.has_halves || self.sources[1] != [None; 4] {
                true => self.widened(wave, room),
                false => [
                    self.rows(0, wave),
                    [&Row::ZERO, &Row::ZERO, &Row::ZERO, self.one],
                ],
            };
            let blends = self.blends(isa, sources[0][3], lanes);
            let reads = blends || always_reads;
            let Some(mut block) = Block::new(plane, patch.footprint(), plane.format.bytes.into())
            else {
                self.write_quads((plane, patch), (sources, [blends, reads]), stored, work);
                continue;
            };
            if reads || lanes != u64::MAX {
                block.load(isa, stored);
            }
            let (packed, merged);
            let mut texels = &sources[0];
            if reads || !self.is_plain {
                packed = self.pack(sources, stored, blends, work).each_ref();
                texels = &packed;
            }
            if lanes != u64::MAX {
                block.merge(isa, (texels, lanes), stored);
                merged = stored.each_ref();
                texels = &merged;
            }
            block.store(isa, texels);
        })
    }

    /// The same where no stored texel matters, so that all waves can be packed at once.
    fn replace(
        &self,
        plane: &mut Plane,
        (waves, patches): (&[Wave], &[Patch]),
        (stored, packed): (&mut Rows, &mut [Rows]),
    ) {
        let mut all = [[&Row::ZERO; 4]; MAX_WAVES + 1];
        let texels = &mut all[..waves.len()];
        for (own, wave) in texels.iter_mut().zip(waves) {
            *own = self.rows(0, wave);
        }
        if !self.is_plain {
            self.codec.pack_each(texels, packed);
            for (own, packed) in texels.iter_mut().zip(&*packed) {
                *own = packed.each_ref();
            }
        }
        let size = usize::from(plane.format.bytes);
        with_isa!(
            |isa| with_size!(size in 4, 1, 2, 8, 16; 0 => for (texels, patch) in texels.iter().zip(patches) {
                let lanes = patch.covered.lanes;
                match Block::new(plane, patch.footprint(), size) {
                    Some(mut block) if lanes == u64::MAX => block.store(isa, texels),
                    Some(mut block) => {
                        block.load(isa, stored);
                        block.merge(isa, (texels, lanes), stored);
                        block.store(isa, &stored.each_ref());
                    }
                    None => quads::store((plane, patch.footprint()), &patch.covered, texels),
                }
            })
        )
    }

    #[inline(never)]
    fn write_quads(
        &self,
        (plane, patch): (&mut Plane, &Patch),
        (sources, [blends, reads]): (&Sources, [bool; 2]),
        stored: &mut Rows,
        work: &mut [Rows; 3],
    ) {
        let footprint = patch.footprint();
        if !reads {
            return match self.is_plain {
                true => quads::store((plane, footprint), &patch.covered, &sources[0]),
                false => {
                    let texels = self.pack(sources, stored, false, work).each_ref();
                    quads::store((plane, footprint), &patch.covered, &texels)
                }
            };
        }
        let mut rest = patch.covered;
        while rest.lanes != 0 {
            // Each turn takes samples that are all apart, and that have one stored texel in each lane.
            let mut now = rest;
            now.keep_lanes(footprint.apart(&rest));
            quads::load((plane, footprint), &mut now, stored);
            let texels = self.pack(sources, stored, blends, work).each_ref();
            quads::store((plane, footprint), &now, &texels);
            match plane.samples {
                1 => rest.lanes ^= now.lanes,
                _ => rest = rest.samples.without(now.samples).into(),
            }
        }
    }

    /// The texels that replace the stored ones.
    #[inline(always)]
    fn pack<'a>(
        &self,
        sources: &Sources,
        stored: &Rows,
        blends: bool,
        [destination, blended, packed]: &'a mut [Rows; 3],
    ) -> &'a Rows {
        let (codec, blender) = (&self.codec, self.blend.as_deref().filter(|_| blends));
        match (&self.rounding, blender, &self.byte_blend) {
            (Some(rounding), ..) => rounding.pack(
                (&self.format, codec),
                sources,
                blender.zip(Some(stored)),
                packed,
            ),
            // It rounds in its own way, so opaque colours go through it too.
            (_, _, Some(blender)) => {
                blender.blend(&sources[0], blends.then_some(&stored[0]), &mut packed[0])
            }
            (_, None, None) => codec.pack(&sources[0], packed),
            (_, Some(blender), None) if self.is_plain => blender.blend(sources, stored, packed),
            (_, Some(blender), None) => {
                codec.unpack(stored, destination);
                blender.blend(sources, destination, blended);
                codec.pack(&blended.each_ref(), packed);
            }
        }
        if self.logic_op.is_some() || self.write_mask.is_some() {
            self.combine_bits(packed, stored);
        }
        packed
    }

    /// Applies the logic operation and the write mask.
    fn combine_bits(&self, new: &mut Rows, old: &Rows) {
        // From the lowest, its bits are the results for a new and an old bit of 11, 10, 01 and 00.
        let table = self.logic_op.unwrap_or(0b0011);
        let rows = new
            .iter_mut()
            .zip(old)
            .zip(self.write_mask.unwrap_or([u32::MAX; 4]));
        with_isa!(|isa| for ((row, stored), mask) in
            rows.take(usize::from(self.format.bytes).div_ceil(4))
        {
            // A bit that is not written gives the old one.
            let result = |bit: u32| {
                (table >> bit & 1).wrapping_neg() & mask | (bit & 1).wrapping_sub(1) & !mask
            };
            let (both, only_new) = (isa.splat(result(0)), isa.splat(result(1)));
            let (only_old, neither) = (isa.splat(result(2)), isa.splat(result(3)));
            for index in 0..VECTORS {
                let (new, old) = (isa.load(row, index), isa.load(stored, index));
                let (if_set, if_clear) = (
                    old & both | !old & only_new,
                    old & only_old | !old & neither,
                );
                (new & if_set | !new & if_clear).store(row, index);
            }
        })
    }
}
