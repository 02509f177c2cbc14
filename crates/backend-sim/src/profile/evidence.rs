//! What a profile's fields rest on.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::Profile;

/// Where the value of a field comes from, from the best evidence to none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Origin {
    /// It gives the bits of a recording of the device, and the other values do not.
    Recorded,
    /// It was read in the source of a driver for the device.
    #[serde(rename = "driver source")]
    DriverSource,
    /// It was read in the maker's documentation.
    Manual,
    /// Nothing confirms it.
    #[default]
    Assumed,
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Recorded => "recorded",
            Self::DriverSource => "driver source",
            Self::Manual => "manual",
            Self::Assumed => "assumed",
        })
    }
}

/// How a profile has fared beside its device.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Comparison {
    /// The device's own name for itself.
    pub device: String,
    /// The results that were compared.
    pub results: u64,
    /// Those that had the same bits.
    pub identical: u64,
}

/// The sources of a profile, and its comparison with the device if there has been one.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Evidence {
    /// By a field's path, such as `functions.sin`. A field that is not here is assumed.
    pub sources: BTreeMap<String, Origin>,
    /// How many of the device's results it has given.
    pub compared: Option<Comparison>,
}

impl Comparison {
    /// The share of identical results. It is rounded down, so that 100% means all of them.
    pub fn percentage(identical: u64, results: u64) -> String {
        let hundredths = u128::from(identical) * 10_000 / u128::from(results.max(1));
        match hundredths {
            10_000 => "100%".to_owned(),
            _ => format!("{}.{:02}%", hundredths / 100, hundredths % 100),
        }
    }
}

impl Profile {
    /// Where the field with this path comes from.
    pub fn origin(&self, path: &str) -> Origin {
        self.evidence.sources.get(path).copied().unwrap_or_default()
    }

    /// One sentence on how far its results may be taken for those of a real device.
    pub fn credentials(&self) -> String {
        let mut counts = BTreeMap::<Origin, usize>::new();
        for (path, _) in self.fields() {
            *counts.entry(self.origin(&path)).or_default() += 1;
        }
        let count = |(origin, count): (&Origin, &usize)| match origin {
            Origin::DriverSource => format!("{count} from driver source"),
            Origin::Manual => format!("{count} from a manual"),
            Origin::Recorded | Origin::Assumed => format!("{count} {origin}"),
        };
        let traits = counts.iter().map(count).collect::<Vec<_>>().join(", ");
        match &self.evidence.compared {
            Some(Comparison {
                device,
                results,
                identical,
            }) => format!(
                "traits: {traits}; {} of {results} results identical on {device}",
                Comparison::percentage(*identical, *results)
            ),
            None => format!("traits: {traits}; never compared with a device"),
        }
    }
}
