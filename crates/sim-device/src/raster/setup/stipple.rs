//! Cuts a stippled line into dashes (OpenGL 4.5 compatibility, section 14.5.2.1).

use std::array::from_fn;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use super::{Corner, PIXEL};

/// The corner that lies a share of the way between two others, in the window.
fn between([first, second]: [Corner; 2], share: f64) -> Corner {
    let mix = |a: f64, b: f64| a + share * (b - a);
    let (near, far) = (f64::from(first.reciprocal), f64::from(second.reciprocal));
    let weight = |own: usize| {
        mix(
            f64::from(first.weights[own]) * near,
            f64::from(second.weights[own]) * far,
        ) / mix(near, far)
    };
    Corner {
        position: from_fn(|axis| {
            mix(first.position[axis].into(), second.position[axis].into()).round() as i32
        }),
        depth: mix(first.depth.into(), second.depth.into()) as f32,
        reciprocal: mix(near, far) as f32,
        weights: from_fn(|own| weight(own) as f32),
    }
}

/// The parts of a line that are drawn. `count` is the steps that its strip has taken, and is advanced.
pub(super) fn dashes(
    ends: [Corner; 2],
    (pattern, run): (u16, u16),
    count: &AtomicU32,
) -> impl Iterator<Item = [Corner; 2]> {
    let along = |axis: usize| ends[0].position[axis].abs_diff(ends[1].position[axis]);
    let length = f64::from(along(0).max(along(1))) / f64::from(PIXEL);
    let (start, run, steps) = (
        count.load(Relaxed),
        u32::from(run.max(1)),
        length.ceil() as u32,
    );
    count.store((start + length.round() as u32) % (16 * run), Relaxed);
    let is_drawn = move |step: &u32| pattern >> ((start + step) / run % 16) & 1 != 0;
    let mut next = 0;
    std::iter::from_fn(move || {
        let first = (next..steps).find(is_drawn)?;
        next = (first..steps).find(|step| !is_drawn(step)).unwrap_or(steps);
        Some([first, next].map(|step| between(ends, (f64::from(step) / length).min(1.0))))
    })
}
