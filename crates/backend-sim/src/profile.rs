//! Descriptions of GPUs, and their JSON form.

use nir_core::{Diagnostic, Division, FloatTraits, Source, Stage, Target};
use serde::de::{Deserialize, Deserializer, Error};

const VERSION: u32 = 1;

const BUILTINS: [&str; 6] = [
    include_str!("../profiles/ffma-all.json"),
    include_str!("../profiles/ffma-none.json"),
    include_str!("../profiles/ffma32.json"),
    include_str!("../profiles/mobile.json"),
    include_str!("../profiles/llvmpipe.json"),
    include_str!("../profiles/nvidia.json"),
];

/// One model of the simulated GPU. The default is `ffma-all`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Profile {
    /// What users call it.
    pub name: String,
    /// One line on what sets it apart.
    pub description: String,
    /// Its arithmetic.
    pub target: Target,
    /// Compute shaders keep subnormals, whatever [`Profile::target`] says of the other stages.
    pub compute_keeps_subnormals: bool,
    /// Each lane's 32-bit registers, from [`Profile::MIN_REGISTERS`] to [`Profile::MAX_REGISTERS`].
    pub registers: u32,
    /// Each lane's flag registers, from 1 to [`Profile::MAX_FLAGS`].
    pub flags: u32,
}

#[derive(serde::Deserialize, serde::Serialize)]
#[serde(deny_unknown_fields, expecting = "a GPU profile")]
struct File {
    #[serde(rename = "version")]
    _version: Version,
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
    registers: Bounded<{ Profile::MIN_REGISTERS }, { Profile::MAX_REGISTERS }>,
    flags: Bounded<1, { Profile::MAX_FLAGS }>,
}

/// Checked while it is read, like [`Bounded`], so that the error has a position.
#[derive(serde::Serialize)]
struct Version(u32);

impl<'de> Deserialize<'de> for Version {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match u32::deserialize(deserializer)? {
            VERSION => Ok(Self(VERSION)),
            other => Err(Error::custom(format!(
                "the profile has format version {other}, but this program reads version {VERSION}"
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

impl Profile {
    /// The fewest registers: room to reload three 64-bit operands, and one more value.
    pub const MIN_REGISTERS: u32 = 8;
    /// The most registers.
    pub const MAX_REGISTERS: u32 = 256;
    /// The most flag registers.
    pub const MAX_FLAGS: u32 = 16;

    /// Every built-in profile, the default first.
    pub fn builtins() -> Vec<Self> {
        BUILTINS.into_iter().map(Self::from_builtin).collect()
    }

    /// The built-in profile with this name.
    pub fn builtin(name: &str) -> Option<Self> {
        BUILTINS
            .into_iter()
            .map(Self::from_builtin)
            .find(|profile| profile.name == name)
    }

    fn from_builtin(text: &str) -> Self {
        Self::parse(&Source::new("built-in profile", text)).expect("built-in profiles are valid")
    }

    /// The profile that a stage is compiled and run with, if that is not this one.
    #[doc(hidden)]
    pub fn variant_for(&self, stage: Stage) -> Option<Self> {
        (stage == Stage::Compute && self.compute_keeps_subnormals).then(|| {
            let mut variant = self.clone();
            let Target {
                float16,
                float32,
                float64,
                ..
            } = &mut variant.target;
            for traits in [float16, float32, float64] {
                traits.flush_subnormals = false;
            }
            variant
        })
    }

    /// The JSON that [`Profile::parse`] reads.
    pub fn to_json(&self) -> String {
        let file = File {
            _version: Version(VERSION),
            name: self.name.clone(),
            description: self.description.clone(),
            float16: self.target.float16,
            float32: self.target.float32,
            float64: self.target.float64,
            compute_keeps_subnormals: self.compute_keeps_subnormals,
            division: self.target.division,
            mediump_is_16_bit: self.target.mediump_is_16_bit,
            registers: Bounded(self.registers),
            flags: Bounded(self.flags),
        };
        serde_json::to_string_pretty(&file).expect("all keys are strings")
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
        let mut target = Target::IEEE;
        (target.float16, target.float32, target.float64) =
            (file.float16, file.float32, file.float64);
        (target.division, target.mediump_is_16_bit) = (file.division, file.mediump_is_16_bit);
        Ok(Self {
            name: file.name,
            description: file.description,
            target,
            compute_keeps_subnormals: file.compute_keeps_subnormals,
            registers: file.registers.0,
            flags: file.flags.0,
        })
    }
}

impl Default for Profile {
    fn default() -> Self {
        Self::from_builtin(BUILTINS[0])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Result<Profile, Diagnostic> {
        Profile::parse(&Source::new("gpu.json", text))
    }

    #[test]
    fn builtins_are_found_by_name() {
        for profile in Profile::builtins() {
            assert_eq!(Profile::builtin(&profile.name), Some(profile));
        }
        assert_eq!(Profile::default().target, Target::IEEE);
        assert_eq!(Profile::builtin("other"), None);
    }

    #[test]
    fn what_is_written_reads_back() {
        for profile in Profile::builtins() {
            assert_eq!(parse(&profile.to_json()), Ok(profile));
        }
    }

    #[test]
    fn a_mark_and_carriage_returns_change_nothing() {
        let saved = format!("\u{feff}{}", BUILTINS[0].replace('\n', "\r\n"));
        assert_eq!(parse(&saved), Ok(Profile::default()));
    }

    #[test]
    fn errors_name_the_line() {
        let cases = [
            ("\"version\": 1", "\"version\": 2", 2, "format version 2"),
            (
                "\"float32\": { \"ffma\"",
                "\"float32\": { \"fma\"",
                6,
                "unknown field `fma`",
            ),
            ("\"ieee\"", "\"fast\"", 8, "unknown variant `fast`"),
            ("128", "3", 10, "from 8 to 256"),
            ("\"flags\": 4", "\"flags\": 4,", 12, "trailing comma"),
        ];
        for (old, new, line, message) in cases {
            let error = parse(&BUILTINS[0].replace(old, new)).unwrap_err();
            assert!(error.message.contains(message), "{error}");
            assert_eq!(error.location.unwrap().line, line);
        }
        assert!(parse("").unwrap_err().location.is_some());
    }
}
