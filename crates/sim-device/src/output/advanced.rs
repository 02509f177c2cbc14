//! The equations of `GL_KHR_blend_equation_advanced`, on premultiplied colours.

use nir_core::AdvancedBlend::{self, *};
use sim_runtime::{LANES, Row, Simd, clamp};

use crate::texels::codec::Rows;

type Rgb = [f32; 3];

#[inline(always)]
fn each(colour: Rgb, change: impl Fn(f32) -> f32) -> Rgb {
    [change(colour[0]), change(colour[1]), change(colour[2])]
}

#[inline(always)]
fn luminosity([red, green, blue]: Rgb) -> f32 {
    0.30 * red + 0.59 * green + 0.11 * blue
}

/// The least and the greatest channel.
#[inline(always)]
fn extremes([red, green, blue]: Rgb) -> (f32, f32) {
    (red.min(green).min(blue), red.max(green).max(blue))
}

/// Moves a colour to the luminosity of another, and then towards grey until it is in range.
#[inline(always)]
fn with_luminosity(colour: Rgb, of: Rgb) -> Rgb {
    let (wanted, own) = (luminosity(of), luminosity(colour));
    let moved = each(colour, |channel| channel + (wanted - own));
    let (least, greatest) = extremes(moved);
    let scale = if least < 0.0 && least < wanted {
        wanted / (wanted - least)
    } else if greatest > 1.0 && greatest > wanted {
        (1.0 - wanted) / (greatest - wanted)
    } else {
        1.0
    };
    each(moved, |channel| wanted + (channel - wanted) * scale)
}

#[inline(always)]
fn with_saturation(colour: Rgb, of: Rgb) -> Rgb {
    let ((least, greatest), (low, high)) = (extremes(colour), extremes(of));
    let scale = if greatest > least {
        (high - low) / (greatest - least)
    } else {
        0.0
    };
    each(colour, |channel| (channel - least) * scale)
}

/// Multiplies where the light is dark, and screens where it is bright.
#[inline(always)]
fn hard_light(light: f32, lit: f32) -> f32 {
    if light <= 0.5 {
        2.0 * light * lit
    } else {
        1.0 - 2.0 * (1.0 - light) * (1.0 - lit)
    }
}

#[inline(always)]
fn soft_light(light: f32, lit: f32) -> f32 {
    let reach = if light <= 0.5 {
        lit * (1.0 - lit)
    } else if lit <= 0.25 {
        lit * ((16.0 * lit - 12.0) * lit + 3.0)
    } else {
        lit.sqrt() - lit
    };
    lit + (2.0 * light - 1.0) * reach
}

#[inline(always)]
fn dodge(light: f32, lit: f32) -> f32 {
    let brightened = if light < 1.0 {
        (lit / (1.0 - light)).min(1.0)
    } else {
        1.0
    };
    if lit <= 0.0 { 0.0 } else { brightened }
}

/// `overlap` gives the colour where the source and the destination both cover the pixel.
#[inline(always)]
fn composite(rows: (&Rows, &Rows, &mut Rows), overlap: impl Fn(Rgb, Rgb) -> Rgb) {
    let (source, destination, result) = rows;
    for lane in 0..LANES {
        let straight = |rows: &Rows| {
            let channel = |index: usize| f32::from_bits(rows[index].0[lane]);
            let alpha = channel(3);
            (
                each([channel(0), channel(1), channel(2)], |own| {
                    if alpha == 0.0 { 0.0 } else { own / alpha }
                }),
                alpha,
            )
        };
        let ((new, above), (old, below)) = (straight(source), straight(destination));
        let (mixed, shares) = (
            overlap(new, old),
            [above * below, above * (1.0 - below), below * (1.0 - above)],
        );
        for index in 0..3 {
            result[index].0[lane] =
                (mixed[index] * shares[0] + new[index] * shares[1] + old[index] * shares[2])
                    .to_bits();
        }
        result[3].0[lane] = (shares[0] + shares[1] + shares[2]).to_bits();
    }
}

/// The same for an equation that takes each channel by itself.
#[inline(always)]
fn separable(rows: (&Rows, &Rows, &mut Rows), overlap: impl Fn(f32, f32) -> f32) {
    composite(
        rows,
        #[inline(always)]
        |new, old| {
            [
                overlap(new[0], old[0]),
                overlap(new[1], old[1]),
                overlap(new[2], old[2]),
            ]
        },
    );
}

/// The source is clamped first if the format has a least value.
#[inline(never)]
pub(super) fn blend(
    mode: AdvancedBlend,
    (source, least): ([&Row; 4], Option<f32>),
    destination: &Rows,
    result: &mut Rows,
) {
    let mut source = source.map(|row| *row);
    if let Some(least) = least {
        for word in source.iter_mut().flat_map(|row| &mut row.0) {
            *word = clamp(f32::from_bits(*word), least).to_bits();
        }
    }
    let rows = (&source, destination, result);
    Simd::preferred().run(
        #[inline(always)]
        || match mode {
            Multiply => separable(rows, |new, old| new * old),
            Screen => separable(rows, |new, old| new + old - new * old),
            Overlay => separable(rows, |new, old| hard_light(old, new)),
            Darken => separable(rows, f32::min),
            Lighten => separable(rows, f32::max),
            ColorDodge => separable(rows, dodge),
            ColorBurn => separable(rows, |new, old| 1.0 - dodge(1.0 - new, 1.0 - old)),
            HardLight => separable(rows, hard_light),
            SoftLight => separable(rows, soft_light),
            Difference => separable(rows, |new, old| (old - new).abs()),
            Exclusion => separable(rows, |new, old| new + old - 2.0 * new * old),
            Hue => composite(
                rows,
                #[inline(always)]
                |new, old| with_luminosity(with_saturation(new, old), old),
            ),
            Saturation => composite(
                rows,
                #[inline(always)]
                |new, old| with_luminosity(with_saturation(old, new), old),
            ),
            Color => composite(rows, with_luminosity),
            Luminosity => composite(
                rows,
                #[inline(always)]
                |new, old| with_luminosity(old, new),
            ),
        },
    );
}
