//! The JSON form of a profile. Version 2 has added keys, each with a default that keeps the meaning
//! of version 1.

use std::collections::BTreeMap;

use nir_core::{
    Diagnostic, Division, Expansions, FloatTraits, Functions, Mediump, Optimizer, Raster, Sampling,
    Source, Target, Undefined,
};
use serde::de::{Deserialize, Deserializer, Error};
use serde_json::Value;

use super::{Comparison, Evidence, Origin, Profile};

const VERSION: u32 = 2;

/// The keys that are not about the GPU's results.
const BOOKKEEPING: [&str; 7] = [
    "version",
    "name",
    "description",
    "registers",
    "flags",
    "sources",
    "compared",
];

#[derive(serde::Deserialize, serde::Serialize)]
#[serde(deny_unknown_fields, expecting = "a GPU profile")]
struct File {
    version: Version,
    name: String,
    #[serde(default)]
    description: String,
    float16: FloatTraits,
    float32: FloatTraits,
    float64: FloatTraits,
    #[serde(default)]
    compute_keeps_subnormals: bool,
    division: Division,
    mediump_is_16_bit: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    mediump: Option<Mediump>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    functions: Option<Functions>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    expansions: Option<Expansions>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    optimizer: Option<Optimizer>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    undefined: Option<Undefined>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    sampling: Option<Sampling>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    raster: Option<Raster>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    subgroup_size: Option<SubgroupSize>,
    registers: Bounded<{ Profile::MIN_REGISTERS }, { Profile::MAX_REGISTERS }>,
    flags: Bounded<1, { Profile::MAX_FLAGS }>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    sources: BTreeMap<Path, Origin>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    compared: Option<Comparison>,
}

/// Checked while it is read, like [`Bounded`], so that the error has a position.
#[derive(serde::Serialize)]
struct Version(u32);

impl<'de> Deserialize<'de> for Version {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match u32::deserialize(deserializer)? {
            version @ 1..=VERSION => Ok(Self(version)),
            other => Err(Error::custom(format!(
                "the profile has format version {other}, but this program reads versions 1 to {VERSION}"
            ))),
        }
    }
}

#[derive(serde::Serialize)]
struct Bounded<const LOW: u32, const HIGH: u32>(u32);

impl<'de, const LOW: u32, const HIGH: u32> Deserialize<'de> for Bounded<LOW, HIGH> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let count = u32::deserialize(deserializer)?;
        if !(LOW..=HIGH).contains(&count) {
            return Err(Error::custom(format!(
                "expected a number from {LOW} to {HIGH}, not {count}"
            )));
        }
        Ok(Self(count))
    }
}

#[derive(serde::Serialize)]
struct SubgroupSize(u8);

impl<'de> Deserialize<'de> for SubgroupSize {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let size = u32::deserialize(deserializer)?;
        let known = nir_core::SUBGROUP_SIZES
            .into_iter()
            .find(|&known| size == u32::from(known));
        known
            .map(Self)
            .ok_or_else(|| Error::custom(format!("expected 4, 8, 16, 32 or 64, not {size}")))
    }
}

/// The path of a field that exists.
#[derive(PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
struct Path(String);

impl<'de> Deserialize<'de> for Path {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        static FIELDS: std::sync::LazyLock<Vec<(String, Value)>> =
            std::sync::LazyLock::new(|| Profile::default().fields());
        let path = String::deserialize(deserializer)?;
        if !FIELDS.iter().any(|(known, _)| *known == path) {
            return Err(Error::custom(format!(
                "a source is given for `{path}`, which is not a field such as `functions.sin`"
            )));
        }
        Ok(Self(path))
    }
}

impl From<&Profile> for File {
    fn from(profile: &Profile) -> Self {
        let (target, sources) = (&profile.target, &profile.evidence.sources);
        Self {
            version: Version(VERSION),
            name: profile.name.clone(),
            description: profile.description.clone(),
            float16: target.float16,
            float32: target.float32,
            float64: target.float64,
            compute_keeps_subnormals: profile.compute_keeps_subnormals,
            division: target.division,
            mediump_is_16_bit: target.mediump_is_16_bit,
            mediump: Some(target.mediump),
            functions: Some(target.functions),
            expansions: Some(target.expansions),
            optimizer: Some(target.optimizer),
            undefined: Some(target.undefined),
            sampling: Some(target.sampling),
            raster: Some(target.raster),
            subgroup_size: Some(SubgroupSize(target.subgroup_size)),
            registers: Bounded(profile.registers),
            flags: Bounded(profile.flags),
            sources: sources
                .iter()
                .map(|(path, &origin)| (Path(path.clone()), origin))
                .collect(),
            compared: profile.evidence.compared.clone(),
        }
    }
}

