//! The points at which `--uniform NAME=LOW..HIGH` is tried.

use anyhow::{Context, ensure};
use nir_core::Base;
use shader_test::noise;

use super::invent::{rounded, seed_of};
use super::uniforms::{Given, base_of, numbers};

/// How many points lie between the two ends.
const INNER_POINTS: usize = 8;

/// A range whose magnitudes differ by more than this factor is spread over them.
const WIDE: f64 = 100.0;

/// A point in the part with this number, among [`INNER_POINTS`] parts of a range.
fn point(low: f64, high: f64, part: usize, jitter: f64) -> f64 {
    let share = (part as f64 + 0.1 + 0.8 * jitter) / INNER_POINTS as f64;
    let (has_zero, top) = (low <= 0.0 && high >= 0.0, low.abs().max(high.abs()));
    let bottom = if has_zero {
        1.0
    } else {
        low.abs().min(high.abs())
    };
    let half = INNER_POINTS as f64 / 2.0;
    if low < 0.0 && high > 0.0 && part == (-low / (high - low) * 2.0 * half) as usize {
        return 0.0;
    } else if top <= WIDE * bottom {
        return low + (high - low) * share;
    }
    let magnitude = bottom * (top / bottom).powf(share);
    let signs = if part.is_multiple_of(2) {
        [1.0, -1.0]
    } else {
        [-1.0, 1.0]
    };
    let mut candidates = signs.into_iter().map(|sign| sign * magnitude);
    candidates
        .find(|value| (low..=high).contains(value))
        .unwrap_or(high)
}

/// The values of a flag in each trial, if it is a range: its ends first.
fn values(given: &Given, seed: u64) -> anyhow::Result<Option<Vec<String>>> {
    let Some((low, high)) = given.value.split_once("..") else {
        return Ok(None);
    };
    let base = base_of(&given.member.ty);
    let parse = |end| -> anyhow::Result<Vec<f64>> {
        let finite = |word: &String| word.parse().ok().filter(|number: &f64| number.is_finite());
        let all: Option<Vec<f64>> = numbers(end, base)?.iter().map(finite).collect();
        all.filter(|all| !all.is_empty())
            .context("each end of a range must be a finite decimal number")
    };
    let (lows, highs) = (parse(low)?, parse(high)?);
    ensure!(
        lows.len() == highs.len(),
        "the two ends have different numbers of values"
    );
    ensure!(
        lows.iter().zip(&highs).all(|(low, high)| low <= high),
        "the range ends before it starts"
    );
    let seed = seed_of(given.name, seed);
    let inner = (0..INNER_POINTS).map(|trial| {
        let numbers = (0..)
            .zip(lows.iter().zip(&highs))
            .map(|(component, (&low, &high))| {
                // Each range goes through its parts in an order of its own, so that two do not rise together.
                let key =
                    |part: &usize| noise(seed.wrapping_add(component), *part as u64).to_bits();
                let mut order: Vec<usize> = (0..INNER_POINTS).collect();
                order.sort_by_key(key);
                let value = point(low, high, order[trial], noise(!seed, trial as u64));
                // A narrow range far from zero needs more digits.
                let digits = 4 + (value.abs() / (high - low)).log10().clamp(0.0, 12.0) as usize;
                let value = if base == Base::Float {
                    rounded(value, digits)
                } else {
                    value.round()
                };
                (value.clamp(low, high) + 0.0).to_string()
            });
        numbers.collect::<Vec<_>>().join(",")
    });
    Ok(Some(
        [low, high]
            .map(|end| end.trim().to_owned())
            .into_iter()
            .chain(inner)
            .collect(),
    ))
}

/// The label and the settings of each trial. All ranges move in each one.
pub(super) fn trials<'a>(
    settings: &[Given<'a>],
    seed: u64,
) -> anyhow::Result<Vec<(String, Vec<Given<'a>>)>> {
    let range = |given: &Given| {
        values(given, seed).with_context(|| format!("--uniform {}={}", given.name, given.value))
    };
    let ranges = settings
        .iter()
        .map(range)
        .collect::<anyhow::Result<Vec<_>>>()?;
    let mut trials = Vec::<(String, _)>::new();
    for trial in 0..2 + INNER_POINTS {
        let (mut labels, mut own) = (Vec::new(), settings.to_vec());
        for (given, values) in own.iter_mut().zip(&ranges) {
            if let Some(values) = values {
                given.value.clone_from(&values[trial]);
                labels.push(format!("{}={}", given.name, given.value));
            }
        }
        let label = labels.join(" ");
        if trials.iter().all(|(known, _)| *known != label) {
            trials.push((label, own));
        }
    }
    Ok(trials)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn points(low: f64, high: f64) -> Vec<f64> {
        (0..INNER_POINTS)
            .map(|part| point(low, high, part, 0.5))
            .collect()
    }

    #[test]
    fn points_stay_inside_and_cover_the_magnitudes() {
        for (low, high) in [
            (0.0, 1.0),
            (-1.0, 1.0),
            (0.0, 1e8),
            (-1e8, 3.0),
            (1e-9, 1e-1),
            (-1e9, -10.0),
        ] {
            assert!(
                points(low, high)
                    .iter()
                    .all(|value| (low..=high).contains(value))
            );
        }
        let decades: Vec<i32> = points(0.0, 1e8)
            .iter()
            .map(|value| value.log10() as i32)
            .collect();
        assert_eq!(decades, [0, 1, 2, 3, 4, 5, 6, 7]);
        assert!(points(-1.0, 3.0).contains(&0.0));
    }
}
