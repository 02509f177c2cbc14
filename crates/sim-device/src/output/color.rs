//! Writes a wave's colours to one draw buffer.

use nir_core::{Base, Raster};
use nir_link::ColorOutput;
use sim_runtime::{Encoding, Format, Row, Simd, Wave};

use super::blend::{Blender, ByteBlender};
use super::rounding::Rounding;
use super::samples::{gather_samples, scatter_samples};
use crate::raster::footprint::{Footprint, quad_of};
use crate::raster::tiles::Covered;
use crate::texels::Plane;
use crate::texels::codec::{self, Rows, with_texel_size};
use crate::{ColorTarget, OutputState};

static ONES: [Row; 2] = [Row([1f32.to_bits(); 64]), Row([1; 64])];

/// The output word of a channel, and whether it holds a 16-bit float.
type Source = Option<(usize, bool)>;

pub(crate) struct ColorStage {
    /// For each channel of the first source of blending, and of the second.
    sources: [[Source; 4]; 2],
    /// Some channel of the first source is a 16-bit float.
    has_halves: bool,
    format: Format,
    one: &'static Row,
    /// The words of a texel are the outputs as they stand.
    is_plain: bool,
    blend: Option<Box<Blender>>,
    /// It stands in for `blend`.
    byte_blend: Option<Box<ByteBlender>>,
    /// Where the source's alpha is 1, blending gives the source.
    hides_when_opaque: bool,
    /// The least value of a fixed-point format, to which blending clamps its operands.
    least: Option<f32>,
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

/// Like `with_texel_size`, but only the common sizes are compiled for each set of instructions.
macro_rules! with_common_sizes_in_line {
    ($bytes:expr, $function:ident($($argument:expr),*)) => {
        match $bytes {
            4 => $function::<4>($($argument),*),
            16 => $function::<16>($($argument),*),
            bytes => Simd::BASELINE.run(|| with_texel_size!(bytes, $function($($argument),*))),
        }
    };
}

#[inline(always)]
fn gather<const BYTES: usize>(
    (plane, footprint): (&mut Plane, Footprint),
    mask: u64,
    packed: &mut Rows,
) {
    footprint.visit::<BYTES>(
        plane,
        mask,
        #[inline(always)]
        move |index, _, words| {
            for (row, words) in packed.iter_mut().zip(words).take(BYTES.div_ceil(4)) {
                row.0.as_chunks_mut().0[index] = words.to_array();
            }
            None
        },
    );
}

#[inline(always)]
fn scatter<const BYTES: usize>(
    (plane, footprint): (&mut Plane, Footprint),
    mask: u64,
    packed: [&Row; 4],
) {
    footprint.visit::<BYTES>(
        plane,
        mask,
        #[inline(always)]
        move |index, live, old| {
            let word = |word: usize| quad_of(packed[word], index);
            let mut new = [word(0), word(1), word(2), word(3)];
            for (new, old) in new.iter_mut().zip(old) {
                *new = live.bitselect(*new, old);
            }
            Some(new)
        },
    );
}

/// From the lowest, the bits of `table` are the results for a new and an old bit of 11, 10, 01, 00.
#[inline(never)]
fn apply_logic_op(table: u32, new: &mut Rows, old: &Rows) {
    let [both, only_new, only_old, neither] =
        [0, 1, 2, 3].map(|bit| (table >> bit & 1).wrapping_neg());
    for (new, old) in new.iter_mut().zip(old) {
        for (new, old) in new.0.iter_mut().zip(old.0) {
            *new =
                *new & (old & both | !old & only_new) | !*new & (old & only_old | !old & neither);
        }
    }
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
            sources[0][3] = None;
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
        let has_halves = sources[0]
            .iter()
            .any(|source| matches!(source, Some((_, true))));
        let blender = (target.blend.as_ref())
            .filter(|_| logic_op.is_none() && format.base() == Base::Float)
            .map(|blend| Blender::new(blend, constant));
        let byte_blender = blender
            .as_ref()
            .and_then(|blender| ByteBlender::new(blender, &format));
        (written != 0 && is_written).then(|| Self {
            sources,
            has_halves,
            format,
            one: &ONES[usize::from(format.base() != Base::Float)],
            is_plain: codec::is_plain(&format),
            // A stored float may be infinite, and then even its product with 0 shows.
            hides_when_opaque: least == Some(0.0) && blender.as_ref().is_some_and(Blender::is_over),
            blend: blender.map(Box::new),
            byte_blend: byte_blender.map(Box::new),
            least,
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

    /// Copies a source as 32-bit values, clamped if it is to be blended in fixed point.
    #[inline(always)]
    fn widen(&self, index: usize, wave: &Wave, rows: &mut Rows) {
        for ((row, given), source) in rows
            .iter_mut()
            .zip(self.rows(index, wave))
            .zip(self.sources[index])
        {
            *row = *given;
            if let Some((_, true)) = source {
                codec::widen_halves(row);
            }
            if let Some(least) = self.least.filter(|_| self.blend.is_some()) {
                for value in &mut row.0 {
                    *value = codec::clamp(f32::from_bits(*value), least).to_bits();
                }
            }
        }
    }

    /// Whether blending would leave the colours of these lanes as they are.
    #[inline(always)]
    fn is_opaque(&self, wave: &Wave, lanes: u64) -> bool {
        let alphas = &self.rows(0, wave)[3].0;
        self.hides_when_opaque
            && !self.has_halves
            && self.rounding.is_none()
            && lanes & !codec::lanes_where(|lane| f32::from_bits(alphas[lane]) >= 1.0) == 0
    }

    /// Writes the covered samples, in the order of their quads.
    #[inline(always)]
    pub(crate) fn write(
        &self,
        (plane, footprint): (&mut Plane, Footprint),
        wave: &Wave,
        covered: &Covered,
        scratch: &mut ColorScratch,
    ) {
        let (bytes, has_samples) = (self.format.bytes, plane.samples > 1);
        let blends = self.blend.is_some() && !self.is_opaque(wave, covered.lanes);
        let reads = blends || self.write_mask.is_some() || self.logic_op.is_some();
        if self.is_plain
            && !(reads || self.has_halves || has_samples)
            && bytes == 16
            && covered.lanes == u64::MAX
            && let Footprint::Block(first) = footprint
        {
            // With these constants, little is left of it but the stores.
            return scatter::<16>(
                (plane, Footprint::Block(first)),
                u64::MAX,
                self.rows(0, wave),
            );
        }
        let widens =
            self.has_halves || self.rounding.is_some() || (blends && self.byte_blend.is_none());
        if widens {
            self.widen(0, wave, &mut scratch.sources[0]);
            if self.sources[1] != [None; 4] {
                self.widen(1, wave, &mut scratch.sources[1]);
            }
        }
        let ColorScratch {
            sources,
            stored,
            work,
        } = scratch;
        let colors = if widens {
            sources[0].each_ref()
        } else {
            self.rows(0, wave)
        };
        let mut rest = *covered;
        while rest.lanes != 0 {
            // Each turn takes samples that are all apart, and that have one stored texel in each lane.
            let mut now = rest;
            if reads {
                now.keep_lanes(footprint.apart(&rest));
                let target = (&mut *plane, footprint);
                if has_samples {
                    now.samples =
                        with_common_sizes_in_line!(bytes, gather_samples(target, &now, stored));
                } else {
                    with_common_sizes_in_line!(bytes, gather(target, now.lanes, stored));
                }
            }
            let texels = match self.is_plain && !reads {
                true => colors,
                false => self
                    .pack((colors, sources), stored, blends, work)
                    .each_ref(),
            };
            let target = (&mut *plane, footprint);
            if has_samples {
                with_common_sizes_in_line!(bytes, scatter_samples(target, &now, texels));
                rest = rest.samples.without(now.samples).into();
            } else {
                with_common_sizes_in_line!(bytes, scatter(target, now.lanes, texels));
                rest.lanes ^= now.lanes;
            }
        }
    }

    /// The texels that replace the stored ones.
    #[inline(always)]
    fn pack<'a>(
        &self,
        (colors, sources): ([&Row; 4], &[Rows; 2]),
        stored: &Rows,
        blends: bool,
        [destination, blended, packed]: &'a mut [Rows; 3],
    ) -> &'a Rows {
        let (format, blender) = (&self.format, self.blend.as_deref().filter(|_| blends));
        match (self.rounding, blender, &self.byte_blend) {
            (Some(rounding), ..) => {
                rounding.pack(format, sources, blender.zip(Some(stored)), packed)
            }
            // It rounds in its own way, so opaque colours go through it too.
            (_, _, Some(blender)) => blender.blend(colors, &stored[0], &mut packed[0]),
            (_, None, None) => format.pack_rows(colors, packed),
            (_, Some(blender), None) => {
                format.unpack_rows(stored, destination);
                blender.blend(sources, destination, blended, |colour, factor| {
                    colour * factor
                });
                format.pack_rows(blended.each_ref(), packed);
            }
        }
        if let Some(table) = self.logic_op {
            apply_logic_op(table, packed, stored);
        }
        let masks = self
            .write_mask
            .iter()
            .flatten()
            .take(usize::from(format.bytes).div_ceil(4));
        for ((new, old), bits) in packed.iter_mut().zip(stored).zip(masks) {
            for (new, old) in new.0.iter_mut().zip(&old.0) {
                *new = *new & bits | old & !bits;
            }
        }
        packed
    }
}