impl From<File> for Profile {
    fn from(file: File) -> Self {
        let mut target = Target::IEEE;
        (target.float16, target.float32, target.float64) =
            (file.float16, file.float32, file.float64);
        (target.division, target.mediump_is_16_bit) = (file.division, file.mediump_is_16_bit);
        target.mediump = file.mediump.unwrap_or_default();
        target.functions = file.functions.unwrap_or_default();
        target.expansions = file.expansions.unwrap_or_default();
        target.optimizer = file.optimizer.unwrap_or_default();
        target.undefined = file.undefined.unwrap_or_default();
        target.sampling = file.sampling.unwrap_or_default();
        target.raster = file.raster.unwrap_or_default();
        target.subgroup_size = file
            .subgroup_size
            .map_or(target.subgroup_size, |size| size.0);
        let sources = file
            .sources
            .into_iter()
            .map(|(path, origin)| (path.0, origin));
        Self {
            name: file.name,
            description: file.description,
            target,
            compute_keeps_subnormals: file.compute_keeps_subnormals,
            registers: file.registers.0,
            flags: file.flags.0,
            evidence: Evidence {
                sources: sources
                    .filter(|source| source.1 != Origin::Assumed)
                    .collect(),
                compared: file.compared,
            },
        }
    }
}

impl Profile {
    /// The JSON that [`Profile::parse`] reads. It has version 1 if that can say everything, and
    /// otherwise every field with its source.
    pub fn to_json(&self) -> String {
        let mut file = File::from(self);
        if self.evidence == Evidence::default()
            && self.target.choices() == Target::IEEE.choices()
            && self.target.division != Division::Interpolated
            && self.target.subgroup_size == Target::IEEE.subgroup_size
        {
            file.version = Version(1);
            (
                file.mediump,
                file.functions,
                file.expansions,
                file.optimizer,
            ) = Default::default();
            (
                file.undefined,
                file.sampling,
                file.raster,
                file.subgroup_size,
            ) = Default::default();
        } else {
            for (path, _) in self.fields() {
                file.sources.entry(Path(path)).or_default();
            }
            // A profile that says nothing of subgroups is written as it was read.
            if self.target.subgroup_size == Target::IEEE.subgroup_size
                && self.origin("subgroup_size") == Origin::Assumed
            {
                file.subgroup_size = None;
                file.sources.remove(&Path("subgroup_size".to_owned()));
            }
        }
        serde_json::to_string_pretty(&file).expect("all keys are strings")
    }

    fn to_value(&self) -> Value {
        serde_json::to_value(File::from(self)).expect("all keys are strings")
    }

    /// The path and the value of each field that can change a result.
    #[doc(hidden)]
    pub fn fields(&self) -> Vec<(String, Value)> {
        let mut fields = Vec::new();
        let Value::Object(file) = self.to_value() else {
            unreachable!("a profile is an object")
        };
        for (key, value) in file
            .into_iter()
            .filter(|(key, _)| !BOOKKEEPING.contains(&&**key))
        {
            match value {
                Value::Object(group) => fields.extend(
                    (group.into_iter()).map(|(inner, value)| (format!("{key}.{inner}"), value)),
                ),
                value => fields.push((key, value)),
            }
        }
        fields
    }

    /// This profile with another value in one field. There is none if the field cannot have it.
    #[doc(hidden)]
    pub fn with_field(&self, path: &str, value: Value) -> Option<Self> {
        let mut file = self.to_value();
        *file.pointer_mut(&format!("/{}", path.replace('.', "/")))? = value;
        File::deserialize(file).ok().map(Self::from)
    }

    /// Reads a profile's JSON.
    pub fn parse(source: &Source) -> Result<Self, Diagnostic> {
        let text = source.text.trim_start_matches('\u{feff}');
        let file: File = serde_json::from_str(text).map_err(|error| {
            let (line, column) = (error.line(), error.column());
            let message = error.to_string();
            let message = message.trim_end_matches(&format!(" at line {line} column {column}"));
            let mark = if line <= 1 {
                source.text.len() - text.len()
            } else {
                0
            };
            source.error_at_line(
                source.first_line + line.saturating_sub(1) as u32,
                column + mark,
                message,
            )
        })?;
        Ok(file.into())
    }
}
