//! Pictures, and maps of their errors.

use base64::prelude::{BASE64_STANDARD, Engine};
use maud::{Markup, html};
use shader_test::Picture;

use crate::output;

/// Errors are coloured by their logarithm, from the spacing of floats near 1 up to 1.
const LEAST_ERROR: f64 = 1e-7;
const RAMP: [[f32; 3]; 4] = [
    [0.1, 0.15, 0.55],
    [0.75, 0.1, 0.45],
    [1.0, 0.55, 0.05],
    [1.0, 1.0, 0.7],
];
const LEGEND: &str = "black is none, blue 1e-7 or less, orange 0.005, yellow 1 or more";

pub fn figure(picture: &Picture, caption: &str) -> Markup {
    let data = BASE64_STANDARD.encode(output::png(picture));
    html! { figure { img src={ "data:image/png;base64," (data) } alt=(caption); figcaption { (caption) } } }
}

/// A picture in dim grey, with some of its pixels in magenta.
pub fn marked(picture: &Picture, marks: &[usize], caption: &str) -> Markup {
    let dim = |color: &[f32; 4]| {
        let channels = color[..3].iter().map(|channel| {
            if channel.is_nan() {
                0.0
            } else {
                channel.clamp(0.0, 1.0)
            }
        });
        [channels.sum::<f32>() / 9.0; 4]
    };
    let mut colors: Vec<[f32; 4]> = picture.colors.iter().map(dim).collect();
    marks
        .iter()
        .for_each(|&pixel| colors[pixel] = [1.0, 0.0, 1.0, 1.0]);
    let size = picture.size;
    figure(&Picture { size, colors }, caption)
}

fn color(error: Option<f64>) -> [f32; 4] {
    let error = match error {
        None => return [0.35; 4],
        Some(0.0) => return [0.0; 4],
        Some(error) => error.clamp(LEAST_ERROR, 1.0),
    };
    let place = (1.0 - error.log(LEAST_ERROR)) as f32 * 3.0;
    let index = (place as usize).min(2);
    let channel = |channel: usize| {
        let (low, high) = (RAMP[index][channel], RAMP[index + 1][channel]);
        low + (high - low) * (place - index as f32)
    };
    [channel(0), channel(1), channel(2), 1.0]
}

/// `error` gives `None` for a pixel that was not looked at.
pub fn error_map(size: [u32; 2], error: impl Fn([u32; 2]) -> Option<f64>, title: &str) -> Markup {
    let pixels = (0..size[1]).flat_map(|y| (0..size[0]).map(move |x| [x, y]));
    let errors: Vec<Option<f64>> = pixels.map(error).collect();
    let grey = if errors.contains(&None) {
        ", grey not looked at"
    } else {
        ""
    };
    let colors = errors.into_iter().map(color).collect();
    figure(
        &Picture { size, colors },
        &format!("{title}: {LEGEND}{grey}"),
    )
}

pub fn difference_map([first, second]: [&Picture; 2], title: &str) -> Markup {
    let error = |[x, y]: [u32; 2]| {
        let index = y as usize * first.size[0] as usize + x as usize;
        let channels = first
            .colors
            .get(index)?
            .iter()
            .zip(second.colors.get(index)?);
        let distances = channels.map(|(&a, &b)| match (a.is_nan(), b.is_nan()) {
            (false, false) if a != b => f64::from(a - b).abs(),
            (true, false) | (false, true) => f64::INFINITY,
            _ => 0.0,
        });
        distances.reduce(f64::max)
    };
    error_map(first.size, error, title)
}
