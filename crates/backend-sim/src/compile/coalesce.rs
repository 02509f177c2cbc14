//! Joins the two sides of each copy whose lives do not overlap, so that the copy costs nothing.

use std::collections::BTreeMap;

use cranelift_entity::SecondaryMap;
use hashbrown::HashMap;

use super::liveness::{LiveRanges, Range};
use crate::isa::{Code, Operation, Virtual};

/// Failed attempts stop after this many ranges, counted per operand of a copy, to stay linear.
const EFFORT: usize = 32;

/// Values that share a place. Each group is named by one of its members.
pub struct Groups {
    /// Each value's group.
    pub leader: SecondaryMap<Virtual, Option<Virtual>>,
    /// Each group with the range that covers all its members, in the order of their starts.
    pub spans: Vec<(Range, Virtual)>,
}

struct Group {
    members: Vec<Virtual>,
    /// Each range's end, by its start.
    ranges: BTreeMap<u32, u32>,
}

pub fn coalesce(code: &Code, ranges: &LiveRanges) -> Groups {
    let mut leader = SecondaryMap::<Virtual, Option<Virtual>>::new();
    let mut groups = HashMap::<Virtual, Group>::new();
    let mut effort = 0;
    // A loop's back edge runs more often than its entry, so later copies choose first.
    let copies = (0..code.len())
        .rev()
        .map(|index| code.get(index))
        .filter(|copy| copy.operation == Operation::Copy);
    for (result, source) in copies.flat_map(|copy| copy.results.iter().zip(copy.sources)) {
        let (Some(result), Some(source)) = (result.as_virtual(), source.as_virtual()) else {
            continue;
        };
        let mut pair = [result, source].map(|value| {
            *leader[value].get_or_insert_with(|| {
                groups.insert(
                    value,
                    Group {
                        members: vec![value],
                        ranges: ranges[value].iter().copied().collect(),
                    },
                );
                value
            })
        });
        pair.sort_by_key(|group| groups[group].ranges.len());
        let [small, large] = pair;
        effort += EFFORT;
        if small == large || groups[&small].ranges.len() > effort {
            continue;
        }
        let overlaps = |(&start, &end): (&u32, &u32)| {
            groups[&large]
                .ranges
                .range(..end)
                .next_back()
                .is_some_and(|(_, &other_end)| other_end > start)
        };
        if let Some(tried) = groups[&small].ranges.iter().position(overlaps) {
            effort -= tried;
            continue;
        }
        let absorbed = groups.remove(&small).expect("every leader has a group");
        for &member in &absorbed.members {
            leader[member] = Some(large);
        }
        let group = groups.get_mut(&large).expect("every leader has a group");
        group.members.extend(absorbed.members);
        group.ranges.extend(absorbed.ranges);
    }

    let mut covers = SecondaryMap::<Virtual, Range>::with_default((u32::MAX, 0));
    for (value, pieces) in ranges.iter() {
        let cover = &mut covers[*leader[value].get_or_insert(value)];
        *cover = pieces.iter().fold(*cover, |cover, piece| {
            (cover.0.min(piece.0), cover.1.max(piece.1))
        });
    }
    let mut spans: Vec<_> = covers
        .iter()
        .filter(|(_, cover)| cover.1 > 0)
        .map(|(value, &cover)| (cover, value))
        .collect();
    spans.sort();
    Groups { leader, spans }
}
