//! Numbers things that take runs of consecutive locations.

use hashbrown::HashMap;
use nir_core::{Base, Scalar};

use crate::{Checked, ErrorKind};

/// Something that needs locations.
pub(crate) struct Request<'a> {
    pub name: &'a str,
    pub count: u32,
    /// Where it must start, if that is given.
    pub location: Option<u32>,
    /// Two requests may share a location if their masks do not meet.
    pub mask: u8,
}

/// The components of one location must be all floats or all integers, and of one size.
#[derive(Default)]
pub(crate) struct SharedLocations(HashMap<u64, (bool, u8)>);

impl SharedLocations {
    pub fn add(&mut self, name: &str, location: u64, scalar: Scalar) -> Checked {
        let kind = (scalar.base == Base::Float, scalar.bits);
        if *self.0.entry(location).or_insert(kind) != kind {
            return Err(ErrorKind::Overlap.of(
                name,
                format!("`{name}` shares a location with another type of number"),
            ));
        }
        Ok(())
    }
}

/// The mask of `count` components from `first` on.
pub(crate) fn component_mask(first: u32, count: u8) -> u8 {
    (((1u32 << count) - 1) << first.min(4)) as u8
}

/// Gives the first location of each request. Given locations are kept; the other requests get
/// the first free run, in their order.
pub(crate) fn assign(what: &str, requests: &[Request], limit: u32) -> Checked<Vec<u32>> {
    // For each location: whether anything has it, and the masks of what does.
    let mut taken: Vec<Option<u8>> = Vec::new();
    for request in requests {
        let Some(first) = request.location else {
            continue;
        };
        let name = request.name;
        let end = first.saturating_add(request.count);
        if end > limit {
            return Err(ErrorKind::Limit.of(
                name,
                format!(
                    "{what} `{name}` at location {first} is past the limit of {limit} locations"
                ),
            ));
        }
        taken.resize(taken.len().max(end as usize), None);
        for location in first..end {
            let mask = taken[location as usize].get_or_insert(0);
            if *mask & request.mask != 0 {
                return Err(ErrorKind::Overlap.of(
                    name,
                    format!("{what} `{name}` overlaps another at location {location}"),
                ));
            }
            *mask |= request.mask;
        }
    }
    let mut gaps = free_runs(&taken, limit);
    let first_location = |request: &Request| {
        if let Some(location) = request.location {
            return Ok(location);
        }
        let gap = gaps
            .iter_mut()
            .find(|gap| gap.len() >= request.count as usize);
        let gap = gap.ok_or_else(|| {
            let name = request.name;
            ErrorKind::Limit.of(
                name,
                format!(
                    "there is no room for {what} `{name}` within the limit of {limit} locations"
                ),
            )
        })?;
        gap.start += request.count;
        Ok(gap.start - request.count)
    };
    requests.iter().map(first_location).collect()
}

fn free_runs(taken: &[Option<u8>], limit: u32) -> Vec<std::ops::Range<u32>> {
    let mut runs = Vec::new();
    let mut start = 0;
    for (location, _) in (0..).zip(taken).filter(|(_, mask)| mask.is_some()) {
        if start < location {
            runs.push(start..location);
        }
        start = location + 1;
    }
    runs.push(start..limit);
    runs
}
