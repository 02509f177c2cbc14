//! Linear scan. Each group has one register, or one spill slot, for its whole life.

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap};

use cranelift_entity::SecondaryMap;

use super::coalesce::Groups;
use super::select::Virtuals;
use crate::isa::{Place, Virtual};

pub struct Allocation {
    pub places: SecondaryMap<Virtual, Option<Place>>,
    /// The first of the registers that spilled operands pass through.
    pub first_temporary: u32,
    /// The number of groups in slots.
    pub spills: u32,
}

pub fn allocate(groups: &Groups, values: &Virtuals, registers: u32) -> Allocation {
    let mut allocation = scan(groups, values, registers);
    if allocation.spills > 0 {
        // Arithmetic has three sources at most, and a result may take the place of the first.
        let wide = values.values().any(|value| value.bits == 64);
        allocation = scan(
            groups,
            values,
            if wide {
                (registers - 6) & !1
            } else {
                registers - 3
            },
        );
        assign_slots(groups, values, &mut allocation);
    }
    for (value, leader) in groups.leader.iter() {
        allocation.places[value] = leader.and_then(|leader| allocation.places[leader]);
    }
    allocation
}

fn width(values: &Virtuals, value: Virtual) -> usize {
    1 + usize::from(values[value].bits == 64)
}

/// Gives registers to as many groups as fit. When none is free, the group that ends last goes without.
fn scan(groups: &Groups, values: &Virtuals, registers: u32) -> Allocation {
    let mut allocation = Allocation {
        places: SecondaryMap::with_capacity(values.len()),
        first_temporary: registers,
        spills: 0,
    };
    // For each register, the point from which it is free, and the group that has it until then.
    let mut owners = vec![(0, Virtual::from_u32(0)); registers as usize];
    for &((start, end), group) in &groups.spans {
        let width = width(values, group);
        let is_free = |run: &[(u32, Virtual)]| run.iter().all(|owner| owner.0 <= start);
        let Some(index) = owners.chunks_exact(width).position(is_free).or_else(|| {
            let busy_until = |run: &[(u32, Virtual)]| {
                run.iter()
                    .map(|owner| owner.0)
                    .filter(|&until| until > start)
                    .min()
            };
            let (index, run) = owners
                .chunks_exact(width)
                .enumerate()
                .max_by_key(|(_, run)| busy_until(run))?;
            (busy_until(run) > Some(end)).then_some(index)
        }) else {
            allocation.spills += 1;
            continue;
        };
        for register in index * width..(index + 1) * width {
            let (until, victim) = owners[register];
            if until > start {
                allocation.places[victim] = None;
                allocation.spills += 1;
                for owner in owners.iter_mut().filter(|owner| owner.1 == victim) {
                    owner.0 = 0;
                }
            }
            owners[register] = (end, group);
        }
        allocation.places[group] = Some(Place::Register((index * width) as u32));
    }
    allocation
}

fn assign_slots(groups: &Groups, values: &Virtuals, allocation: &mut Allocation) {
    // Single slots and pairs are reused apart, so that pairs never fragment.
    let mut free = [BTreeSet::new(), BTreeSet::new()];
    let mut busy = BinaryHeap::<Reverse<(u32, usize, u32)>>::new();
    let mut next = 0;
    for &((start, end), group) in &groups.spans {
        if allocation.places[group].is_some() {
            continue;
        }
        while let Some(&Reverse((until, width, slot))) = busy.peek()
            && until <= start
        {
            free[width - 1].insert(slot);
            busy.pop();
        }
        let width = width(values, group);
        let slot = free[width - 1].pop_first().unwrap_or_else(|| {
            let slot = u32::next_multiple_of(next, width as u32);
            next = slot + width as u32;
            slot
        });
        busy.push(Reverse((end, width, slot)));
        allocation.places[group] = Some(Place::Slot(slot));
    }
}
