//! Finds the largest steps in a row of values that are costly to compute.

use std::collections::BinaryHeap;

use crate::Value;

/// The most steps that are looked for, and the most values that are computed for that.
const MAX_STEPS: usize = 4;
const MAX_PROBES: usize = 96;

/// The values at `index` and `index + 1`, which differ.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Step {
    pub index: usize,
    pub from: Value,
    pub to: Value,
}

/// The row has the indices 0 to `last`, and these two ends. The range whose ends are furthest
/// apart is always halved first. Steps that cancel each other exactly may be missed.
pub fn largest_steps(
    last: usize,
    ends: [Value; 2],
    mut value: impl FnMut(usize) -> Value,
) -> Vec<Step> {
    let mut points = vec![(0, ends[0]), (last, ends[1])];
    let range = |points: &[(usize, Value)], low: usize, high: usize| {
        let ((start, from), (end, to)) = (points[low], points[high]);
        (start < end && !from.is_same(to)).then(|| (from.gap(to, 0.0), low, high))
    };
    let mut ranges: BinaryHeap<_> = range(&points, 0, 1).into_iter().collect();
    let mut steps = Vec::new();
    while let Some((_, low, high)) = ranges.pop() {
        let ((index, from), (end, to)) = (points[low], points[high]);
        if index + 1 == end {
            steps.push(Step { index, from, to });
        } else {
            let (middle, new) = (index.midpoint(end), points.len());
            points.push((middle, value(middle)));
            ranges.extend(
                range(&points, low, new)
                    .into_iter()
                    .chain(range(&points, new, high)),
            );
        }
        if steps.len() == MAX_STEPS || (points.len() > MAX_PROBES && !steps.is_empty()) {
            break;
        }
    }
    steps
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_largest_step_comes_first_and_costs_few_probes() {
        let row = |index: usize| {
            Value::of(100.0 + f32::from(index > 17) + 50.0 * f32::from(index > 7000))
        };
        let mut probes = 0;
        let steps = largest_steps(10_000, [row(0), row(10_000)], |index| {
            probes += 1;
            row(index)
        });
        assert_eq!(
            steps.iter().map(|step| step.index).collect::<Vec<_>>(),
            [7000, 17]
        );
        assert!(probes <= 28);
    }
}
