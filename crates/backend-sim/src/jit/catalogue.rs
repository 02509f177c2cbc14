//! What the generated code needs to know about textures and buffers whose handles and slots it computes.
//!
//! The code has a case for each plan that the bound textures had when it was made. It finds the case,
//! the sizes and the addresses of a handle in a table, which each run fills.

use nir_core::{Dimension, Space};
use sim_runtime::LookupPlan;
use smallvec::SmallVec;

use super::supply::{Binding, Handle, Property, Region, Supply, Texels};
use crate::units::Resources;

/// The table of addresses that a run gives its code.
pub type Addresses = SmallVec<[*const u32; 128]>;

/// The most plans that get a case. Lookups in other textures call the texture unit.
const MAX_PLANS: usize = 8;

/// The words of a table's entry. The last entry stands for all handles that are not bound.
pub const ENTRY_WORDS: u32 = 16;
/// The word with the number of the texture's plan, which is all ones if it has no case.
pub const PLAN_WORD: u32 = 0;
/// The word with the number of the base level's address. Those of the other levels follow it.
pub const ADDRESS_WORD: u32 = 1;

/// What the other words hold.
const PROPERTIES: [Property; 11] = {
    use Property::*;
    [
        Size(0),
        Size(1),
        Size(2),
        LastLevel,
        Bias,
        MinLod,
        MaxLod,
        Border(0),
        Border(1),
        Border(2),
        Border(3),
    ]
};

impl Property {
    /// Its word in an entry.
    pub fn place(self) -> u32 {
        let index = PROPERTIES.iter().position(|&own| own == self);
        2 + index.expect("all are listed") as u32
    }
}

/// The textures, or the images, that lookups of one dimension can name.
#[derive(Clone, PartialEq, Eq)]
pub struct Catalogue {
    pub is_image: bool,
    pub dimension: Dimension,
    pub plans: Vec<LookupPlan>,
}

impl Catalogue {
    /// With the plans of what is bound now.
    pub fn new(is_image: bool, dimension: Dimension, resources: &Resources) -> Self {
        let mut catalogue = Self {
            is_image,
            dimension,
            plans: Vec::new(),
        };
        let mut plans = Vec::new();
        for (_, plan) in catalogue.bound(resources).flatten() {
            if plans.len() < MAX_PLANS && !plans.contains(&plan) {
                plans.push(plan);
            }
        }
        catalogue.plans = plans;
        catalogue
    }

    fn bound<'a>(
        &self,
        resources: &Resources<'a>,
    ) -> impl Iterator<Item = Option<(Texels<'a>, LookupPlan)>> {
        let Self {
            is_image,
            dimension,
            ..
        } = *self;
        (0..resources.handles(is_image)).map(move |number| {
            let handle = Handle::Constant(number);
            Binding {
                handle,
                is_image,
                dimension,
            }
            .find(resources)
        })
    }

    /// Makes the table, and appends the addresses that it refers to. `None` if code that was made
    /// for these bindings would have a case that this lacks.
    pub fn table(
        &self,
        resources: &Resources,
        addresses: &mut Addresses,
    ) -> Option<Vec<[u32; ENTRY_WORDS as usize]>> {
        let mut table = Vec::with_capacity(resources.handles(self.is_image) as usize + 1);
        for found in self.bound(resources).chain([None]) {
            let entry = table.push_mut([u32::MAX; ENTRY_WORDS as usize]);
            let Some((texels, plan)) = found else {
                continue;
            };
            let number = match self.plans.iter().position(|own| *own == plan) {
                Some(number) => number,
                None if self.plans.len() == MAX_PLANS => continue,
                None => return None,
            };
            entry[PLAN_WORD as usize] = number as u32;
            entry[ADDRESS_WORD as usize] = addresses.len() as u32;
            let count = match texels {
                Texels::Image(_) => 4,
                Texels::Sampled(unit) if unit.has_border() => PROPERTIES.len(),
                Texels::Sampled(_) => 7,
            };
            for (word, property) in entry[2..].iter_mut().zip(&PROPERTIES[..count]) {
                *word = property.of(texels);
            }
            let address = |level| Region::Level(0, level).address(resources, &[texels]);
            addresses.extend((0..texels.levels().len()).map(address));
        }
        Some(table)
    }
}

/// For each slot of a space and one more, the number of its address, which is appended, and its length.
pub fn slot_table(space: Space, resources: &Resources, addresses: &mut Addresses) -> Vec<[u32; 2]> {
    let entry = |slot| {
        addresses.push(Region::Buffer(space, slot).address(resources, &[]));
        [
            addresses.len() as u32 - 1,
            Supply::Length(space, slot).word(resources, &[]),
        ]
    };
    (0..=resources.slots(space)).map(entry).collect()
}

impl Resources<'_> {
    /// How many buffers are bound in a space.
    pub(super) fn slots(&self, space: Space) -> u32 {
        match space {
            Space::Uniform => self.bindings.uniform_buffers.len() as u32,
            _ => self.bindings.storage_buffers.len() as u32,
        }
    }

    /// How many images or textures are bound.
    pub(super) fn handles(&self, is_image: bool) -> u32 {
        match is_image {
            true => self.bindings.images.len() as u32,
            false => self.bindings.textures.len() as u32,
        }
    }
}
