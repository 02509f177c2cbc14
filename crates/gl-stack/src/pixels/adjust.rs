//! The compatibility profile's operations on pixels in transit: scale, bias, maps and indices
//! (OpenGL 2.1, section 3.6.5). The host does them, between the client's format and a wide one.

use sim_device::{Region, Rows, Transfer, memory};
use sim_runtime::{Channel, Encoding, Format, Texel};
use zerocopy::IntoBytes;

use super::store::swap_bytes;
use crate::error::{bad_enum, ensure, not_negative};
use crate::gl::*;
use crate::state::Owner;
use crate::{Context, Pointer, PointerMut, Result};

/// `GL_MAX_PIXEL_MAP_TABLE`.
pub(crate) const MAX_MAP: usize = 256;

/// The scale and the bias of each channel of a colour.
const COLOR_TERMS: [[u32; 2]; 4] = [
    [RED_SCALE, RED_BIAS],
    [GREEN_SCALE, GREEN_BIAS],
    [BLUE_SCALE, BLUE_BIAS],
    [ALPHA_SCALE, ALPHA_BIAS],
];

/// The format of adjusted pixels: a word for each channel. Stencil is an integer in green.
pub(super) fn wide_format(format: u32) -> Format {
    let depth = Format::array(Encoding::Float, 32, 1);
    let both = Format { bytes: 16, ..depth }.with_channel(1, Channel::new(Encoding::Uint, 32, 32));
    match format {
        DEPTH_COMPONENT => both.with_channel(1, Channel::ABSENT),
        STENCIL_INDEX => both.with_channel(0, Channel::ABSENT),
        DEPTH_STENCIL => both,
        _ => Format::RGBA32F,
    }
}

/// The operations as they are set, for pixels of a format.
pub(super) struct Adjustment<'a> {
    context: &'a Context,
    format: u32,
    terms: [[f32; 2]; 4],
    shift: i32,
    offset: i32,
    maps_colors: bool,
    maps_stencil: bool,
}

impl Adjustment<'_> {
    /// Whether it changes any pixel.
    pub fn is_active(&self) -> bool {
        let scales = |count: usize| self.terms[..count].iter().any(|&own| own != [1.0, 0.0]);
        let moves_stencil = self.maps_stencil || (self.shift, self.offset) != (0, 0);
        match self.format {
            COLOR_INDEX => true,
            DEPTH_COMPONENT => scales(1),
            STENCIL_INDEX => moves_stencil,
            DEPTH_STENCIL => scales(1) || moves_stencil,
            RED_INTEGER..=LUMINANCE_ALPHA_INTEGER_EXT | RG_INTEGER => false,
            _ => scales(4) || self.maps_colors,
        }
    }

    fn map(&self, name: u32) -> &[f32] {
        self.context
            .legacy
            .pixel_maps
            .get(&name)
            .map_or(&[0.0], Vec::as_slice)
    }

    fn look_up(&self, name: u32, index: u32) -> f32 {
        self.map(name)[index as usize % self.map(name).len()]
    }

    fn shifted(&self, index: u32) -> u32 {
        let shifted = match self.shift {
            0.. => index.unbounded_shl(self.shift as u32),
            _ => index.unbounded_shr(self.shift.unsigned_abs()),
        };
        shifted.wrapping_add_signed(self.offset)
    }

    pub fn apply(&self, texel: Texel) -> Texel {
        let scaled = |c: usize| f32::from_bits(texel[c]) * self.terms[c][0] + self.terms[c][1];
        let each = |value: &dyn Fn(usize) -> f32| std::array::from_fn(|c| value(c).to_bits());
        match self.format {
            COLOR_INDEX => {
                each(&|c| self.look_up(PIXEL_MAP_I_TO_R + c as u32, self.shifted(texel[1])))
            }
            DEPTH_COMPONENT | STENCIL_INDEX | DEPTH_STENCIL => {
                let stencil = match self.maps_stencil {
                    true => self
                        .look_up(PIXEL_MAP_S_TO_S, self.shifted(texel[1]))
                        .round() as u32,
                    false => self.shifted(texel[1]),
                };
                [scaled(0).clamp(0.0, 1.0).to_bits(), stencil, 0, 0]
            }
            _ if self.maps_colors => each(&|c| {
                let map = self.map(PIXEL_MAP_R_TO_R + c as u32);
                map[(scaled(c).clamp(0.0, 1.0) * (map.len() - 1) as f32).round() as usize]
            }),
            _ => each(&scaled),
        }
    }
}

/// The device converts no float or bit to an index.
fn is_odd_index((format, ty): (u32, u32)) -> bool {
    matches!(format, STENCIL_INDEX | COLOR_INDEX) && matches!(ty, BITMAP | FLOAT | HALF_FLOAT)
}

impl Context {
    pub(super) fn adjustment(&self, format: u32) -> Adjustment<'_> {
        let value = |name| self.legacy.parameter(Owner::Pixels, name)[0];
        let mut terms = COLOR_TERMS;
        if matches!(format, DEPTH_COMPONENT | DEPTH_STENCIL) {
            terms[0] = [DEPTH_SCALE, DEPTH_BIAS];
        }
        Adjustment {
            context: self,
            format,
            terms: terms.map(|names| names.map(|name| value(name) as f32)),
            shift: value(INDEX_SHIFT).round() as i32,
            offset: value(INDEX_OFFSET).round() as i32,
            maps_colors: value(MAP_COLOR) != 0.0,
            maps_stencil: value(MAP_STENCIL) != 0.0,
        }
    }

    /// Whether pixels of a format and type must go through the host.
    pub(super) fn adjusts(&self, layout: (u32, u32)) -> bool {
        let may_change = self.legacy.attributes.parameters.has_any(Owner::Pixels);
        layout.0 == COLOR_INDEX
            || is_odd_index(layout)
            || (may_change && self.adjustment(layout.0).is_active())
    }

    /// The client's picture after all operations, row by row, or `None` for a null pointer.
    pub(super) fn unpack_adjusted(
        &self,
        (size, is_3d): ([u32; 3], bool),
        (layout, given): ((u32, u32), Format),
        data: &dyn Pointer,
    ) -> Result<Option<Vec<Texel>>> {
        let region = Region {
            offset: [0; 3],
            size,
        };
        let (rows, total) = self.unpack.layout(size, given, is_3d)?;
        let bits = self
            .unpack
            .bits([size[0], size[1].saturating_mul(size[2])])?;
        let Some(mut bytes) = self.unpacked(
            if layout.1 == BITMAP {
                bits.total
            } else {
                total
            },
            data,
        )?
        else {
            return Ok(None);
        };
        if let Some(unit) = self.unpack.swapped_unit(layout.1) {
            swap_bytes(bytes.to_mut(), (region, rows), unit);
        }
        let (adjustment, mut texels) = (
            self.adjustment(layout.0),
            memory::with_capacity(region.count())?,
        );
        for (y, z) in region.rows() {
            texels.extend((0..size[0] as usize).map(|x| {
                if layout.1 == BITMAP {
                    let (byte, mask) = bits.place(x, z * size[1] as usize + y);
                    return adjustment.apply([0, u32::from(bytes[byte] & mask != 0), 0, 0]);
                }
                let mut texel = given.decode(&bytes[rows.at(y, z)][x * usize::from(given.bytes)..]);
                if is_odd_index(layout) {
                    texel[1] = f32::from_bits(texel[1]) as i32 as u32;
                }
                adjustment.apply(texel)
            }));
        }
        Ok(Some(texels))
    }

    /// The texels of a transfer's box, in the wide format of pixels of `format`.
    pub(super) fn read_wide(&self, transfer: &Transfer, format: u32) -> Result<Vec<Texel>> {
        let rows = Rows::tight(wide_format(format), transfer.region.size, 1);
        let mut texels = memory::with_capacity(transfer.region.count())?;
        texels.resize(transfer.region.count(), [0; 4]);
        let command = sim_device::Command::ReadImage(Transfer { rows, ..*transfer });
        self.queue.read(&command, texels.as_mut_bytes())?;
        Ok(texels)
    }

    /// The reverse.
    pub(super) fn write_wide(&self, transfer: &Transfer, format: u32, texels: &[Texel]) -> Result {
        let rows = Rows::tight(wide_format(format), transfer.region.size, 1);
        let command = sim_device::Command::WriteImage(Transfer { rows, ..*transfer });
        Ok(self.queue.write(&command, texels.as_bytes()).map(drop)?)
    }

    /// Reads pixels through all operations. Luminance is the sum of the colours.
    pub(super) fn pack_adjusted(
        &self,
        (transfer, total): (Transfer, usize),
        (layout, clamps): ((u32, u32), bool),
        data: &mut dyn PointerMut,
    ) -> Result {
        let (texels, adjustment) = (
            self.read_wide(&transfer, layout.0)?,
            self.adjustment(layout.0),
        );
        let finished = |texel: Texel| {
            let mut texel = adjustment.apply(texel);
            let mut color = texel.map(f32::from_bits);
            if is_odd_index(layout) {
                texel[1] = (texel[1] as f32).to_bits();
            }
            if matches!(layout.0, DEPTH_COMPONENT | STENCIL_INDEX | DEPTH_STENCIL) {
                return texel;
            } else if matches!(layout.0, LUMINANCE | LUMINANCE_ALPHA) {
                color[0] += color[1] + color[2];
            }
            color.map(|c| if clamps { c.clamp(0.0, 1.0) } else { c }.to_bits())
        };
        let (Transfer { region, rows, .. }, mut texels) = (transfer, texels.into_iter());
        self.packed(total, data, |bytes| {
            for (y, z) in region.rows() {
                let places = bytes[rows.at(y, z)].chunks_mut(rows.format.bytes.into());
                (places.zip(&mut texels))
                    .for_each(|(place, own)| rows.format.encode(finished(own), place));
            }
            (self.pack.swapped_unit(layout.1))
                .inspect(|&unit| swap_bytes(bytes, (region, rows), unit));
            Ok(())
        })
    }

    /// A map of `glPixelMap*`.
    pub fn pixel_map(&self, name: u32) -> Result<&[f32]> {
        self.check_legacy()?;
        if !(PIXEL_MAP_I_TO_I..=PIXEL_MAP_A_TO_A).contains(&name) {
            return Err(bad_enum("a pixel map", name));
        }
        Ok(self
            .legacy
            .pixel_maps
            .get(&name)
            .map_or(&[0.0], Vec::as_slice))
    }

    /// `glPixelMap*`, with values of a type.
    pub fn set_pixel_map(
        &mut self,
        name: u32,
        (count, ty): (i32, u32),
        data: &dyn Pointer,
    ) -> Result {
        self.pixel_map(name)?;
        let (count, format) = (not_negative("size", count)?, map_format(name, ty));
        ensure!(
            (1..=MAX_MAP).contains(&count) && (name > PIXEL_MAP_I_TO_A || count.is_power_of_two()),
            INVALID_VALUE,
            "{} cannot have {count} entries",
            name_of(name)
        );
        if let Some(bytes) = self.unpacked(count * usize::from(format.bytes), data)? {
            let values = bytes.chunks(format.bytes.into()).map(|own| {
                match (format.decode(own)[0], format.channels[0].encoding) {
                    (index, Encoding::Uint) => index as f32,
                    (bits, _) if name < PIXEL_MAP_I_TO_R => f32::from_bits(bits),
                    (bits, _) => f32::from_bits(bits).clamp(0.0, 1.0),
                }
            });
            let values = values.collect();
            self.legacy.pixel_maps.insert(name, values);
        }
        Ok(())
    }

    /// `glGetPixelMap*`, as values of a type.
    pub fn read_pixel_map(&self, name: u32, ty: u32, data: &mut dyn PointerMut) -> Result {
        let (map, format) = (self.pixel_map(name)?, map_format(name, ty));
        self.packed(map.len() * usize::from(format.bytes), data, |bytes| {
            for (place, &value) in bytes.chunks_mut(format.bytes.into()).zip(map) {
                let is_index = format.channels[0].encoding == Encoding::Uint;
                format.encode(
                    [if is_index {
                        value.round() as u32
                    } else {
                        value.to_bits()
                    }; 4],
                    place,
                );
            }
            Ok(())
        })
    }
}

/// How an entry of a map is given in a type. Integers are indices, or fractions of a colour.
fn map_format(name: u32, ty: u32) -> Format {
    let integer = if name < PIXEL_MAP_I_TO_R {
        Encoding::Uint
    } else {
        Encoding::Unorm
    };
    match ty {
        FLOAT => Format::R32F,
        UNSIGNED_SHORT => Format::array(integer, 16, 1),
        _ => Format::array(integer, 32, 1),
    }
}
